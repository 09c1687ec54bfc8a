"""The counts behind the funnel. They read every slot, so in a large study each advance leaves them ready."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count
from django.utils import timezone

from annotation.models import Judgement, Level, Slot, Study, Summary
from annotation.models.work import COUNTED, FIRST_ROUND, UNFILLED
from qc.loop.review.lots import ITS_STAGE, loose_work
from qc.loop.review.staffing import CHAINS, unconcluded

KEY = "tally"
# A study that wants more annotations than this is not counted while a page waits.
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
    waiting += unconcluded(study).values_list("level", "member").annotate(Count("pk"))
    if study.plan != Study.Plan.EDER:
        return Tally([], waiting, 0)
    return Tally(_steps(study), waiting, loose_work(study).count())


def _steps(study: Study) -> list[tuple[str, str, int, int]]:
    """A filled slot is not always a step done: its annotation may be set aside, or its ruling unconcluded."""
    done, slots = Slot.State.DONE, study.slots.exclude(state=Slot.State.CANCELLED)
    by_state = slots.values_list("level", "state", "stage").annotate(Count("pk"))
    counts = Counter({row[:3]: row[3] for row in by_state if row[:2] != (Level.ANNOTATION, done)})
    annotations = Judgement.objects.filter(FIRST_ROUND, member__in=study.members.all(), standing__in=COUNTED)
    for stage, count in annotations.values_list(ITS_STAGE).annotate(Count("pk")):
        counts[Level.ANNOTATION, done, stage] = count
    for level, stage in unconcluded(study).values_list("level", "lease__slot__stage"):
        counts[level, done, stage] -= 1
        counts[level, Slot.State.LEASED, stage] += 1
    return [(level, state, stage, count) for (level, state, stage), count in counts.items()]
