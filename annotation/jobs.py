"""Durable background jobs. Celery workers and `serve` both end in `run_job`."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation import hooks
from annotation.errors import VendlerError
from annotation.models import Job, Member, Study

logger = logging.getLogger(__name__)

QUEUES = ("default", "training")
MAX_ATTEMPTS = 5
PICK_UP = timedelta(seconds=10)
KEEP_ROUTINE_JOBS = timedelta(days=1)


@dataclass(frozen=True)
class Handler:
    # "module:function", imported on use. It takes the Job, may return a result, and is safe to repeat.
    path: str
    queue: str = "default"


handlers: dict[str, Handler] = {}


class RetryLater(Exception):
    """Raised by a handler that must wait. It uses up no attempt."""

    def __init__(self, seconds: float, reason: str = "") -> None:
        super().__init__(reason)
        self.seconds = seconds


def enqueue(
    kind: str,
    study: Study | None = None,
    arguments: dict[str, Any] | None = None,
    *,
    key: str = "",
    delay: float = 0,
    by: Member | None = None,
) -> Job:
    """Record a job in the caller's transaction. If one with this key already waits, return that."""
    fields = {
        "kind": kind,
        "queue": handlers[kind].queue,
        "study": study,
        "arguments": arguments or {},
        "due": timezone.now() + timedelta(seconds=delay),
        "by": by,
    }
    if key:
        job, created = Job.objects.get_or_create(key=key, state=Job.State.QUEUED, defaults=fields)
    else:
        job, created = Job.objects.create(**fields), True
    if created:
        _send(job, delay)
    return job


def _send(job: Job, delay: float = 0) -> None:
    if settings.JOB_SENDER:
        # A broker that is down must not fail the request: `tick` sends the job again.
        send = resolve_name(settings.JOB_SENDER)
        transaction.on_commit(lambda: send(job.pk, job.queue, delay), robust=True)


def report_progress(job: Job, share: float, step: str = "") -> None:
    if abs(share - job.progress) >= 0.01 or step != job.step:
        job.progress, job.step = share, step
        _this_attempt(job).update(progress=share, step=step[:200])


def lacks_worker(job: Job) -> bool:
    """Whether the job is overdue although nothing else occupies its queue."""
    now = timezone.now()
    busy = Job.objects.filter(state=Job.State.RUNNING, queue=job.queue, heartbeat__gt=now - _silence())
    return not job.finished and job.due < now - PICK_UP / 2 and not busy.exists()


def run_job(job_id: int) -> bool:
    """Run the job if it is due and nobody else has it. Return whether it ran."""
    try:
        with transaction.atomic():
            claimed = (
                _due()
                .filter(pk=job_id)
                .update(state=Job.State.RUNNING, attempts=F("attempts") + 1, heartbeat=timezone.now())
            )
    except IntegrityError:
        return False  # Another job with its key is running.
    if not claimed:
        return False
    job = Job.objects.select_related("study").get(pk=job_id)
    try:
        with _heartbeat(job):
            result = resolve_name(handlers[job.kind].path)(job)
    except RetryLater as wait:
        _requeue(job, wait.seconds, attempts=job.attempts - 1, step=str(wait)[:200])
    except VendlerError as error:
        _this_attempt(job).update(state=Job.State.FAILED, error=str(error))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        _retry(
            job, f"An unexpected {type(error).__name__} stopped this job. The server's log has the details."
        )
    else:
        _this_attempt(job).update(state=Job.State.DONE, progress=1, step="", result=result or {}, error="")
    return True


def run_due_jobs(*queues: str) -> int:
    """Run what is due, on the given queues or on all. Return how many jobs ran."""
    due = _due().filter(queue__in=queues or QUEUES).order_by("due", "pk")
    return sum(run_job(job_id) for job_id in list(due.values_list("pk", flat=True)))


def tick() -> None:
    """Take back jobs whose worker died, send overdue ones again, and run the periodic hooks."""
    now = timezone.now()
    for job in Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=now - _silence()):
        _retry(job, "The worker stopped while it ran this job.")
    for job in _due():
        _send(job)
    Job.objects.filter(state=Job.State.DONE, by=None, due__lt=now - KEEP_ROUTINE_JOBS).delete()
    for hook in hooks.tick:
        try:
            hook()
        except Exception:
            logger.exception("The periodic step %s failed", hook)


def _silence() -> timedelta:
    return timedelta(seconds=settings.JOB_SILENCE_SECONDS)


def _due() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.QUEUED, due__lte=timezone.now())


def _this_attempt(job: Job) -> QuerySet[Job]:
    # A worker that was given up for dead must not overwrite its successor's outcome.
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)


def _retry(job: Job, error: str) -> None:
    if job.attempts >= MAX_ATTEMPTS:
        _this_attempt(job).update(state=Job.State.FAILED, error=error)
    else:
        _requeue(job, 3 ** (job.attempts - 1), error=error)


def _requeue(job: Job, seconds: float, **fields: Any) -> None:
    try:
        with transaction.atomic():
            due = timezone.now() + timedelta(seconds=seconds)
            _this_attempt(job).update(state=Job.State.QUEUED, due=due, **fields)
            _send(job, seconds)
    except IntegrityError:
        _this_attempt(job).update(state=Job.State.DONE, step="A newer job took over.")


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stopped = threading.Event()
    wait = partial(stopped.wait, settings.JOB_SILENCE_SECONDS / 6)

    def beat() -> None:
        while not wait():
            with suppress(DatabaseError):  # The next beat may get through.
                _this_attempt(job).update(heartbeat=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
