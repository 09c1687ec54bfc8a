"""Durable background jobs. Celery workers and `serve` both end in `run_job`."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from django.db import Error, IntegrityError, connection, transaction
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import hooks
from annotation.errors import VendlerError
from annotation.models import Job, Member, Study

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
PICK_UP = timedelta(seconds=10)
KEEP_ROUTINE_JOBS = timedelta(days=1)
REST_AFTER_FAILURE = timedelta(minutes=5)


@dataclass(frozen=True)
class Handler:
    # "module:function", imported on use. It takes the Job, may return a result, and is safe to repeat.
    path: str
    # "default" for seconds of work, "bulk" for a pass over a whole study, "training" for a model.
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
    job, created = _find_or_create(key, fields) if key else (Job.objects.create(**fields), True)
    if created:
        wake(job.queue, delay)
    elif connection.in_atomic_block and connection.vendor != "sqlite":
        # A worker may start the waiting job before the caller commits, and so miss the change.
        transaction.on_commit(
            lambda: enqueue(kind, study, arguments, key=key, delay=delay, by=by), robust=True
        )
    return job


def _find_or_create(key: str, fields: dict[str, Any]) -> tuple[Job, bool]:
    attempt = partial(Job.objects.get_or_create, key=key, state=Job.State.QUEUED, defaults=fields)
    for _ in range(3):
        with suppress(IntegrityError):  # Another process was first, and its job has started already.
            return attempt()
    return attempt()


def wake(queue: str, delay: float = 0) -> None:
    """Tell Celery, once the caller commits, to look at a queue. If the hint is lost, `tick` repeats it."""
    if sender := settings.JOB_SENDER:
        transaction.on_commit(lambda: resolve_name(sender)(queue, delay), robust=True)


def running_or_failed(key: str) -> Job | None:
    """The job with this key that runs or has just failed, so that the caller does not start another."""
    latest = Job.objects.filter(key=key, state=Job.State.RUNNING).first()
    rested = timezone.now() - REST_AFTER_FAILURE
    return latest or Job.objects.filter(key=key, state=Job.State.FAILED, heartbeat__gt=rested).last()


def running() -> QuerySet[Job]:
    """The jobs whose worker shows a sign of life."""
    return Job.objects.filter(state=Job.State.RUNNING, heartbeat__gt=timezone.now() - _silence())


def unfinished(found: QuerySet[Job]) -> list[Job]:
    """Of each key among these jobs: the latest, unless it is done."""
    latest = Job.objects.filter(pk__in=found.values("key").annotate(last=Max("pk")).values("last"))
    return list(latest.exclude(state=Job.State.DONE).order_by("pk"))


def report_progress(job: Job, share: float, step: str = "") -> None:
    if abs(share - job.progress) >= 0.01 or step != job.step:
        job.progress, job.step = share, step
        _this_attempt(job).update(progress=share, step=step[:200])


def lacks_worker(job: Job) -> bool:
    """Whether the job is overdue although no worker shows a sign of life."""
    now = timezone.now()
    if job.finished or job.due >= now - PICK_UP / 2:
        return False
    # One worker may serve several queues, and it has a moment's pause between two jobs.
    busy = Q(state=Job.State.RUNNING, heartbeat__gt=now - _silence())
    return not Job.objects.filter(busy | Q(queue=job.queue, heartbeat__gt=now - PICK_UP / 2)).exists()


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
        _finish(job, Job.State.DONE, progress=1, step="", result=result or {}, error="")
    except RetryLater as wait:
        _requeue(job, wait.seconds, attempts=job.attempts - 1, step=str(wait)[:200])
    except VendlerError as error:
        _finish(job, Job.State.FAILED, error=str(error).replace("\0", ""))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job.kind)
        _retry(
            job, f"An unexpected {type(error).__name__} stopped this job. The server's log has the details."
        )
    except (KeyboardInterrupt, SystemExit):
        # The worker was asked to stop, which is not the job's fault.
        _requeue(job, 0, attempts=job.attempts - 1)
        raise
    return True


def run_next_job(queue: str) -> bool:
    """Run the queue's longest-waiting job that is free to start. Return whether there was one."""
    return any(run_job(job_id) for job_id in _due_ids([queue]))


def run_due_jobs(*queues: str) -> int:
    """Run what is due, on the given queues or on all. Return how many jobs ran."""
    return sum(run_job(job_id) for job_id in _due_ids(queues or settings.JOB_QUEUES))


def tick() -> None:
    """Take back jobs whose worker died, wake the queues that have work, and run the periodic hooks."""
    now = timezone.now()
    for job in Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=now - _silence()):
        _retry(job, "The worker stopped while it ran this job.")
    for queue in _due().values_list("queue", flat=True).distinct():
        wake(queue)
    old = Job.objects.filter(state=Job.State.DONE, by=None, due__lt=now - KEEP_ROUTINE_JOBS)
    if old.exists():  # On SQLite even an empty DELETE waits for the write lock.
        old.delete()
    for hook in hooks.tick:
        try:
            hook()
        except Exception:
            logger.exception("The periodic step %s failed", hook)


def _silence() -> timedelta:
    return timedelta(seconds=settings.JOB_SILENCE_SECONDS)


def _due() -> QuerySet[Job]:
    waiting = Job.objects.filter(state=Job.State.QUEUED, due__lte=timezone.now())
    return waiting.filter(~Exists(Study.objects.filter(pk=OuterRef("study"), deleting__isnull=False)))


def _due_ids(queues: Iterable[str]) -> list[int]:
    return list(_due().filter(queue__in=queues).order_by("due", "pk").values_list("pk", flat=True))


def _this_attempt(job: Job) -> QuerySet[Job]:
    # A worker that was given up for dead must not overwrite its successor's outcome.
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)


def _finish(job: Job, state: str, **fields: Any) -> None:
    _this_attempt(job).update(state=state, heartbeat=timezone.now(), **fields)


def _retry(job: Job, error: str) -> None:
    if job.attempts >= MAX_ATTEMPTS:
        _finish(job, Job.State.FAILED, error=error)
    else:
        _requeue(job, 3 ** (job.attempts - 1), error=error)


def _requeue(job: Job, seconds: float, **fields: Any) -> None:
    try:
        with transaction.atomic():
            due = timezone.now() + timedelta(seconds=seconds)
            _this_attempt(job).update(state=Job.State.QUEUED, due=due, **fields)
            wake(job.queue, seconds)
    except IntegrityError:
        _finish(job, Job.State.DONE, step="A newer job took over.")


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stopped = threading.Event()
    wait = partial(stopped.wait, settings.JOB_SILENCE_SECONDS / 6)

    def beat() -> None:
        while not wait():
            with suppress(Error):  # The next beat may get through.
                _this_attempt(job).update(heartbeat=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
        # If the database restarted meanwhile, the outcome needs a new connection.
        if connection.connection and not connection.in_atomic_block and not connection.is_usable():
            connection.close()
