"""Celery as a thin layer over Job rows: `celery -A vendler.celery worker` and `... beat`.

A message is only a hint to look at a queue. Losing or doubling one does no harm.
"""

import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery import Celery, signals
from django.conf import settings
from django.db import Error
from kombu.transport.redis import Channel

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "vendler.settings")

logger = logging.getLogger(__name__)

# A worker that finishes a job sends the next hint itself, so a queue never needs more than a few.
MAX_WAITING_HINTS = 10
SEND_SECONDS = 2

# When a connection ends, Kombu puts the worker's unstarted messages back into Redis. If Redis is down,
# that crashes the worker or dumps them into a file. So drop them: `tick` sends new ones.
Channel.do_restore = False

app = Celery("vendler", broker=settings.REDIS_URL)
app.conf.update(
    task_default_queue="default",
    task_queues={queue: {"routing_key": queue} for queue in settings.JOB_QUEUES},
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": SEND_SECONDS, "ack_emulation": False},
    worker_prefetch_multiplier=1,
    # It affects no task here, and spares the log a warning at each lost connection.
    worker_cancel_long_running_tasks_on_connection_loss=True,
    # In memory: a schedule file could be left broken by a crash, and holds nothing worth keeping.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={"tick": {"task": "vendler.tick", "schedule": settings.JOB_TICK_SECONDS}},
)

# Requests hand their hints to this thread, so that none waits for Redis.
_sender = ThreadPoolExecutor(1)


@signals.celeryd_init.connect
@signals.beat_init.connect
def require_redis(**_: Any) -> None:
    if not settings.REDIS_URL:
        raise SystemExit("Celery needs REDIS_URL. Without Redis, `vendler serve` runs the jobs itself.")


@app.task(name="vendler.run_next_job")
def run_next_job(queue: str) -> None:
    from annotation import jobs

    try:
        if jobs.run_next_job(queue):
            jobs.wake(queue)
    except Error as error:
        logger.warning("Jobs wait for the database: %s", error)


@app.task(name="vendler.tick", expires=settings.JOB_TICK_SECONDS * 3)
def tick() -> None:
    from annotation import jobs

    try:
        jobs.tick()
    except Error as error:
        logger.warning("Jobs wait for the database: %s", error)


def send(queue: str, delay: float) -> None:
    # Workers hold delayed messages in memory, so distant jobs are left to `tick`.
    if delay <= settings.JOB_TICK_SECONDS * 3:
        _sender.submit(_publish, queue, delay, time.monotonic() + SEND_SECONDS)


def _publish(queue: str, delay: float, deadline: float) -> None:
    if time.monotonic() > deadline:
        return  # Redis is slow or away, and hints must not pile up behind it.
    options = {"socket_timeout": SEND_SECONDS, "max_retries": 0}
    try:
        with app.connection_for_write(transport_options=options) as broker:
            if broker.default_channel.queue_declare(queue).message_count < MAX_WAITING_HINTS:
                run_next_job.apply_async((queue,), queue=queue, countdown=delay or None, connection=broker)
    except Exception as error:
        logger.warning("Jobs wait for Redis: %s", error)
