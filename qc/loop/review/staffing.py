"""Keeping review slots in step with who is there to fill them.

Each advance says anew which items it wants reviewed, and this module adds, moves or cancels slots to match.
So departures, skips, new reviewers and changed settings need no handling of their own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache, partial

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.actions.slots import cancel
from annotation.models import Gold, Item, Judgement, Lease, Level, Member, Role, Slot, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CURRENT, DECLINED, RULINGS, UNFILLED
from annotation.queue.order import shuffled_position
from annotation.sql import bulk
from annotation.sql.pacing import GiveWay, go_on
from qc.loop.models import Lot, Referral, Sighting

# Who reviews at each level, and who stands in where none of them may.
CHAINS: dict[str, tuple[str, ...]] = {
    Level.INSPECTION: (Role.INSPECTOR, Role.EXPERT, Role.MANAGER),
    Level.EXPERT: (Role.EXPERT, Role.MANAGER),
    Level.ADJUDICATION: (Role.EXPERT, Role.MANAGER),
    Level.AUDIT: (Role.MANAGER, Role.EXPERT),
    Level.FINAL_CHECK: (Role.MANAGER, Role.EXPERT),
}
# Having answered at one of these makes a person a party to the item, whom a ruling should not come from.
PARTIES = (Level.ANNOTATION, Level.REWORK, Level.INSPECTION, Level.ADJUDICATION)
MIXED_AMONG = 100


@dataclass
class _Need:
    """What one item has at one level, and who may give it more."""

    level: str
    # Only adjudication is asked for in later rounds.
    round: int = 1
    # A manager has asked for this ruling, knowing who is there to give it.
    insisted: bool = False
    answered: int = 0
    # Leased, or answered and not yet concluded.
    under_way: int = 0
    # Left unconcluded for longer than a lease lasts. A colleague may take it over, but no stand-in.
    stalled: bool = False
    # It has gold, or is withdrawn.
    exempt: bool = False
    # Open slots, each with the member that it is reserved for.
    slots: dict[int, int | None] = field(default_factory=dict)
    # Members whom the open queue would not offer the item, and members who must not get it.
    seen: set[int] = field(default_factory=set)
    barred: set[int] = field(default_factory=set)
    inspectors: set[int] = field(default_factory=set)

    def involve(self, member: int, level: str, round_: int) -> None:
        """Note that the member has, or has had, the item at this level."""
        if level == Level.SCREENING:
            return  # It has lost its gold since, or it would not be reviewed.
        if self.level != Level.ADJUDICATION:
            self.barred.add(member)  # These reviews are blind, so any earlier sight rules a person out.
        elif level == Level.INSPECTION:
            self.inspectors.add(member)
        elif level in PARTIES and (level != self.level or round_ >= self.round):
            self.barred.add(member)


def unconcluded(study: Study) -> QuerySet[Judgement]:
    """Blind answers whose authors are still choosing between them and the other answers."""
    judges = study.members.filter(role__in=CHAINS[Level.ADJUDICATION], status=Member.Status.ACTIVE)
    pending = Judgement.stored.filter(standing=Judgement.Standing.PENDING, level__in=RULINGS)
    return pending.filter(member__in=judges, lease__isnull=False, item__withdrawn="")


def is_stalled(study: Study, answer: Judgement) -> bool:
    return timezone.now() - answer.created > timedelta(minutes=study.lease_minutes)


class Staff:
    def __init__(self, study: Study, give_way: GiveWay = go_on) -> None:
        self.study, self._give_way = study, give_way
        self.people: dict[str, list[int]] = defaultdict(list)
        present = study.members.filter(Member.may_review.q(), status=Member.Status.ACTIVE)
        for pk, role in present.exclude(role=Role.ANNOTATOR).order_by("pk").values_list("pk", "role"):
            self.people[role].append(pk)
        self._asked: dict[str, set[int]] = defaultdict(set)
        # Reserving or cancelling a slot changes who may take its item at the other levels.
        self.reassigned = False

    def ask(
        self, level: str, item_ids: Iterable[int], count: int | Mapping[int, int] = 1, lot: Lot | None = None
    ) -> set[int]:
        """Seek up to `count` answers to each item, or each its own number. Return those that still wait.

        Older lots come first in the queue, so that they end one after another.
        """
        waiting = set()
        turn, stage = (lot.pk, lot.stage) if lot else (0, 0)
        for chunk in bulk.chunks(item_ids):
            self._asked[level].update(chunk)
            spare, new, ahead = [], [], cache(partial(self._ahead, level))
            for item, need in _needs(self.study, level, chunk).items():
                takers = Counter(self._takers(level, need, count if isinstance(count, int) else count[item]))
                if takers or need.under_way or (need.stalled and not need.answered):
                    waiting.add(item)
                for slot, member in need.slots.items():
                    takers[member] -= 1
                    if takers[member] < 0:
                        spare.append(slot)
                position = (turn << 20) + shuffled_position(self.study, f"{level}:{item}") % (1 << 20)
                if need.answered and not isinstance(count, int) and takers.total() > 0 and ahead():
                    # Among the first looks, not after them, so that nobody can tell that it is a second.
                    position = ahead()[position % len(ahead())] + 1
                new += [(item, position, member, need.round) for member in takers.elements()]
            if spare or new:
                self.reassigned |= bool(spare) or any(member for _, _, member, _ in new)
                with transaction.atomic():
                    cancel(spare)
                    columns = ["item_id", "position", "reserved_for_id", "round"]
                    bulk.insert(Slot, columns, new, study_id=self.study.pk, level=level, stage=stage)
                self._give_way()
        return waiting

    def _ahead(self, level: str) -> list[int]:
        """The positions that are to be handed out soon."""
        slots = Slot.stored.filter(study=self.study, level=level, state=Slot.State.OPEN, reserved_for=None)
        return list(slots.order_by("position").values_list("position", flat=True)[:MIXED_AMONG])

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

    def _takers(self, level: str, need: _Need, count: int) -> Sequence[int | None]:
        """For each slot that should be open, the member to reserve it for, or None for the open queue."""
        have = need.answered + need.under_way
        if need.exempt or have >= count:
            return []
        regulars, *stand_ins = (self.people[role] for role in CHAINS[level])
        barred = need.barred | need.inspectors
        if free := [member for member in regulars if member not in barred]:
            chosen = free[: count - have]
            offered = set(regulars) - need.seen
            queue_will_do = len(offered) >= len(chosen) and offered <= set(free)
            return [None if queue_will_do else member for member in chosen]
        if have or need.stalled:
            return []
        others = [member for people in stand_ins for member in people]
        if not regulars and not others:
            return [None]  # Nobody has been invited yet.
        willing = [member for member in others if member not in barred]
        if need.insisted:  # Better one who inspected the item than no ruling.
            willing += [member for member in (*regulars, *others) if member not in need.barred]
        return willing[:1]


def _needs(study: Study, level: str, item_ids: list[int]) -> dict[int, _Need]:
    needs = {item: _Need(level) for item in item_ids}
    ids = bulk.ids(item_ids)
    if level == Level.ADJUDICATION:
        for referral in Referral.objects.filter(item__in=ids):
            need = needs[referral.item_id]
            need.round = referral.round
            need.insisted = referral.latest_reason == Referral.Reason.REOPENED
    else:
        for item, member in Sighting.objects.filter(item__in=ids).values_list("item", "member"):
            needs[item].barred.add(member)
    # Read in the order in which an answer moves on, so that one arriving meanwhile cannot be missed.
    slots = Slot.stored.filter(item__in=ids, state__in=UNFILLED).exclude(level=Level.ANNOTATION)
    for pk, item, at, round_, state, member in slots.values_list(
        "pk", "item", "level", "round", "state", "reserved_for"
    ):
        if at != level:
            if member:
                needs[item].involve(member, at, round_)
        elif state == Slot.State.LEASED:
            needs[item].under_way += 1
        else:
            needs[item].slots[pk] = member
    leases = Lease.objects.filter(item__in=ids, outcome__in=[Lease.Outcome.LIVE, *DECLINED])
    rows = [(*row, "") for row in leases.values_list("item", "member", "slot__level", "slot__round")]
    if level in RULINGS:
        for answer in unconcluded(study).filter(item__in=ids, level=level):
            if is_stalled(study, answer):
                needs[answer.item_id].stalled = True
            else:
                needs[answer.item_id].under_way += 1
    rows += Judgement.stored.filter(item__in=ids).values_list("item", "member", "level", "round", "standing")
    for item, member, at, round_, standing in rows:
        need = needs[item]
        need.answered += (at, standing) == (level, CURRENT) and round_ >= need.round
        if at != Level.SCREENING or not standing:
            need.seen.add(member)
        if (at, standing) != (Level.ADJUDICATION, Judgement.Standing.SURPLUS):
            need.involve(member, at, round_)
    has_gold = Exists(Gold.objects.filter(item=OuterRef("pk")))
    for item in Item.stored.filter(has_gold | ~IN_USE, pk__in=ids).values_list("pk", flat=True):
        needs[item].exempt = True
    return needs
