import pytest

from qc.loop.actions.managing import choose_plan
from qc.loop.models import Loop, plan_of
from qc.stats.stopping import Rule, inspections_wanted, wanted
from tests.support.loop import decisions, labels, make_team, waiting, work
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED, make_study, signed_in

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("given", "certainty", "total"), [(0, 1, 2), (1, 1, 2), (2, 0.9, 2), (2, 0.89, 3), (4, 0, 4), (6, 0, 6)]
)
def test_one_more_is_wanted_while_the_label_is_open(given, certainty, total):
    assert wanted(Rule(2, 4, 0.9), given, certainty) == total


@pytest.mark.parametrize(
    ("inspections", "most", "total"),
    [
        ("", 3, 1),
        ("a", 3, 1),
        ("b", 3, 2),
        ("bb", 3, 2),
        ("ba", 3, 3),
        ("bac", 3, 3),
        ("b", 1, 1),
        ("bb", 5, 3),
    ],
)
def test_inspectors_are_asked_until_they_have_a_majority(inspections, most, total):
    assert inspections_wanted("a", inspections, most, str.__eq__) == total


def test_one_inspector_who_agrees_is_enough():
    team = make_team(staff=3, sequential=True)
    work(team.annotator)
    assert [len(work(inspector)) for inspector in team.inspectors] == [4, 0, 0]
    assert decisions(team.annotator, "inspection") == ["passed"]


@pytest.mark.parametrize(
    ("answers", "asked", "final"),
    [
        ([OPTIONAL, OPTIONAL, REQUIRED], [1, 1, 0], ("optional argument", "inspection")),
        ([OPTIONAL, REQUIRED, REQUIRED], [1, 1, 1], ("required argument", "inspection")),
        ([OPTIONAL, REQUIRED, INDEPENDENT], [1, 1, 1], (None, "inspection")),
    ],
)
def test_a_disagreement_brings_one_more_inspector_at_a_time(answers, asked, final):
    team = make_team(items=1, staff=3, sequential=True)
    work(team.annotator)
    for inspector, given, count in zip(team.inspectors, answers, asked, strict=True):
        assert waiting(team.study, "inspection") == count == len(work(inspector, given))
    assert labels(team.study) == [final]
    assert waiting(team.study, "adjudication") == (final[0] is None)


def test_a_second_inspector_is_told_what_the_first_was():
    team = make_team(items=1, staff=3, sequential=True)
    work(team.annotator)
    told = []
    for inspector in team.inspectors[:2]:
        browser = signed_in(inspector)
        waits = browser.get("/api/v1/studies/study/queues/").json()
        reply = browser.post("/api/v1/studies/study/next/").json()
        told.append((waits, reply | {"lease": None}))
        work(inspector, OPTIONAL)
    assert told[0] == told[1]
    assert told[0][0]["waiting"] == {"inspection": 1}


def test_a_plan_stored_before_there_was_a_choice_asks_every_inspector():
    team = make_team(staff=3)
    stored = Loop.objects.get().settings
    del stored["eder"]["sequential"]
    Loop.objects.update(settings=stored)
    work(team.annotator)
    assert [len(work(inspector)) for inspector in team.inspectors] == [4, 4, 4]


def test_a_second_look_comes_among_the_first_ones_not_after_them():
    team = make_team(items=60, staff=2, sequential=True)
    first, second = team.inspectors
    work(team.annotator)
    doubted = {judgement.item_id for judgement in work(first, OPTIONAL, count=8, then_advance=False)}
    work(second, count=1)  # Their place in the queue is now past all the doubted items.
    later = [judgement.item_id in doubted for judgement in work(second)]
    assert sum(later) == 8
    assert sum(later[-8:]) < 5


def test_choosing_the_papers_plan_after_the_recommended_one_gives_the_papers():
    study, chosen = make_study(), []
    for name in ("sequential", "none", "eder"):
        choose_plan(study, name)
        chosen.append((study.plan, plan_of(study, "eder").sequential, plan_of(study, "eder").inspect))
    assert chosen == [("eder", True, 0.5), ("none", True, 0.5), ("eder", False, 0.4)]
