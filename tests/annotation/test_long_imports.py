"""Imports of several transactions, which really commit: the second connection and the pauses need that."""

import threading
import time

import pytest
from django.db import connection, connections, transaction

from annotation.actions.imports import import_files
from annotation.errors import Conflict, InputError
from annotation.formats import jsonl
from annotation.formats.records import FlagRecord, GoldRecord, JudgementRecord, Report
from annotation.importing import intake, preparing
from annotation.models import Intake, Item, Slot, Study
from annotation.queue.counts import study_status
from annotation.sql import pacing
from tests.support.formats import written
from tests.support.studies import REQUIRED, make_study, row_counts, sample_item

pytestmark = pytest.mark.django_db(transaction=True)


def labelled(number):
    judgements, flags = [JudgementRecord("someone", REQUIRED)], [FlagRecord("another", "Odd")]
    return sample_item(number, judgements=judgements, flags=flags, gold=GoldRecord(REQUIRED))


@pytest.mark.parametrize("rows", [1, 5, 1000])
def test_the_result_is_the_same_however_the_file_falls_into_transactions(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(preparing, "ROWS_A_TRANSACTION", rows)
    make_study(items=2, replicas=3)
    items = [labelled(number) for number in (1, 2, 3, 2, 4)]
    (tmp_path / "a.jsonl").write_text(written(jsonl, items)[0])
    imported = import_files("study", [tmp_path / "a.jsonl"])
    assert (imported.items, imported.judgements, imported.study.flags.count()) == (3, 4, 4)
    assert study_status(imported.study) == {"items": 5, "judgements": 4, "open_slots": 11}


def test_two_wordings_of_a_sentence_in_one_transaction_are_refused():
    clash = sample_item(0)
    clash.key, clash.sentences[0].tokens[1] = "other", "baker"
    with pytest.raises(InputError, match="other words"):
        intake.store_records(make_study(items=0), [], [[sample_item(0), clash]], Report())


def test_a_failure_in_the_last_slots_undoes_the_whole_import(monkeypatch):
    study, add_slots = make_study(replicas=2), intake.add_slots
    before = row_counts()

    def fail_at_last(study, wanted, intake_id):
        add_slots(study, wanted, intake_id)
        if wanted[0][1] == "item-9":
            raise OSError("No space left on device")

    monkeypatch.setattr(intake, "add_slots", fail_at_last)
    with pytest.raises(OSError, match="No space"):
        intake.store_records(study, [], [[labelled(number)] for number in (0, 7, 8, 9)], Report())
    assert row_counts() == before


def test_an_import_that_was_taken_for_dead_leaves_nothing_when_it_wakes():
    study = make_study(items=0)

    def chunks():
        yield [sample_item(0)]
        Intake.objects.filter(done=False).update(abandoned=True)
        yield [sample_item(1)]

    with pytest.raises(Conflict, match="stalled"):
        intake.store_records(study, [], chunks(), Report())
    assert (Item.stored.count(), Slot.stored.count()) == (0, 0)


def test_another_writer_gets_in_while_a_long_write_goes_on(monkeypatch):
    monkeypatch.setattr(pacing, "LONGEST_TURN_SECONDS", 0)
    mine, other = make_study(0, slug="mine"), make_study(0, slug="other")

    def write():
        Study.objects.filter(pk=other.pk).update(title="In")
        connections.close_all()

    writer = threading.Thread(target=write)
    with pacing.long_write() as give_way:
        for turn in range(8):
            with transaction.atomic():
                if got_in := Study.objects.filter(title="In").exists():
                    break
                mine.save()
                if turn == 0:
                    writer.start()
                time.sleep(0.3)  # Long enough for the other to be trying at its slowest.
            give_way()
    writer.join()
    assert got_in


def test_answers_after_a_long_write_are_as_durable_as_before():
    def durability():
        with connection.cursor() as cursor:
            cursor.execute(
                "PRAGMA synchronous" if connection.vendor == "sqlite" else "SHOW synchronous_commit"
            )
            return cursor.fetchone()[0]

    with pytest.raises(ZeroDivisionError), pacing.long_write():
        raise ZeroDivisionError
    assert durability() in (2, "on")
