"""Launching, steering and paying, against both stand-ins."""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.actions import queue
from annotation.errors import Conflict, InputError
from crowd import ledger
from crowd import sync as syncing
from crowd.actions import attempts, batches, bonuses, reviews
from crowd.models import Batch
from mturk.fees import bonus_fee
from tests.crowd.paid import (
    Visitor,
    complete,
    draft,
    launch,
    on_mturk,
    on_prolific,
    open_slots,
    standings,
    sync,
)
from tests.support.studies import make_study
from vendler.demo.stand_ins.prolific.market import with_fees

REASON = "None of the answers follows the guidelines. " * 3


def is_open(platform):
    [posting, *_] = platform.postings.values()
    return posting.status == "ACTIVE" if platform.name == "prolific" else posting.expires > timezone.now()


def test_a_draft_knows_its_fees_and_publishes_nothing(study, platform):
    batch = draft(study, platform.name, per_item=3)
    assert (batch.places, batch.fee) == (6, {"mturk": 10, "prolific": 17}[platform.name])
    assert not platform.postings


def test_the_budget_caps_the_places(study, mturk):
    batch = launch(study, "mturk", per_item=3, budget=299)
    assert (batch.wanted, batch.places, study.replicas) == (6, 4, 3)
    assert [len(hit.assignments) for hit in mturk.market.hits.values()] == [3, 1]


def test_a_launch_needs_the_cost_that_was_shown_and_happens_once(study, mturk):
    batch = draft(study, "mturk")
    with pytest.raises(Conflict, match="cost has changed"):
        batches.launch(batch, 100, "http://localhost")
    batches.launch(batch, 120, "http://localhost")
    with pytest.raises(Conflict, match="launched already"):
        batches.launch(batch, 120, "http://localhost")
    assert batch.postings.count() == 2


def test_a_real_platform_needs_a_public_https_address(study, mturk):
    batch = draft(study, "mturk")
    Batch.objects.update(endpoint="https://platform.invalid")
    with pytest.raises(Conflict, match="VENDLER_URL"):
        batches.launch(batch, 120, "http://localhost:8000")


def test_a_batch_is_never_sent_to_another_endpoint(study, mturk, monkeypatch):
    batch = launch(study, "mturk")
    calls = mturk.calls.total()
    monkeypatch.setenv("MTURK_ENDPOINT_URL", f"{mturk.url}/other")
    sync(batch)
    assert (f"was made for {mturk.url}," in batch.problem, mturk.calls.total()) == (True, calls)


def test_work_counts_once_confirmed_and_is_paid_once_approved(study, manager, platform):
    batch = launch(study, platform.name)
    worker = platform.visit()
    worker.answer()
    sync(batch)
    assert (worker.attempt.state, standings(study)) == ("finished", ["pending"] * 2)
    worker.submit()
    sync(batch)
    assert (worker.attempt.state, standings(study), platform.paid) == ("submitted", ["current"] * 2, [])
    reviews.decide(worker.attempt, "approve", manager)
    sync(batch)
    sync(batch)
    assert (worker.attempt.state, [cents for *_, cents in platform.paid]) == ("approved", [50])
    assert ledger.spent(batch)["total"] == batch.list_cost


def test_only_finished_lists_are_approved_automatically(study, platform):
    batch = launch(study, platform.name, auto_approve=True, per_item=3)
    whole = complete(platform.visit("AWHOLE"), batch)
    half = complete(platform.visit("AHALF"), batch, count=1)
    assert (whole.attempt.state, half.attempt.state) == ("approved", "submitted")
    assert [worker for worker, *_ in platform.paid] == ["AWHOLE"]


def test_a_submission_by_someone_who_never_came_waits_for_the_manager(study, mturk):
    batch = launch(study, "mturk", auto_approve=True)
    assignment = mturk.accept(next(iter(mturk.market.hits.values())), "ACHEAT")
    mturk.market.submit({"assignmentId": assignment.id, "code": "x"}, mturk.now())
    sync(batch)
    attempt = batch.attempts.get()
    assert (attempt.state, attempt.consented, mturk.market.paid) == ("submitted", None, [])


def test_what_the_platform_approves_by_itself_reaches_the_ledger(study, platform):
    batch = launch(study, platform.name)
    complete(platform.visit(), batch)
    platform.stand_in.skew = timedelta(days=22)
    sync(batch)
    assert ledger.spent(batch)["paid"] == 50


def test_a_rejection_sends_feedback_and_queues_the_items_again(study, manager, platform):
    batch = launch(study, platform.name)
    worker = complete(platform.visit(), batch)
    with pytest.raises(InputError, match="why"):
        reviews.decide(worker.attempt, "reject", manager, " ", "LOW_EFFORT")
    reviews.decide(worker.attempt, "reject", manager, REASON, "LOW_EFFORT")
    sync(batch)
    assert getattr(worker.remote, "feedback" if platform.name == "mturk" else "message") == REASON
    assert (standings(study), open_slots(study), platform.paid) == (["excluded"] * 2, 3, [])


