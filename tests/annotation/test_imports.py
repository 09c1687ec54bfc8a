import io
import json
import re
import zipfile
from datetime import timedelta
from itertools import islice

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation import jobs
from annotation.actions import queue
from annotation.actions.imports import ImportOptions, import_files
from annotation.actions.slots import add_slots
from annotation.actions.studies import update_study
from annotation.errors import InputError
from annotation.formats.records import JudgementRecord, Report
from annotation.importing.intake import store_records
from annotation.importing.preparing import Portion
from annotation.importing.storing import Storer
from annotation.models import Gold, Intake, Item, Study
from annotation.queue.counts import study_status
from annotation.records import StudyRecords
from annotation.sql import bulk
from qc.exports import export
from tests.shared import ROOT, shared
from tests.support.corpus import CONLL
from tests.support.studies import (
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    answer_next,
    make_study,
    row_counts,
    sample_item,
)

pytestmark = pytest.mark.django_db


def exported(study, format_name, **options):
    out = io.StringIO()
    export(study, format_name, out, **options)
    return out.getvalue()


def bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.gold_conll", b" " * 20_000_000)
    return packed.getvalue()


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "dev.gold_conll"
    path.write_text(CONLL)
    return path


def test_propbank_imports_once_with_its_counts():
    path = shared("propbank-ewt/ewt-dev.gold_conll")
    first, second = import_files("ewt", [path]), import_files("ewt", [path])
    assert (first.items, second.items) == (1274, 0)
    assert study_status(first.study) == {"items": 1274, "judgements": 0, "open_slots": 1274}
    assert exported(first.study, "conll").split() == path.read_text().split()


def test_the_eder_release_comes_back_from_the_stored_tokens_and_spans():
    path = shared("eder/dev.json")
    imported = import_files("eder", [path])
    assert (imported.items, imported.judgements) == (1452, 1452)
    assert import_files("eder", [path]).judgements == 0
    fields = ("label", "Event 1 SRL", "Event 2 SRL", "sentence", "Marked-predicate sentence")
    released, written = json.loads(path.read_text()), json.loads(exported(imported.study, "eder"))
    assert sorted([row[f] for f in fields] for row in written) == sorted(
        [row[f] for f in fields] for row in released
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.gold_conll", CONLL[: CONLL.rindex("(V*)")], "truncated|cut off|ends"),
        ("open.gold_conll", CONLL.replace("*) -", "* -", 1), "bracket"),
        ("a.gold_skel", re.sub(r"(?m)^(\S+ \d+ \d+) \S+", r"\1 [WORD]", CONLL), r"\[WORD\]"),
        ("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0", "format|UTF-8"),
        ("bomb.zip", bomb(), "too large"),
    ],
    ids=["truncated", "unbalanced", "skeleton", "wrong format", "oversized zip"],
)
def test_a_bad_file_is_named_with_its_cause_and_stores_nothing(tmp_path, corpus, name, content, cause):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    before = row_counts()
    with pytest.raises(InputError, match=cause) as refusal:
        import_files("new", [corpus, tmp_path / name])
    assert name in str(refusal.value)
    assert row_counts() == before


def test_a_corpus_for_another_protocol_is_refused(corpus):
    make_study(protocol="subevent")
    with pytest.raises(InputError, match="uses the protocol subevent, not eder"):
        import_files("study", [corpus], ImportOptions("eder"))


def test_a_clash_found_while_storing_undoes_the_whole_import(study):
    before, clash = row_counts(), sample_item(1)
    clash.sentences[0].tokens[1] = "baker"
    chunks = [[sample_item(7, judgements=[JudgementRecord("someone", REQUIRED)])], [clash]]
    with pytest.raises(InputError, match="other words"):
        store_records(study, [], chunks, Report())
    assert row_counts() == before


def test_an_unfinished_import_is_unseen_and_the_next_clears_it_away():
    study = make_study(items=0, replicas=2)
    dead = Intake.objects.create(study=study, touched=timezone.now() - timedelta(minutes=1))
    portion = Portion([sample_item(0, judgements=[JudgementRecord("someone", REQUIRED)])])
    add_slots(study, Storer(study, dead, Report()).store(portion), dead.pk)
    assert Item.stored.count() == 1
    assert study_status(study) == {"items": 0, "judgements": 0, "open_slots": 0}
    assert queue.claim(add_member(study)) is None
    assert "item-0" not in exported(study, "jsonl")
    assert add_items(study, [sample_item(0)]).items == 1
    assert study_status(study) == {"items": 1, "judgements": 0, "open_slots": 2}


