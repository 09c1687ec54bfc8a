"""Whether a judgement counts: the quota holds, and taking something back restores what was there."""

import pytest

from annotation import jobs
from annotation.actions import answers, people, queue, standings
from annotation.actions.exclusions import exclude, reverse_exclusion
from annotation.actions.studies import update_study
from annotation.formats.records import JudgementRecord
from annotation.models import Judgement
from annotation.queue.counts import member_progress, study_status
from tests.support.studies import (
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    answer_next,
    api,
    make_study,
    sample_item,
)

pytestmark = pytest.mark.django_db


def standings_of(study):
    return list(study.judgements.order_by("pk").values_list("standing", flat=True))


def set_replicas(study, replicas):
    update_study(study, replicas=replicas)
    jobs.run_due_jobs()


def test_work_that_was_replaced_comes_back_as_surplus_and_the_rest_counts(study, annotator):
    for _ in range(3):
        answer_next(annotator)
    exclusion = exclude(annotator, "careless")
    answer_next(add_member(study), OPTIONAL)
    reverse_exclusion(exclusion)
    assert sorted(standings_of(study)) == ["current"] * 3 + ["surplus"]
    assert study_status(study) == {"items": 3, "judgements": 3, "open_slots": 0}


def test_a_replacement_that_is_only_on_screen_gives_way():
    study = make_study(1)
    first, second = add_member(study), add_member(study)
    answer_next(first)
    exclusion = exclude(first, "careless")
    lease = queue.claim(second)
    reverse_exclusion(exclusion)
    assert member_progress(second)["left"] == 0
    answers.answer(second, lease.pk, OPTIONAL)
    assert standings_of(study) == ["current", "surplus"]


@pytest.mark.parametrize(("confirmed", "standing"), [(False, "pending"), (True, "current")])
def test_a_pending_answer_comes_back_pending_unless_it_was_confirmed_meanwhile(
    study, annotator, confirmed, standing
):
    answers.answer(annotator, queue.take(annotator, provisional=True).pk, REQUIRED)
    exclusion = exclude(annotator, "careless")
    if confirmed:
        standings.confirm(annotator.judgements.all())
    assert standings_of(study) == ["excluded"]
    reverse_exclusion(exclusion)
    assert standings_of(study) == [standing]


@pytest.mark.parametrize("order", [1, -1])
def test_work_set_aside_for_two_reasons_stays_out_until_both_are_reversed(study, annotator, order):
    answer_next(annotator)
    one, other = [exclude(annotator, reason) for reason in ("rejected", "failed an audit")][::order]
    for _ in range(2):
        reverse_exclusion(one)
    assert (standings_of(study), Judgement.objects.get().exclusion) == (["excluded"], other)
    reverse_exclusion(other)
    assert standings_of(study) == ["current"]


def test_an_item_with_more_judgements_than_asked_for_gets_them_all_back():
    study = make_study(0)
    add_items(study, [sample_item(0, judgements=[JudgementRecord(name, REQUIRED) for name in "abc"])])
    exclusions = [exclude(study.members.get(name=name), "doubted") for name in "ab"]
    for exclusion in exclusions:
        reverse_exclusion(exclusion)
    assert standings_of(study) == ["current"] * 3


def test_lowering_the_quota_keeps_what_was_given_and_stops_what_is_on_screen():
    study = make_study(1, replicas=3)
    for _ in range(2):
        answer_next(add_member(study))
    late = add_member(study)
    lease = queue.claim(late)
    set_replicas(study, 1)
    answers.answer(late, lease.pk, REQUIRED)
    assert standings_of(study) == ["current", "current", "surplus"]


def test_lowering_the_quota_cancels_unbegun_work_first():
    study = make_study(1, replicas=2)
    member = add_member(study)
    lease = queue.claim(member)
    set_replicas(study, 1)
    assert (queue.claim(member).pk, study_status(study)["open_slots"]) == (lease.pk, 1)


def test_a_stale_tab_learns_that_a_later_answer_stands(annotator):
    first = answer_next(annotator)
    answers.answer(annotator, answers.undo(annotator, first.lease_id).pk, OPTIONAL)
    reply = api(annotator).post(f"/api/v1/leases/{first.lease_id}/answer/", {"answers": REQUIRED})
    assert (reply.data["judgement"], reply.data["standing"]) == (first.pk, "superseded")


def test_only_a_ruling_can_be_given_provisionally(annotator):
    assert (
        answers.answer(annotator, queue.claim(annotator).pk, REQUIRED, provisional=True).standing == "current"
    )


def skip_all(member):
    while lease := queue.claim(member):
        answers.skip(member, lease.pk)


def test_an_item_is_left_once_however_many_judgements_it_wants():
    member = add_member(make_study(3, replicas=2))
    skip_all(member)
    assert member_progress(member) == {"answered": 0, "left": 0, "skipped": 3}
    queue.revisit_skipped(member)
    assert member_progress(member) == {"answered": 0, "left": 3, "skipped": 0}


def test_a_skip_can_be_undone_while_any_slot_of_its_item_is_open():
    study = make_study(1, replicas=2)
    member = add_member(study)
    skip_all(member)
    skipped = member.leases.get()
    study.slots.filter(pk=skipped.slot_id).update(position=0)
    assert answer_next(add_member(study)).lease.slot_id == skipped.slot_id
    assert member_progress(member)["skipped"] == 1
    assert api(member).get("/api/v1/studies/study/history/").data[0]["changeable"]
    again = answers.undo(member, skipped.pk)
    assert answers.undo(member, skipped.pk) == again
    assert answers.answer(member, again.pk, REQUIRED).standing == "current"


def test_a_stale_tab_cannot_skip_an_item_that_was_answered_since():
    member = add_member(make_study(1, replicas=2))
    stale = queue.claim(member)
    people.update_member(member, role="inspector")
    answer_next(member)
    answers.skip(member, stale.pk)
    assert len(api(member).get("/api/v1/studies/study/history/").data) == 1


def test_work_that_had_no_place_left_takes_over_when_its_replacement_is_set_aside():
    study = make_study(1)
    first, second = add_member(study), add_member(study)
    answer_next(first)
    doubt = exclude(first, "doubted")
    answer_next(second, OPTIONAL)
    reverse_exclusion(doubt)
    later_doubt = exclude(second, "doubted")
    assert (standings_of(study), study_status(study)["open_slots"]) == (["current", "excluded"], 0)
    reverse_exclusion(later_doubt)
    assert standings_of(study) == ["surplus", "current"]
    exclude(first, "doubted after all")
    exclude(second, "doubted after all")
    assert (standings_of(study), study_status(study)["open_slots"]) == (["excluded"] * 2, 1)
