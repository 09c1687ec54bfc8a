"""When the loop advances: shortly after an answer or a change, and every minute while it has work out."""

from datetime import timedelta
from functools import partial

from django.utils import timezone

from annotation import jobs
from annotation.models import Job, Judgement, Level, Study
from annotation.models.work import CURRENT
from annotation.sql import pacing, statements
from qc.loop import screening
from qc.loop.models import Feedback, Loop
from qc.loop.review import inspection

# Release dates, skips and leases that run out wake nothing, so an unfinished loop is woken this often.
LOOK_AGAIN = timedelta(minutes=1)
ITEMS_PER_SECOND_OF_REST = 10_000
# Each confirmed list of crowd work is a change, and they would keep a large study advancing without a break.
ITEMS_PER_SECOND_AFTER_CHANGE = 100_000


def job_key(study_id: int) -> str:
    return f"advance:{study_id}"


def wake(study: Study, delay: float = 0) -> None:
    """Advance at once, or after these seconds, even if a later run is already planned."""
    job = jobs.enqueue("advance", study, key=job_key(study.pk), delay=delay)
    due = timezone.now() + timedelta(seconds=delay)
    if Job.objects.filter(pk=job.pk, state=Job.State.QUEUED, due__gt=due).update(due=due):
        jobs.wake(job.queue, delay)


def wake_soon(study: Study) -> None:
    """One run serves all the answers of a few seconds. On a large study it is dearer, so it waits longer."""
    if not statements.WAITING_JOB.first(key=job_key(study.pk))[0]:
        rest = 2 + study.item_count() / ITEMS_PER_SECOND_OF_REST
        enqueue = partial(jobs.enqueue, "advance", study, key=job_key(study.pk), delay=rest)
        # A manager's change may be adding the same job, and waiting for the slot that this answer holds.
        pacing.now_or_after_commit(enqueue)


def after_answer(judgement: Judgement) -> None:
    if (judgement.level, judgement.standing) == (Level.ADJUDICATION, CURRENT):
        Feedback.objects.filter(judgement__item=judgement.item_id).update(read=False)
        inspection.recount_gates(judgement)
    if judgement.study.plan == Study.Plan.NONE:
        return
    if judgement.level == Level.SCREENING:
        screening.screen(judgement.member)
    wake_soon(judgement.study)


def after_change(study: Study) -> None:
    if study.plan != Study.Plan.NONE:
        Loop.objects.get_or_create(study=study)
        # Not left to the job, so that a link or token leads to the test at once.
        screening.withdraw_tests(study)
        screening.screen_all(study, screening.untested(study).filter(reserved=None))
    elif not Loop.objects.filter(study=study).exists():
        return
    wake(study, study.item_count() // ITEMS_PER_SECOND_AFTER_CHANGE)


def tick() -> None:
    due = Loop.objects.filter(finished=False, advanced__lt=timezone.now() - LOOK_AGAIN, study__paused=False)
    for loop in due.select_related("study"):
        wake_soon(loop.study)
