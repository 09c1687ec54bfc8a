"""Storing an import in short transactions, unseen until the last, so that annotators can go on working."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import partial

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.access import require_unarchived
from annotation.actions.slots import Wanted, add_slots, balance_slots
from annotation.actions.withdrawal import revive_items
from annotation.errors import Conflict
from annotation.formats.records import Record, Report
from annotation.importing.choosing import LEFT_OUT
from annotation.importing.overlap import done_behind
from annotation.importing.preparing import Portion
from annotation.importing.storing import REVIVED_ITEMS, Storer
from annotation.models import Document, Flag, Gold, Intake, Item, Judgement, Member, Sentence, Slot, Study
from annotation.models.corpus import Importable
from annotation.sql import bulk
from annotation.sql.pacing import long_write

# An import that has stored nothing for this long is taken for dead.
SILENCE = timedelta(seconds=10)


def store_records(study: Study, files: list[str], chunks: Iterable[list[Record]], report: Report) -> Intake:
    return store_portions(study, files, map(Portion, chunks), report)


def store_portions(study: Study, files: list[str], portions: Iterable[Portion], report: Report) -> Intake:
    intake = _begin(study, files)
    storer = Storer(study, intake, report)
    try:
        with long_write() as give_way, done_behind() as hand_over:
            for number, portion in enumerate(portions):
                if number in (1, 16, 256):  # Each time that the import has grown many times over.
                    bulk.analyze(Document, Sentence, Item, Slot, *([Judgement] if intake.judgements else []))
                with bulk.provisional_transaction():
                    _touch(intake)
                    wanted = storer.store(portion)
                hand_over(partial(_add_slots, study, intake, wanted))
                give_way()
        counts = {name: getattr(intake, name) for name in ("items", "withdrawn", "repeated", "judgements")}
        _touch(intake, done=True, sampled=bool(report.counts[LEFT_OUT]), **counts)
    except BaseException:
        discard(intake)
        study.members.filter(pk__in=storer.authors.new_machines, judgements=None).delete()
        raise
    if intake.repeated and (revived := revive_items(intake)):
        report.counts[REVIVED_ITEMS] = revived
    quota = study.first_quota
    study.refresh_from_db()  # A manager may have changed the settings meanwhile.
    balance_slots(study, storer.revisited if study.first_quota == quota else None)
    return intake


def _begin(study: Study, files: list[str]) -> Intake:
    """Wait for the study's running import, or clear away a dead one."""
    while True:
        for dead in study.intakes.filter(done=False, touched__lt=timezone.now() - SILENCE):
            discard(dead)
        try:
            with transaction.atomic():
                require_unarchived(Study.objects.get(pk=study.pk))
                return Intake.objects.create(study=study, files=files)
        except IntegrityError:
            time.sleep(0.5)


def _alive(intake: Intake) -> QuerySet[Intake]:
    return Intake.objects.filter(pk=intake.pk, done=False, abandoned=False)


def _touch(intake: Intake, **fields: object) -> None:
    if not _alive(intake).update(touched=timezone.now(), **fields):
        raise Conflict("This import stalled, and another took over. Nothing was stored; try again.")


@bulk.provisional_transaction()
def _add_slots(study: Study, intake: Intake, wanted: list[Wanted]) -> None:
    if wanted and _alive(intake).exists():
        add_slots(study, wanted, intake.pk)


def discard(intake: Intake) -> None:
    # Marked first, so that a stalled import cannot wake up and publish what is left.
    if not Intake.objects.filter(pk=intake.pk, done=False).update(abandoned=True):
        return
    with long_write() as give_way:
        for model, ids in _rows_of(intake):
            bulk.delete(model, ids)
            give_way()
    imported = Member.objects.filter(Member.is_deleted_with_import.q(), study_id=intake.study_id)
    imported.filter(judgements=None, flags=None).delete()
    Intake.objects.filter(pk=intake.pk).delete()


def _rows_of(intake: Intake) -> Iterator[tuple[type[Importable], list[int]]]:
    """In chunks, and children before their parents."""
    for model in (Flag, Gold, Judgement, Slot, Item, Sentence, Document):
        rows, last = model.stored.filter(intake=intake).order_by("pk").values_list("pk", flat=True), 0
        while ids := list(rows.filter(pk__gt=last)[:5000]):
            yield model, ids
            last = ids[-1]
