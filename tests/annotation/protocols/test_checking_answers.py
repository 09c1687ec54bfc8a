import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InvalidAnswer
from annotation.protocols import cells, check_answers, load_protocol

SUBEVENT = load_protocol("subevent")
ANSWERS = {"natural_parts": 0, "telic": 1, "dynamic": 1, "situation_duration": [2, 3]}
RATINGS = dict.fromkeys(ANSWERS, 4)


@st.composite
def sheets(draw):
    answers = {}
    for question in SUBEVENT.questions:
        if question.is_asked(answers):
            value = st.sampled_from(question.values)
            answers[question.name] = draw(
                st.tuples(value, value).map(sorted) if question.kind == "range" else value
            )
    return answers, {name: draw(st.integers(1, 5)) for name in answers}


@given(sheets())
def test_a_complete_sheet_is_accepted_and_takes_ten_keys(sheet):
    assert check_answers(SUBEVENT, {}, *sheet) == sheet
    assert len(list(cells(SUBEVENT, *sheet))) + len(sheet[1]) + 1 == 10


@given(sheets(), st.integers(0, 3), st.integers(0, 1))
def test_any_missing_answer_or_confidence_is_refused(sheet, index, side):
    name = list(sheet[0])[index]
    del sheet[side][name]
    with pytest.raises(InvalidAnswer) as raised:
        check_answers(SUBEVENT, {}, *sheet)
    assert list(raised.value.errors) == [name]


@pytest.mark.parametrize(
    ("answers", "ratings", "message"),
    [
        ({"part_similarity": 1}, {}, "part_similarity: This question is not asked"),
        ({}, {"avg_part_duration": 3}, "avg_part_duration: This question is not asked"),
        ({"situation_duration": [3, 2]}, {}, "lower bound lies above"),
        ({"telic": True}, {}, "telic: The answer must be one of"),
        ({}, {"telic": 0}, "telic: A confidence is a whole number"),
        ({"colour": 1}, {}, "colour: There is no such question"),
    ],
)
def test_a_bad_sheet_is_refused_by_question(answers, ratings, message):
    with pytest.raises(InvalidAnswer, match=message):
        check_answers(SUBEVENT, {}, ANSWERS | answers, RATINGS | ratings)


@pytest.mark.parametrize(("kept", "message"), [([0, 2], "must stay"), ([1, 7], "No word can be added")])
def test_a_revision_only_strikes_words_and_keeps_the_predicate(kept, message):
    answers = {"relation": "condition", "revision": kept}
    with pytest.raises(InvalidAnswer, match=message):
        check_answers(load_protocol("eder"), {"predicate1": [1], "event1": [0, 1, 2]}, answers, {})
