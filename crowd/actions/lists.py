"""The items of an attempt: a screening test if one is due, then a list from the study's queue."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotation.actions import queue
from annotation.models import Judgement, Lease, Level, Member
from annotation.models.work import DECLINED, REPORTED
from annotation.queue.eligibility import reserved_slots, unseen_slots
from crowd.models import Attempt, Batch

# How long a worker holds their list's items. Each answer renews it.
LEASE = timedelta(minutes=10)


def is_testing(attempt: Attempt) -> bool:
    return attempt.member.status == Member.Status.CANDIDATE


def _gets_list(attempt: Attempt) -> bool:
    return attempt.member.status == Member.Status.ACTIVE and attempt.batch.audience != Batch.Audience.TEST


def _own(attempt: Attempt) -> QuerySet[Lease]:
    """The leases of the test or else the list, without the extra ones that an undo opens."""
    if is_testing(attempt):
        # A test belongs to the worker, and goes on where an earlier attempt left it.
        void = attempt.member.judgements.filter(standing=Judgement.Standing.EXCLUDED)
        return _test_leases(attempt).exclude(slot__in=void.exclude(lease=None).values("lease__slot"))
    return _list_leases(attempt)


def _test_leases(attempt: Attempt) -> QuerySet[Lease]:
    return attempt.member.leases.filter(replaces=None, slot__level=Level.SCREENING)


def _list_leases(attempt: Attempt) -> QuerySet[Lease]:
    return attempt.leases().filter(replaces=None).exclude(slot__level=Level.SCREENING)


def list_answers(attempt: Attempt) -> int:
    return _list_leases(attempt).filter(outcome=Lease.Outcome.ANSWERED).count()


def only_reported(attempt: Attempt) -> bool:
    """Whether the worker answered nothing, but found an item faulty. A short list may hold no other."""
    return not list_answers(attempt) and _list_leases(attempt).filter(outcome__in=REPORTED).exists()


def progress(attempt: Attempt) -> dict[str, int]:
    outcomes = list(_own(attempt).values_list("outcome", flat=True))
    answered, skipped = outcomes.count(Lease.Outcome.ANSWERED), outcomes.count(Lease.Outcome.SKIPPED)
    left = outcomes.count(Lease.Outcome.LIVE)
    if is_testing(attempt):
        left += reserved_slots(attempt.member).count()
    else:
        left = min(left, max(attempt.batch.list_length - answered, 0))
    return {"answered": answered, "left": left, "skipped": 0 if attempt.finished else skipped}


def has_work(attempt: Attempt) -> bool:
    member, counts = attempt.member, progress(attempt)
    if is_testing(attempt):
        return bool(counts["left"] or counts["skipped"])
    if not _gets_list(attempt) or counts["answered"] >= attempt.batch.list_length:
        return False
    unseen = unseen_slots(member, Level.ANNOTATION)
    return bool(counts["left"] or counts["skipped"]) or unseen.exists()


def next_lease(attempt: Attempt) -> Lease | None:
    """The caller holds the member's lock. A list is leased whole, so that it cannot shrink midway."""
    if attempt.state != Attempt.State.WORKING:
        queue.give_back(attempt.leases().filter(replaces=None))
        return None
    now, counts = timezone.now(), progress(attempt)
    live = _own(attempt).filter(outcome=Lease.Outcome.LIVE)
    # Merely asking renews nothing, or an open tab would keep its items and its place for ever.
    if attempt.leases().filter(outcome=Lease.Outcome.ANSWERED, ended__gt=attempt.touched).exists():
        Attempt.objects.filter(pk=attempt.pk).update(touched=now)
        live.update(expires=now + LEASE)
    if is_testing(attempt):
        lease = live.first() or queue.take(attempt.member, levels=[], duration=LEASE, provisional=True)
        if lease is None and not counts["skipped"]:
            finish(attempt)
        return lease and _add(attempt, lease)
    length = attempt.batch.list_length if _gets_list(attempt) else 0
    # Fill the list. A declined item is replaced, until more have been declined than the list is long.
    declined = _own(attempt).filter(outcome__in=DECLINED)
    lacking = length - counts["answered"] - counts["left"]
    for _ in range(lacking if lacking > 0 and declined.count() <= length else 0):
        lease = queue.take(attempt.member, levels=[Level.ANNOTATION], duration=LEASE, provisional=True)
        if lease is None:
            break
        _add(attempt, lease)
    lease = live.order_by("pk").first() if counts["answered"] < length else None
    if lease is None and (counts["answered"] >= length or not counts["skipped"]):
        finish(attempt)
    return lease


def _add(attempt: Attempt, lease: Lease) -> Lease:
    # Move the slot here if an earlier attempt of this worker held it unanswered.
    entries = Attempt.slots.through.objects.filter(slot=lease.slot_id, attempt__worker=attempt.worker_id)
    entries.exclude(attempt=attempt).delete()
    attempt.slots.add(lease.slot_id)
    return lease


def _ended_test(attempt: Attempt) -> bool:
    """A test can be spread over several attempts. The one with its last answer earns the reward."""
    last = _test_leases(attempt).filter(outcome=Lease.Outcome.ANSWERED).order_by("ended", "pk").last()
    return last is not None and attempt.slots.filter(pk=last.slot_id).exists()


def finish(attempt: Attempt) -> None:
    """The worker has done all that there was for them. Only work that earns a reward is handed back."""
    if list_answers(attempt) or only_reported(attempt) or _ended_test(attempt):
        queue.give_back(attempt.leases().filter(replaces=None))
        attempt.state, attempt.finished = Attempt.State.FINISHED, timezone.now()
        attempt.save(update_fields=["state", "finished"])
