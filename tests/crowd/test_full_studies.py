"""What a platform does when its places are taken, its time runs out or its account is short."""

from datetime import timedelta

import pytest
from django.utils import timezone

from crowd import ledger
from crowd.actions import attempts, batches, reviews
from crowd.models import Batch
from tests.crowd.paid import (
    complete,
    desk,
    draft,
    launch,
    ledger_rows,
    on_mturk,
    on_prolific,
    run_jobs,
    standings,
    sync,
)
from tests.support.studies import make_study, signed_in
from vendler.demo.stand_ins.prolific.market import NotPossible
from vendler.demo.stand_ins.serving import Fault

REASON = "None of the answers follows the guidelines. " * 3


def remote(prolific):
    [study] = prolific.market.studies.values()
    return study


@pytest.fixture
def full(study, prolific):
    batch = launch(study, "prolific", wanted=1)
    worker = complete(on_prolific(prolific), batch)
    assert remote(prolific).status == "AWAITING REVIEW"
    return batch, worker


@pytest.mark.parametrize("how", ["rejected here", "REJECTED", "RETURNED"])
def test_a_place_that_is_freed_in_a_full_study_is_offered_again(manager, prolific, full, how):
    batch, worker = full
    if how == "rejected here":
        reviews.decide(worker.attempt, "reject", manager, REASON, "OTHER")
        run_jobs()
    else:
        prolific.market.move(worker.remote, how)
        sync(batch)
    assert complete(on_prolific(prolific, "next"), batch).attempt.state == "submitted"
    assert "1 of 1" in desk(manager, "")


def test_a_restart_that_fails_is_tried_again(prolific, full):
    batch, worker = full
    prolific.market.move(worker.remote, "RETURNED")
    prolific.fail("move_study", Fault.ERROR)
    sync(batch)
    assert remote(prolific).status == "PAUSED"
    Batch.objects.update(next_sync=timezone.now())
    batches.request_sync(batch)
    run_jobs()
    assert remote(prolific).status == "ACTIVE"


def test_a_freed_place_waits_while_the_batch_is_paused(manager, prolific, full):
    batch, worker = full
    batches.pause(batch)
    reviews.decide(worker.attempt, "reject", manager, REASON, "OTHER")
    sync(batch)
    assert remote(prolific).status == "PAUSED"
    batches.resume(batch)
    run_jobs()
    assert remote(prolific).status == "ACTIVE"


def test_a_study_that_was_never_full_and_is_paused_on_the_site_stays_so(study, prolific):
    batch = launch(study, "prolific", wanted=5)
    prolific.market.move(on_prolific(prolific).remote, "RETURNED")
    remote(prolific).status = "PAUSED"
    sync(batch)
    assert remote(prolific).status == "PAUSED"


@pytest.mark.parametrize("reviewed", [False, True])
def test_closing_stops_a_study_that_awaits_review(manager, prolific, full, reviewed):
    batch, worker = full
    if reviewed:
        reviews.decide(worker.attempt, "approve", manager)
        sync(batch)
    batches.close(batch)
    run_jobs()
    batch.refresh_from_db()
    assert (remote(prolific).status, batch.next_sync is None) == ("COMPLETED", reviewed)


@pytest.mark.parametrize(("items", "at_once", "most"), [(20, 2, 2), (5, 100, 3)])
def test_prolific_sends_no_more_people_at_once_than_find_work(db, prolific, items, at_once, most):
    launch(make_study(items=items), "prolific", at_once=at_once, wanted=8)
    assert all(on_prolific(prolific, f"p{n}").next() for n in range(most))
    with pytest.raises(NotPossible, match="at work"):
        on_prolific(prolific, "more")


def test_whoever_prolific_lets_in_after_a_submission_finds_room(study, prolific):
    launch(study, "prolific", at_once=1)
    first = on_prolific(prolific)
    first.answer()
    first.submit()
    assert on_prolific(prolific, "second").reply.status_code == 302


def time_out(prolific, batch, count=1000):
    worker = on_prolific(prolific, "slow")
    worker.answer(count)
    prolific.market.move(worker.remote, "TIMED-OUT")
    worker.submit()
    sync(batch)
    return worker


def test_one_who_timed_out_but_finished_is_owed_until_prolific_pays(study, manager, prolific):
    batch = launch(study, "prolific", wanted=1)
    slow = time_out(prolific, batch)
    assert "is owed £0.50" in desk(manager, f"{batch.pk}/")
    assert "is owed £0.50" in desk(manager, f"attempts/{slow.attempt.pk}/")
    assert ("Your time ran out" in slow.page(), ledger.committed(batch)) == (True, 2 * batch.list_cost)
    assert [row["state"] for row in ledger_rows(manager, batch)] == ["owed"]
    reviews.decide(complete(on_prolific(prolific, "next"), batch).attempt, "approve", manager)
    sync(batch)
    prolific.market.approve(slow.remote)
    sync(batch)
    assert [row["state"] for row in ledger_rows(manager, batch)] == ["paid", "paid"]
    page = desk(manager, f"{batch.pk}/")
    assert ("is owed" in page, "1 of 1 lists are in, and 1 more" in page) == (False, True)
    assert ("1 of 1" in desk(manager, ""), batch.next_sync) == (True, None)


