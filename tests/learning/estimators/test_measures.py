import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from learning.estimators.examples import Examples
from learning.estimators.measures import compare, evaluate, interval
from learning.estimators.rules import gaps, label_by_rule
from tests.support.classifiers import EDER, pair, pairs


def test_the_measures_match_a_worked_example():
    predicted = [[0.7, 0.1, 0.1, 0.1], [0.4, 0.2, 0, 0.4], [0, 0.3, 0.3, 0.4], [0.35, 0.3, 0.2, 0.15]]
    scores = evaluate(Examples.of(EDER, pairs(4)), {"relation": np.array(predicted)})
    binary = [scores["binary"][key] for key in ("accuracy", "precision", "recall", "roc_auc")]
    assert binary == pytest.approx([3 / 4, 2 / 3, 1, 3 / 4])
    assert scores["three_way"]["accuracy"] == 0.5
    [question] = scores["questions"]
    assert question["confusion"] == [[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0]]
    assert question["by_distance"] == [
        {"range": "0–1", "items": 1, "accuracy": 1},
        {"range": "2–4", "items": 3, "accuracy": pytest.approx(2 / 3)},
    ]


@given(st.lists(st.booleans(), min_size=2, max_size=40).filter(lambda values: len(set(values)) == 2))
def test_an_interval_is_students_and_repeating_a_group_does_not_narrow_it(values):
    values, groups = np.array(values), np.arange(len(values))
    expected = np.clip(stats.ttest_1samp(values.astype(float), 0).confidence_interval(), 0, 1)
    assert interval(values, groups)[1:] == pytest.approx(expected)
    assert interval(values.repeat(3), groups.repeat(3))[1:] == pytest.approx(expected)


def test_a_handful_of_items_among_many_does_not_beat_the_majority():
    examples = Examples.of(EDER, [pair(4 * n, n % 5 // 3) for n in range(2000)])
    for found, beats in ((6, False), (60, True)):
        guesses = np.zeros(2000, int)
        guesses[np.flatnonzero(examples.labels["relation"])[:found]] = 1
        assert evaluate(examples, {"relation": np.eye(4)[guesses]})["four_way"]["beats_majority"] is beats


def test_two_models_are_compared_only_where_both_held_out():
    right, partial = np.eye(4), np.eye(4)[[0, 0, 2, 3]]
    partial[2:] = np.nan
    compared = compare(Examples.of(EDER, pairs(4)), {"relation": right}, {"relation": partial})
    assert compared == {"items": 2, "new": 1, "old": 0.5}


def test_the_rules_tell_the_four_shapes_apart():
    assert [label_by_rule(item) for item in pairs(4)] == [0, 1, 2, 3]
    assert gaps(pairs(4)) == []


@pytest.mark.parametrize(("dependency", "label"), [("xcomp", 0), ("csubj:pass", 0), ("cop", 0), ("acl", 3)])
def test_the_dependency_rules(dependency, label):
    item = pair(3)
    item.meta["dependency"] = dependency
    assert label_by_rule(item) == label


def test_the_purpose_rule_needs_all_of_event_2_inside():
    item = pair(1)
    item.spans["event2"] = [0, 3, 4]
    assert label_by_rule(item) == 3


def test_rules_that_could_not_apply_are_named():
    items = pairs(4)
    del items[0].meta["dependency"]
    items[1].meta = {}
    unparsed, unlabelled = gaps(items)
    assert unparsed.startswith("2 of 4 pairs have no dependency label, so rules (i)")
    assert unlabelled.startswith("1 of 4 pairs have no semantic roles, so rule (iii)")
