"""Whether a judgement counts. Nothing else changes a standing.

An item has places for the study's number of judgements, which under adaptive replication is the most that it
gets. An item that has more, because they were imported or the number was lowered since, keeps them and gets
no others. Whatever finds no place is surplus. A machine's judgements need none.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import Case, Exists, Max, OuterRef, QuerySet, Value, When
from django.utils import timezone

from annotation.actions.queue import give_back, move_slot
from annotation.actions.slots import balance_slots, lock_unfilled, withdraw
from annotation.actions.studies import lock_study
from annotation.models import Exclusion, Item, Judgement, Lease, Level, Member, SetAside, Slot, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CONFIRMED, COUNTED, FIRST_ROUND, IN_FORCE, MACHINE, MACHINE_QUEUE
from annotation.sql import bulk, statements

Standing = Judgement.Standing
_OUT = (Standing.EXCLUDED, MACHINE)
_AS_ITS_ITEM = Case(
    When(Exists(Item.stored.filter(IN_USE, pk=OuterRef("item"))), then=Value(Standing.CURRENT)),
    default=Value(Standing.WITHDRAWN),
)


def place_answer(lease: Lease, *, provisional: bool = False) -> str:
    """Make room for the answer to a locked lease, and return the standing that it gets."""
    if lease.replaces_id:
        return _supersede(lease.replaces_id)
    if lease.member.is_machine or lease.slot.level == MACHINE_QUEUE:
        return _place_machine_answer(lease)
    slot, live = lease.slot, lease.outcome == Lease.Outcome.LIVE
    place = {"item": slot.item_id, "member": lease.member_id, "level": str(slot.level), "round": slot.round}
    # An import, or another lease on the same item, may have brought the member's answer already.
    [earlier] = statements.COUNTED_JUDGEMENT.first(**place)
    if earlier or not live:
        give_back(lease.member.leases.filter(item=lease.item, slot__level=slot.level, replaces=None))
    if earlier or not (move_slot(slot, Slot.State.LEASED, Slot.State.DONE) if live else _fill_late(lease)):
        return Standing.SURPLUS
    return Standing.PENDING if provisional or lease.provisional else Standing.CURRENT


def _place_machine_answer(lease: Lease) -> str:
    """Surplus if the lease was taken before its member was marked as a machine, or unmarked."""
    if not (lease.member.is_machine and lease.slot.level == MACHINE_QUEUE):
        give_back(Lease.objects.filter(pk=lease.pk))
        return Standing.SURPLUS
    Slot.stored.filter(pk=lease.slot_id).update(state=Slot.State.DONE)
    earlier = lease.member.judgements.filter(FIRST_ROUND, item=lease.item_id, standing=MACHINE)
    return Standing.SURPLUS if earlier.exists() else MACHINE


def _fill_late(lease: Lease) -> bool:
    """Fill the lease's slot if it is still open, or else another that wants the same judgement."""
    slot = lease.slot
    if lease.member.judgements.filter(item=lease.item, level=slot.level, standing=Standing.EXCLUDED).exists():
        return False
    if move_slot(slot, Slot.State.OPEN, Slot.State.DONE):
        return True
    alike = Slot.objects.filter(item=lease.item, level=slot.level, round=slot.round, state=Slot.State.OPEN)
    for other in alike.filter(level=Level.ANNOTATION, reserved_for=None):
        if move_slot(other, Slot.State.OPEN, Slot.State.DONE):
            lease.slot = other
            lease.save(update_fields=["slot"])
            return True
    return False


def _supersede(judgement_id: int) -> str:
    old = Judgement.stored.select_for_update(no_key=True).get(pk=judgement_id)
    if old.locked or old.standing not in IN_FORCE:
        return Standing.SURPLUS
    _change([old.pk], Standing.SUPERSEDED)
    return old.standing


def confirm(judgements: QuerySet[Judgement]) -> None:
    """Pending judgements become current for good. Any that are set aside will come back as current."""
    ids = list(judgements.values_list("pk", flat=True))
    SetAside.objects.filter(judgement__in=ids).update(standing=Standing.CURRENT)
    pending = Judgement.stored.filter(pk__in=ids, standing=Standing.PENDING)
    pending.update(standing=_AS_ITS_ITEM, locked=True)


