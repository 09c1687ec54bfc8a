"""Audits, removal, the final check and what the report makes of them."""

import json

import pytest
from django.core.management import call_command

from annotation.actions.studies import find_study
from annotation.errors import Conflict
from annotation.models import Member
from qc.loop.actions import managing
from qc.loop.models import Loop, Verdict
from qc.loop.reporting.figures import quality_figures
from qc.loop.reporting.report import report
from qc.loop.scheduling.advance import advance
from tests.support.loop import decisions, labels, make_team, waiting, work
from tests.support.studies import OPTIONAL, REQUIRED, add_items, add_member, sample_item

pytestmark = pytest.mark.django_db


def one_miss(turn):
    return REQUIRED if turn else OPTIONAL


def audited_team(items=20, **settings):
    team = make_team(items, inspect=0, audit=0.05, audit_minimum=5, **settings)
    work(team.annotator)
    return team


def test_one_miss_in_five_flags_and_draws_more_and_does_not_remove():
    team = audited_team()
    assert len(work(team.manager, one_miss)) == 5
    assert len(work(team.manager)) == 5
    assert decisions(team.annotator, "audit") == ["flagged", "passed"]


def test_the_papers_rule_is_an_option():
    team = audited_team(strict_audit=True)
    work(team.manager, one_miss)
    assert decisions(team.annotator, "audit") == ["proposed"]
    managing.keep_annotator(Verdict.objects.get())
    advance(team.study)
    assert Loop.objects.get().finished


def test_audits_draw_only_on_items_that_no_inspector_saw():
    team = make_team(10, inspect=0.7, audit=1)
    team.annotate_and_inspect(REQUIRED)
    work(team.manager)
    assert sorted(level for _, level in labels(team.study)) == ["audit"] * 3 + ["inspection"] * 7


def test_removal_needs_the_manager_requeues_the_items_and_can_be_reversed():
    team = audited_team(8)
    work(team.manager, OPTIONAL)
    verdict = Verdict.objects.get(decision="proposed")
    assert Member.objects.get(pk=team.annotator.pk).status == "active"
    managing.confirm_removal(verdict, by=team.manager)
    with pytest.raises(Conflict):
        managing.confirm_removal(verdict, by=team.manager)
    advance(team.study)
    assert Member.objects.get(pk=team.annotator.pk).status == "removed"
    assert (waiting(team.study, "annotation"), labels(team.study).count(None)) == (8, 3)
    managing.reverse_removal(verdict)
    advance(team.study)
    assert (waiting(team.study, "annotation"), labels(team.study).count(None)) == (0, 0)
    assert Loop.objects.get().finished


def test_the_final_check_comes_last_and_a_difference_counts_only_if_the_expert_confirms_it():
    team = make_team(20, stages=2, inspect=0, final_check=0.5)
    work(team.annotator)
    assert waiting(team.study, "final_check") == 0
    managing.release_stage(team.study, 2)
    advance(team.study)
    work(team.annotator)
    assert len(work(team.manager, lambda turn: OPTIONAL if turn < 3 else REQUIRED)) == 10
    assert len(work(team.expert, one_miss)) == 3
    # One of ten was wrong and is now corrected, so one of the ten others is expected to be.
    assert quality_figures(team.study)["final"]["estimate"] == pytest.approx(19 / 20)
    assert Loop.objects.get().finished


def test_items_added_after_the_final_check_get_one_too_and_weigh_by_their_chance():
    team = make_team(10, inspect=0, final_check=0.2)
    work(team.annotator)
    work(team.manager)
    add_items(team.study, [sample_item(50)])
    advance(team.study)
    work(team.annotator)
    assert len(work(team.manager, OPTIONAL)) == 1
    work(team.expert, OPTIONAL)
    # The wrong one stands for one item, the two right ones for five each. Eight are unchecked.
    assert quality_figures(team.study)["final"]["estimate"] == pytest.approx((3 + 8 * 10 / 11) / 11)


def test_rework_raises_no_estimate_and_each_lot_weighs_by_its_size():
    team = make_team(30, staff=2, inspect=0.5, final_check=0.3)
    careful = add_member(team.study)
    work(team.annotator, OPTIONAL, 10)
    work(careful)
    team.inspect()
    before = quality_figures(team.study)
    assert len(work(team.annotator)) == 5
    work(team.manager)
    work(team.expert)
    after = quality_figures(team.study)
    assert after["first_pass"] == before["first_pass"]
    assert after["first_pass"]["estimate"] == pytest.approx(20 / 30)
    assert after["people"][str(team.annotator.pk)]["inspection"]["agreed"] == 0
    right = [relation for relation, _ in labels(team.study)].count("required argument")
    assert after["final"]["estimate"] == pytest.approx(right / 30)
    assert right < 30


