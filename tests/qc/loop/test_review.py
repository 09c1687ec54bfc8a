"""Inspection, the expert, the gate and rework."""

import pytest

from annotation.actions import answers, people, queue
from annotation.actions.slots import balance_slots
from annotation.actions.studies import update_study
from annotation.errors import Conflict
from annotation.formats.records import JudgementRecord
from annotation.models import Member, Slot
from qc.loop.actions import managing, reviewing
from qc.loop.models import Draw, Loop, Sample, Verdict
from qc.loop.review import guidance
from qc.loop.review.feedback import letters
from qc.loop.scheduling.advance import advance
from tests.support.loop import decisions, labels, make_team, planned_study, waiting, work
from tests.support.studies import (
    INDEPENDENT,
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    make_study,
    sample_item,
)

pytestmark = pytest.mark.django_db


def reasons(study):
    return sorted(study.referrals.values_list("reason", flat=True))


def test_the_share_goes_to_as_many_inspectors_as_there_are_and_a_second_advance_adds_nothing():
    team = make_team(20, staff=2, inspect=0.4)
    work(team.annotator)
    before = list(Slot.objects.values()), list(Draw.objects.values())
    advance(team.study)
    assert (list(Slot.objects.values()), list(Draw.objects.values())) == before
    assert (Sample.objects.get().size, waiting(team.study, "inspection")) == (8, 16)
    add_member(team.study, "inspector")
    advance(team.study)
    assert waiting(team.study, "inspection") == 24


def test_an_annotator_who_becomes_an_inspector_never_gets_their_own_items():
    team = make_team(6, staff=0)
    other = add_member(team.study)
    work(team.annotator, count=3)
    theirs = {judgement.item_id for judgement in work(other)}
    people.update_member(team.annotator, role="inspector")
    advance(team.study)
    assert {judgement.item_id for judgement in work(team.annotator)} == theirs
    assert len(work(team.expert)) == 3  # The expert stands in on the rest.
    assert Loop.objects.get().finished


def test_a_late_inspector_takes_over_from_the_stand_in():
    team = make_team(3, staff=0)
    work(team.annotator)
    assert team.expert.reserved.filter(state="open").count() == 3
    inspector = add_member(team.study, "inspector")
    advance(team.study)
    assert queue.claim(team.expert) is None
    assert len(work(inspector)) == 3


def test_work_waits_while_the_study_has_no_reviewer_at_all():
    study = planned_study(3)
    annotator = add_member(study)
    advance(study)
    work(annotator)
    assert waiting(study, "inspection") == 3


def test_the_majority_is_the_reference_and_a_split_goes_to_the_expert():
    team = make_team(2, staff=3)
    work(team.annotator)
    for inspector, given in zip(
        team.inspectors, [[OPTIONAL] * 2, [REQUIRED] * 2, [REQUIRED, INDEPENDENT]], strict=True
    ):
        work(inspector, given.__getitem__)
    assert reasons(team.study) == ["split"]
    assert not decisions(team.annotator, "inspection")
    work(team.expert)
    assert sorted(labels(team.study)) == [
        ("required argument", "adjudication"),
        ("required argument", "inspection"),
    ]
    assert decisions(team.annotator, "inspection") == ["passed"]


def test_the_gate_waits_for_the_expert_whose_correction_reaches_the_inspector():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED, OPTIONAL)
    assert not Verdict.objects.exists()
    [review] = work(team.expert)
    reviewing.conclude(team.expert, review.lease_id, explanation="It cannot be left out.")
    [inspector] = team.inspectors
    [letter] = letters(inspector, list(inspector.feedback.all()))
    assert letter["reference"]["explanation"] == "It cannot be left out."
    assert decisions(team.annotator, "inspection") == ["passed"]
    assert labels(team.study) == [("required argument", "expert")]


def test_an_expert_who_changes_their_mind_keeps_the_blind_answer_on_record():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED)
    [review] = work(team.expert, OPTIONAL, then_advance=False)
    inspection = reviewing.compare(team.expert, review.lease_id)[1]
    with pytest.raises(Conflict):
        answers.undo(team.expert, review.lease_id)
    for _ in range(2):
        reviewing.conclude(team.expert, review.lease_id, adopt=inspection.pk)
    assert list(team.expert.judgements.order_by("pk").values_list("answers", flat=True)) == [
        OPTIONAL,
        REQUIRED,
    ]
    assert labels(team.study) == [("required argument", "adjudication")]


@pytest.mark.parametrize(("misses", "verdicts"), [(1, ["passed"]), (2, ["rework", "passed"])])
def test_exactly_95_percent_passes_and_less_reworks_the_differing_items(misses, verdicts):
    team = make_team(20)
    team.annotate_and_inspect(lambda turn: OPTIONAL if turn < misses else REQUIRED)
    assert len(work(team.annotator)) == (misses if "rework" in verdicts else 0)
    assert decisions(team.annotator, "inspection") == verdicts
    assert team.annotator.feedback.count() == misses


def test_what_remains_after_three_rounds_goes_to_the_expert():
    team = make_team(2)
    team.annotate_and_inspect(OPTIONAL)
    assert [len(work(team.annotator, OPTIONAL)) for _ in range(4)] == [2, 2, 2, 0]
    assert reasons(team.study) == ["unresolved"] * 2
    work(team.expert, OPTIONAL)
    assert labels(team.study) == [("optional argument", "adjudication")] * 2
    assert Loop.objects.get().finished


