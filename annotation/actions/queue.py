"""Handing out slots and taking them back.

Locks are taken in the order study, member, lease, slot. SQLite has none: there each transaction is exclusive.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.actions.slots import tail_position
from annotation.errors import NotAllowed
from annotation.models import Judgement, Lease, Level, Member, Role, Slot, Study

REVIEW_LEVELS: dict[str, list[str]] = {
    Role.ANNOTATOR: [],
    Role.INSPECTOR: [Level.INSPECTION],
    Role.EXPERT: [Level.ADJUDICATION, Level.EXPERT],
    Role.MANAGER: [Level.AUDIT, Level.FINAL_CHECK],
}


def open_levels(member: Member) -> list[str]:
    """The queues that a member draws from, most urgent first."""
    if member.status != Member.Status.ACTIVE:
        return []
    # Under the eder plan, reviewers must stay free to check any item.
    annotates = member.role == Role.ANNOTATOR or member.study.plan != Study.Plan.EDER
    return REVIEW_LEVELS[member.role] + ([Level.ANNOTATION] if annotates else [])


def lock_member(member: Member) -> None:
    """Serialise one person's requests, so that two tabs share one lease. Reloads what may have changed."""
    row = Member.objects.select_for_update(no_key=True).values_list("role", "status", "cursors")
    member.role, member.status, member.cursors = row.get(pk=member.pk)
    if member.status == Member.Status.REMOVED:
        raise NotAllowed("You no longer take part in this study.")


@transaction.atomic
def claim(member: Member) -> Lease | None:
    """The lease that the member holds, else a new one, else None."""
    lock_member(member)
    return claim_locked(member)


def claim_locked(member: Member) -> Lease | None:
    """`claim` for a caller that holds the member's lock."""
    if member.study.paused:
        return None
    held = (
        Lease.objects.filter(member=member, outcome=Lease.Outcome.LIVE, replaces=None).order_by("pk").first()
    )
    if held:
        # Renewing fails if the lease has just been taken back.
        held.member, held.expires = member, _expiry(member.study)
        if Lease.objects.filter(pk=held.pk, outcome=Lease.Outcome.LIVE).update(expires=held.expires):
            return held
    return take(member)


def take(
    member: Member,
    *,
    levels: Sequence[str] | None = None,
    duration: timedelta | None = None,
    provisional: bool = False,
) -> Lease | None:
    """Lease one more slot: reserved work, else the next open one. The caller holds the member's lock."""
    levels = open_levels(member) if levels is None else levels
    slot = _first(reserved_slots(member)) or _next_open(member, levels)
    if slot is None:
        return None
    Slot.stored.filter(pk=slot.pk).update(state=Slot.State.LEASED)
    return open_lease(member, slot, duration=duration, provisional=provisional)


def open_lease(member: Member, slot: Slot, *, duration: timedelta | None = None, **fields: object) -> Lease:
    return Lease.objects.create(
        slot=slot,
        member=member,
        item_id=slot.item_id,
        guidelines_version=member.study.guidelines_version,
        expires=timezone.now() + duration if duration else _expiry(member.study),
        **fields,
    )


def reserved_slots(member: Member) -> QuerySet[Slot]:
    skipped = Lease.objects.filter(slot=OuterRef("pk"), member=member, outcome=Lease.Outcome.SKIPPED)
    return Slot.stored.filter(~Exists(skipped), reserved_for=member, state=Slot.State.OPEN)


def unseen_slots(member: Member, level: str) -> QuerySet[Slot]:
    """Open slots on items that the member has not answered, skipped or got in hand."""
    mine = {"item": OuterRef("item"), "member": member}
    leased = Lease.objects.filter(**mine).exclude(outcome=Lease.Outcome.EXPIRED)
    return Slot.objects.filter(
        ~Exists(leased),
        ~Exists(Judgement.stored.filter(**mine)),
        study_id=member.study_id,
        level=level,
        state=Slot.State.OPEN,
        reserved_for=None,
    )


def _next_open(member: Member, levels: Sequence[str]) -> Slot | None:
    for level in levels:
        unseen, cursor = unseen_slots(member, level), member.cursors.get(level, -1)
        slot = _first(unseen.filter(position__gt=cursor))
        if slot is None:
            expire_overdue(member.study)
            slot = _first(unseen)
        if slot:
            member.cursors[level] = slot.position
            Member.objects.filter(pk=member.pk).update(cursors=member.cursors)
            return slot
    return None


def _first(slots: QuerySet[Slot]) -> Slot | None:
    return slots.select_for_update(skip_locked=True, no_key=True).order_by("position").first()


def _expiry(study: Study) -> datetime:
    return timezone.now() + timedelta(minutes=study.lease_minutes)


def expire_overdue(study: Study | None = None) -> None:
    overdue = Lease.objects.filter(outcome=Lease.Outcome.LIVE, expires__lt=timezone.now())
    if study:
        overdue = overdue.filter(member__study=study)
    if overdue.exists():
        give_back(overdue)


@transaction.atomic
def give_back(leases: QuerySet[Lease]) -> None:
    """End the live ones among these leases. Their slots reopen at the tail of the queue."""
    # A locked lease is being answered.
    live = leases.filter(outcome=Lease.Outcome.LIVE).select_for_update(
        skip_locked=True, no_key=True, of=["self"]
    )
    slots = dict(live.values_list("pk", "slot_id"))
    Lease.objects.filter(pk__in=slots).update(outcome=Lease.Outcome.EXPIRED, ended=timezone.now())
    leased = Slot.stored.filter(pk__in=slots.values(), state=Slot.State.LEASED)
    leased.update(state=Slot.State.OPEN, position=tail_position())


def revisit_skipped(member: Member) -> int:
    """Let the member be offered the items that they skipped."""
    return member.leases.filter(outcome=Lease.Outcome.SKIPPED).update(outcome=Lease.Outcome.EXPIRED)
