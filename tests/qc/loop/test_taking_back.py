"""A manager's change of mind leaves people, items and stages as they were."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from annotation import hooks, jobs
from annotation.actions import answers, people, queue
from annotation.actions.exclusions import exclude
from annotation.actions.studies import update_study
from annotation.formats.records import JudgementRecord
from annotation.models import Job, Slot
from learning.classifiers import ordering
from qc.loop.actions import gold, managing
from qc.loop.models import plan_of
from qc.loop.reporting.funnel import Funnel
from qc.loop.scheduling.advance import advance
from tests.support.loop import decisions, labels, make_team, planned_study, work
from tests.support.studies import OPTIONAL, REQUIRED, add_items, add_member, sample_item

pytestmark = pytest.mark.django_db


def remove_and_bring_back(member):
    people.update_member(member, status="removed")
    advance(member.study)
    people.update_member(member, status="active")


def promote_and_demote(member):
    people.update_member(member, role="inspector")
    advance(member.study)
    people.update_member(member, role="annotator")


def switch_off_and_on(member):
    update_study(member.study, plan="none")
    advance(member.study)
    update_study(member.study, plan="eder")


THERE_AND_BACK = [remove_and_bring_back, promote_and_demote, switch_off_and_on]


def candidate_after(count, given):
    candidate = add_member(planned_study(2, gold=3, test_items=3))
    work(candidate, given, count)
    return candidate


@pytest.mark.parametrize("there_and_back", THERE_AND_BACK)
def test_a_candidate_who_failed_is_not_admitted_by_the_way(there_and_back):
    candidate = candidate_after(3, OPTIONAL)
    there_and_back(candidate)
    advance(candidate.study)
    assert (queue.claim(candidate), candidate.status) == (None, "candidate")
    people.update_member(candidate, status="active")
    remove_and_bring_back(candidate)
    assert queue.claim(candidate).slot.level == "annotation"


@pytest.mark.parametrize("there_and_back", THERE_AND_BACK)
def test_a_test_that_was_broken_off_goes_on_where_it_was(there_and_back):
    candidate = candidate_after(1, REQUIRED)
    there_and_back(candidate)
    advance(candidate.study)
    assert [answer.level for answer in work(candidate, OPTIONAL)] == ["screening"] * 2
    assert decisions(candidate, "screening") == ["failed"]


def test_an_expert_who_is_brought_back_still_has_their_share_in_making_gold():
    team = make_team(3)
    gold.ask_panel(team.study, 2)
    remove_and_bring_back(team.expert)
    assert [answer.level for answer in work(team.expert)] == ["check"] * 2


def test_an_item_that_loses_its_gold_is_annotated_and_inspected_though_all_met_it_in_the_test():
    study = planned_study(0, gold=1, test_items=1, stages=2)
    annotator, inspector = add_member(study), add_member(study)
    for member in (annotator, inspector):
        work(member)
    people.update_member(inspector, role="inspector")
    gold.remove_gold(study.items.get())
    advance(study)
    assert [len(work(member, OPTIONAL)) for member in (annotator, inspector)] == [1, 1]
    assert labels(study) == [("optional argument", "inspection")]


def annotation_steps(study):
    return {stage.number: stage.steps[0][1:] for stage in Funnel(study, plan_of(study)).stages()}


def test_work_that_is_set_aside_is_done_again_in_its_own_stage():
    team = make_team(9, stages=3, inspect=0)
    work(team.annotator)
    exclude(team.annotator, "careless")
    advance(team.study)
    assert annotation_steps(team.study) == {1: (0, 3), 2: (0, 3), 3: (0, 3)}
    assert len(work(add_member(team.study))) == 3
    assert annotation_steps(team.study)[1] == (3, 3)


def test_imported_work_is_in_the_funnel_and_is_replaced_without_waiting_for_a_release():
    team = make_team(2, stages=2, inspect=0)
    add_items(team.study, [sample_item(7, judgements=[JudgementRecord("earlier", REQUIRED)])])
    advance(team.study)
    assert annotation_steps(team.study) == {0: (1, 1), 1: (0, 1), 2: (0, 1)}
    exclude(team.study.members.get(name="earlier"), "doubted")
    advance(team.study)
    assert annotation_steps(team.study) == {1: (0, 2), 2: (0, 1)}


def test_a_raised_quota_keeps_each_item_in_its_stage():
    team = make_team(4, stages=2, inspect=0)
    update_study(team.study, replicas=2)
    jobs.run_due_jobs()
    advance(team.study)
    assert team.study.slots.values("item", "stage").distinct().count() == 4


def test_uncertain_items_come_first_within_their_stage():
    team = make_team(6, stages=2, inspect=0)
    managing.release_stage(team.study, 2)
    advance(team.study)
    shuffled = dict(Slot.objects.values_list("pk", "position"))
    first, second = (
        list(Slot.objects.filter(stage=stage).order_by("position").values_list("item", flat=True))
        for stage in (1, 2)
    )
    ordering.put_first(team.study, [second[2], first[2]])
    assert set(ordering.candidates(team.study, 1)) == {*first, *second}
    order = list(Slot.objects.order_by("position").values_list("item", flat=True))
    assert order == [first[2], *first[:2], second[2], *second[:2]]
    ordering.restore_order(team.study)
    assert dict(Slot.objects.values_list("pk", "position")) == shuffled


@pytest.mark.django_db(transaction=True)
def test_a_reversal_and_an_answer_to_one_of_its_items_do_not_wait_for_each_other(monkeypatch):
    team = make_team(1, inspect=0)
    work(team.annotator)
    verdict = team.annotator.verdicts.create(
        level="audit", agreed=0, checked=8, threshold=1, decision="proposed"
    )
    managing.confirm_removal(verdict, by=team.manager)
    other = add_member(team.study)
    advance(team.study)
    lease, placed = queue.claim(other), threading.Event()
    Job.objects.all().delete()
    # The answer holds its slot long enough for the reversal to add the job and reach that slot.
    monkeypatch.setattr(
        hooks, "after_answer", [lambda _: (placed.set(), time.sleep(0.5)), *hooks.after_answer]
    )
    with ThreadPoolExecutor(1) as pool:
        answered = pool.submit(answers.answer, other, lease.pk, OPTIONAL)
        pool.submit(connections.close_all)
        placed.wait(30)
        managing.reverse_removal(verdict)
    assert (answered.result().standing, team.annotator.judgements.get().standing) == ("current", "surplus")
