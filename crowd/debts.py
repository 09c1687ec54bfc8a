"""Whether a study still owes its workers anything, which keeps it from being deleted."""

from django.db.models import Q

from annotation.errors import Conflict
from annotation.models import Job, Study
from crowd.models import UNCONFIRMED, UNSETTLED, Attempt, Batch, Payment, Posting


def check_nothing_is_owed(study: Study) -> None:
    batches = study.batches.filter(reward__gt=0).exclude(state=Batch.State.DRAFT)
    undecided = Q(state__in=[*UNCONFIRMED, Attempt.State.SUBMITTED]) | ~Q(decision="")
    hindrances = {
        "is not closed. Close it": batches.exclude(state=Batch.State.CLOSED).values_list("pk"),
        "has money that is owed, or a payment whose outcome is unknown. Settle that": Payment.objects.filter(
            batch__study=study, state__in=UNSETTLED
        ).values_list("batch"),
        "has work that is under way or waits for your review, and may be owed money. Decide on it": (
            Attempt.objects.filter(undecided, batch__study=study, batch__reward__gt=0).values_list("batch")
        ),
        "may still get work from its platform, which would be owed money. Wait until that has ended": (
            Posting.objects.filter(batch__in=batches.exclude(endpoint=""), done=False).values_list("batch")
        ),
    }
    for cause, found in hindrances.items():
        for (pk,) in found[:1]:
            raise Conflict(f"The batch “{batches.get(pk=pk).title}” {cause}, on the Crowd page, first.")
    if study.jobs.filter(kind="leave-group", state__in=[Job.State.QUEUED, Job.State.RUNNING]).exists():
        raise Conflict("An erased worker is still being taken out of the platform's group. Try again soon.")
