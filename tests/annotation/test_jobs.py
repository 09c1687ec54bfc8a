import threading
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from annotation import hooks, jobs, summaries
from annotation.errors import InputError
from annotation.models import Job, User
from tests.support.services import wait_for
from tests.support.studies import signed_in

pytestmark = pytest.mark.django_db

LONG_AGO = timezone.now() - timedelta(days=2)


@pytest.fixture
def handle(monkeypatch):
    """Make a function the handler of the kind "test"."""

    def handle(function=lambda job: None, queue="default"):
        monkeypatch.setattr(jobs, "under_test", function, raising=False)
        monkeypatch.setitem(jobs.handlers, "test", jobs.Handler("annotation.jobs:under_test", queue))

    monkeypatch.setattr(hooks, "tick", [])
    Job.objects.all().delete()
    handle()
    return handle


@pytest.fixture
def hints(monkeypatch, settings):
    sent = []
    monkeypatch.setattr(jobs, "sender", lambda *hint: sent.append(hint), raising=False)
    settings.JOB_SENDER = "annotation.jobs:sender"
    return sent


def raising(error):
    def handler(*arguments):
        raise error

    return handler


def run(job):
    """Run the job now, however long it was to wait, and return its row afterwards."""
    Job.objects.filter(pk=job.pk).update(due=timezone.now())
    jobs.run_job(job.pk)
    return Job.objects.get(pk=job.pk)


def change(job, **fields):
    Job.objects.filter(pk=job.pk).update(**fields)
    return Job.objects.get(pk=job.pk)


def elsewhere(function):
    """Call a function over another database connection."""

    def call():
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


def test_a_job_runs_once_and_keeps_its_result(handle):
    handle(lambda job: {"doubled": job.arguments["n"] * 2})
    job = jobs.enqueue("test", arguments={"n": 21})
    assert [jobs.run_job(job.pk), jobs.run_job(job.pk)] == [True, False]
    job.refresh_from_db()
    assert (job.state, job.result, job.progress, job.attempts) == ("done", {"doubled": 42}, 1, 1)


def test_a_queue_runs_its_own_due_jobs_oldest_first(handle):
    order = []
    handle(lambda job: order.append(job.pk), "bulk")
    newer, older, _ = jobs.enqueue("test"), jobs.enqueue("test", delay=-5), jobs.enqueue("test", delay=60)
    assert jobs.run_due_jobs("default", "training") == 0
    assert [jobs.run_next_job("bulk") for _ in range(3)] == [True, True, False]
    assert order == [older.pk, newer.pk]


def test_of_the_jobs_with_one_key_one_waits_and_one_runs(handle):
    first = jobs.enqueue("test", key="k")
    assert jobs.enqueue("test", key="k") == first
    change(first, state="running")
    second, other = jobs.enqueue("test", key="k"), jobs.enqueue("test")
    assert jobs.run_next_job("default")
    assert list(Job.objects.filter(state="done")) == [other]
    change(first, state="done")
    assert run(second).state == "done"


def test_a_mistake_of_the_user_fails_the_job_at_once_with_its_message(handle):
    handle(raising(InputError("no \0text.", "a.csv", 3)))
    job = run(jobs.enqueue("test"))
    assert (job.state, job.error) == ("failed", "a.csv, line 3: no text.")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("handler", [raising(KeyError("secret")), lambda job: {"not JSON": object()}])
def test_a_bug_is_retried_ever_more_slowly_and_then_fails_without_details(handle, handler):
    handle(handler)
    job, waits = jobs.enqueue("test"), []
    while not (job := run(job)).finished:
        assert job.state == "queued"
        waits.append(job.due - timezone.now())
    assert waits == sorted(waits)
    assert (job.state, job.attempts) == ("failed", jobs.MAX_ATTEMPTS)
    assert "unexpected" in job.error
    assert "secret" not in job.error


def test_waiting_uses_no_attempt(handle):
    handle(raising(jobs.RetryLater(600, "Waiting for the platform")))
    job = run(jobs.enqueue("test"))
    assert (job.state, job.attempts, job.step) == ("queued", 0, "Waiting for the platform")
    assert jobs.run_due_jobs() == 0


def test_a_worker_that_is_stopped_puts_its_job_back(handle):
    handle(raising(SystemExit()))
    job = jobs.enqueue("test")
    with pytest.raises(SystemExit):
        jobs.run_job(job.pk)
    job.refresh_from_db()
    assert (job.state, job.attempts) == ("queued", 0)


def test_a_retry_gives_way_to_a_newer_job_with_its_key(handle):
    def handler(job):
        jobs.enqueue("test", key="k")
        raise jobs.RetryLater(1)

    handle(handler)
    assert run(jobs.enqueue("test", key="k")).state == "done"
    assert Job.objects.filter(state="queued").count() == 1


