"""A ruling counts once it is made, can be mended, and is never lost for want of someone to give it."""

from datetime import timedelta

import pytest

from annotation.actions import answers, people, queue
from annotation.actions.exclusions import exclude, reverse_exclusion
from annotation.actions.studies import mark_changed
from annotation.errors import Conflict
from annotation.formats.records import JudgementRecord
from qc.loop.actions import managing, reviewing
from qc.loop.models import Loop, plan_of
from qc.loop.reporting.figures import quality_figures
from qc.loop.reporting.funnel import Funnel
from qc.loop.reporting.report import report
from qc.loop.review import referrals
from qc.loop.review.feedback import letters
from qc.loop.scheduling.advance import advance
from tests.support.loop import decisions, labels, make_team, planned_study, waiting, work
from tests.support.studies import (
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    api,
    make_study,
    sample_item,
    signed_in,
)

pytestmark = pytest.mark.django_db

QUALITY = "/studies/study/quality/"


def deliberate(expert, given):
    """Answer as the page does, and stay in the dialog."""
    judgement = answers.answer(expert, queue.claim(expert).pk, given, provisional=True)
    advance(expert.study)
    return judgement


def side_with(expert, review, level):
    other = next(j for j in reviewing.compare(expert, review.lease_id) if j.level == level)
    reviewing.conclude(expert, review.lease_id, adopt=other.pk)
    advance(expert.study)


def queues(member):
    return api(member).get("/api/v1/studies/study/queues/").data


def test_the_gate_waits_while_the_expert_is_choosing():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED)
    review = deliberate(team.expert, OPTIONAL)
    assert (decisions(team.annotator, "inspection"), waiting(team.study, "expert")) == ([], 0)
    assert labels(team.study) == [("required argument", "inspection")]
    assert [lease["lease"] for lease in queues(team.expert)["unconcluded"]] == [review.lease_id]
    standing = Funnel(team.study, plan_of(team.study))
    assert [(wait.label, wait.on) for wait in standing.waits()] == [("Expert review", [team.expert])]
    assert standing.stages()[0].steps[2] == ("Expert review", 0, 1)
    side_with(team.expert, review, "annotation")
    assert decisions(team.annotator, "inspection") == ["passed"]
    assert not queues(team.expert)["unconcluded"]


def test_an_adjudication_too_counts_only_once_it_is_concluded():
    team = make_team(1)
    team.annotate_and_inspect(OPTIONAL)
    reviewing.dispute(team.annotator, queue.claim(team.annotator).pk, "It is a purpose.")
    ruling = deliberate(team.expert, OPTIONAL)
    assert (labels(team.study), referrals.unowned(team.study).count()) == (
        [("required argument", "inspection")],
        0,
    )
    reviewing.conclude(team.expert, ruling.lease_id)
    assert labels(team.study) == [("optional argument", "adjudication")]


def test_an_unconcluded_review_passes_on_when_its_expert_leaves():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED)
    deliberate(team.expert, OPTIONAL)
    people.update_member(team.expert, status="removed")
    advance(team.study)
    assert [review.level for review in work(team.manager)] == ["expert"]


def test_a_change_of_mind_after_the_gate_withdraws_the_rework():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED)
    [review] = work(team.expert, OPTIONAL)
    assert decisions(team.annotator, "inspection") == ["rework"]
    side_with(team.expert, review, "annotation")
    assert (decisions(team.annotator, "inspection"), queue.claim(team.annotator)) == (["passed"], None)


@pytest.mark.parametrize(
    ("protocol", "imported", "blind", "ratings"),
    [
        ("eder", {"relation": "independent"}, REQUIRED, {}),
        ("event-entity", {"distributive": 1}, {"distributive": 0}, {"distributive": 5}),
    ],
)
def test_an_imported_answer_is_adopted_as_it_is(protocol, imported, blind, ratings):
    study = make_study(0, protocol)
    add_items(study, [sample_item(0, protocol, judgements=[JudgementRecord("earlier", imported)])])
    expert = add_member(study, "expert")
    managing.send_to_expert(study, [study.items.get().pk])
    own = answers.answer(expert, queue.claim(expert).pk, blind, ratings)
    ruling = reviewing.conclude(expert, own.lease_id, adopt=study.judgements.earliest("pk").pk)
    assert (ruling.answers, ruling.confidence, ruling.standing) == (imported, {}, "current")


