import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation import jobs
from annotation.actions.studies import create_study
from annotation.formats.records import JudgementRecord
from annotation.models import Study
from annotation.protocols import Protocol
from frontend.quality.chart import chart
from qc.loop.actions import planning
from qc.loop.actions.managing import change_plan
from qc.loop.models import plan_of
from qc.loop.offers import OFFERS, OWN
from qc.loop.plan import Plan
from qc.loop.simulation import planner
from tests.support.loop import make_team, work
from tests.support.studies import (
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    make_study,
    sample_item,
    signed_in,
)

QUALITY = "/studies/study/quality/"
PAY = {"annotator": 0.1, "inspector": 0.2, "expert": 1, "manager": 0.5}
TYPED = PAY | {"annotators": 2, "guess": 80}


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    monkeypatch.setattr(planner, "MODELLED", 300)


def test_a_study_without_labels_is_planned_from_the_guess_and_each_offer_can_be_adopted(db):
    study = make_study(100)
    browser = signed_in(add_member(study, "manager"))
    for bad in ({"expert": -1}, {"guess": 0.9}, {"manager": "nan"}, {"annotators": ""}):
        assert browser.post(f"{QUALITY}planner/", TYPED | bad).status_code == 400
    assert planning.latest_comparison(study) is None
    browser.post(f"{QUALITY}planner/", TYPED | {"guess": 60})
    assert "Comparing plans" in browser.post(f"{QUALITY}planner/", TYPED, follow=True).text
    jobs.run_due_jobs("bulk")
    page = browser.get(QUALITY).text
    assert all(words in page for words in ("right 80.0%", "by your guess", "needs 3 annotators", "In use"))
    plans = {plan["name"]: plan for plan in planning.latest_comparison(study).result["plans"]}
    assert [plans[name]["cost"] for name in ("once", "three")] == pytest.approx([10, 30])
    assert plans["eder"]["judgements"]["inspector"] == pytest.approx(120, abs=9)
    assert plans["sequential"]["judgements"]["inspector"] < 0.65 * plans["eder"]["judgements"]["inspector"]
    assert plans["once"]["accuracy"] == pytest.approx(0.8, abs=0.05)
    assert plans["sequential"]["accuracy"] > 0.9

    for name in [*OFFERS, "adaptive", "eder"]:
        browser.post(f"{QUALITY}planner/adopt/", {"plan": name})
        assert planning.adopted(Study.objects.get()) == name
    study.refresh_from_db()
    assert (study.plan, study.replicas, study.certainty, study.aggregation) == ("eder", 1, None, "majority")
    assert plan_of(study) == Plan()
    assert "switches the reviews off" in browser.get(QUALITY).text
    assert browser.post(f"{QUALITY}planner/adopt/", {"plan": "best"}).status_code == 400


def test_inspection_replaces_the_guess_unless_the_manager_prefers_it(db):
    team = make_team(30, sequential=True, inspectors=1)
    work(team.annotator, lambda turn: OPTIONAL if turn < 3 else REQUIRED)
    team.inspect()
    found = planner.compare(team.study, PAY, 1, 0.7)
    assert found["annotator"] == {"share": 0.9, "source": "inspection", "checked": 30}
    assert planner.compare(team.study, PAY, 1, 0.7, prefer_guess=True)["annotator"]["share"] == 0.7


def test_agreement_measures_a_study_without_inspection_and_a_large_one_is_scaled(db, monkeypatch):
    study = make_study(0, plan="uds", replicas=2)
    pairs = [
        [JudgementRecord("a", REQUIRED), JudgementRecord("b", REQUIRED if n % 3 else OPTIONAL)]
        for n in range(60)
    ]
    add_items(study, [sample_item(n, judgements=pair) for n, pair in enumerate(pairs)])
    monkeypatch.setattr(planner, "MODELLED", 20)
    found = planner.compare(study, PAY, 2, 0.99)
    right = found["annotator"]["share"]
    assert right**2 + (1 - right) ** 2 / 3 == pytest.approx(2 / 3)
    assert [plan["judgements"]["annotator"] for plan in found["plans"] if plan["name"] == OWN] == [120]
    planning.adopt(study, "five")
    assert (study.plan, study.replicas) == ("uds", 5)


@pytest.mark.parametrize(
    "settings", [{"plan": "uds", "replicas": 4}, {"plan": "eder", "replicas": 7, "certainty": 0.8}]
)
def test_the_studys_own_settings_can_be_adopted_again(db, monkeypatch, settings):
    monkeypatch.setattr(planner, "MODELLED", 5)
    study = make_study(5, **settings)
    change_plan(study, inspect=0.3, gate=0.9)
    browser = signed_in(add_member(study, "manager"))
    browser.post(f"{QUALITY}planner/", TYPED)
    jobs.run_due_jobs("bulk")
    before, button = (planning.settings_of(study), plan_of(study)), f'value="{OWN}"'
    assert button not in browser.get(QUALITY).text
    for name in ("adaptive", "sequential"):
        assert button in browser.post(f"{QUALITY}planner/adopt/", {"plan": name}, follow=True).text
    browser.post(f"{QUALITY}planner/adopt/", {"plan": OWN})
    study.refresh_from_db()
    assert (planning.settings_of(study), plan_of(study)) == before


@pytest.mark.parametrize("kind", ["spans", "multi", "text"])
def test_every_kind_is_planned_or_the_page_says_why_not(db, kind):
    options = {} if kind == "text" else {"options": [{"value": "A"}, {"value": "B"}]}
    protocol = Protocol(
        name="p", title="P", questions=[{"name": "q", "kind": kind, "prompt": "?", **options}]
    )
    study = create_study("study", protocol)
    add_items(study, [sample_item(0, protocol)])
    browser = signed_in(add_member(study, "manager"))
    browser.post(f"{QUALITY}planner/", TYPED)
    jobs.run_due_jobs("bulk")
    assert ("cannot be compared" if kind == "text" else "Cost of all 1 item<") in browser.get(QUALITY).text


@given(st.lists(st.tuples(st.floats(0, 1e12), st.floats(0, 1)), min_size=1, max_size=8))
def test_every_point_lies_inside_the_plot(plans):
    drawn = chart([{"cost": cost, "accuracy": accuracy} for cost, accuracy in sorted(plans)])
    assert all(-1e-6 <= point[way] <= 1 + 1e-6 for point in drawn["points"] for way in "xy")
    assert all(one["y"] > other["y"] for one, other in drawn["line"])
    assert len({text for _, text in drawn["costs"]}) == len(drawn["costs"]) <= 7