def test_tick_takes_back_only_silent_jobs_and_gives_up_on_one_that_keeps_killing_workers(handle):
    running = [
        change(jobs.enqueue("test"), state="running", heartbeat=heartbeat, attempts=attempts)
        for heartbeat, attempts in [(timezone.now(), 1), (LONG_AGO, 1), (LONG_AGO, jobs.MAX_ATTEMPTS)]
    ]
    jobs.tick()
    assert [Job.objects.get(pk=job.pk).state for job in running] == ["running", "queued", "failed"]


def test_a_worker_given_up_for_dead_cannot_end_its_successors_attempt(handle):
    def lose_the_job(job):
        change(job, attempts=job.attempts + 1)

    handle(lose_the_job)
    assert run(jobs.enqueue("test")).state == "running"


@pytest.mark.django_db(transaction=True)
def test_a_long_job_shows_that_it_lives(handle, settings):
    settings.JOB_SILENCE_SECONDS = 0.3
    handle(lambda job: wait_for(Job.objects.filter(heartbeat__gt=job.heartbeat).exists, 20))
    assert run(jobs.enqueue("test")).state == "done"


def test_tick_forgets_only_old_routine_jobs(handle, manager):
    Job.objects.all().delete()
    change(jobs.enqueue("test"), state="done", due=LONG_AGO)
    kept = [
        change(jobs.enqueue("test", by=manager), state="done", due=LONG_AGO),
        change(jobs.enqueue("test"), due=LONG_AGO),
        change(jobs.enqueue("test"), state="done"),
    ]
    jobs.tick()
    assert list(Job.objects.order_by("pk")) == kept


def test_one_failing_periodic_step_does_not_stop_the_next(handle):
    hooks.tick += [raising(ValueError()), lambda: jobs.enqueue("test")]
    jobs.tick()
    assert Job.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_celery_hears_of_a_job_after_the_commit_and_once_a_tick_however_many_wait(handle, hints):
    with transaction.atomic():
        for _ in range(3):
            jobs.enqueue("test")
        assert hints == []
    assert hints == [("default", 0)] * 3
    hints.clear()
    jobs.tick()
    assert hints == [("default", 0)]


@pytest.mark.django_db(transaction=True)
def test_a_change_is_not_missed_by_a_waiting_job_that_starts_before_the_commit(handle):
    seen = []
    handle(lambda job: seen.append(User.objects.count()))
    early = jobs.enqueue("test", key="k")
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        User.objects.create(username="new")
        assert jobs.enqueue("test", key="k") == early
        # On SQLite the worker cannot start until this transaction ends.
        wait([pool.submit(elsewhere, jobs.run_due_jobs)], 0.1 if connection.vendor == "sqlite" else 60)
    jobs.run_due_jobs()
    assert seen[-1] == 1


@pytest.mark.django_db(transaction=True)
def test_the_outcome_is_stored_although_the_connection_ended_meanwhile(handle):
    # Behind Django's back, where there is a server that can do so.
    handle(lambda job: (connection if connection.vendor == "sqlite" else connection.connection).close())
    assert run(jobs.enqueue("test")).state == "done"


@pytest.mark.django_db(transaction=True)
def test_racing_workers_run_each_job_once(handle):
    ran, together = [], threading.Barrier(4)
    handle(lambda job: ran.append(job.pk))
    waiting = [jobs.enqueue("test").pk for _ in range(20)]

    def work(_):
        together.wait()
        elsewhere(jobs.run_due_jobs)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert sorted(ran) == waiting


def test_a_job_lacks_a_worker_only_when_it_is_overdue_and_none_shows_life(handle):
    job, other = jobs.enqueue("test"), jobs.enqueue("test")
    assert not jobs.lacks_worker(job)
    job = change(job, due=LONG_AGO)
    assert jobs.lacks_worker(job)
    change(other, state="running", queue="training", heartbeat=timezone.now())
    assert not jobs.lacks_worker(job)
    change(other, heartbeat=LONG_AGO)
    assert jobs.lacks_worker(job)
    change(other, state="done", queue="default", heartbeat=timezone.now())
    assert not jobs.lacks_worker(job)


def test_a_page_shows_its_failed_summary_instead_of_starting_it_again_and_again(manager, monkeypatch):
    monkeypatch.setattr(jobs, "under_test", raising(InputError("The labels are odd.")), raising=False)
    monkeypatch.setitem(summaries.recipes, "labels", summaries.Recipe("annotation.jobs:under_test", 0))
    browser = signed_in(manager)
    assert "data-job" in browser.get("/studies/study/").text
    jobs.run_due_jobs()
    page = browser.get("/studies/study/").text
    assert "The labels are odd." in page
    assert "data-job" not in page
    Job.objects.update(heartbeat=timezone.now() - jobs.REST_AFTER_FAILURE)
    assert "data-job" in browser.get("/studies/study/").text