def test_the_report_tells_what_was_done_under_pseudonyms(tmp_path):
    team = make_team(10, staff=2, inspect=0.4, expert=0.25, audit=0.05, audit_minimum=2, final_check=0.2)
    team.annotate_and_inspect(REQUIRED)
    assert "has not run to its end" in report(team.study)["markdown"]
    for _ in range(3):
        work(team.expert)
        work(team.manager)
    data = json.loads(call_command("report", "study", "--json", "-o", tmp_path / "report.md"))
    counts = {row["level"]: row["judgements"] for row in data["levels"]}
    assert counts.items() >= {"annotation": 10, "inspection": 8, "expert": 1, "audit": 2}.items()
    assert {row["level"]: row["items"] for row in data["settled"]} == {
        "expert": 1,
        "inspection": 3,
        "audit": 2,
        "annotation": 4,
    }
    assert [(row["between"], row["items"]) for row in data["alpha"]] == [("annotators and inspectors", 4)]
    text = (tmp_path / "report.md").read_text()
    assert "| Inspection | 1 | 10 | 4 | 40.0% | 4 |" in text
    assert "has not run to its end" not in text
    assert team.annotator.pseudonym in text
    assert team.annotator.name not in text


def test_the_report_of_an_imported_copy_owns_to_the_reviews_that_came_with_it(tmp_path):
    team = make_team(5, inspect=0.4, final_check=0.4)
    team.annotate_and_inspect(REQUIRED)
    work(team.manager)
    call_command("export", "study", "--format", "jsonl", "-o", tmp_path / "study.jsonl")
    call_command("import", "copy", tmp_path / "study.jsonl")
    data = report(find_study("copy"))
    assert [(row["between"], row["items"]) for row in data["alpha"]] == [
        ("annotators and imported inspectors", 2)
    ]
    assert "no final check" not in data["markdown"]
    assert "2 final checks were imported" in data["markdown"]
    assert "9 judgements were imported" in data["markdown"]


def test_the_report_does_not_deny_the_blind_answers_that_alpha_leaves_out():
    team = audited_team(5)
    work(team.manager)
    assert "no item has two blind answers" not in report(team.study)["markdown"]


def test_a_reversed_removal_makes_no_ties_with_the_work_that_replaced_it():
    team = make_team(4, inspect=0, audit=0.5, audit_minimum=1, lot_size=2, strict_audit=True, final_check=1)
    work(team.annotator)
    work(team.manager, lambda turn: OPTIONAL if turn else REQUIRED)
    verdict = Verdict.objects.get(decision="proposed")
    managing.confirm_removal(verdict, by=team.manager)
    managing.change_plan(team.study, audit=0)
    advance(team.study)
    work(add_member(team.study), OPTIONAL)
    for reviewer in (team.manager, team.expert) * 2:
        work(reviewer, OPTIONAL)
    before = labels(team.study), quality_figures(team.study)["final"]
    assert before[1]["checked"] == 4
    managing.reverse_removal(verdict)
    advance(team.study)
    assert (labels(team.study), quality_figures(team.study)["final"]) == before
    assert set(team.annotator.judgements.values_list("standing", flat=True)) == {"surplus"}
    assert not team.study.referrals.filter(reason="tie").exists()


def test_fresh_samples_leave_enough_for_an_audit():
    team = make_team(20, inspect=0.4, fresh_samples=True, audit=0.05, audit_minimum=6)
    work(team.annotator, OPTIONAL)
    for _ in range(4):
        team.inspect()
        work(team.annotator)
    assert len(work(team.manager)) == 6
    assert decisions(team.annotator, "audit") == ["proposed"]


@pytest.mark.parametrize(("given", "decision"), [(OPTIONAL, "proposed"), (REQUIRED, "passed")])
def test_where_all_was_inspected_the_first_answers_decide_on_removal(given, decision):
    team = make_team(8, inspect=1, audit=0.05)
    team.annotate_and_inspect(given)
    work(team.annotator)
    assert decisions(team.annotator, "audit") == [decision]
