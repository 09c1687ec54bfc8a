"""Pausing the study, and what the manager is told of it."""

import pytest
from django.utils import timezone

from annotation.actions.studies import update_study
from annotation.errors import NotAllowed
from crowd.actions import attempts, batches
from crowd.platforms import Arrival
from tests.crowd.paid import at_link, complete, desk, launch, run_jobs, sync
from tests.crowd.test_batches import is_open
from tests.crowd.test_qualification import screened
from tests.support.studies import signed_in
from vendler.demo.stand_ins.serving import Fault

TOLD = "no new crowd worker is admitted. Those at work can finish and hand in."


def pause(study, paused=True):
    update_study(study, paused=paused)
    run_jobs()


def test_a_paused_study_is_withdrawn_from_the_platform_and_work_under_way_is_paid(study, platform):
    batch = launch(study, platform.name, auto_approve=True)
    worker = platform.visit()
    pause(study)
    assert not is_open(platform)
    assert complete(worker, batch).attempt.state == "approved"
    pause(study, False)
    assert len(platform.visit("ANEXT", -1).answer()) == 1


def test_resuming_the_study_leaves_a_paused_batch_paused_and_the_reverse(study, platform):
    batch = launch(study, platform.name)
    pause(study)
    batches.pause(batch)
    pause(study, False)
    assert not is_open(platform)
    pause(study)
    batches.resume(batch)
    sync(batch)
    assert not is_open(platform)
    pause(study, False)
    assert is_open(platform)


def test_a_batch_launched_in_a_pause_is_published_after_it(study, platform):
    pause(study)
    launch(study, platform.name)
    assert not platform.postings
    pause(study, False)
    assert is_open(platform)


def test_the_pause_does_not_wait_for_a_back_off(study, platform):
    batch = launch(study, platform.name, wanted=1)
    platform.fail("list", Fault.THROTTLE)
    sync(batch)
    pause(study)
    assert not is_open(platform)


def test_at_a_link_a_pause_admits_nobody_and_lets_a_test_and_its_list_be_finished(db):
    study = screened("eder")
    batch = launch(study)
    worker = at_link(batch)
    pause(study)
    assert ("paused" in at_link(batch, "Ben").refusal, len(worker.answer())) == (True, 3 + 2)
    assert worker.attempt.code in worker.page()


def test_the_manager_is_told_where_they_pause_and_on_the_batchs_page(study, manager, prolific):
    client = signed_in(manager)
    assert TOLD not in client.get("/studies/study/").text
    batch = launch(study, "prolific")
    assert TOLD in client.get("/studies/study/").text
    assert client.post("/studies/study/pause/", {"paused": "1"}, follow=True).text.count(TOLD) == 1
    page = desk(manager, f"{batch.pk}/")
    assert all(words in page for words in (TOLD, "Paused with the study", "has not yet confirmed"))
    run_jobs()
    assert "has not yet confirmed" not in desk(manager, f"{batch.pk}/")


def test_resuming_a_closed_batch_admits_nobody(study, prolific):
    batch = launch(study, "prolific")
    batches.close(batch)
    study.batches.update(state_since=timezone.now() - batch.allowed_time)
    batches.resume(batch)
    posting = batch.postings.get()
    with pytest.raises(NotAllowed, match="has ended"):
        attempts.start(posting, Arrival("late", "session", posting.remote_id))
