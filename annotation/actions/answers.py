"""What a member does with a lease: answer, skip, undo, flag."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import hooks
from annotation.access import require_unarchived
from annotation.actions.queue import give_back, lock_member, move_slot, open_lease
from annotation.actions.slots import cancel
from annotation.actions.standings import place_answer
from annotation.actions.studies import lock_study
from annotation.actions.withdrawal import restore_locked
from annotation.errors import Conflict, InvalidAnswer, NotFound
from annotation.models import Flag, Item, Judgement, Lease, Level, Member, Slot
from annotation.models.work import IN_FORCE, REPORTED, RULINGS
from annotation.protocols import Answers, Confidence, Protocol, check_answers
from annotation.protocols.revision import Suggestion, suggest_revisions
from annotation.queue.eligibility import skipped_slots
from annotation.sql import running, statements
from annotation.suggesting import notes_on


def suggestions(protocol: Protocol, item: Item) -> dict[str, dict[str, Suggestion]]:
    """Suggested cuts by revision question, then by the answer that opens it."""
    return {
        question.name: suggest_revisions(item.tokens, item.spans, item.meta)
        for question in protocol.questions
        if question.suggest
    }


def lock_lease(member: Member, lease_id: int) -> Lease:
    """One of the member's own leases, with the member and the lease locked."""
    lock_member(member)
    lease, slot = statements.LOCK_LEASE.first(lease=lease_id, member=member.pk)
    if lease is None:
        raise NotFound("You hold no such lease.")
    lease.member, lease.slot, lease.item = member, slot, statements.load_item(lease.item_id)
    return lease


@transaction.atomic
def answer(
    member: Member,
    lease_id: int,
    answers: Mapping[str, Any],
    confidence: Mapping[str, Any] | None = None,
    *,
    seconds: float | None = None,
    explanation: str = "",
    provisional: bool = False,
) -> Judgement:
    """Store an answer. The same one sent again returns the first judgement; another is a Conflict.

    A `provisional` expert review or adjudication stays pending until its author concludes it.
    """
    lease = lock_lease(member, lease_id)
    check = partial(complete_answers, member.study.protocol, lease.item, answers, confidence or {})
    if lease.outcome == Lease.Outcome.ANSWERED:
        first = Judgement.stored.filter(lease=lease).first()
        with suppress(InvalidAnswer):
            if first and (first.answers, first.confidence) == check()[:2]:
                return first
        raise Conflict("This lease already has another answer. Use undo to change it.")
    valid, ratings, notes = check()
    if explanation:
        notes["explanation"] = explanation
    provisional = provisional and lease.slot.level in RULINGS
    return store_answer(lease, valid, ratings, notes, seconds=seconds, provisional=provisional)


def store_answer(
    lease: Lease,
    answers: Answers,
    confidence: Confidence,
    notes: dict[str, Any],
    *,
    seconds: float | None = None,
    provisional: bool = False,
) -> Judgement:
    """`answer` for a caller that holds the lease's lock, and vouches for the answers."""
    standing = place_answer(lease, provisional=provisional)
    if lease.slot.further:
        notes = notes | {"further": True}
    judgement = Judgement(
        study=lease.member.study,
        item=lease.item,
        member=lease.member,
        lease=lease,
        level=lease.slot.judged_at,
        round=lease.slot.round,
        answers=answers,
        confidence=confidence,
        notes=notes | notes_on(lease),
        seconds=(timezone.now() - lease.created).total_seconds() if seconds is None else seconds,
        guidelines_version=lease.guidelines_version,
        supersedes_id=lease.replaces_id if standing in IN_FORCE else None,
        standing=standing,
    )
    for veto in hooks.answer_checks:
        veto(judgement)
    running.save_new(judgement)
    running.change(statements.CLOSE_LEASE, lease=lease.pk, now=judgement.created)
    for hook in hooks.after_answer:
        hook(judgement)
    return judgement


def complete_answers(
    protocol: Protocol, item: Item, answers: Mapping[str, Any], confidence: Mapping[str, Any]
) -> tuple[Answers, Confidence, dict[str, Any]]:
    """Fill in a revision that follows by rule, check the answers, and note what became of a suggestion."""
    answers, notes = dict(answers), {}
    offered: dict[str, Suggestion] = {}
    for question in protocol.questions:
        if question.suggest and question.is_asked(answers):
            by_parent = suggestions(protocol, item)[question.name]
            parents = [answers[name] for name in question.show_if]
            if suggestion := next((by_parent[value] for value in parents if value in by_parent), None):
                offered[question.name] = suggestion
                if suggestion.automatic and answers.get(question.name) is None:
                    answers[question.name] = suggestion.kept
    valid, ratings = check_answers(protocol, item.spans, answers, confidence, tokens=item.tokens)
    for name, suggestion in offered.items():
        notes["suggestion_changed"] = valid[name] != suggestion.kept
        if suggestion.automatic and not notes["suggestion_changed"]:
            notes["revised_by_rule"] = True
    return valid, ratings, notes


