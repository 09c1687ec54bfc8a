"""Keeping review slots in step with who is there to fill them.

Each advance says anew which items it wants reviewed, and this module adds, moves or cancels slots to match.
So departures, skips, new reviewers and changed settings need no handling of their own.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from django.db import transaction

from annotation import bulk
from annotation.actions.slots import shuffled_position
from annotation.models import Gold, Judgement, Lease, Level, Member, Role, Slot, Study
from qc.loop.models import Lot, Sighting

UNFILLED = (Slot.State.OPEN, Slot.State.LEASED)

# Who reviews at each level, and who stands in where none of them may.
CHAINS: dict[str, tuple[str, ...]] = {
    Level.INSPECTION: (Role.INSPECTOR, Role.EXPERT, Role.MANAGER),
    Level.EXPERT: (Role.EXPERT, Role.MANAGER),
    Level.ADJUDICATION: (Role.EXPERT, Role.MANAGER),
    Level.AUDIT: (Role.MANAGER, Role.EXPERT),
    Level.FINAL_CHECK: (Role.MANAGER, Role.EXPERT),
}
# Having answered at one of these rules a person out as the item's adjudicator.
PARTIES = (Level.ANNOTATION, Level.REWORK, Level.INSPECTION, Level.ADJUDICATION)

# Called between transactions, to let other writers in: see `annotation.pacing`.
GiveWay = Callable[[], None]


def go_on() -> None:
    """Give way to nobody."""


@dataclass
class _Standing:
    """Where one item stands at one level."""

    answered: int = 0
    leased: int = 0
    gold: bool = False
    # Open slots, each with the member that it is reserved for.
    slots: dict[int, int | None] = field(default_factory=dict)
    # Members whom the open queue would not offer the item, and members who must not get it.
    seen: set[int] = field(default_factory=set)
    barred: set[int] = field(default_factory=set)


class Staff:
    def __init__(self, study: Study, give_way: GiveWay = go_on) -> None:
        self.study, self._give_way = study, give_way
        self.people: dict[str, list[int]] = defaultdict(list)
        present = study.members.filter(status=Member.Status.ACTIVE, origin=Member.Origin.INVITED)
        for pk, role in present.exclude(role=Role.ANNOTATOR).order_by("pk").values_list("pk", "role"):
            self.people[role].append(pk)
        self._asked: dict[str, set[int]] = defaultdict(set)
        # Reserving or cancelling a slot changes who may take its item at the other levels.
        self.reassigned = False

    def ask(self, level: str, item_ids: Iterable[int], count: int = 1, lot: Lot | None = None) -> set[int]:
        """Seek up to `count` answers to each item, and return the items that still wait for one.

        Older lots come first in the queue, so that they end one after another.
        """
        waiting = set()
        turn, stage = (lot.pk, lot.stage) if lot else (0, 0)
        for chunk in bulk.chunks(item_ids):
            self._asked[level].update(chunk)
            spare, new = [], []
            for item, standing in _standings(level, chunk).items():
                takers = Counter(self._takers(level, standing, count))
                if takers or standing.leased:
                    waiting.add(item)
                for slot, member in standing.slots.items():
                    takers[member] -= 1
                    if takers[member] < 0:
                        spare.append(slot)
                position = (turn << 20) + shuffled_position(self.study, f"{level}:{item}") % (1 << 20)
                new += [(item, position, member) for member in takers.elements()]
            if spare or new:
                self.reassigned |= bool(spare) or any(member for _, _, member in new)
                with transaction.atomic():
                    cancel(spare)
                    columns = ["item_id", "position", "reserved_for_id"]
                    bulk.insert(Slot, columns, new, study_id=self.study.pk, level=level, stage=stage)
                self._give_way()
        return waiting

    def withdraw_the_rest(self, item_ids: Iterable[int] | None = None) -> None:
        """Cancel the review slots, on these items or all, that this advance has not asked for."""
        slots = Slot.objects.filter(level__in=list(CHAINS), state=Slot.State.OPEN)
        columns = slots.values_list("pk", "level", "item")
        if item_ids is None:
            parts = [columns.filter(study=self.study)]
        else:
            parts = [columns.filter(item__in=chunk) for chunk in bulk.chunks(item_ids, 5000)]
        rows = (row for part in parts for row in part.iterator())
        spare = [slot for slot, level, item in rows if item not in self._asked[level]]
        self.reassigned |= bool(spare)
        cancel(spare, self._give_way)

    def _takers(self, level: str, standing: _Standing, count: int) -> Sequence[int | None]:
        """For each slot that should be open, the member to reserve it for, or None for the open queue."""
        have = standing.answered + standing.leased
        if standing.gold or have >= count:
            return []
        regulars, *stand_ins = (self.people[role] for role in CHAINS[level])
        if free := [member for member in regulars if member not in standing.barred]:
            chosen = free[: count - have]
            offered = set(regulars) - standing.seen
            queue_will_do = len(offered) >= len(chosen) and offered <= set(free)
            return [None if queue_will_do else member for member in chosen]
        if have:
            return []
        others = [member for people in stand_ins for member in people]
        if not regulars and not others:
            return [None]  # Nobody has been invited yet.
        return [member for member in others if member not in standing.barred][:1]


def _standings(level: str, item_ids: list[int]) -> dict[int, _Standing]:
    standings = {item: _Standing() for item in item_ids}
    ids, blind = bulk.ids(item_ids), level != Level.ADJUDICATION
    # Slots before judgements: an answer that arrives between the two then counts twice, not never.
    slots = Slot.stored.filter(item__in=ids, state__in=UNFILLED).exclude(level=Level.ANNOTATION)
    for pk, item, at, state, member in slots.values_list("pk", "item", "level", "state", "reserved_for"):
        if at != level:
            if member and (blind or at in PARTIES):
                standings[item].barred.add(member)
        elif state == Slot.State.LEASED:
            standings[item].leased += 1
        else:
            standings[item].slots[pk] = member
    leases = Lease.objects.filter(item__in=ids, outcome__in=[Lease.Outcome.LIVE, Lease.Outcome.SKIPPED])
    rows = [(*row, "") for row in leases.values_list("item", "member", "slot__level")]
    rows += Judgement.stored.filter(item__in=ids).values_list("item", "member", "level", "standing")
    for item, member, at, counted in rows:
        standings[item].answered += at == level and counted == Judgement.Standing.CURRENT
        standings[item].seen.add(member)
        if blind or at in PARTIES:
            standings[item].barred.add(member)
    if blind:
        for item, member in Sighting.objects.filter(item__in=ids).values_list("item", "member"):
            standings[item].barred.add(member)
    for item in Gold.objects.filter(item__in=ids).values_list("item", flat=True):
        standings[item].gold = True
    return standings


def cancel(slot_ids: Iterable[int], give_way: GiveWay = go_on) -> None:
    """Those that someone has taken meanwhile stay."""
    for chunk in bulk.chunks(slot_ids, 2000):
        waiting = Slot.stored.filter(pk__in=chunk, state__in=[Slot.State.HELD, Slot.State.OPEN])
        waiting.update(state=Slot.State.CANCELLED)
        give_way()


def reserve(member: Member, level: str, item_ids: Iterable[int], **fields: int) -> list[int]:
    """Give the member a slot on each item, to be answered in this order."""
    rows = [(item, position) for position, item in enumerate(item_ids)]
    shared = {"study_id": member.study_id, "level": level, "reserved_for_id": member.pk}
    return bulk.insert(Slot, ["item_id", "position"], rows, **shared, **fields)
