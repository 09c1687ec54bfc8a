"""The parts that need no database."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from annotation.formats.records import GoldRecord, ItemRecord, JudgementRecord
from annotation.protocols import load_protocol
from qc.final_labels import final_label
from qc.loop.plan import Plan
from qc.loop.reporting.estimator import Stratum, estimate
from qc.loop.review.bounds import audit_outcome, interval, upper_bound
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED

EDER, SUBEVENT = load_protocol("eder"), load_protocol("subevent")
records = st.integers(1, 400).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@given(records)
def test_the_bounds_are_the_exact_binomial_ones(record):
    assert interval(*record) == pytest.approx(tuple(binomtest(*record).proportion_ci()), abs=1e-6)
    assert upper_bound(*record) == pytest.approx(
        binomtest(*record, alternative="less").proportion_ci().high, abs=1e-6
    )


@pytest.mark.parametrize(("strict", "least", "most"), [(True, 0.3, 0.4), (False, 0, 0.01)])
def test_how_often_an_audit_of_twelve_would_remove_someone_who_is_right_nine_times_in_ten(
    strict, least, most
):
    proposed = [k for k in range(13) if audit_outcome((k, 12), (k, 12), 0.85, strict=strict) == "proposed"]
    assert least < binom.pmf(proposed, 12, 0.9).sum() < most


def test_a_good_record_turns_a_proposal_into_a_flag():
    assert audit_outcome((2, 5), (2, 5), 0.85, strict=False) == "proposed"
    assert audit_outcome((2, 5), (21, 25), 0.85, strict=False) == "flagged"


# Each stratum's size, sample and accuracy.
DESIGNS = {
    "as in the plan": [(35, 14, 0.9)] * 39 + [(800, 40, 0.99)],
    "the worst sampled least": [(2000, 20, 0.7), (500, 250, 0.99)],
    "nearly perfect": [(1452, 73, 0.995)],
}
# An interval from 0 to 1 would cover every time.
WIDEST = {"as in the plan": 0.09, "the worst sampled least": 0.36, "nearly perfect": 0.06}


@pytest.mark.parametrize("design", DESIGNS)
def test_the_interval_covers_the_true_accuracy_in_200_seeded_runs_and_is_no_wider_than_need_be(design):
    covered, errors, widths = 0, [], []
    for seed in range(200):
        chance = random.Random(seed)
        groups = [([chance.random() < rate for _ in range(size)], n) for size, n, rate in DESIGNS[design]]
        strata = [Stratum(len(labels) - n, n, sum(labels[:n])) for labels, n in groups]
        right, checked = sum(s.right for s in strata), sum(s.checked for s in strata)
        found = estimate(strata, known_right=right, known_wrong=checked - right)
        truth = sum(sum(labels) for labels, _ in groups) / sum(len(labels) for labels, _ in groups)
        covered += found.low <= truth <= found.high
        errors.append(found.estimate - truth)
        widths.append(found.high - found.low)
    assert covered >= 180
    assert min(widths) > 0
    assert sum(widths) / 200 < WIDEST[design]
    assert abs(sum(errors) / 200) < 0.015


def test_one_large_stratum_gives_the_binomial_interval():
    assert estimate([Stratum(1e9, 100, 90)])[:3] == pytest.approx((0.9, *interval(90, 100)), abs=1e-5)


def test_a_difference_that_nobody_has_ruled_on_keeps_the_interval_open():
    found = estimate([Stratum(0, 30, 29)], known_right=29, in_doubt=1)
    assert found[:3] == pytest.approx((29 / 30, 29 / 30, 1))


def test_labels_that_no_check_speaks_for_leave_no_estimate():
    assert estimate([Stratum(10, 5, 5), Stratum(10, 0, 0)]) is None


def lasting(lower, upper):
    return {"natural_parts": 0, "telic": 1, "dynamic": 1, "situation_duration": [lower, upper]}


def test_the_plan_says_what_agrees():
    cut = {**INDEPENDENT, "revision": [0, 1, 5, 6]}
    assert not Plan().agree(EDER, cut, INDEPENDENT)
    assert Plan(revision_tolerance=1).agree(EDER, cut, INDEPENDENT)
    assert Plan(compare_revisions=False).agree(EDER, cut, INDEPENDENT)
    assert Plan().agree(SUBEVENT, lasting(2, 4), lasting(3, 3))
    assert Plan().credit(SUBEVENT, lasting(2, 5), lasting(3, 3)) == 0.75


def inspected(*answers):
    return ItemRecord(
        "", [], {}, {}, [JudgementRecord(str(n), one, level="inspection") for n, one in enumerate(answers)]
    )


def test_inspectors_within_the_tolerance_are_not_split():
    close = final_label(SUBEVENT, inspected(lasting(2, 2), lasting(3, 3), lasting(4, 4)), plan=Plan())
    assert (close.answers, close.ties) == (lasting(3, 3), {})
    assert final_label(SUBEVENT, inspected(lasting(2, 2), lasting(6, 6)), plan=Plan()).ties


def test_the_order_of_precedence():
    levels = ["adjudication", "expert", "inspection", "audit", "rework", "annotation"]
    given = [JudgementRecord("someone", OPTIONAL, level=level) for level in reversed(levels)]
    item = ItemRecord(
        "",
        [],
        {},
        {},
        [*given, JudgementRecord("checker", REQUIRED, level="final_check")],
        GoldRecord(REQUIRED),
    )
    settled = [final_label(EDER, item).level]
    item.gold = None
    for judgement in reversed(given):
        settled.append(final_label(EDER, item).level)
        judgement.standing = "excluded"
    assert settled == ["gold", *levels]
    assert final_label(EDER, item) is None
