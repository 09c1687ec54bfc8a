from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.actions.studies import create_study
from annotation.errors import InputError
from annotation.formats.records import GoldRecord
from annotation.protocols import load_protocol
from crowd.actions import erasure, lists, reviews
from qc.loop import screening
from qc.loop.models import plan_of
from tests.crowd.paid import at_link, complete, draft, launch, on_mturk, run_jobs, standings, sync
from tests.support.studies import (
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    make_study,
    sample_item,
    signed_in,
)


def screened(plan):
    study = create_study("study", load_protocol("eder"), plan=plan)
    add_items(study, [sample_item(n, gold=GoldRecord(REQUIRED) if n < 3 else None) for n in range(24)])
    run_jobs()
    return study


def members_of_group(platform):
    market = platform.stand_in.market
    [members] = (market.holders if platform.name == "mturk" else market.groups).values()
    return members


def test_whoever_passes_goes_on_to_a_list_and_whoever_fails_is_paid_for_the_test(db, platform):
    batch = launch(screened("eder"), platform.name, auto_approve=True, per_item=3)
    good = platform.visit("AGOOD")
    assert len(good.answer()) == 3 + 2
    sync(batch)
    assert not getattr(platform.stand_in.market, "holders" if platform.name == "mturk" else "groups")
    good.submit()
    poor = complete(platform.visit("APOOR"), batch, given=OPTIONAL)
    assert (poor.attempt.judgements().count(), "did not qualify" in poor.page()) == (3, True)
    assert (sorted(worker for worker, *_ in platform.paid), members_of_group(platform)) == (
        ["AGOOD", "APOOR"],
        {"AGOOD"},
    )


def test_a_ranked_test_is_followed_by_a_batch_for_those_who_were_admitted(db, platform):
    study = screened("uds")
    test = launch(study, platform.name, audience="test", wanted=4, auto_approve=True)
    worker = complete(platform.visit("AGOOD"), test)
    assert (worker.attempt.judgements().count(), "Those who do best" in worker.page()) == (3, True)
    with pytest.raises(InputError, match="has passed yet"):
        draft(study, platform.name, audience="qualified")
    screening.fill_places(study, plan_of(study), now=True)
    launch(study, platform.name, audience="qualified", wanted=1)
    with pytest.raises(Exception, match=r"lack a qualification|not eligible"):
        platform.visit("ASTRANGER", -1)
    assert len(platform.visit("AGOOD", -1).answer()) == 2


def test_erasing_a_worker_takes_them_out_of_the_group_and_keeps_no_id(db, platform):
    study = screened("eder")
    batch = launch(study, platform.name, auto_approve=True)
    worker = complete(platform.visit("AGOOD"), batch)
    assert members_of_group(platform) == {"AGOOD"}
    erasure.erase(worker.attempt.worker, answers=True)
    run_jobs()
    assert (members_of_group(platform), study.jobs.get(kind="leave-group").arguments) == (set(), {})


def test_a_test_goes_on_where_it_was_left_and_is_taken_once(db):
    batch = launch(screened("eder"))
    items = at_link(batch).answer(1, OPTIONAL) + at_link(batch).answer(given=OPTIONAL)
    assert len(items) == len(set(items)) == 3
    assert "only once" in at_link(batch).refusal


@pytest.mark.parametrize("audience", ["test", "anyone"])
def test_a_test_spread_over_several_hits_earns_one_reward(db, mturk, audience):
    batch = launch(screened("eder"), "mturk", audience=audience, wanted=27, auto_approve=True)
    tabs = []
    for hit in range(3):
        tabs.append(tab := on_mturk(mturk, hit=hit))
        tab.send(tab.next(), OPTIONAL)
        batch.attempts.update(touched=timezone.now() - timedelta(minutes=11))
    assert ["Submit to MTurk" in tab.page() for tab in tabs] == [False, False, True]
    for tab in tabs:
        tab.submit()
    sync(batch)
    assert mturk.market.paid == [("AWORKER1", "reward", 50)]


@pytest.mark.parametrize("audience", ["test", "anyone"])
@pytest.mark.parametrize(("first", "second"), [(OPTIONAL, REQUIRED), (REQUIRED, OPTIONAL)])
def test_a_test_rejected_at_a_link_decides_nothing_for_that_name(db, audience, first, second):
    study = screened("eder")
    manager, batch = add_member(study, "manager"), launch(study, audience=audience, wanted=3)
    namesake = at_link(batch)
    namesake.answer(given=first)
    reviews.decide(namesake.attempt, "reject", manager, "This was not Ada.")
    real = at_link(batch)
    assert real.reply.status_code == 302, real.refusal
    assert lists.progress(real.attempt) == {"answered": 0, "left": 3, "skipped": 0}
    real.answer(given=second)
    for visitor in (real, namesake):
        reviews.decide(visitor.attempt, "approve", manager)
        counted = study.judgements.filter(level="screening", standing="current")
        assert [judgement.answers for judgement in counted] == [second] * 3
    assert real.attempt.member.status == ("active" if second == REQUIRED else "candidate")


def test_a_test_that_the_platform_confirmed_stands_after_a_rejection(db, mturk):
    study = screened("eder")
    batch = launch(study, "mturk")
    worker = complete(on_mturk(mturk), batch, given=OPTIONAL)
    reviews.decide(worker.attempt, "reject", add_member(study, "manager"), "Careless.")
    sync(batch)
    assert (worker.attempt.state, "only once" in on_mturk(mturk, hit=1).refusal) == ("rejected", True)


def test_a_batch_needs_a_test_that_has_items(db):
    with pytest.raises(InputError, match="gold items first"):
        draft(make_study(plan="eder"))


def test_a_manager_who_may_audit_an_item_is_not_shown_the_workers_answer(db):
    study = screened("eder")
    manager, worker = add_member(study, "manager"), at_link(launch(study))
    worker.answer()
    text = signed_in(manager).get(f"/studies/study/batches/attempts/{worker.attempt.pk}/").text
    assert (text.count("Hidden, since"), text.count("Required argument")) == (2, 3)


def test_confirmed_work_goes_to_the_inspectors_like_any_other(db, platform):
    study = screened("eder")
    add_member(study, "inspector")
    batch = launch(study, platform.name, list_length=20)
    worker = platform.visit()
    worker.answer()
    sync(batch)
    assert not study.slots.filter(level="inspection").exists()
    complete(worker, batch)
    assert study.slots.filter(level="inspection").exists()


def test_overturning_a_rejection_brings_back_a_test_that_nobody_has_retaken(db):
    study = screened("eder")
    manager, worker = add_member(study, "manager"), at_link(launch(study, audience="test", wanted=1))
    worker.answer()
    for decision, status, standing in (("reject", "candidate", "excluded"), ("approve", "active", "current")):
        reviews.decide(worker.attempt, decision, manager, "This was not Ada.")
        worker.page()
        assert (worker.attempt.member.status, standings(study)) == (status, [standing] * 3)
    assert not study.slots.filter(level="screening", state="open").exists()
