"""A worker's way in: consent, room for one more, leaving and coming back.

Anyone can invent a worker's id, so an attempt that no platform has confirmed holds few items, briefly.
"""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.actions.queue import look_for_work
from annotation.actions.studies import lock_study
from annotation.errors import Conflict, InputError, NotAllowed
from annotation.models import Member, Study
from crowd import ledger, qualification
from crowd.actions import lists
from crowd.actions.answers import bring_back, lock_attempt, set_aside
from crowd.actions.batches import follow_items, request_sync
from crowd.models import CONFIRMED, UNCONFIRMED, Attempt, Batch, Posting, Worker, attempt_key, new_token
from crowd.platforms import Arrival

State = Attempt.State

NO_ITEM = "No item is free for you just now. Others may give theirs up, so try again in ten minutes."


class NoRoom(Conflict):
    """No place or item is free just now. One may come free if another worker gives up."""


def attempts() -> QuerySet[Attempt]:
    return Attempt.objects.select_related("batch__study", "posting", "worker__member__study")


def find_attempt(posting: Posting, arrival: Arrival) -> Attempt | None:
    """An earlier attempt. At an open link anyone can type a name, so the ticket must match too."""
    if not (arrival.submission or arrival.ticket):
        return None
    return attempts().filter(posting=posting, key=_key(posting, arrival), worker__erased=None).first()


def _key(posting: Posting, arrival: Arrival) -> str:
    identity = posting.batch.platform.identity(arrival.worker)
    return attempt_key(arrival.submission or arrival.ticket or new_token(), identity)


def worker_for(batch: Batch, identity: str) -> Worker:
    """The caller holds the study's lock."""
    known = {"study": batch.study, "platform_name": batch.platform_name, "identity": identity}
    if worker := Worker.objects.filter(**known).select_related("member__study").first():
        return worker
    name = f"worker-{secrets.token_hex(5)}"
    member = Member.objects.create(
        study=batch.study,
        name=name,
        pseudonym=name,
        origin=Member.Origin.CROWD,
        status=Member.Status.ACTIVE if batch.study.plan == Study.Plan.NONE else Member.Status.CANDIDATE,
    )
    return Worker.objects.create(**known, member=member)


def check_open(posting: Posting, arrival: Arrival | None = None) -> None:
    batch = posting.batch
    if arrival and posting.remote_id and arrival.posting != posting.remote_id:
        raise InputError(f"This address belongs to other work. Open it again on {batch.platform.label}.")
    # The platform may have let someone in just before it heard of the pause.
    grace = batch.platform.has_api and timezone.now() < batch.state_since + batch.allowed_time
    if batch.problem or batch.study.paused or not (batch.state == Batch.State.OPEN or grace):
        closed = batch.state == Batch.State.CLOSED
        raise NotAllowed("This work has ended." if closed else "This work is paused. Please try again later.")


def start(posting: Posting, arrival: Arrival) -> Attempt:
    """Record the worker's consent and begin their attempt."""
    if posting.batch.most_places is not None:  # The last list may have left items open just now.
        look_for_work(posting.batch.study)
        follow_items(posting.batch)
        posting.refresh_from_db(fields=["places"])
    try:
        return _start(posting, arrival)
    except NoRoom:
        request_sync(posting.batch)  # A worker may have given up their place on the platform.
        raise


@transaction.atomic
def _start(posting: Posting, arrival: Arrival) -> Attempt:
    batch = posting.batch
    lock_study(batch.study)
    if earlier := find_attempt(posting, arrival):
        return earlier
    check_open(posting, arrival)
    key = _key(posting, arrival)
    if posting.attempts.filter(key=key).exists():
        raise NotAllowed("Your part in this work was erased, so it cannot be opened again.")
    worker = worker_for(batch, batch.platform.identity(arrival.worker))
    qualification.check_admitted(batch, worker.member)
    if not batch.platform.has_api:
        # Drop their earlier starts that never got an item, which would count against their own limit.
        _lapse_all(attempts().filter(batch=batch, worker=worker, state=State.WORKING, slots=None))
    _keep_to_limit(batch, worker)
    _make_room(posting, arrival.submission)
    attempt = Attempt.objects.create(
        batch=batch,
        posting=posting,
        worker=worker,
        key=key,
        given_id=arrival.worker,
        submission=arrival.submission,
        return_to=arrival.return_to,
        consented=timezone.now(),
    )
    if not lists.has_work(attempt):
        raise NoRoom(NO_ITEM)
    return attempt


