import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.protocols import cells, load_protocol
from qc.stats.collecting import table_of
from qc.stats.ridit import judgement_ridits, ridit_scales
from qc.stats.scales import protocol_scales

SUBEVENT = load_protocol("subevent")
RATING = st.integers(1, 5)


def test_a_ridit_is_the_share_below_plus_half_the_share_equal():
    scales = ridit_scales([("ann", 5), ("ann", 3), ("ann", 5), ("ann", 1), ("bob", 5)])
    assert scales == {"ann": {1: 0.125, 3: 0.375, 5: 0.75}, "bob": {5: 0.5}}


@given(st.lists(RATING, min_size=1))
def test_everyones_ridits_average_a_half(ratings):
    scale = ridit_scales(("ann", rating) for rating in ratings)["ann"]
    assert np.mean([scale[rating] for rating in ratings]) == pytest.approx(0.5)


def test_a_conditional_question_takes_the_mean_with_its_parent():
    scores = judgement_ridits(SUBEVENT, {1: 0.1, 5: 0.7}, {"natural_parts": 1, "telic": 5, "dynamic": 5})
    assert scores == pytest.approx({"natural_parts": 0.1, "telic": 0.7, "dynamic": 0.4})


def test_an_unrated_parent_leaves_a_question_its_own_score():
    assert judgement_ridits(SUBEVENT, {5: 0.7}, {"dynamic": 5}) == {"dynamic": 0.7}


ANSWERS = {"natural_parts": 0, "telic": 1, "dynamic": 1, "situation_duration": [2, 3]}


@given(st.lists(st.tuples(st.sampled_from("ab"), st.dictionaries(st.sampled_from(list(ANSWERS)), RATING))))
def test_a_table_scores_as_single_judgements_do_and_counts_a_range_once(judgements):
    rows = [
        (item, who, cell.column, cell.value, cell.confidence)
        for item, (who, confidence) in enumerate(judgements)
        for cell in cells(SUBEVENT, ANSWERS, confidence)
    ]
    table = table_of(rows, protocol_scales(SUBEVENT))
    scales = ridit_scales((who, rating) for who, confidence in judgements for rating in confidence.values())
    expected = [judgement_ridits(SUBEVENT, scales.get(who, {}), ratings) for who, ratings in judgements]
    for cell in cells(SUBEVENT, ANSWERS):
        wanted = [scores.get(cell.question.name, np.nan) for scores in expected]
        np.testing.assert_allclose(table.questions[cell.column].ridit, wanted)
