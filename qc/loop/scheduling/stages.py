"""Dealing items into stages, and opening those that are released."""

from array import array
from collections import defaultdict
from itertools import cycle

from django.db import transaction
from django.db.models import F, QuerySet

from annotation.models import Judgement, Level, Member, Role, Slot, Study
from annotation.queue.eligibility import unseen_slots
from annotation.queue.order import DOCUMENT, STRETCH
from annotation.sql import bulk
from annotation.sql.pacing import GiveWay, go_on

State = Slot.State
CHUNK = 6000


def annotation_slots(study: Study) -> QuerySet[Slot]:
    return Slot.objects.filter(study=study, level=Level.ANNOTATION)


def deal(study: Study, stages: int, released: int, give_way: GiveWay = go_on) -> None:
    """Split new items evenly. Those that come later go to the stages still ahead, or else to the last.

    An item that has a stage keeps it, so work that is queued again does not wait for a release.
    """
    slots = annotation_slots(study)
    waiting = slots.filter(state__in=[State.HELD, State.OPEN])
    new = _ids(waiting.filter(stage=0))
    if not new:
        return
    begun = slots.filter(state__in=State.values, stage__gt=0).exclude(state=State.CANCELLED).exists()
    first = min(released + 1, stages) if begun else 1
    turns = cycle(range(first, stages + 1))
    # In a study that is served in order, a document stays whole.
    of_document: dict[int, int] = defaultdict(turns.__next__)
    for chunk in bulk.chunks(new, CHUNK):
        by_item, documents = defaultdict(list), {}
        rows = Slot.stored.filter(pk__in=chunk).order_by("position").values_list("pk", "item", "position")
        for pk, item, position in rows:
            by_item[item].append(pk)
            documents[item] = position % STRETCH // DOCUMENT
        by_stage: dict[int, list[int]] = defaultdict(list)
        known = _known_stages(list(by_item), released, dealt=begun)
        for item, ids in by_item.items():
            stage = known.get(item) or (of_document[documents[item]] if study.in_order else next(turns))
            by_stage[min(stage, stages)] += ids
        with transaction.atomic():
            for stage, ids in by_stage.items():
                Slot.stored.filter(pk__in=ids, state__in=[State.HELD, State.OPEN]).update(
                    stage=stage,
                    state=State.OPEN if stage <= released else State.HELD,
                    position=F("position") % STRETCH + stage * STRETCH,
                )
        give_way()


def _known_stages(item_ids: list[int], released: int, *, dealt: bool) -> dict[int, int]:
    """The stage that each item already has. Set-aside work from before the plan goes to the current one."""
    place = {"item__in": bulk.ids(item_ids), "level": Level.ANNOTATION}
    set_aside = Judgement.stored.filter(**place, standing=Judgement.Standing.EXCLUDED)
    known = dict.fromkeys(set_aside.values_list("item", flat=True), released)
    staged = Slot.stored.filter(**place, stage__gt=0).order_by("pk")
    return known | (dict(staged.values_list("item", "stage")) if dealt else {})


def open_held(study: Study, through: int | None = None, give_way: GiveWay = go_on) -> None:
    """Open the stages up to this one, or every held slot."""
    held = annotation_slots(study).filter(state=State.HELD)
    _move(
        held if through is None else held.filter(stage__range=(1, through)), State.HELD, State.OPEN, give_way
    )


def hold_after(study: Study, stage: int, give_way: GiveWay = go_on) -> None:
    ahead = annotation_slots(study).filter(state=State.OPEN, stage__gt=stage)
    _move(ahead, State.OPEN, State.HELD, give_way)


def _move(slots: QuerySet[Slot], state: str, to: str, give_way: GiveWay) -> None:
    for chunk in bulk.chunks(_ids(slots), CHUNK):
        Slot.stored.filter(pk__in=bulk.ids(chunk), state=state).update(state=to)
        give_way()


def annotation_is_over(study: Study) -> bool:
    """Whether nothing is left but items that every annotator has skipped or seen."""
    slots = annotation_slots(study)
    if slots.filter(state__in=[State.HELD, State.LEASED]).exists():
        return False
    if not slots.filter(state=State.OPEN).exists():
        return True
    active = study.members.filter(role=Role.ANNOTATOR, status=Member.Status.ACTIVE)
    annotators = list(active.filter(Member.takes_work.q()))
    return bool(annotators) and not any(unseen_slots(one, Level.ANNOTATION).exists() for one in annotators)


def _ids(slots: QuerySet[Slot]) -> "array[int]":
    return array("q", sorted(slots.values_list("pk", flat=True)))
