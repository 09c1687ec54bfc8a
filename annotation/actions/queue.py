"""Handing out slots and taking them back.

Locks are taken in the order study, member, lease, slot. SQLite has none: there each transaction is exclusive.
"""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation import sql, statements
from annotation.actions.slots import tail_position
from annotation.errors import NotAllowed
from annotation.models import Judgement, Lease, Level, Member, Role, Slot, Study

# Before every position.
START = -(2**62)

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
    [locked] = statements.LOCK_MEMBER.first(member=member.pk)
    member.role, member.status, member.cursors = locked.role, locked.status, locked.cursors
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
    [held] = statements.HELD_LEASE.first(member=member.pk)
    if held:
        held.member, held.item, held.expires = (
            member,
            statements.load_item(held.item_id),
            _expiry(member.study),
        )
        held.save(update_fields=["expires"])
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
    slot = statements.RESERVED_SLOT.first(member=member.pk)[0] or _next_open(member, levels)
    if slot is None:
        return None
    move_slot(slot, Slot.State.OPEN, Slot.State.LEASED)
    return open_lease(member, slot, duration=duration, provisional=provisional)


def move_slot(slot: Slot, state: Slot.State, to: Slot.State) -> bool:
    """Change a slot's state, and return whether it was in the expected one."""
    return bool(sql.change(statements.MOVE_SLOT, slot=slot.pk, state=state.value, to=to.value))


def open_lease(member: Member, slot: Slot, *, duration: timedelta | None = None, **fields: object) -> Lease:
    lease = Lease(
        slot=slot,
        member=member,
        item=statements.load_item(slot.item_id),
        guidelines_version=member.study.guidelines_version,
        expires=timezone.now() + duration if duration else _expiry(member.study),
        **fields,
    )
    return sql.save_new(lease)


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
    for level in map(str, levels):
        first_past = partial(statements.OPEN_SLOT.first, study=member.study_id, member=member.pk, level=level)
        [slot] = first_past(cursor=member.cursors.get(level, START))
        if slot is None:
            expire_overdue(member.study)
            [slot] = first_past(cursor=START)
        if slot:
            member.cursors[level] = slot.position
            sql.change(statements.MOVE_CURSORS, member=member.pk, cursors=json.dumps(member.cursors))
            return slot
    return None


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
