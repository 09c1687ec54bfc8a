"""Uncertain items first. Only the order of the queue changes, so annotators never see a prediction."""

from collections.abc import Sequence

from django.db.models import QuerySet

from annotation.actions.slots import shuffled_position
from annotation.models import Level, Slot, Study

# How many waiting slots one run looks at, and how many items it moves to the front.
WINDOW, FRONT = 5_000, 500


def _waiting(study: Study) -> QuerySet[Slot]:
    return Slot.objects.filter(study=study, level=Level.ANNOTATION, state=Slot.State.OPEN, reserved_for=None)


def candidates(study: Study, run: int) -> list[int]:
    """The items at the front, and a stretch of the shuffled queue that differs from run to run."""
    items = _waiting(study).order_by("position").values_list("item", flat=True)
    start = shuffled_position(study, f"run {run}")
    found = list(items.filter(position__gte=start)[:WINDOW])
    found += items.filter(position__gte=0, position__lt=start)[: WINDOW - len(found)]
    return list(dict.fromkeys([*items.filter(position__lt=0), *found]))


def put_first(study: Study, item_ids: Sequence[int]) -> None:
    """Move these items to the front, in order, and those that were there back into the shuffle."""
    front = list(item_ids[:FRONT])
    moved = _waiting(study).filter(position__lt=0).exclude(item__in=front)
    positions = {item: shuffled_position(study, key) for item, key in moved.values_list("item", "item__key")}
    positions |= {item: rank - len(front) for rank, item in enumerate(front)}
    # One by one: a claim passes over locked slots, and would find no work if all were locked at once.
    for item, position in positions.items():
        slots = Slot.stored.filter(
            item=item, level=Level.ANNOTATION, state=Slot.State.OPEN, reserved_for=None
        )
        slots.update(position=position)
    if positions:
        # A cursor would keep its member from seeing what now lies behind it.
        for member in study.members.exclude(cursors={}).values_list("pk", flat=True):
            study.members.filter(pk=member).update(cursors={})


def restore_order(study: Study) -> None:
    put_first(study, [])