def test_an_mturk_rejection_can_be_overturned(study, manager, mturk):
    batch = launch(study, "mturk")
    worker = complete(on_mturk(mturk), batch)
    for decision in ("reject", "approve"):
        reviews.decide(worker.attempt, decision, manager, REASON)
        sync(batch)
    assert (standings(study), open_slots(study), len(mturk.market.paid)) == (["current"] * 2, 1, 1)


def test_work_returned_on_request_no_longer_counts(study, manager, prolific):
    batch = launch(study, "prolific")
    worker = complete(on_prolific(prolific), batch)
    reviews.decide(worker.attempt, "return", manager, "Please return this.")
    sync(batch)
    assert worker.remote.return_reasons == ["Please return this."]
    worker.remote.status = "RETURNED"
    sync(batch)
    assert (worker.attempt.state, standings(study)) == ("returned", ["excluded"] * 2)


def test_an_assignment_that_passes_to_another_worker_pays_that_one_alone(study, manager, mturk):
    batch = launch(study, "mturk", auto_approve=True)
    first = on_mturk(mturk, "AFIRST")
    first.answer(1)
    mturk.market.give_up(first.remote)
    second = complete(on_mturk(mturk, "ASECOND"), batch)
    assert first.attempt.submission == second.attempt.submission
    bonuses.grant(second.attempt, 29, "Careful work.", manager)
    sync(batch)
    sync(batch)
    assert mturk.market.paid == [("ASECOND", "reward", 50), ("ASECOND", "bonus", 29)]
    assert (first.attempt.state, standings(study)) == ("lapsed", ["current", "current", "excluded"])


def test_made_up_ids_are_capped_never_count_and_lapse(study, mturk):
    batch = launch(study, "mturk", auto_approve=True)
    posting = batch.postings.first()
    address = f"{posting.url}?hitId={posting.remote_id}&turkSubmitTo={mturk.url}"
    forged = Visitor(f"{address}&assignmentId=3FORGED&workerId=AFORGED")
    forged.answer()
    assert "Try again" in Visitor(f"{address}&assignmentId=3MORE&workerId=AMORE").refusal
    sync(batch)
    assert (standings(study), mturk.market.paid, study.members.count()) == (["pending"] * 2, [], 1)
    batch.attempts.update(finished=timezone.now() - timedelta(minutes=31))
    sync(batch)
    assert (standings(study), open_slots(study)) == (["excluded"] * 2, 3)


def test_work_that_is_confirmed_after_it_lapsed_counts_after_all(study, mturk):
    batch = launch(study, "mturk")
    worker = on_mturk(mturk)
    worker.answer()
    batch.attempts.update(finished=timezone.now() - timedelta(minutes=31))
    sync(batch)
    assert (worker.attempt.state, "Submit to MTurk" in worker.page()) == ("lapsed", True)
    worker.submit()
    sync(batch)
    assert (standings(study), open_slots(study)) == (["current"] * 2, 1)


def test_a_session_that_prolific_does_not_know_gives_up_its_items(study, prolific):
    batch = launch(study, "prolific")
    posting = batch.postings.get()
    Visitor(f"{posting.url}?PROLIFIC_PID=a&SESSION_ID=b&STUDY_ID={posting.remote_id}").next()
    real = on_prolific(prolific)
    batch.attempts.update(consented=timezone.now() - timedelta(minutes=2))
    sync(batch)
    assert (real.attempt.state, open_slots(study)) == ("working", 3)


def test_whoever_follows_a_return_that_we_have_not_heard_of_is_told_to_try_again(study, prolific):
    batch = launch(study, "prolific", wanted=1)
    on_prolific(prolific, "first").remote.status = "RETURNED"
    assert "Try again" in on_prolific(prolific, "second").refusal
    sync(batch)
    assert len(on_prolific(prolific, "second").answer()) == 2


def test_pause_resume_and_close_reach_the_platform_and_work_under_way_is_paid(study, platform):
    batch = launch(study, platform.name, auto_approve=True)
    worker = platform.visit()
    for step, opened in [(batches.pause, False), (batches.resume, True), (batches.close, False)]:
        step(batch)
        sync(batch)
        assert is_open(platform) == opened
    complete(worker, batch)
    Batch.objects.update(state_since=timezone.now() - timedelta(hours=2))
    sync(batch)
    assert (len(platform.paid), batch.next_sync, ledger.committed(batch)) == (1, None, batch.list_cost)


def test_a_batch_closes_when_its_days_are_over(study, platform):
    batch = launch(study, platform.name)
    Batch.objects.update(closes=timezone.now())
    syncing.tick()
    sync(batch)
    assert (batch.state, is_open(platform)) == ("closed", False)


