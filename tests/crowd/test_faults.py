"""Throttling, faults, time-outs, wrong credentials and empty accounts."""

from datetime import timedelta

import pytest
from django.utils import timezone

from crowd import ledger
from crowd import sync as syncing
from crowd.actions import batches, bonuses
from crowd.models import Batch, Payment, Posting
from tests.crowd.paid import complete, draft, launch, on_mturk, on_prolific, run_jobs, standings, sync
from tests.support.studies import signed_in
from vendler.demo.stand_ins.serving import Fault


def page(manager, batch):
    return signed_in(manager).get(f"/studies/study/batches/{batch.pk}/").text


@pytest.mark.parametrize("fault", Fault)
def test_a_fault_at_every_step_makes_no_second_posting_or_payment(
    study, manager, platform, monkeypatch, fault
):
    monkeypatch.setenv("VENDLER_PLATFORM_TIMEOUT", "0.4" if fault is Fault.SILENCE_AFTER else "")
    for step in ("publish", "list", "approve", "bonus"):
        platform.fail(step, fault)

    def settle(batch):
        for _ in range(10):
            sync(batch)
            if not batch.failures:
                return

    batch = launch(study, platform.name, auto_approve=True, wanted=1)
    settle(batch)
    worker = complete(platform.visit(), batch)
    settle(batch)
    bonus = bonuses.grant(worker.attempt, 29, "Careful work.", manager)
    settle(batch)
    bonus.refresh_from_db()
    unknown = platform.name == "prolific" and fault is not Fault.THROTTLE
    assert (len(platform.postings), standings(study), batch.problem) == (1, ["current"] * 2, "")
    assert [cents for *_, cents in platform.paid] == ([50] if unknown and fault is Fault.ERROR else [50, 29])
    assert (bonus.state, ledger.spent(batch)["paid"]) == (("unknown", 50) if unknown else ("paid", 79))


def test_throttling_backs_off_further_each_time_and_says_so(study, manager, mturk):
    mturk.fail("CreateHIT", *[Fault.THROTTLE] * 6)
    batch = launch(study, "mturk")
    for _ in range(5):
        sync(batch)
    assert batch.next_sync > timezone.now() + timedelta(seconds=25)
    syncing.tick()
    batches.check_now(batch)
    run_jobs()
    assert mturk.calls["CreateHIT"] == 6
    assert "asks for fewer requests" in page(manager, batch)
    batches.pause(batch)
    run_jobs()
    assert set(batch.postings.values_list("remote_state", flat=True)) == {"paused"}


def test_a_hit_whose_reply_was_lost_is_found_again_after_its_token_is_forgotten(study, mturk):
    mturk.fail("CreateHIT", Fault.ERROR_AFTER)
    batch = launch(study, "mturk", wanted=1)
    mturk.skew = timedelta(hours=25)
    Posting.objects.update(first_sent=timezone.now() - mturk.skew)
    sync(batch)
    assert list(mturk.market.hits) == [batch.postings.get().remote_id]


def test_closing_expires_a_hit_whose_reply_was_lost_and_makes_no_more(study, mturk):
    mturk.fail("CreateHIT", Fault.ERROR_AFTER, Fault.THROTTLE)
    batch = launch(study, "mturk")
    batches.close(batch)
    sync(batch)
    assert [hit.available(mturk.now()) for hit in mturk.market.hits.values()] == [[]]


@pytest.mark.parametrize("withdraw", [batches.close, batches.pause])
def test_a_hit_that_is_listed_only_after_the_withdrawal_is_still_expired(study, mturk, withdraw):
    mturk.fail("CreateHIT", Fault.ERROR_AFTER)
    batch = launch(study, "mturk", wanted=1)
    # The call that got through may have been the last of many.
    Posting.objects.update(first_sent=timezone.now() - timedelta(hours=2))
    hit_id, hit = mturk.market.hits.popitem()
    withdraw(batch)
    sync(batch)
    mturk.market.hits[hit_id] = hit
    Posting.objects.update(polled=timezone.now() - timedelta(minutes=1))
    assert batch.next_sync
    batches.request_sync(batch)
    run_jobs()
    assert (hit.available(mturk.now()), batch.postings.get().remote_id) == ([], hit_id)