def ruled_wrongly():
    team = make_team(1, staff=2)
    work(team.annotator)
    work(team.inspectors[0], OPTIONAL)
    work(team.inspectors[1])
    work(team.expert, OPTIONAL)
    return team, signed_in(team.manager), f"{QUALITY}items/{team.study.items.get().pk}/"


def test_a_manager_reopens_a_wrong_ruling_and_the_gate_follows_the_new_one():
    team, manager, item = ruled_wrongly()
    for _ in range(2):
        manager.post(f"{item}reopen/")
    advance(team.study)
    assert labels(team.study) == [("optional argument", "adjudication")]
    assert queue.claim(team.annotator) is None
    assert len(work(team.expert)) == 1
    assert labels(team.study) == [("required argument", "adjudication")]
    assert decisions(team.annotator, "inspection") == ["passed"]
    assert team.expert.judgements.count() == 2


def test_a_reopening_can_be_withdrawn():
    team, manager, item = ruled_wrongly()
    manager.post(f"{item}reopen/")
    queue.claim(team.expert)
    for _ in range(2):
        manager.post(f"{item}withdraw/")
    advance(team.study)
    assert queue.claim(team.expert) is None
    assert decisions(team.annotator, "inspection") == ["rework"]
    assert team.study.referrals.get().latest_reason == "split"


def test_what_the_plan_referred_cannot_be_withdrawn():
    team = make_team(1)
    team.annotate_and_inspect(OPTIONAL)
    reviewing.dispute(team.annotator, queue.claim(team.annotator).pk, "It is a purpose.")
    with pytest.raises(Conflict, match="needs its ruling"):
        managing.withdraw_referral(team.study.items.get())


def test_an_earlier_expert_cannot_overrule_a_later_one_from_an_old_tab():
    team, manager, item = ruled_wrongly()
    manager.post(f"{item}reopen/")
    second = add_member(team.study, "expert")
    advance(team.study)
    work(second)
    with pytest.raises(Conflict, match="ruled on this item since"):
        side_with(team.expert, team.expert.judgements.get(), "annotation")


def test_a_final_check_that_differs_from_a_ruling_goes_back_to_the_expert():
    team = make_team(1, inspect=0, final_check=1)
    managing.send_to_expert(team.study, [team.study.items.get().pk])
    work(team.annotator)
    work(team.expert)
    work(team.manager, OPTIONAL)
    found = quality_figures(team.study)["final"]
    assert (found["low"], found["high"], Loop.objects.get().finished) == (0, 1, False)
    assert len(work(team.expert, OPTIONAL)) == 1
    assert (labels(team.study), Loop.objects.get().finished) == (
        [("optional argument", "adjudication")],
        True,
    )


def disputed_without_an_expert(inspectors):
    study = planned_study(1)
    annotator, manager = add_member(study), add_member(study, "manager")
    reviewer = add_member(study, "inspector") if inspectors else manager
    advance(study)
    work(annotator, OPTIONAL)
    work(reviewer)
    reviewing.dispute(annotator, queue.claim(annotator).pk, "It is a purpose.")
    advance(study)
    return study, annotator, manager


def test_a_manager_who_stands_in_is_not_called_the_expert():
    study, annotator, manager = disputed_without_an_expert(inspectors=1)
    assert queues(annotator)["dispute"] == "manager"
    work(manager, OPTIONAL)
    [letter] = letters(annotator, list(annotator.feedback.all()))
    assert letter["reference"]["source"] == "A manager ruled"
    text = report(study)["markdown"]
    assert "| Adjudication | 1 | 1 | 0 | 1 manager |" in text
    assert "The expert answered" not in text


