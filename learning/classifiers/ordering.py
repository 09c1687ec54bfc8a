"""Uncertain items first. Only the order of the queue changes, so annotators never see a prediction."""

from collections.abc import Sequence

from django.db.models import QuerySet

from annotation.models import Level, Slot, Study
from annotation.queue.order import FRONT, STRETCH, TAIL, front_of, shuffled_position
from qc.loop.plan import MAX_STAGES

# How many waiting slots one run looks at.
WINDOW = 5_000
STAGES = range(MAX_STAGES + 1)


def _waiting(study: Study) -> QuerySet[Slot]:
    return Slot.objects.filter(study=study, level=Level.ANNOTATION, state=Slot.State.OPEN, reserved_for=None)


def _between(study: Study, start: int, stop: int) -> QuerySet[Slot]:
    return _waiting(study).filter(position__gte=start, position__lt=stop).order_by("position")


def _at_the_front(study: Study) -> list[int]:
    fronts = (_between(study, front.start, front.stop) for front in map(front_of, STAGES))
    return [item for slots in fronts for item in slots.values_list("item", flat=True)]


def candidates(study: Study, run: int) -> list[int]:
    """The items at the front, and a part of the queue that differs from run to run, earliest stage first."""
    spans = []
    for stage in STAGES:
        start = shuffled_position(study, f"run {run}", stage)
        spans += [(start, (stage + 1) * STRETCH), (stage * STRETCH, start)]
    found: list[int] = []
    for span in [*spans, (TAIL, 2 * TAIL)]:
        found += _between(study, *span).values_list("item", flat=True)[: WINDOW - len(found)]
    return list(dict.fromkeys([*_at_the_front(study), *found]))


def put_first(study: Study, item_ids: Sequence[int]) -> None:
    """Move these items to the front of their stages, in order. Those that were there rejoin the shuffle."""
    if study.in_order:
        return  # The manager's order comes before a model's.
    ranks = {item: rank for rank, item in enumerate(item_ids[:FRONT])}
    open_slots = Slot.stored.filter(level=Level.ANNOTATION, state=Slot.State.OPEN)
    moving = open_slots.filter(item__in=[*ranks, *_at_the_front(study)])
    rows = moving.values_list("item", "item__key", "stage")
    positions = {
        item: front_of(stage)[ranks[item]] if item in ranks else shuffled_position(study, key, stage)
        for item, key, stage in rows
    }
    # One by one: a claim passes over locked slots, and would find no work if all were locked at once.
    for item, position in positions.items():
        open_slots.filter(item=item, reserved_for=None).update(position=position)
    if positions:
        # Members claim from where they last were in the queue, so each must start again at the front.
        for member in study.members.exclude(cursors={}).values_list("pk", flat=True):
            study.members.filter(pk=member).update(cursors={})


def restore_order(study: Study) -> None:
    put_first(study, [])
