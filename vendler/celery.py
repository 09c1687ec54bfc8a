"""Celery as a thin layer over Job rows: `celery -A vendler.celery worker` and `... beat`."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "vendler.settings")

app = Celery("vendler", broker=settings.REDIS_URL)
app.conf.update(
    task_default_queue="default",
    task_ignore_result=True,
    # The row survives a lost message, so nothing waits for Redis or hoards messages.
    task_publish_retry=False,
    broker_transport_options={"socket_connect_timeout": 2, "max_retries": 0},
    broker_connection_max_retries=None,
    worker_prefetch_multiplier=1,
    beat_schedule={"tick": {"task": "vendler.tick", "schedule": settings.JOB_TICK_SECONDS}},
    beat_schedule_filename=str(settings.DATA / "beat-schedule"),
)


@app.task(name="vendler.run_job")
def run_job(job_id: int) -> None:
    from annotation import jobs

    jobs.run_job(job_id)


@app.task(name="vendler.tick", expires=settings.JOB_TICK_SECONDS * 3)
def tick() -> None:
    from annotation import jobs

    jobs.tick()


def send(job_id: int, queue: str, delay: float) -> None:
    run_job.apply_async((job_id,), queue=queue, countdown=delay or None)