@pytest.mark.parametrize("remedy", ["invite", "ask again"])
def test_a_dispute_that_nobody_may_rule_on_is_shown_until_someone_does(remedy):
    study, annotator, manager = disputed_without_an_expert(inspectors=0)
    assert queues(annotator)["dispute"] == ""
    assert quality_figures(study)["first_pass"]["high"] == 1
    assert "Waits for someone who may rule" in signed_in(annotator).get(f"{QUALITY}inbox/").text
    assert "1 item waits for a ruling that nobody may give" in signed_in(manager).get(QUALITY).text
    assert "1 item was sent to adjudication and has no ruling yet" in report(study)["markdown"]
    if remedy == "invite":
        judge = add_member(study, "expert")
    else:
        signed_in(judge := manager).post(f"{QUALITY}rulings/ask-again/")
    advance(study)
    work(judge, OPTIONAL)
    assert labels(study) == [("optional argument", "adjudication")]
    assert "nobody may give" not in signed_in(manager).get(QUALITY).text


def test_a_dispute_is_taken_though_its_lease_ran_out_while_it_was_written():
    team = make_team(1)
    team.annotate_and_inspect(OPTIONAL)
    lease = queue.claim(team.annotator)
    queue.give_back(team.annotator.leases.all())
    reviewing.dispute(team.annotator, lease.pk, "It is a purpose.")
    assert team.study.referrals.get().reason == "dispute"


def test_a_split_whose_expert_review_was_dropped_is_still_referred():
    team = make_team(1, staff=2, expert=1)
    work(team.annotator)
    work(team.inspectors[0], OPTIONAL)
    work(team.inspectors[1])
    for judge in (team.expert, team.manager):
        answers.skip(judge, queue.claim(judge).pk)
        advance(team.study)
    assert team.study.referrals.get().reason == "split"


def test_an_abandoned_dialog_passes_to_a_colleague_whose_ruling_then_stands():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED)
    review = deliberate(team.expert, OPTIONAL)
    team.expert.judgements.update(created=review.created - timedelta(hours=1))
    mark_changed(team.study)
    advance(team.study)
    assert (queue.claim(team.manager), decisions(team.annotator, "inspection")) == (None, [])
    colleague = add_member(team.study, "expert")
    advance(team.study)
    work(colleague)
    assert api(team.expert).post(f"/api/v1/leases/{review.lease_id}/conclude/", {}).status_code == 409
    assert (labels(team.study), queues(team.expert)["unconcluded"]) == ([("required argument", "expert")], [])


def test_a_mended_ruling_mends_a_gate_that_is_past():
    team = make_team(1)
    team.annotate_and_inspect(OPTIONAL)
    reviewing.dispute(team.annotator, queue.claim(team.annotator).pk, "It is a purpose.")
    work(team.expert)
    assert decisions(team.annotator, "inspection") == ["rework", "referred"]
    managing.reopen_ruling(team.study.items.get())
    work(team.expert, OPTIONAL)
    assert decisions(team.annotator, "inspection") == ["rework", "passed"]


@pytest.mark.parametrize("mended", [False, True])
def test_rework_that_has_begun_loses_an_item_only_to_a_new_ruling(mended):
    team = make_team(2, expert=1)
    team.annotate_and_inspect(OPTIONAL)
    work(team.expert)
    work(team.annotator, count=1)
    item = team.study.slots.get(level="rework", state="open").item
    managing.reopen_ruling(item)
    if mended:
        work(team.expert, OPTIONAL)
    else:
        managing.withdraw_referral(item)
    assert waiting(team.study, "rework") == (not mended)


def test_an_answer_that_came_after_a_withdrawal_is_no_ruling():
    team = make_team(1, inspect=0)
    item = team.study.items.get()
    managing.send_to_expert(team.study, [item.pk])
    lease = queue.claim(team.expert)
    managing.withdraw_referral(item)
    assert answers.answer(team.expert, lease.pk, OPTIONAL).standing == "surplus"
    assert managing.send_to_expert(team.study, [item.pk]) == 1
    assert [ruling.standing for ruling in work(team.expert)] == ["current"]


def test_a_concluded_ruling_does_not_become_pending_again():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED)
    review = deliberate(team.expert, OPTIONAL)
    reverse_exclusion(exclude(team.expert, "for a moment"))
    reviewing.conclude(team.expert, review.lease_id)
    exclude(team.annotator, "doubted")
    assert team.expert.judgements.get().standing == "current"
