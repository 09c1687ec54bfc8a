"""The counts behind the funnel. They read every slot, so in a large study each advance leaves them ready."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count
from django.utils import timezone

from annotation.models import Level, Slot, Study, Summary
from qc.loop.lots import loose_work
from qc.loop.staffing import CHAINS, UNFILLED

KEY = "tally"
# Annotations wanted.
COUNTED_LIVE_UP_TO = 100_000


class Tally(NamedTuple):
    # Level, state, stage and count.
    slots: list[tuple[str, str, int, int]]
    # Reviews and rework that are outstanding: level, the member that they are reserved for, and count.
    waiting: list[tuple[str, int | None, int]]
    # Annotations in no lot.
    loose: int
    # None if they were counted just now.
    counted: datetime | None = None


def tally(study: Study) -> Tally:
    if not _is_large(study):
        return _count(study)
    kept = study.summaries.filter(key=KEY).first() or _keep(study)
    return Tally(**kept.data | {"counted": kept.computed})


def keep_tally(study: Study) -> None:
    if _is_large(study):
        _keep(study)


def _keep(study: Study) -> Summary:
    fields = {"computed": timezone.now(), "data": _count(study)._asdict()}
    return Summary.objects.update_or_create(study=study, key=KEY, defaults=fields)[0]


def _is_large(study: Study) -> bool:
    return study.plan == Study.Plan.EDER and study.item_count() * study.replicas > COUNTED_LIVE_UP_TO


def _count(study: Study) -> Tally:
    unfilled = study.slots.filter(level__in=[*CHAINS, Level.REWORK], state__in=UNFILLED)
    waiting = list(unfilled.values_list("level", "reserved_for").annotate(Count("pk")))
    if study.plan != Study.Plan.EDER:
        return Tally([], waiting, 0)
    slots = study.slots.exclude(state=Slot.State.CANCELLED).values_list("level", "state", "stage")
    return Tally(list(slots.annotate(Count("pk"))), waiting, loose_work(study).count())