def _keep_to_limit(batch: Batch, worker: Worker) -> None:
    """Raise unless the worker may have one more list under way."""
    if not batch.lists_per_worker:
        return
    own = attempts().filter(batch=batch, worker=worker)
    # At an open link rejected lists do not count: someone else may have typed this name.
    handed_in = CONFIRMED if batch.platform.has_api else [State.APPROVED]
    left = batch.lists_per_worker - own.filter(state__in=[State.FINISHED, *handed_in]).count()
    if left <= 0:
        raise NotAllowed("You have done as many lists as one person may. Thank you!")
    if not _has_room(own.filter(state=State.WORKING), left):
        raise NoRoom("You have begun this work elsewhere. Finish it there, or try again in ten minutes.")


def _make_room(posting: Posting, submission: str) -> None:
    batch = posting.batch
    if submission:
        # MTurk gives a returned assignment's id to the next worker, and tells nobody.
        _lapse_all(attempts().filter(posting=posting, submission=submission, state__in=UNCONFIRMED))
    taken = posting.attempts.filter(state__in=ledger.place_taking_states(batch)).count()
    if taken >= posting.places:
        later = " More may be offered, so try again in a few minutes." * bool(ledger.spare_places(batch))
        raise NoRoom(f"Every place has been taken.{later}")
    # `at_once` bounds what invented ids can hold. Finished attempts count only where nothing exposes them
    # soon: at an open link the manager does, and some platforms list who is really at work.
    busy = UNCONFIRMED if batch.platform.has_api and not batch.platform.lists_unsubmitted else [State.WORKING]
    for crowded, most in (
        (attempts().filter(posting=posting, state__in=UNCONFIRMED), posting.places - taken),
        (attempts().filter(batch=batch, state__in=busy), batch.at_once),
    ):
        if not _has_room(crowded, most):
            raise NoRoom("Others are at work on all the places just now. Try again in a few minutes.")


def _has_room(crowded: QuerySet[Attempt], most: int) -> bool:
    """Whether one more fits, if need be in place of the one that has been idle longest."""
    if crowded.count() >= most:
        idle = crowded.filter(state=State.WORKING, touched__lt=timezone.now() - lists.LEASE)
        _lapse_all(idle.order_by("touched")[:1])
    return crowded.count() < most


def _lapse_all(found: QuerySet[Attempt]) -> None:
    for attempt in found:
        lapse(attempt)


@transaction.atomic
def lapse(attempt: Attempt) -> None:
    """Give up on an unconfirmed attempt, unless its worker has answered since the caller loaded it."""
    seen = attempt.touched
    lock_attempt(attempt)
    if attempt.state in UNCONFIRMED and attempt.touched == seen:
        set_aside(attempt, State.LAPSED)


def lapse_idle() -> None:
    now = timezone.now()
    for attempt in attempts().filter(state=State.WORKING, touched__lt=now - timedelta(minutes=30)):
        if attempt.touched < now - attempt.batch.allowed_time:
            lapse(attempt)


def needs_resuming(attempt: Attempt) -> bool:
    """Whether `resume` must come before the worker can go on or hand in."""
    return attempt.is_resumable or (attempt.state == State.WORKING and not lists.has_work(attempt))


@transaction.atomic
def resume(attempt: Attempt) -> None:
    """For a worker who comes back: take up a lapsed attempt, and finish one that has no work left."""
    lock_attempt(attempt)
    if attempt.is_resumable:
        check_open(attempt.posting)
        _keep_to_limit(attempt.batch, attempt.worker)
        _make_room(attempt.posting, attempt.submission)
        bring_back(attempt)
        attempt.state, attempt.touched = State.WORKING, timezone.now()
        attempt.save()
    if attempt.state == State.WORKING:
        qualification.advance(attempt.member)
        if not lists.has_work(attempt):
            lists.finish(attempt)