def test_later_labels_fill_open_slots_and_never_overwrite(study):
    for answers in (REQUIRED, REQUIRED, OPTIONAL):
        add_items(study, [sample_item(0, judgements=[JudgementRecord("someone", answers)])])
    stored = list(study.judgements.order_by("pk").values_list("answers", "standing"))
    assert stored == [(REQUIRED, "current"), (OPTIONAL, "surplus")]
    assert study_status(study)["open_slots"] == 2


@pytest.mark.parametrize(
    ("labels", "judgements", "gold"), [("judgements", 1, 0), ("gold", 0, 1), ("ignore", 0, 0)]
)
def test_labels_become_what_the_manager_says(tmp_path, annotator, labels, judgements, gold):
    answer_next(annotator)
    (tmp_path / "a.jsonl").write_text(exported(annotator.study, "jsonl"))
    imported = import_files("copy", [tmp_path / "a.jsonl"], ImportOptions(labels=labels))
    assert (imported.items, imported.judgements, Gold.objects.count()) == (3, judgements, gold)


def test_a_jsonl_export_imports_again_without_loss(tmp_path, corpus):
    study = import_files("first", [corpus], ImportOptions(replicas=2)).study
    for answers in (REQUIRED, OPTIONAL):
        member = add_member(study)
        answer_next(member, answers)
        answer_next(member)
    path = tmp_path / "first.jsonl"
    path.write_text(text := exported(study, "jsonl"))
    copy = import_files("second", [path]).study
    lines = [
        [json.loads(line) for line in export.splitlines()[1:]] for export in (text, exported(copy, "jsonl"))
    ]
    assert lines[0] == lines[1]
    assert exported(copy, "conll") == exported(study, "conll")
    assert "annotator-1" not in text
    assert "annotator-1" in exported(study, "jsonl", names=True)
    again = import_files("first", [path])
    assert (again.items, again.judgements) == (0, 0)


def test_replicas_that_change_during_an_import_hold_for_all_its_items():
    study = make_study(items=0)

    def chunks():
        yield [sample_item(0)]
        update_study(Study.objects.get(), replicas=3)
        jobs.run_due_jobs()
        yield [sample_item(1)]

    store_records(study, [], chunks(), Report())
    assert study_status(study)["open_slots"] == 6


def test_a_sentence_in_two_splits_is_reported(tmp_path):
    (tmp_path / "a.csv").write_text(
        "sentence,split\nShe [left] and cried.,train\nShe left and [cried].,test\n"
    )
    [warning] = import_files("study", [tmp_path / "a.csv"], ImportOptions("subevent")).report.warnings
    assert "another split" in warning


def test_an_edited_protocol_file_is_reported_and_not_used(tmp_path):
    examples, edited = ROOT / "frontend/static/vendler/examples", tmp_path / "edited.toml"
    edited.write_text((examples / "factuality.toml").read_text().replace('prompt = "', 'prompt = "Now: '))
    first, second = (
        import_files("study", [examples / "factuality.csv"], ImportOptions(str(path)))
        for path in (examples / "factuality.toml", edited)
    )
    assert second.study.protocol == first.study.protocol
    assert ["keeps the protocol" in warning for warning in second.report.warnings] == [True]


def test_labels_that_are_left_out_need_not_be_complete(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Sentence;Predicate 1;Predicate 2;pred1_contains_pred2\nWe ate and left.;ate;left;yes\n"
    )
    imported = import_files("study", [tmp_path / "a.csv"], ImportOptions("event-event", labels="ignore"))
    assert (imported.items, imported.judgements) == (1, 0)


def test_an_import_asks_as_many_queries_of_a_full_study_as_of_an_empty_one():
    def queries(study):
        items = [sample_item(n, judgements=[JudgementRecord("someone", REQUIRED)]) for n in range(1000, 1020)]
        with CaptureQueriesContext(connection) as captured:
            add_items(study, items)
        return len(captured)

    assert queries(make_study(0, slug="empty")) == queries(make_study(2 * bulk.CHUNK, slug="full"))


def test_an_export_writes_as_it_reads_with_a_few_queries_a_chunk(django_assert_num_queries):
    study = make_study(0)
    labels = [JudgementRecord(name, REQUIRED) for name in "abc"]
    add_items(study, [sample_item(number, judgements=labels) for number in range(bulk.CHUNK + 1)])
    records = StudyRecords(study).stream()
    with django_assert_num_queries(10):
        first = list(islice(records, 2 * bulk.CHUNK))
    with django_assert_num_queries(6):
        rest = list(records)
    assert [len(record.judgements) for record in (first + rest)[1::2]] == [3] * (bulk.CHUNK + 1)