def follow_items(item_ids: list[int]) -> None:
    """After these items were withdrawn or restored: so are their judgements."""
    Judgement.stored.filter(item__in=item_ids, standing__in=CONFIRMED).update(standing=_AS_ITS_ITEM)


def count_late_answers(study: Study, item_ids: list[int]) -> None:
    """After these items were restored: an answer that came while one was out takes a place that is free."""
    on_items = Judgement.objects.filter(FIRST_ROUND, item__in=item_ids)
    lease = {"lease__slot__state": Slot.State.CANCELLED, "lease__provisional": False, "lease__replaces": None}
    late = on_items.filter(standing=Standing.SURPLUS, **lease).exclude(Member.is_machine.q("member"))
    late = late.filter(
        ~Exists(SetAside.objects.filter(judgement=OuterRef("pk"))), lease__slot__level=Level.ANNOTATION
    )
    if not (rows := list(late.order_by("pk").values_list("pk", "item", "member", "lease__slot"))):
        return
    counted = _lock_and_count(item_ids)
    taken = set(on_items.exclude(standing=Standing.SURPLUS).values_list("item", "member"))
    for pk, item, member, slot in rows:
        if counted[item] < study.first_quota and (item, member) not in taken:
            counted[item] += 1
            taken.add((item, member))
            _change([pk], Standing.CURRENT)
            Slot.stored.filter(pk=slot).update(state=Slot.State.DONE)


def conclude(ruling: Judgement) -> bool:
    """Count a provisional ruling, unless a colleague's has taken its place. Return whether it counts."""
    place = {"item": ruling.item_id, "level": ruling.level, "round": ruling.round}
    SetAside.objects.filter(judgement=ruling).delete()  # Or a later reversal would make it pending again.
    if Judgement.objects.filter(**place, standing__in=CONFIRMED).exists():
        _change([ruling.pk], Standing.SURPLUS)
        return False
    withdraw(Slot.stored.filter(**place))
    _change([ruling.pk], Standing.CURRENT)
    return True


def set_aside(exclusion: Exclusion, judgements: QuerySet[Judgement]) -> None:
    """Stop counting these judgements, note what they were, and queue their items again. In a transaction."""
    study = lock_study(exclusion.member.study)
    locked = judgements.exclude(standing=Standing.SUPERSEDED).select_for_update(no_key=True, of=["self"])
    rows = list(locked.order_by("item").values_list("pk", "item", "standing"))
    for chunk in bulk.chunks(rows):
        items = list({item for _, item, _ in chunk})
        counted = _lock_and_count(items)
        # One that is out already, or waits for a place, must stay out until this is reversed too.
        earlier = SetAside.objects.filter(judgement__in=[pk for pk, *_ in chunk]).order_by("pk")
        before = dict(earlier.values_list("judgement", "standing"))
        before |= {pk: standing for pk, _, standing in chunk if standing in IN_FORCE}
        above = {item: count for item, count in counted.items() if count > study.replicas}
        SetAside.objects.bulk_create(
            SetAside(exclusion=exclusion, judgement_id=pk, standing=before[pk], quota=above.get(item))
            for pk, item, _ in chunk
            if pk in before
        )
        # Only a full item has kept anyone waiting for the place that this frees.
        full = Counter({item: count for item, count in counted.items() if count >= study.replicas})
        _seat(items, (counted - _annotations(exclusion, items, COUNTED)) | full)
    balance_slots(study, {item for _, item, _ in rows})


def bring_back(exclusion: Exclusion) -> None:
    """Give each judgement the standing that it had, if its item has a place for it. In a transaction."""
    study = lock_study(exclusion.member.study)
    if not Exclusion.objects.filter(pk=exclusion.pk, reversed=None).update(reversed=timezone.now()):
        return
    items = sorted(set(exclusion.set_aside.values_list("judgement__item", flat=True)))
    for chunk in bulk.chunks(items):
        counted = _lock_and_count(chunk)
        records = SetAside.objects.filter(judgement__item__in=chunk).values_list("judgement__item")
        quotas = Counter(
            {item: max(study.replicas, most or 0) for item, most in records.annotate(Max("quota"))}
        )
        _seat(chunk, counted | ((counted + _annotations(exclusion, chunk, _OUT)) & quotas))
    balance_slots(study, items)


