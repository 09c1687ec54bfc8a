"""What keeps an advance and the dashboard from growing with the study."""

from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation import jobs
from annotation.actions import answers, queue
from qc.loop.actions import managing
from qc.loop.models import Loop
from qc.loop.reporting import tally
from qc.loop.review import inspection
from qc.loop.scheduling import scope, waking
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, planned_study, waiting, work
from tests.support.studies import add_member, signed_in

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _no_overlap(monkeypatch):
    monkeypatch.setattr(scope, "OVERLAP", timedelta())


def test_an_advance_passes_over_the_lots_that_nobody_has_worked_on():
    team = make_team(7, lot_size=1)
    costs = []
    for count in (2, 4):
        work(team.annotator, count=count)
        work(team.inspectors[0], count=1, then_advance=False)
        with CaptureQueriesContext(connection) as queries:
            advance(team.study)
        costs.append(len(queries))
    assert costs[0] == costs[1]
    assert (team.study.lots.filter(phase="done").count(), waiting(team.study, "inspection")) == (2, 4)


def test_a_skip_is_work_on_a_lot():
    team = make_team(1)
    work(team.annotator)
    answers.skip(team.inspectors[0], queue.claim(team.inspectors[0]).pk)
    advance(team.study)
    assert queue.claim(team.expert).slot.level == "inspection"


@pytest.mark.parametrize(("inspectors", "whole"), [(1, False), (0, True)])
def test_reserving_work_for_a_stand_in_brings_a_whole_pass_since_it_bars_them_elsewhere(inspectors, whole):
    team = make_team(1, staff=inspectors)
    work(team.annotator)
    with scope.scoped(team.study, whole=False) as following:
        assert (following.items is None) == whole


def test_an_advance_that_broke_off_is_made_good(monkeypatch):
    team = make_team(2)
    work(team.annotator, count=1)
    managing.inspect_now(team.study)
    with monkeypatch.context() as patch:
        patch.setattr(inspection, "drawn", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            advance(team.study)
    advance(team.study)
    assert waiting(team.study, "inspection") == 1


def test_a_large_study_rests_between_whole_passes_but_forgets_no_change(monkeypatch):
    team = make_team(1)
    work(team.annotator)
    monkeypatch.setattr(scope, "ITEMS_PER_REST", 1)
    monkeypatch.setattr(scope, "REST", timedelta(minutes=5))
    add_member(team.study, "inspector")
    advance(team.study)
    assert waiting(team.study, "inspection") == 1
    later = timezone.now() + scope.REST
    monkeypatch.setattr(timezone, "now", lambda: later)
    advance(team.study)
    assert waiting(team.study, "inspection") == 2


def test_a_study_is_not_finished_while_a_change_awaits_its_pass(monkeypatch):
    team = make_team(1, inspect=0)
    work(team.annotator)
    assert Loop.objects.get().finished
    monkeypatch.setattr(scope, "ITEMS_PER_REST", 1)
    monkeypatch.setattr(scope, "REST", timedelta(minutes=5))
    managing.change_plan(team.study, gate=0.9)
    advance(team.study)
    assert not Loop.objects.get().finished


def test_one_advance_serves_a_large_studys_changes_of_a_few_seconds(monkeypatch):
    monkeypatch.setattr(waking, "ITEMS_PER_SECOND_AFTER_CHANGE", 0.01)
    study = planned_study(1)
    jobs.run_due_jobs()
    add_member(study)
    assert jobs.run_due_jobs() == 0
    managing.release_stage(study, 1)
    assert jobs.run_due_jobs() == 1


def test_other_writers_get_a_turn_after_each_part_of_the_dealing(monkeypatch):
    study, dealt = planned_study(6, stages=3), []

    @contextmanager
    def long_write():
        yield lambda: dealt.append(study.slots.filter(stage__gt=0).count())

    monkeypatch.setattr("qc.loop.scheduling.advance.long_write", long_write)
    monkeypatch.setattr("qc.loop.scheduling.stages.CHUNK", 2)
    advance(study)
    assert set(dealt) >= {2, 4, 6}


def test_a_large_studys_dashboard_shows_the_counts_of_the_last_advance(monkeypatch):
    monkeypatch.setattr(tally, "COUNTED_LIVE_UP_TO", 2)
    team = make_team(4, lot_size=2)
    work(team.annotator, count=3)
    work(team.annotator, then_advance=False)
    page = signed_in(team.manager).get("/studies/study/quality/")
    assert page.context["stages"][0].steps[:2] == [("Annotation", 3, 4), ("Inspection", 0, 2)]
    assert (page.context["loose"], page.context["waits"][0].count) == (1, 2)
    assert "Counted " in page.text
