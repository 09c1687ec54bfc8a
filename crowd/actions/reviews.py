"""What the platform says of an attempt, and what the manager decides."""

from django.db import transaction

from annotation.actions.studies import lock_study
from annotation.errors import Conflict, InputError
from annotation.models import Member
from crowd import ledger
from crowd.actions import lists
from crowd.actions.answers import count, lock_attempt, set_aside
from crowd.actions.attempts import attempts, worker_for
from crowd.actions.batches import request_sync
from crowd.models import UNCONFIRMED, Attempt, Payment, Posting, attempt_key
from crowd.platforms import Status, Submission

State, Decision = Attempt.State, Attempt.Decision

STATE_OF = {
    Status.SUBMITTED: State.SUBMITTED,
    Status.APPROVED: State.APPROVED,
    Status.REJECTED: State.REJECTED,
    Status.RETURNED: State.RETURNED,
    Status.TIMED_OUT: State.LAPSED,
}
HANDED_IN = (Status.SUBMITTED, Status.APPROVED, Status.REJECTED)


@transaction.atomic
def record(posting: Posting, submission: Submission) -> None:
    """Take over the platform's word. It names the worker, so this is what confirms an attempt."""
    lock_study(posting.batch.study)
    key = attempt_key(submission.id, submission.worker)
    attempt = attempts().filter(posting=posting, key=key).first()
    if attempt is None and submission.status in HANDED_IN:
        worker = worker_for(posting.batch, submission.worker)
        attempt = Attempt.objects.create(
            batch=posting.batch, posting=posting, worker=worker, key=key, submission=submission.id
        )
    if attempt:
        settle(attempt, STATE_OF[submission.status])


@transaction.atomic
def settle(attempt: Attempt, state: str) -> None:
    lock_attempt(attempt)
    # Money that is paid stays paid, and a listing may lag behind a decision of ours.
    stale = attempt.state == State.REJECTED and state != State.APPROVED
    if (
        attempt.state in (state, State.APPROVED)
        or stale
        or (attempt.worker.erased and state != State.APPROVED)
    ):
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
        Payment.objects.create(
            batch=batch,
            attempt=attempt,
            kind=Payment.Kind.REWARD,
            state=Payment.State.PAID,
            amount=batch.reward,
            fee=batch.fee or 0,
            by=attempt.decided_by,
        )


def _needs_no_review(attempt: Attempt) -> bool:
    batch = attempt.batch
    others = attempt.worker.attempts.filter(
        batch=batch, state__in=[State.SUBMITTED, State.APPROVED], finished__isnull=False
    )
    if not attempt.finished or (batch.lists_per_worker and others.count() >= batch.lists_per_worker):
        return False
    # The last items of a study can be spread over several lists, each of which would earn in full.
    return lists.list_answers(attempt) >= batch.list_length or all(
        lists.list_answers(other) >= batch.list_length for other in others
    )


def choices(attempt: Attempt) -> list[str]:
    """The decisions that are open to the manager."""
    platform = attempt.batch.platform
    if attempt.decision or attempt.worker.erased:
        return []
    if attempt.state == (State.SUBMITTED if platform.has_api else State.FINISHED):
        return [Decision.APPROVE, Decision.REJECT, *[Decision.RETURN] * platform.requests_returns]
    overturnable = platform.overturns_rejections or not platform.has_api
    return [Decision.APPROVE] if attempt.state == State.REJECTED and overturnable else []


@transaction.atomic
def decide(attempt: Attempt, decision: str, by: Member, feedback: str = "", category: str = "") -> None:
    """Every rejection comes through here, from a person."""
    lock_attempt(attempt)
    platform = attempt.batch.platform
    if decision not in choices(attempt):
        raise Conflict(f"That cannot be done: the work of {attempt.member.name} is not waiting for it.")
    if decision != Decision.APPROVE and not feedback.strip():
        raise InputError("Tell the worker why.")
    if decision == Decision.REJECT:
        platform.check_feedback(feedback, category)
    if attempt.state == State.REJECTED and platform.reopens_rejected:
        _check_free_place(attempt.posting)
    attempt.decision, attempt.decided_by, attempt.note = decision, by, ""
    attempt.feedback, attempt.category = feedback, category
    attempt.save()
    if not request_sync(attempt.batch):
        settle(attempt, State.APPROVED if decision == Decision.APPROVE else State.REJECTED)


def _check_free_place(posting: Posting) -> None:
    """The budget covers the places, and a rejection gave this one away."""
    posting.refresh_from_db(fields=["places"])
    holders = posting.attempts.filter(state__in=[*UNCONFIRMED, *ledger.place_taking_states(posting.batch)])
    if holders.count() >= posting.places:
        raise Conflict(
            "This list's place has gone to someone else, and the batch has no other. "
            "While the batch is running, you can add a list and then approve this one."
        )