@transaction.atomic
def skip(member: Member, lease_id: int) -> None:
    """Pass the item on to others. Skipping during an undo keeps the earlier answer."""
    lease = lock_lease(member, lease_id)
    if lease.outcome == Lease.Outcome.ANSWERED:
        raise Conflict("This lease is already answered.")
    leases = Lease.objects.filter(pk=lease.pk).exclude(outcome__in=REPORTED)
    give_back(leases)
    # A stale tab may skip an item that its member has taken again since.
    if not lease.replaces_id and not _in_place_of(lease).filter(pk__gt=lease.pk).exists():
        leases.update(outcome=Lease.Outcome.SKIPPED)


@transaction.atomic
def undo(member: Member, lease_id: int) -> Lease:
    """Open a new lease on an answered or declined item. An old answer stands until the new one arrives."""
    require_unarchived(member.study)
    if member.leases.filter(pk=lease_id, outcome=Lease.Outcome.FAULTY).exists():
        take_back_report(member, lease_id)
    lease = lock_lease(member, lease_id)
    if again := _in_place_of(lease).filter(outcome=Lease.Outcome.LIVE).first():
        return again
    if lease.item.withdrawn:
        raise Conflict("This item has been withdrawn from the study.")
    if lease.outcome == Lease.Outcome.SKIPPED:
        return _undo_skip(lease)
    judgement = member.judgements.filter(lease__slot=lease.slot, standing__in=IN_FORCE).first()
    if judgement is None:
        raise Conflict("This answer does not count, so there is nothing to change.")
    if judgement.locked:
        raise Conflict("This answer has gone to review and can no longer be changed.")
    return open_lease(member, lease.slot, replaces=judgement)


def take_back_report(member: Member, lease_id: int) -> None:
    """Make a skip of it, and restore the item if this report had tipped the balance. In a transaction."""
    study = lock_study(member.study)
    lease = lock_lease(member, lease_id)
    reports = Lease.objects.filter(item=lease.item_id, outcome=Lease.Outcome.FAULTY)
    reports.filter(pk=lease.pk).update(outcome=Lease.Outcome.SKIPPED)
    if lease.item.withdrawn == Item.Withdrawn.FAULTY and reports.count() < study.fault_reports:
        restore_locked(study, [lease.item_id])
        # The item has a stage that is open, or the member could not have had it.
        held = Slot.stored.filter(item=lease.item_id, state=Slot.State.HELD)
        held.update(state=Slot.State.OPEN, stage=lease.slot.stage)
        if lease.provisional or lease.slot.level != Level.ANNOTATION:
            _reopen(lease.slot)


def _reopen(slot: Slot) -> None:
    """Bring back this very slot, in place of any that was made for the same judgement."""
    twin = Slot.stored.filter(item=slot.item_id, level=slot.level, state=Slot.State.OPEN).first()
    if (twin or slot.level != Level.ANNOTATION) and move_slot(slot, Slot.State.CANCELLED, Slot.State.OPEN):
        cancel([twin.pk] if twin else [])


def _undo_skip(lease: Lease) -> Lease:
    slots = skipped_slots(lease.member).filter(item=lease.item, level=lease.slot.level)
    # A crowd worker reaches only the slots of their own list.
    for slot in slots.filter(pk=lease.slot_id) if lease.provisional else slots:
        if move_slot(slot, Slot.State.OPEN, Slot.State.LEASED):
            Lease.objects.filter(pk=lease.pk).update(outcome=Lease.Outcome.EXPIRED)
            return open_lease(lease.member, slot, provisional=lease.provisional)
    raise Conflict("Someone else has taken this item since you passed it on.")


def _in_place_of(lease: Lease) -> QuerySet[Lease]:
    """The member's leases for the same judgement, this one included."""
    slot = lease.slot
    return lease.member.leases.filter(item=lease.item_id, slot__level=slot.level, slot__round=slot.round)


@transaction.atomic
def flag(member: Member, lease_id: int, comment: str) -> Flag:
    item = lock_lease(member, lease_id).item
    same = Flag.objects.filter(item=item, member=member, comment=comment, resolved=False).first()
    return same or Flag.objects.create(study=member.study, item=item, member=member, comment=comment)


def resolve_flags(item: Item) -> None:
    item.flags.update(resolved=True)