def test_the_search_for_a_hit_that_never_arrived_ends(study, mturk):
    mturk.fail("CreateHIT", Fault.ERROR)
    batch = launch(study, "mturk", wanted=1)
    batches.close(batch)
    sync(batch)
    assert ledger.committed(batch) == 60
    Batch.objects.update(state_since=timezone.now() - timedelta(hours=1))
    sync(batch)
    assert (ledger.committed(batch), batch.next_sync) == (0, None)


def test_resuming_reopens_a_hit_whose_pause_went_unanswered(study, mturk):
    batch = launch(study, "mturk", wanted=1)
    mturk.fail("UpdateExpirationForHIT", Fault.ERROR_AFTER)
    for step in (batches.pause, batches.resume):
        step(batch)
        sync(batch)
    assert [len(hit.available(mturk.now())) for hit in mturk.market.hits.values()] == [1]


@pytest.mark.parametrize(("verdict", "paid"), [("paid", 0), ("due", 1), ("cancelled", 0)])
def test_the_manager_settles_a_bonus_that_a_dead_job_was_sending(study, manager, prolific, verdict, paid):
    batch = launch(study, "prolific", auto_approve=True)
    worker = complete(on_prolific(prolific), batch)
    bonus = bonuses.grant(worker.attempt, 29, "Careful work.", manager)
    Payment.objects.filter(pk=bonus.pk).update(state="sending")
    sync(batch)
    assert "listed these bonuses for the work: none" in page(manager, batch)
    for _ in range(2):
        signed_in(manager).post(f"/studies/study/batches/payments/{bonus.pk}/", {"state": verdict})
        sync(batch)
    assert prolific.calls["pay_bonuses"] == paid
    assert "Was this bonus paid?" not in page(manager, batch)


def test_wrong_credentials_stop_the_batch_until_they_are_put_right(study, manager, platform, monkeypatch):
    name = {"mturk": "AWS_ACCESS_KEY_ID", "prolific": "PROLIFIC_API_TOKEN"}[platform.name]
    batch = launch(study, platform.name, auto_approve=True)
    monkeypatch.setenv(name, "wrong")
    complete(platform.visit(), batch)
    assert (batch.state, standings(study)) == ("paused", ["pending"] * 2)
    assert "does not accept the credentials" in page(manager, batch)
    monkeypatch.setenv(name, platform.stand_in.environment[name])
    batches.resume(batch)
    sync(batch)
    assert (batch.state, standings(study), len(platform.paid)) == ("open", ["current"] * 2, 1)


def test_wrong_credentials_show_before_the_launch(study, manager, prolific, monkeypatch):
    monkeypatch.setenv("PROLIFIC_API_TOKEN", "wrong")
    shown = page(manager, draft(study, "prolific"))
    assert ("Check PROLIFIC_API_TOKEN" in shown, 'value="launch"' in shown) == (True, False)


def test_too_little_money_stops_the_batch_and_withdraws_what_is_out(study, manager, platform):
    platform.stand_in.balance = 100
    batch = launch(study, platform.name)
    assert "too little money" in page(manager, batch)
    assert set(batch.postings.values_list("remote_state", flat=True)) == {"paused"}
    platform.stand_in.balance = 1000
    batches.resume(batch)
    sync(batch)
    assert (batch.problem, len(platform.postings)) == ("", batch.postings.count())
    assert len(platform.visit().answer()) == 2


def test_a_bonus_that_found_the_account_empty_is_paid_once_after_resuming(study, manager, platform):
    batch = launch(study, platform.name, auto_approve=True, wanted=1)
    worker = complete(platform.visit(), batch)
    platform.stand_in.balance = 0
    bonuses.grant(worker.attempt, 29, "Careful work.", manager)
    sync(batch)
    assert "too little money" in batch.problem
    platform.stand_in.balance = 100
    batches.resume(batch)
    sync(batch)
    assert [cents for *_, cents in platform.paid] == [50, 29]


def test_a_job_that_runs_out_of_time_hands_over_to_the_next(study, mturk, monkeypatch):
    monkeypatch.setattr(syncing, "TURN_SECONDS", 0)
    batch = launch(study, "mturk", wanted=3)
    assert (len(mturk.market.hits), batch.synced is not None) == (3, True)


def test_one_payment_that_keeps_failing_holds_up_no_answers(study, mturk):
    batch = launch(study, "mturk", auto_approve=True)
    mturk.fail("ApproveAssignment", *[Fault.ERROR] * 20)
    for hit in range(2):
        complete(on_mturk(mturk, hit=hit), batch)
    assert (standings(study), mturk.market.paid) == (["current"] * 3, [])
