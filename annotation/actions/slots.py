"""Making and cancelling slots, so that each item heads for the wanted number of judgements."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from annotation.actions.queue import give_back
from annotation.actions.studies import lock_study, mark_changed
from annotation.models import Item, Job, Judgement, Lease, Level, Member, Slot, Study
from annotation.models.work import COUNTED, FIRST_ROUND, WAITING
from annotation.queue.order import STRETCH, positions
from annotation.queue.quotas import quotas
from annotation.sql import bulk
from annotation.sql.pacing import GiveWay, go_on, long_write

# An item's id, its key, and how many slots it needs.
Wanted = tuple[int, str, int]


def add_slots(
    study: Study, wanted: Iterable[Wanted], intake_id: int | None = None, *, further: bool = False
) -> None:
    # Under the eder plan a slot stays held until the loop has put it in a released stage.
    state = Slot.State.HELD if study.plan == Study.Plan.EDER else Slot.State.OPEN
    if wanted := [one for one in wanted if one[2] > 0]:
        at = positions(study, {item: key for item, key, _ in wanted})
        rows = [row for item, _, count in wanted for row in [(item, at[item])] * count]
        shared = {"study_id": study.pk, "state": state, "intake_id": intake_id, "further": further}
        bulk.append(Slot, ["item_id", "position"], rows, **shared)


def balance_slots(study: Study, item_ids: Iterable[int] | None = None) -> None:
    """Add or cancel slots until these items, or all, are each heading for their quota."""
    ids = list(study.items.values_list("pk", flat=True) if item_ids is None else item_ids)
    for chunk in bulk.chunks(ids):
        with transaction.atomic():
            _balance(lock_study(study), chunk)
    mark_changed(study)


def lock_unfilled(item_ids: list[int]) -> dict[int, list[int]]:
    """By item: its unfilled annotation slots, the easiest to spare first, and those in someone's hands last.

    They are locked, so that none turns into a judgement while the caller counts.
    """
    slots = Slot.objects.filter(FIRST_ROUND, item__in=item_ids, state__in=WAITING)
    rows = slots.select_for_update(no_key=True).order_by("pk").values_list("pk", "item", "state", "further")
    by_item = defaultdict(list)
    for slot, item, *_ in sorted(rows, key=lambda row: (row[2] == Slot.State.LEASED, not row[3])):
        by_item[item].append(slot)
    return by_item


def _balance(study: Study, item_ids: list[int]) -> None:
    unfilled = lock_unfilled(item_ids)
    counted = Judgement.objects.filter(FIRST_ROUND, item__in=item_ids, standing__in=COUNTED)
    have = Counter({item: len(ids) for item, ids in unfilled.items()})
    have.update(counted.values_list("item", flat=True))
    wanted, keys = quotas(study, item_ids), Item.stored.filter(pk__in=item_ids).values_list("pk", "key")
    lacking = Counter(wanted) - have
    first = lacking & _lacking_first(study, list(lacking), have)
    add_slots(study, [(item, key, first[item]) for item, key in keys])
    add_slots(study, [(item, key, lacking[item] - first[item]) for item, key in keys], further=True)
    if excess := [pk for item, ids in unfilled.items() for pk in ids[: max(have[item] - wanted[item], 0)]]:
        Slot.stored.filter(pk__in=bulk.ids(excess)).update(state=Slot.State.CANCELLED)
        # A crowd worker keeps their list, to finish it and be paid. Any answer to these will be surplus.
        give_back(Lease.objects.filter(slot__in=bulk.ids(excess), provisional=False))


def _lacking_first(study: Study, item_ids: list[int], have: Counter[int]) -> Counter[int]:
    """By item: how many it lacks of the annotations that every item gets, as when one was set aside."""
    lacking = Counter({item: study.first_quota - have[item] for item in item_ids})
    if study.certainty is not None:
        given = Judgement.objects.filter(FIRST_ROUND, notes__has_key="further", standing__in=COUNTED)
        sought = Slot.objects.filter(further=True, state__in=WAITING)
        for rows in (given, sought):
            lacking.update(rows.filter(item__in=item_ids).values_list("item", flat=True))
    return lacking


def balance_in_job(job: Job) -> None:
    assert job.study
    balance_slots(job.study)


def reorder_in_job(job: Job) -> None:
    """Move the waiting slots to where the study's order now has them."""
    assert job.study
    waiting = job.study.slots.filter(level=Level.ANNOTATION, state__in=WAITING)
    with long_write() as give_way:
        for chunk in bulk.chunks(list(waiting.values_list("pk", flat=True))):
            with transaction.atomic():
                rows = Slot.stored.filter(pk__in=bulk.ids(chunk)).values_list(
                    "pk", "item", "item__key", "stage"
                )
                at = positions(lock_study(job.study), {item: key for _, item, key, _ in rows})
                moved = [Slot(pk=pk, position=stage * STRETCH + at[item]) for pk, item, _, stage in rows]
                Slot.stored.bulk_update(moved, ["position"])
            give_way()
    job.study.members.update(cursors={})


def cancel(slot_ids: Iterable[int], give_way: GiveWay = go_on) -> None:
    """Cancel these slots, but for any that someone has taken meanwhile."""
    for chunk in bulk.chunks(slot_ids, 2000):
        waiting = Slot.stored.filter(pk__in=chunk, state__in=[Slot.State.HELD, Slot.State.OPEN])
        waiting.update(state=Slot.State.CANCELLED)
        give_way()


def withdraw(slots: QuerySet[Slot]) -> None:
    """Cancel those that are not yet answered, even if they are in someone's hands."""
    give_back(Lease.objects.filter(slot__in=slots, replaces=None))
    cancel(list(slots.values_list("pk", flat=True)))


def reserve(member: Member, level: str, item_ids: Iterable[int], **fields: int) -> list[int]:
    """Give the member a slot on each item, to be answered in this order."""
    rows = [(item, position) for position, item in enumerate(item_ids)]
    shared = {"study_id": member.study_id, "level": level, "reserved_for_id": member.pk}
    return bulk.insert(Slot, ["item_id", "position"], rows, **shared, **fields)