def void(judgements: QuerySet[Judgement]) -> None:
    """These were given as a machine's by a member who is a person again, so they count as neither's."""
    ids = list(judgements.exclude(standing=Standing.SUPERSEDED).values_list("pk", flat=True))
    SetAside.objects.filter(judgement__in=ids).delete()  # Or a reversal would give them a place.
    _change(ids, Standing.SURPLUS)


def _seat(item_ids: list[int], places: Counter[int]) -> None:
    """Decide anew on each judgement of these items that was ever set aside, given how many each may count.

    Those that never were keep their places. Of the rest, whichever was first set aside latest comes first.
    That order never changes, so an exclusion and its reversal leave every standing as it was.
    """
    records = SetAside.objects.filter(judgement__item__in=item_ids).select_related("judgement", "exclusion")
    records = records.exclude(judgement__standing=Standing.SUPERSEDED).order_by("pk")
    before = {record.judgement: record.standing for record in records}
    in_force = [r for r in reversed(records) if not r.exclusion.reversed]
    out = {r.judgement: r.exclusion_id for r in in_force if r.exclusion.kind != Exclusion.Kind.MACHINE}
    authors = Member.objects.filter(pk__in={one.member_id for one in before})
    machines = set(authors.filter(Member.is_machine.q()).values_list("pk", flat=True))
    others = Judgement.objects.filter(item__in=item_ids, standing__in=IN_FORCE).exclude(
        pk__in=[j.pk for j in before]
    )
    taken = set(others.values_list("item", "member", "level", "round"))
    free = places - Counter(others.filter(FIRST_ROUND, standing__in=COUNTED).values_list("item", flat=True))
    changes: dict[tuple[str, int | None], list[int]] = defaultdict(list)
    # Rework last: it is a second word on one's own annotation, so it shares that annotation's fate.
    for one in sorted(before, key=lambda one: one.level != Level.REWORK)[::-1]:
        place, own = (
            (one.item_id, one.member_id, *at) for at in ((one.level, one.round), (Level.ANNOTATION, 1))
        )
        fits = free[one.item_id] > 0 if place == own else own in taken or one.level != Level.REWORK
        if one in out:
            changes[Standing.EXCLUDED, out[one]].append(one.pk)
        elif place in taken or not (fits or one.member_id in machines):
            changes[Standing.SURPLUS, None].append(one.pk)
        elif one.member_id in machines:
            taken.add(place)
            changes[MACHINE, None].append(one.pk)
        else:
            taken.add(place)
            free[one.item_id] -= place == own
            changes[Standing.CURRENT if before[one] == MACHINE else before[one], None].append(one.pk)
    # Those that leave go first, or the database would see a place held twice.
    for standing, exclusion in sorted(changes, key=lambda change: change[0] in IN_FORCE):
        _change(changes[standing, exclusion], standing, exclusion)


def _lock_and_count(item_ids: list[int]) -> Counter[int]:
    lock_unfilled(item_ids)
    found = Judgement.objects.filter(FIRST_ROUND, item__in=item_ids, standing__in=COUNTED)
    return Counter(found.values_list("item", flat=True))


def _annotations(exclusion: Exclusion, item_ids: list[int], standings: Sequence[str]) -> Counter[int]:
    """By item: those that this exclusion covers and no other in force does, if they have such a standing."""
    covered = SetAside.objects.filter(judgement__item__in=item_ids)
    elsewhere = covered.filter(exclusion__reversed=None).exclude(exclusion=exclusion).values("judgement")
    own = covered.filter(exclusion=exclusion).exclude(judgement__in=elsewhere).values("judgement")
    found = Judgement.stored.filter(FIRST_ROUND, pk__in=own, standing__in=standings)
    return Counter(found.values_list("item", flat=True))


def _change(judgement_ids: list[int], standing: str, exclusion_id: int | None = None) -> None:
    value = _AS_ITS_ITEM if standing in CONFIRMED else standing
    Judgement.stored.filter(pk__in=judgement_ids).update(standing=value, exclusion=exclusion_id)
