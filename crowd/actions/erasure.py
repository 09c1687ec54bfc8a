"""A worker withdraws: the one place where judgements are deleted."""

from django.db import transaction
from django.utils import timezone

from annotation import jobs
from annotation.actions.people import update_member
from annotation.actions.slots import balance_slots
from annotation.actions.studies import lock_study, mark_changed
from annotation.errors import Conflict
from annotation.models import Job, Member
from crowd.actions import mentions
from crowd.actions.answers import lock_attempt, set_aside
from crowd.actions.attempts import attempts
from crowd.models import OWED, UNCONFIRMED, UNSETTLED, Attempt, Group, Payment, Signs, Worker
from crowd.platforms import PLATFORMS, OutcomeUnknown, TryLater


@transaction.atomic
def erase(worker: Worker, *, answers: bool = False) -> None:
    """Forget who the worker is and, if asked, what they answered. The ledger keeps its amounts."""
    study, member = lock_study(worker.study), worker.member
    worker.refresh_from_db()
    update_member(member, status=Member.Status.REMOVED)
    waiting = worker.attempts.filter(state=Attempt.State.SUBMITTED)
    unsent = worker.attempts.exclude(decision="")
    unpaid = Payment.objects.filter(attempt__worker=worker, state__in=UNSETTLED).exclude(OWED)
    if not worker.erased and (waiting.exists() or unsent.exists() or unpaid.exists()):
        raise Conflict("Settle this person's submitted work and bonuses first: paying them needs their id.")
    ids = [worker.identity]
    for attempt in attempts().filter(worker=worker, worker__erased=None):
        lock_attempt(attempt)
        ids += [attempt.given_id, attempt.submission]
        # At an open link, finished work still waits for the manager, who knows it by its code.
        if attempt.state in (UNCONFIRMED if attempt.batch.platform.has_api else [Attempt.State.WORKING]):
            set_aside(attempt, Attempt.State.RETURNED)
        forget(attempt)
    if worker.group_id:
        jobs.enqueue("leave-group", study, {"group": worker.group_id, "worker": worker.identity})
    Payment.objects.filter(attempt__worker=worker).update(reason="", note="")
    Signs.objects.filter(attempt__worker=worker).delete()
    worker.identity, worker.group, worker.erased = "", None, worker.erased or timezone.now()
    worker.save()
    if answers:
        items = set(member.judgements.values_list("item", flat=True))
        member.judgements.all().delete()
        member.flags.all().delete()
        balance_slots(study, items)
    mentions.remove(member, ids)
    mark_changed(study)


def forget(attempt: Attempt) -> None:
    """Blank an erased worker's attempt, but for what the manager still needs to decide on it or pay it."""
    blank = ["given_id", "submission", "code", "feedback", "note"]
    if attempt.batch.platform.has_api:
        if attempt.state == Attempt.State.SUBMITTED or attempt.payments.filter(OWED).exists():
            blank.remove("submission")
    elif attempt.state == Attempt.State.FINISHED or attempt.payments.exists():
        blank.remove("code")
    Attempt.objects.filter(pk=attempt.pk).update(**dict.fromkeys(blank, ""))


def leave_group(job: Job) -> None:
    """Take an erased worker out of their group, then blank the last copy of their id, in any case."""
    row = Job.objects.filter(pk=job.pk)
    group = Group.objects.filter(pk=job.arguments.get("group")).first()
    try:
        if group and (platform := PLATFORMS[group.platform_name]).endpoint == group.endpoint:
            platform.client().remove_from_group(group.remote_id, job.arguments["worker"])
    except (TryLater, OutcomeUnknown) as error:
        if (timezone.now() - job.created).days < 1:
            raise jobs.RetryLater(60, str(error)) from None
    except Exception:
        row.update(arguments={})
        raise
    row.update(arguments={})
