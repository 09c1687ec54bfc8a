"""What the platform says of an attempt, and what the manager decides."""

from django.db import transaction

from annotation.actions.studies import lock_study
from annotation.errors import Conflict, InputError
from annotation.models import Member
from crowd import ledger
from crowd.actions import erasure, lists
from crowd.actions.answers import count, lock_attempt, set_aside
from crowd.actions.attempts import attempts, worker_for
from crowd.actions.batches import request_sync
from crowd.models import OWED, UNCONFIRMED, Attempt, Payment, Posting, attempt_key
from crowd.platforms import Status, Submission

State, Decision = Attempt.State, Attempt.Decision

STATE_OF = {
    Status.SUBMITTED: State.SUBMITTED,
    Status.APPROVED: State.APPROVED,
    Status.REJECTED: State.REJECTED,
    Status.RETURNED: State.RETURNED,
    Status.TIMED_OUT: State.LAPSED,
}
STATE_AFTER: dict[str, str] = {Decision.APPROVE: State.APPROVED, Decision.REJECT: State.REJECTED}
HANDED_IN = (Status.SUBMITTED, Status.APPROVED, Status.REJECTED)
RETURN_REQUESTED = "The worker has been asked to return it."


@transaction.atomic
def record(posting: Posting, submission: Submission) -> None:
    """Store the status that the platform reports. Only this proves that the attempt's worker is real."""
    lock_study(posting.batch.study)
    key = attempt_key(submission.id, submission.worker)
    attempt = attempts().filter(posting=posting, key=key).first()
    if attempt is None and submission.status in HANDED_IN:
        worker = worker_for(posting.batch, submission.worker)
        attempt = Attempt.objects.create(
            batch=posting.batch, posting=posting, worker=worker, key=key, submission=submission.id
        )
    if attempt is None:
        return
    settle(attempt, STATE_OF[submission.status])
    if attempt.worker.erased:
        if attempt.state == State.SUBMITTED:  # The manager needs the id to review it before it is paid.
            Attempt.objects.filter(pk=attempt.pk).update(submission=submission.id)
    elif attempt.state == State.LAPSED and attempt.finished and not attempt.payments.exists():
        _book_reward(attempt, Payment.State.DUE)


@transaction.atomic
def settle(attempt: Attempt, state: str) -> None:
    lock_attempt(attempt)
    # An approval is final. The platform may go on listing rejected work as submitted for a while.
    stale = attempt.state == State.REJECTED and state != State.APPROVED
    if attempt.state in (state, State.APPROVED) or stale:
        return
    batch = attempt.batch
    attempt.decision = attempt.note = ""
    if state == State.SUBMITTED and batch.auto_approve and _needs_no_review(attempt):
        attempt.decision = Decision.APPROVE
    if state in (State.SUBMITTED, State.APPROVED):
        count(attempt, state)
    else:
        set_aside(attempt, state)
    if state == State.APPROVED and batch.reward:
        _book_reward(attempt, Payment.State.PAID)
    else:  # A reward owed for timing out lapses once the platform gives the work another status.
        attempt.payments.filter(OWED).update(state=Payment.State.CANCELLED)
    if attempt.worker.erased:
        erasure.forget(attempt)


def _book_reward(attempt: Attempt, state: str) -> None:
    batch, by = attempt.batch, attempt.decided_by
    line = {"state": state, "amount": batch.reward, "fee": batch.fee or 0, "by": by, "note": ""}
    attempt.payments.update_or_create(batch=batch, kind=Payment.Kind.REWARD, defaults=line)


