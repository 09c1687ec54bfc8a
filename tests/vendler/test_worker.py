"""A Celery worker that holds a message while Redis goes away."""

import signal

import pytest
import redis
from celery import Celery

from tests.support.services import wait_for
from tests.support.stack import python

pytestmark = pytest.mark.full_stack


def test_a_worker_that_holds_a_delayed_message_outlives_redis(full_site, redis_server):
    site = full_site
    worker = site.worker()
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with Celery(broker=redis_server.url) as sender, redis.Redis.from_url(redis_server.url) as broker:
            with sender.connection_for_write() as connection:
                options = {"queue": "training", "countdown": 3600, "connection": connection}
                sender.send_task("vendler.run_next_job", ["training"], **options)
            wait_for(lambda: not broker.llen("training"), 120, "the worker to take the message")
        # The worker has noted the message by the time that it has run a later job.
        finish_a_job(site, f"before-{ending.name}")
        seen = len(site.log)
        redis_server.process.send_signal(ending)
        redis_server.process.wait()
        wait_for(
            lambda seen=seen: "consumer: Cannot connect" in site.log[seen:] or worker.poll() is not None,
            what="the worker to miss Redis",
        )
        assert worker.poll() is None, site.log
        # Its message is lost, and the tick after Redis's return has to find it.
        python(site, f"jobs.enqueue('slots', make_study(slug='during-{ending.name}'))")
        redis_server.start()
    finish_a_job(site, "after")
    assert worker.poll() is None
    assert "EMERGENCY DUMP" not in site.log


def finish_a_job(site, slug):
    """Add one, and wait until all are done."""
    code = f"""
        from annotation.models import Job
        from tests.support.services import wait_for
        jobs.enqueue("slots", make_study(slug="{slug}"))
        wait_for(lambda: not Job.objects.exclude(state="done").exists(), 120, "the jobs")
    """
    python(site, code)
