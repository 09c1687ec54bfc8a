"""Keeping the wanted number of slots on each item, in a seeded order."""

import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterable

from django.db import transaction

from annotation import bulk
from annotation.actions.studies import lock_study, mark_changed
from annotation.models import Item, Job, Judgement, Level, Slot, Study
from annotation.models.work import COUNTED

# Shuffled positions lie below this, and reopened slots above.
TAIL = 1 << 52

# An item's id, its key, and how many slots it needs.
Wanted = tuple[int, str, int]


def shuffled_position(study: Study, key: str) -> int:
    """A hash, so that an import of any size is shuffled without being held in memory."""
    return int.from_bytes(hashlib.blake2b(f"{study.seed}:{key}".encode(), digest_size=6).digest())


def tail_position() -> int:
    return TAIL + time.time_ns() // 1000


def add_slots(study: Study, wanted: Iterable[Wanted], intake_id: int | None = None) -> None:
    # The eder plan puts each slot in a stage before it opens.
    state = Slot.State.HELD if study.plan == Study.Plan.EDER else Slot.State.OPEN
    rows = [row for item, key, count in wanted for row in [(item, shuffled_position(study, key))] * count]
    bulk.append(Slot, ["item_id", "position"], rows, study_id=study.pk, state=state, intake_id=intake_id)


def balance_slots(study: Study, item_ids: Iterable[int] | None = None) -> None:
    """Add or cancel slots until these items, or all, are each heading for `study.replicas` judgements."""
    ids = list(study.items.values_list("pk", flat=True) if item_ids is None else item_ids)
    for chunk in bulk.chunks(ids):
        with transaction.atomic():
            _balance(lock_study(study), chunk)
    mark_changed(study)


def _balance(study: Study, item_ids: list[int]) -> None:
    first_round = {"item__in": item_ids, "level": Level.ANNOTATION, "round": 1}
    waiting = (Slot.State.HELD, Slot.State.OPEN)
    # Locked, so that none turns into a judgement between the two counts.
    slots = Slot.objects.filter(**first_round, state__in=[*waiting, Slot.State.LEASED])
    slots = slots.select_for_update(no_key=True).order_by("pk")
    have: Counter[int] = Counter()
    spare = defaultdict(list)
    for slot, item, state in slots.values_list("pk", "item", "state"):
        have[item] += 1
        if state in waiting:
            spare[item].append(slot)
    have.update(Judgement.objects.filter(**first_round, standing__in=COUNTED).values_list("item", flat=True))
    keys = Item.stored.filter(pk__in=item_ids).values_list("pk", "key")
    add_slots(study, [(item, key, study.replicas - have[item]) for item, key in keys])
    excess = [slot for item, ids in spare.items() for slot in ids[: max(have[item] - study.replicas, 0)]]
    Slot.stored.filter(pk__in=excess).update(state=Slot.State.CANCELLED)


def balance_in_job(job: Job) -> None:
    assert job.study
    balance_slots(job.study)
