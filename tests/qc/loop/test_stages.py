from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation import jobs
from annotation.actions import answers, queue
from annotation.actions.studies import update_study
from annotation.errors import Conflict, InputError
from annotation.formats.records import JudgementRecord
from annotation.models import Job
from qc.loop.actions import managing
from qc.loop.models import Loop
from qc.loop.scheduling import waking
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, planned_study, waiting, work
from tests.support.studies import OPTIONAL, add_items, add_member, answer_next, make_study, sample_item

pytestmark = pytest.mark.django_db


def sizes(study):
    return Counter(study.slots.filter(level="annotation").values_list("stage", flat=True))


def test_items_are_split_evenly_with_their_replicas_and_released_by_hand():
    study = planned_study(10, stages=3, replicas=2)
    jobs.run_due_jobs()
    assert sizes(study) == {1: 8, 2: 6, 3: 6}
    assert study.slots.values("item", "stage").distinct().count() == 10
    assert waiting(study, "annotation") == 8
    for _ in range(2):
        managing.release_stage(study, 2)
        jobs.run_due_jobs()
    assert waiting(study, "annotation") == 14


def test_stages_open_on_their_dates_without_any_event(monkeypatch):
    now = timezone.now()
    study = planned_study(6, stages=3, release_dates=[now.date() + timedelta(days) for days in (1, 8)])
    jobs.run_due_jobs()
    opened = [waiting(study, "annotation")]
    for days in (1, 8, 30):
        monkeypatch.setattr(timezone, "now", lambda days=days: now + timedelta(days))
        waking.tick()
        Job.objects.update(due=now)
        jobs.run_due_jobs()
        opened.append(waiting(study, "annotation"))
    assert opened == [0, 2, 4, 4]


def test_items_added_later_join_the_stages_ahead_or_else_the_last():
    study = make_team(6, stages=3).study
    add_items(study, [sample_item(number) for number in range(10, 14)])
    advance(study)
    assert sizes(study) == {1: 2, 2: 4, 3: 4}
    managing.release_stage(study, 3)
    add_items(study, [sample_item(20)])
    advance(study)
    assert (sizes(study)[3], waiting(study, "annotation")) == (5, 11)


def test_changing_the_number_of_stages_deals_the_items_again():
    study = make_team(12, stages=3).study
    managing.change_plan(study, stages=2)
    advance(study)
    assert (sizes(study), waiting(study, "annotation")) == ({1: 6, 2: 6}, 6)


def test_work_is_sampled_when_its_author_has_finished_the_stage_and_then_cannot_be_undone():
    team = make_team(4)
    first = work(team.annotator, count=3)[0]
    assert not team.study.lots.exists()
    answers.skip(team.annotator, queue.claim(team.annotator).pk)
    advance(team.study)
    assert waiting(team.study, "inspection") == 3
    with pytest.raises(Conflict):
        answers.undo(team.annotator, first.lease_id)


def test_a_full_lot_or_the_manager_starts_review_early():
    team = make_team(9, lot_size=3)
    work(team.annotator, count=5)
    assert waiting(team.study, "inspection") == 3
    managing.inspect_now(team.study)
    advance(team.study)
    assert waiting(team.study, "inspection") == 5


def test_a_plan_switched_on_later_reviews_imported_work_and_resumes_after_a_break():
    study = make_study(0)
    add_items(study, [sample_item(n, judgements=[JudgementRecord("earlier", OPTIONAL)]) for n in range(10)])
    inspector = add_member(study, "inspector")
    add_member(study, "expert")
    seen = []
    for plan in ("eder", "none", "eder"):
        update_study(study, plan=plan)
        jobs.run_due_jobs()
        seen.append(waiting(study, "inspection"))
    assert seen == [4, 0, 4]
    work(inspector)
    assert study.samples.filter(level="inspection").count() == 1


def test_an_answer_costs_no_query_without_a_plan_and_one_with():
    team, plain = make_team(), make_study(slug="plain")
    for member, cost in ((add_member(plain), 0), (team.annotator, 1)):
        judgement = answer_next(member)
        with CaptureQueriesContext(connection) as queries:
            waking.after_answer(judgement)
        assert len(queries) == cost
    assert not Loop.objects.filter(study=plain).exists()
    assert list(Job.objects.filter(kind="advance", state="queued").values_list("study")) == [(team.study.pk,)]


def test_the_queries_of_an_advance_do_not_grow_with_the_lot():
    team = make_team(60, lot_size=100)
    costs = []
    for count in (5, 50):
        work(team.annotator, count=count, then_advance=False)
        with CaptureQueriesContext(connection) as queries:
            managing.inspect_now(team.study)
            advance(team.study)
        costs.append(len(queries))
        team.inspect()
    assert costs[0] == costs[1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"inspect": 40}, "inspect"),
        ({"gate": float("nan")}, "gate"),
        ({"colour": 1}, "colour"),
        ({"stages": 2, "release_dates": ["2030-02-01", "2030-01-01"]}, "in order"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, cause):
    with pytest.raises(InputError, match=cause):
        managing.change_plan(planned_study(0), **settings)