def test_a_dispute_goes_to_the_expert_even_if_they_have_reviewed_the_item():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(OPTIONAL)
    work(team.expert)
    lease = queue.claim(team.annotator)
    for _ in range(2):
        reviewing.dispute(team.annotator, lease.pk, "It is a purpose.")
    advance(team.study)
    assert (reasons(team.study), queue.claim(team.annotator)) == (["dispute"], None)
    work(team.expert, OPTIONAL)
    [letter] = letters(team.annotator, list(team.annotator.feedback.all()))
    assert letter["upheld"]
    assert decisions(team.annotator, "inspection") == ["rework", "passed"]


def test_a_saved_review_can_be_disputed_once_since_the_expert_has_not_heard_the_annotator():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(OPTIONAL)
    [review] = work(team.expert)
    reviewing.conclude(team.expert, review.lease_id, explanation="It cannot be left out.")
    reviewing.dispute(team.annotator, queue.claim(team.annotator).pk, "It is a purpose.")
    advance(team.study)
    assert [ruling.level for ruling in work(team.expert)] == ["adjudication"]
    assert (queue.claim(team.annotator), Loop.objects.get().finished) == (None, True)


def leave(member):
    people.update_member(member, status="removed")


def skip(member):
    answers.skip(member, queue.claim(member).pk)


@pytest.mark.parametrize("absence", [leave, skip, managing.take_over_rework])
def test_rework_that_will_not_be_done_goes_to_adjudication(absence):
    team = make_team(1)
    team.annotate_and_inspect(OPTIONAL)
    absence(team.annotator)
    advance(team.study)
    assert (reasons(team.study), waiting(team.study, "rework")) == (["absent"], 0)
    work(team.expert)
    assert Loop.objects.get().finished


def test_a_crowd_worker_gets_no_rework():
    team = make_team(2)
    Member.objects.filter(pk=team.annotator.pk).update(origin="crowd")
    team.annotate_and_inspect(OPTIONAL)
    assert reasons(team.study) == ["absent"] * 2
    assert not team.study.slots.filter(level="rework").exists()


def test_each_further_round_can_draw_a_fresh_sample():
    team = make_team(10, inspect=0.3, fresh_samples=True)
    work(team.annotator, OPTIONAL)
    for _ in range(3):
        team.inspect()
        work(team.annotator)
    assert decisions(team.annotator, "inspection") == ["rework", "rework", "rework", "passed"]
    assert Draw.objects.filter(sample__level="inspection").values("item").distinct().count() == 9


def test_tied_annotators_go_to_the_expert():
    team = make_team(2, replicas=2, inspect=0)
    work(team.annotator)
    work(add_member(team.study), [REQUIRED, OPTIONAL].__getitem__)
    assert reasons(team.study) == ["tie"]


@pytest.mark.parametrize("in_hand", [False, True])
def test_a_tie_goes_to_the_expert_when_the_answer_that_would_break_it_is_no_longer_wanted(in_hand):
    team = make_team(2, replicas=3, inspect=0)
    third = add_member(team.study)
    work(team.annotator)
    work(add_member(team.study), [OPTIONAL, REQUIRED].__getitem__)
    lease = in_hand and queue.claim(third)
    update_study(team.study, replicas=2)
    balance_slots(team.study)
    advance(team.study)
    if lease:
        answers.skip(third, lease.pk)
        advance(team.study)
    assert (reasons(team.study), Loop.objects.get().finished) == (["tie"], False)
    work(team.expert)
    assert Loop.objects.get().finished


def suspects_optional(study, judgement_ids):
    rows = study.judgements.filter(pk__in=judgement_ids).values_list("pk", "answers")
    return {pk: float(given == OPTIONAL) for pk, given in rows}


def broken(study, judgement_ids):
    raise RuntimeError


def guided_team(monkeypatch, ranker):
    monkeypatch.setattr(guidance, "rankers", ["ranker"])
    monkeypatch.setattr(guidance, "resolve_name", lambda name: ranker)
    team = make_team(40, inspect=0.2, guided=True)
    team.annotate_and_inspect(lambda turn: OPTIONAL if turn < 4 else REQUIRED)
    return team


def test_guidance_spends_half_the_budget_and_only_the_random_half_feeds_the_gate(monkeypatch):
    team = guided_team(monkeypatch, suspects_optional)
    assert dict(Sample.objects.filter(level="inspection").values_list("guided", "size")) == {
        False: 4,
        True: 4,
    }
    assert ("optional argument", "annotation") not in labels(team.study)
    assert Verdict.objects.get().checked == 4


def test_a_failing_ranker_leaves_the_whole_budget_random(monkeypatch):
    guided_team(monkeypatch, broken)
    assert dict(Sample.objects.filter(level="inspection").values_list("guided", "size")) == {False: 8}


def test_imported_items_can_be_sent_to_the_expert_without_a_plan():
    study = make_study(0)
    add_items(study, [sample_item(n, judgements=[JudgementRecord("earlier", OPTIONAL)]) for n in range(2)])
    manager, first = add_member(study, "manager"), study.items.earliest("pk").pk
    foreign = make_study(1, slug="other").items.get().pk
    assert [managing.send_to_expert(study, [first, foreign]) for _ in range(2)] == [1, 0]
    assert manager.reserved.filter(state="open").count() == 1
    expert = add_member(study, "expert")
    advance(study)
    [ruling] = work(expert)
    assert labels(study) == [("required argument", "adjudication"), ("optional argument", "annotation")]
    reviewing.conclude(expert, ruling.lease_id)
    assert study.members.get(name="earlier").feedback.get().judgement.item_id == first


def test_an_item_that_the_expert_has_ruled_on_cannot_be_disputed():
    team = make_team(1, staff=2)
    work(team.annotator, OPTIONAL)
    work(team.inspectors[0], OPTIONAL)
    work(team.inspectors[1])
    work(team.expert)
    with pytest.raises(Conflict, match="already ruled"):
        reviewing.dispute(team.annotator, queue.claim(team.annotator).pk, "It is a purpose.")
