"""Storing an import in short transactions, unseen until the last, so that annotators can go on working."""

import time
from collections.abc import Iterable
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import bulk
from annotation.actions.slots import balance_slots
from annotation.actions.storing import Storer
from annotation.errors import Conflict
from annotation.formats.records import Record, Report
from annotation.models import Document, Flag, Gold, Intake, Item, Judgement, Member, Sentence, Slot, Study

# An import that has stored nothing for this long is taken for dead.
SILENCE = timedelta(seconds=10)


def store_records(study: Study, files: list[str], chunks: Iterable[list[Record]], report: Report) -> Intake:
    intake = _begin(study, files)
    storer = Storer(study, intake, report)
    try:
        for chunk in chunks:
            with transaction.atomic():
                _touch(intake)
                storer.store(chunk)
        _touch(intake, items=intake.items, judgements=intake.judgements, done=True)
    except BaseException:
        discard(intake)
        raise
    replicas = study.replicas
    study.refresh_from_db()  # A manager may have changed the settings meanwhile.
    balance_slots(study, storer.revisited if study.replicas == replicas else None)
    return intake


def _begin(study: Study, files: list[str]) -> Intake:
    """Wait for the study's running import, or clear away a dead one."""
    while True:
        for dead in study.intakes.filter(done=False, touched__lt=timezone.now() - SILENCE):
            discard(dead)
        try:
            with transaction.atomic():
                return Intake.objects.create(study=study, files=files)
        except IntegrityError:
            time.sleep(0.5)


def _alive(intake: Intake) -> QuerySet[Intake]:
    return Intake.objects.filter(pk=intake.pk, done=False, abandoned=False)


def _touch(intake: Intake, **fields: object) -> None:
    if not _alive(intake).update(touched=timezone.now(), **fields):
        raise Conflict("This import stalled, and another took over. Nothing was stored; try again.")


def discard(intake: Intake) -> None:
    # Marked first, so that a stalled import cannot wake up and publish what is left.
    if not Intake.objects.filter(pk=intake.pk, done=False).update(abandoned=True):
        return
    for model in (Flag, Gold, Judgement, Slot, Item, Sentence, Document):
        for ids in bulk.chunks(list(model.stored.filter(intake=intake).values_list("pk", flat=True))):
            model.stored.filter(pk__in=ids).delete()
    imported = Member.objects.filter(study_id=intake.study_id, origin=Member.Origin.IMPORTED)
    imported.filter(judgements=None, flags=None).delete()
    Intake.objects.filter(pk=intake.pk).delete()