def test_extending_stays_within_the_budget_and_under_ten_assignments_a_hit(db, mturk):
    batch = launch(make_study(items=2), "mturk", per_item=8, budget=480)
    with pytest.raises(InputError, match=r"budget of \$6.60"):
        batches.extend(batch, places=11, budget=659)
    batches.extend(batch, places=11, budget=660, days=30)
    sync(batch)
    hits = mturk.market.hits.values()
    assert [len(hit.assignments) for hit in hits] == [9, 2]
    assert all(hit.expires > timezone.now() + timedelta(days=29) for hit in hits)


def test_extending_a_prolific_study_raises_its_places(study, prolific):
    batch = launch(study, "prolific")
    batches.extend(batch, places=5, budget=5000)
    sync(batch)
    assert [found.free_places for found in prolific.market.studies.values()] == [5]


def test_a_bonus_needs_room_in_the_budget_and_a_form_sent_twice_pays_once(study, manager, platform):
    batch = launch(study, platform.name, auto_approve=True, budget=200)
    worker = complete(platform.visit(), batch)
    with pytest.raises(Conflict, match="Raise it first"):
        bonuses.grant(worker.attempt, 100, "Careful work.", manager)
    for _ in range(2):
        bonuses.grant(worker.attempt, 29, "Careful work.", manager, "a" * 32)
    sync(batch)
    assert [cents for *_, cents in platform.paid] == [50, 29]
    assert ledger.spent(batch)["fees"] == {"mturk": 10 + 6, "prolific": 17 + 10}[platform.name]


def test_work_past_a_limit_on_lists_is_not_approved_automatically(study, mturk):
    batch = launch(study, "mturk", lists_per_worker=1, auto_approve=True)
    first = on_mturk(mturk)
    first.answer()
    attempts.lapse(first.attempt)
    complete(on_mturk(mturk, hit=1), batch)
    first.submit()
    sync(batch)
    assert (len(mturk.market.paid), first.attempt.state) == (1, "submitted")


def test_one_list_spread_over_several_hits_is_approved_automatically_once(study, mturk):
    batch = launch(study, "mturk", list_length=3, wanted=3, auto_approve=True)
    tabs = []
    for hit in range(3):
        tabs.append(tab := on_mturk(mturk, hit=hit))
        tab.answer(1)
        queue.give_back(tab.attempt.leases())  # As after ten idle minutes.
    for tab in tabs:
        tab.page()
        tab.submit()
    sync(batch)
    assert sorted(tab.attempt.state for tab in tabs) == ["approved", "submitted", "submitted"]


@pytest.mark.parametrize(("spare", "state"), [(0, "cancelled"), (100, "paid")])
def test_a_bonus_fee_above_the_estimate_is_paid_only_within_the_budget(
    study, manager, prolific, spare, state
):
    batch = launch(study, "prolific", auto_approve=True, wanted=1)
    bonus = bonuses.grant(complete(on_prolific(prolific), batch).attempt, 100, "Careful work.", manager)
    batch.payments.filter(pk=bonus.pk).update(fee=10)  # As if fees had risen since the quote.
    batches.extend(batch, places=1, budget=ledger.committed(batch) + spare)
    sync(batch)
    bonus.refresh_from_db()
    assert (bonus.state, ledger.spent(batch)["total"] <= batch.budget) == (state, True)


@pytest.mark.parametrize("amount", [1, 29, 99, 300])
@pytest.mark.parametrize("short", [0, 1])
def test_a_bonus_is_paid_exactly_when_it_fits_the_budget(study, manager, platform, amount, short):
    batch = launch(study, platform.name, auto_approve=True, wanted=1)
    worker = complete(platform.visit(), batch)
    cost = with_fees(amount) if platform.name == "prolific" else amount + bonus_fee(amount)
    batches.extend(batch, places=1, budget=batch.list_cost + cost - short)
    with suppress(Conflict):
        bonuses.grant(worker.attempt, amount, "Careful work.", manager)
    sync(batch)
    assert ledger.spent(batch)["total"] == (batch.list_cost if short else batch.budget)


def test_the_reward_of_a_rejected_hit_can_go_to_a_bonus_but_is_not_spent_twice(study, manager, mturk):
    batch = launch(study, "mturk", budget=120)
    good, poor = (complete(on_mturk(mturk, f"A{hit}", hit), batch) for hit in range(2))
    reviews.decide(good.attempt, "approve", manager)
    reviews.decide(poor.attempt, "reject", manager, REASON)
    sync(batch)
    bonuses.grant(good.attempt, 50, "Careful work.", manager)
    with pytest.raises(Conflict, match=r"budget of \$1.80"):
        reviews.decide(poor.attempt, "approve", manager)


@pytest.mark.parametrize(("decision", "call"), [("approve", 1), ("reject", 1), ("return", 0)])
def test_a_decision_made_again_is_no_error_and_is_sent_once(study, manager, prolific, decision, call):
    batch = launch(study, "prolific")
    worker = complete(on_prolific(prolific), batch)
    for _ in range(2):
        for _ in range(2):
            reviews.decide(worker.attempt, decision, manager, REASON, "OTHER")
        sync(batch)
    assert (prolific.calls["move_submission"], prolific.calls["request_return"]) == (call, 1 - call)