def test_paying_one_who_timed_out_hides_no_submission_of_their_successor(study, prolific):
    batch = launch(study, "prolific", wanted=1)
    slow = time_out(prolific, batch)
    successor = on_prolific(prolific, "next")
    prolific.market.approve(slow.remote)
    sync(batch)
    assert complete(successor, batch).attempt.state == "submitted"


def test_only_a_real_participant_who_finished_is_owed(study, manager, prolific):
    batch = launch(study, "prolific")
    time_out(prolific, batch, count=1)
    late = on_prolific(prolific, "late")
    late.answer()
    attempts.lapse(late.attempt)
    sync(batch)
    assert "is owed" not in desk(manager, f"{batch.pk}/")
    prolific.skew = timedelta(hours=1)
    sync(batch)
    assert desk(manager, f"{batch.pk}/").count("is owed") == 1


@pytest.mark.parametrize(("verdict", "spent"), [("paid", 50), ("cancelled", 0)])
def test_the_manager_can_settle_what_is_owed(study, manager, prolific, verdict, spent):
    batch = launch(study, "prolific")
    time_out(prolific, batch)
    for _ in range(2):
        url = f"/studies/study/batches/payments/{batch.payments.get().pk}/"
        assert signed_in(manager).post(url, {"state": verdict}).status_code == 302
        sync(batch)
    assert ("is owed" in desk(manager, f"{batch.pk}/"), ledger.spent(batch)["total"]) == (False, spent)
    assert (prolific.market.paid, standings(study)) == ([], ["excluded"] * 2)


def test_one_who_was_paid_by_hand_is_not_approved_automatically_as_well(study, manager, prolific):
    batch = launch(study, "prolific", auto_approve=True)
    slow = time_out(prolific, batch)
    reviews.settle_owed(batch.payments.get(), "paid", manager)
    prolific.market.move(slow.remote, "AWAITING REVIEW")
    sync(batch)
    sync(batch)
    assert (prolific.market.paid, slow.attempt.state) == ([], "submitted")


def test_a_hit_that_was_finished_but_never_handed_in_is_not_called_abandoned(study, manager, mturk):
    batch = launch(study, "mturk")
    worker = on_mturk(mturk)
    worker.answer()
    attempts.lapse(worker.attempt)
    assert "Finished, not handed in on time" in desk(manager, f"{batch.pk}/")


def test_the_manager_is_told_that_a_rejected_hit_frees_no_place(study, manager, mturk):
    batch = launch(study, "mturk", wanted=1, list_length=3)
    worker = complete(on_mturk(mturk), batch)
    assert "Add lists" not in desk(manager, f"{batch.pk}/")
    reviews.decide(worker.attempt, "reject", manager, REASON)
    sync(batch)
    assert "Add lists" in desk(manager, f"{batch.pk}/")


@pytest.mark.parametrize("setting", ["GBP", ""])
def test_a_draft_is_priced_in_the_workspaces_currency(study, manager, prolific, monkeypatch, setting):
    monkeypatch.setenv("PROLIFIC_CURRENCY", setting)
    prolific.currency = "USD"
    batch = draft(study, "prolific")
    page = desk(manager, f"{batch.pk}/")
    assert all(words in page for words in ("account is in USD", 'total">$1.34', "$500.00"))
    assert ("£" in page, "GBP" in desk(manager, f"{batch.pk}/edit/")) == (False, False)


def test_a_workspace_that_cannot_be_used_shows_before_the_launch(study, prolific, monkeypatch):
    prolific.currency = "JPY"
    assert "is in JPY" in draft(study, "prolific").problem
    monkeypatch.setenv("PROLIFIC_WORKSPACE_ID", "other")
    assert "Check PROLIFIC_WORKSPACE_ID" in draft(study, "prolific").problem


def test_nothing_is_published_in_another_currency_than_was_agreed(study, prolific):
    batch = draft(study, "prolific")
    prolific.currency = "USD"
    batches.launch(batch, 134, "http://localhost")
    sync(batch)
    assert ("priced in GBP" in batch.problem, prolific.market.studies) == (True, {})


@pytest.mark.parametrize("short", [0, 1])
def test_nothing_is_published_unless_the_account_covers_it_all(study, platform, short):
    batch = draft(study, platform.name)
    platform.stand_in.balance = 2 * batch.list_cost - short
    batches.launch(batch, 2 * batch.list_cost, "http://localhost")
    sync(batch)
    assert (bool(platform.postings), "publishing takes" in batch.problem) == (not short, bool(short))
