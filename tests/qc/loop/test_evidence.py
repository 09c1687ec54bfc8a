"""The estimate of the final labels, where people share mistakes and checkers make their own."""

from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qc.loop.offers import fixed
from qc.loop.plan import RECOMMENDED, Plan
from qc.loop.reporting.evidence import Basis, Check, Evidence, Finding, Label
from qc.loop.reporting.figures import quality_figures
from qc.loop.reporting.report import report
from qc.loop.simulation import model
from tests.support.loop import make_team, work
from tests.support.studies import OPTIONAL, REQUIRED

checks = st.none() | st.builds(Check, st.sampled_from(Finding), st.floats(1, 100))
labels = st.builds(
    Label, st.sampled_from(Basis), st.integers(0, 2), checks, checks, st.booleans(), st.booleans()
)


@given(st.lists(labels, max_size=30), st.dictionaries(st.integers(0, 2), st.lists(st.booleans(), max_size=5)))
def test_any_evidence_gives_an_estimate_inside_its_interval(found, passed):
    evidence = Evidence()
    evidence.add_inspections("a", "ab", str.__eq__)
    for label in found:
        evidence.add(label)
    assert evidence.labels == len(found)
    if estimate := evidence.estimate(passed):
        assert 0 <= estimate.low <= estimate.estimate <= estimate.high <= 1


def test_a_mistake_that_the_inspector_shares_is_found_by_the_independent_checks(db):
    team = make_team(24, staff=3, sequential=True, inspect=0.5, expert=0.5, final_check=0.25, gate=0)
    team.annotate_and_inspect(OPTIONAL, OPTIONAL)
    for checker in (team.expert, team.manager, team.expert):
        work(checker, REQUIRED)
    found = report(team.study)
    first, final = found["accuracy"]["first_pass"], found["accuracy"]["final"]
    # The six labels that the expert replaced are right, and so are those that the final check met.
    right = team.study.items.filter(judgements__member=team.expert).distinct().count() / 24
    assert final["low"] <= right <= final["high"] < 0.8
    assert final["estimate"] == pytest.approx(right, abs=0.1)
    assert f"In {first['single']} of those checks one inspector agreed" in found["markdown"]


def test_an_expert_who_upholds_their_own_label_leaves_it_in_doubt(db):
    team = make_team(6, expert=1, final_check=0.5, gate=0)
    team.annotate_and_inspect(REQUIRED)
    work(team.expert, OPTIONAL)
    work(team.manager, REQUIRED)
    assert len(work(team.expert, OPTIONAL)) == 3
    assert quality_figures(team.study)["final"]["estimate"] == pytest.approx((3 + 3 / 2) / 6)


@pytest.mark.parametrize("expert", [0.98, 1])
def test_the_interval_covers_the_truth_in_the_model_whether_or_not_the_checkers_slip(expert):
    setting = model.Setting([300, 70, 30, 100], 4, 0.9, 0.96, expert, confusable=True)
    runs = [model.run(setting, Plan(**RECOMMENDED), fixed(1), seed) for seed in range(40)]
    assert sum(run.estimate.low <= run.final <= run.estimate.high for run in runs) >= 37
    assert fmean(run.estimate.high - run.estimate.low for run in runs) < 0.13
    assert fmean(run.judgements["inspection"] for run in runs) == pytest.approx(0.59 * 500, rel=0.04)
