import pytest

from annotation.actions.studies import create_study
from annotation.errors import InputError
from annotation.formats.records import GoldRecord
from annotation.protocols import load_protocol
from crowd.actions import erasure
from qc.loop import screening
from qc.loop.models import plan_of
from tests.crowd.paid import at_link, complete, draft, launch, run_jobs, sync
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