@transaction.atomic
def settle_owed(payment: Payment, state: str, by: Member) -> None:
    """The manager has paid an owed reward outside the platform, or will not pay it."""
    if state not in (Payment.State.PAID, Payment.State.CANCELLED):
        raise InputError("Say whether the reward was paid.")
    attempt = attempts().get(pk=payment.attempt_id)
    lock_attempt(attempt)
    row = Payment.objects.filter(pk=payment.pk)
    row.filter(OWED).update(state=state, fee=0, by=by, note=f"It was owed, and {by.name} settled it.")
    if not row.filter(state=state).exists():
        raise Conflict("This reward has been settled already.")
    if attempt.worker.erased:
        erasure.forget(attempt)


def _needs_no_review(attempt: Attempt) -> bool:
    batch = attempt.batch
    others = attempt.worker.attempts.filter(
        batch=batch, state__in=[State.SUBMITTED, State.APPROVED], finished__isnull=False
    )
    # The manager may have paid by hand while the platform counted it as timed out.
    if attempt.worker.erased or attempt.payments.filter(state=Payment.State.PAID).exists():
        return False
    if not attempt.finished or (batch.lists_per_worker and others.count() >= batch.lists_per_worker):
        return False
    if lists.only_reported(attempt):
        return False
    # A short list earns a whole reward, so only a worker's first short one is approved unseen.
    is_short = lists.list_answers(attempt) < batch.list_length
    return not is_short or all(lists.list_answers(other) >= batch.list_length for other in others)


def choices(attempt: Attempt) -> list[str]:
    """The decisions that are open to the manager."""
    platform = attempt.batch.platform
    if attempt.decision:
        return []
    if attempt.state == (State.SUBMITTED if platform.has_api else State.FINISHED):
        return [Decision.APPROVE, Decision.REJECT, *[Decision.RETURN] * platform.requests_returns]
    overturnable = (platform.overturns_rejections or not platform.has_api) and not attempt.worker.erased
    return [Decision.APPROVE] if attempt.state == State.REJECTED and overturnable else []


@transaction.atomic
def decide(attempt: Attempt, decision: str, by: Member, feedback: str = "", category: str = "") -> None:
    """Every rejection comes through here, from a person. The same decision again changes nothing."""
    lock_attempt(attempt)
    attempt.worker.refresh_from_db(fields=["erased"])
    platform = attempt.batch.platform
    if _is_repeat(attempt, decision, feedback):
        return
    if decision not in choices(attempt):
        raise Conflict(f"That cannot be done: the work of {attempt.member.name} is not waiting for it.")
    if decision != Decision.APPROVE and not feedback.strip():
        raise InputError("Tell the worker why.")
    if decision == Decision.REJECT:
        platform.check_feedback(feedback, category)
    if attempt.state == State.REJECTED and platform.reopens_rejected:
        _check_free_place(attempt.posting)
    elif attempt.state == State.REJECTED:
        # The rejection freed this list's reward, and bonuses may have used it since.
        attempt.batch.refresh_from_db(fields=["budget", "places", "state"])
        ledger.check_budget(attempt.batch, attempt.batch.list_cost, "this list")
    attempt.decision, attempt.decided_by, attempt.note = decision, by, ""
    attempt.feedback, attempt.category = ("", "") if decision == Decision.APPROVE else (feedback, category)
    attempt.save()
    if not request_sync(attempt.batch):
        settle(attempt, STATE_AFTER[decision])


def _is_repeat(attempt: Attempt, decision: str, feedback: str) -> bool:
    if attempt.decision:
        return decision == attempt.decision
    if decision == Decision.RETURN:
        return (attempt.note, attempt.feedback) == (RETURN_REQUESTED, feedback)
    return attempt.state == STATE_AFTER.get(decision)


def _check_free_place(posting: Posting) -> None:
    """A rejection offers the list to someone else, and the budget does not cover paying both."""
    posting.refresh_from_db(fields=["places"])
    holders = posting.attempts.filter(state__in=[*UNCONFIRMED, *ledger.place_taking_states(posting.batch)])
    if holders.count() >= posting.places:
        raise Conflict(
            "This list's place has gone to someone else, and the batch has no other. "
            "While the batch is running, you can add a list and then approve this one."
        )
