"""Handing out slots and taking them back.

Locks are taken in the order study, member, lease, slot. SQLite has none: there each transaction is exclusive.
"""

import json
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.db.models import BigIntegerField, Case, QuerySet, When
from django.utils import timezone

from annotation import hooks
from annotation.errors import NotAllowed
from annotation.models import Lease, Level, Member, Slot, Study
from annotation.models.work import MACHINE_QUEUE
from annotation.queue.eligibility import machine_items, open_levels
from annotation.queue.order import START, Colleagues, document_at, tail_position
from annotation.sql import running, statements
from annotation.suggesting import suggestion_for


def lock_member(member: Member) -> None:
    """Serialise one person's requests, so that two tabs share one lease. Reloads what may have changed."""
    [locked] = statements.LOCK_MEMBER.first(member=member.pk)
    member.role, member.status, member.cursors = locked.role, locked.status, locked.cursors
    member.origin = locked.origin
    if member.status == Member.Status.REMOVED:
        raise NotAllowed("You no longer take part in this study.")


def claim(member: Member) -> Lease | None:
    """The lease that the member holds, else a new one, else None."""
    return _claim(member) or (_claim(member) if look_for_work(member.study) else None)


@transaction.atomic
def _claim(member: Member) -> Lease | None:
    lock_member(member)
    return claim_locked(member)


def look_for_work(study: Study) -> bool:
    """Do now what a job would do soon, so that nobody is sent home too early. Return whether it made slots.

    It may lock the study, so the caller must not hold a member's lock.
    """
    return not study.paused and any(hook(study) for hook in hooks.when_idle)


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
    slot = statements.RESERVED_SLOT.first(member=member.pk)[0] or (
        _next_for_machine(member) if member.is_machine else _next_open(member, levels)
    )
    if slot is None:
        return None
    move_slot(slot, Slot.State.OPEN, Slot.State.LEASED)
    return open_lease(member, slot, duration=duration, provisional=provisional)


def move_slot(slot: Slot, state: Slot.State, to: Slot.State) -> bool:
    """Change a slot's state, and return whether it was in the expected one."""
    return bool(running.change(statements.MOVE_SLOT, slot=slot.pk, state=state.value, to=to.value))


def open_lease(member: Member, slot: Slot, *, duration: timedelta | None = None, **fields: object) -> Lease:
    lease = Lease(
        slot=slot,
        member=member,
        item=statements.load_item(slot.item_id),
        guidelines_version=member.study.guidelines_version,
        expires=timezone.now() + duration if duration else _expiry(member.study),
        **fields,
    )
    lease.suggestion = None if lease.replaces_id else suggestion_for(lease)
    return running.save_new(lease)


def _next_open(member: Member, levels: Sequence[str]) -> Slot | None:
    for level in map(str, levels):
        first_past = partial(statements.OPEN_SLOT.first, study=member.study_id, member=member.pk, level=level)
        [slot] = first_past(cursor=(cursor := member.cursors.get(level, START)))
        if slot is None:
            expire_overdue(member.study)
            [slot] = first_past(cursor=START)
        if slot:
            in_order = member.study.in_order and level == Level.ANNOTATION
            if in_order and cursor + 1 not in document_at(slot.position):
                slot = _in_a_free_document(member, slot, first_past)
            # In order, the sentence's other items lie at the same position.
            member.cursors[level] = slot.position - in_order
            running.change(statements.MOVE_CURSORS, member=member.pk, cursors=json.dumps(member.cursors))
            return slot
    return None


def _next_for_machine(member: Member) -> Slot | None:
    """A slot of its own on the next item that it has not had. It takes none from people."""
    left = machine_items(member).order_by("pk").values_list("pk", flat=True)
    item = left.filter(pk__gt=member.cursors.get(MACHINE_QUEUE, 0)).first() or left.first()
    if item is None:
        return None
    member.cursors[MACHINE_QUEUE] = item
    running.change(statements.MOVE_CURSORS, member=member.pk, cursors=json.dumps(member.cursors))
    own = {"study_id": member.study_id, "level": MACHINE_QUEUE, "reserved_for": member}
    return Slot.objects.create(item_id=item, position=item, **own)


def _in_a_free_document(member: Member, first: Slot, first_past: Callable[..., list[Slot]]) -> Slot:
    """Pass over the documents that colleagues are in the middle of. If all are such, share the first."""
    slot: Slot | None = first
    colleagues = Colleagues(member, first)
    while slot and colleagues.will_fill(slot):
        [slot] = first_past(cursor=document_at(slot.position).stop - 1)
    return slot or first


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
    """End the live ones among these leases. Their slots reopen, at the tail of a shuffled queue."""
    # Locked leases are passed over, since their members are answering them just now.
    live = leases.filter(outcome=Lease.Outcome.LIVE).select_for_update(
        skip_locked=True, no_key=True, of=["self"]
    )
    slots = dict(live.values_list("pk", "slot_id"))
    Lease.objects.filter(pk__in=slots).update(outcome=Lease.Outcome.EXPIRED, ended=timezone.now())
    leased = Slot.stored.filter(pk__in=slots.values(), state=Slot.State.LEASED)
    in_order = When(level=Level.ANNOTATION, study__in=Study.objects.filter(in_order=True), then="position")
    position = Case(in_order, default=tail_position(), output_field=BigIntegerField())
    leased.update(state=Slot.State.OPEN, position=position)


def revisit_skipped(member: Member) -> int:
    """Let the member be offered the items that they skipped."""
    return member.leases.filter(outcome=Lease.Outcome.SKIPPED).update(outcome=Lease.Outcome.EXPIRED)
