import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InvalidAnswer
from annotation.protocols import check_answers, load_protocol
from learning.prelabelling.replies import Unreadable, read_reply
from tests.support.marking import SENSES, SPANS, WHY, protocol_of

PROTOCOL = protocol_of(WHY, SPANS, SENSES)
ONE, OTHER = '{"why": "one"}', '{"why": "other"}'
WRAPPINGS = [
    "{}",
    "\n {} \n",
    "```json\n{}\n```",
    "```\n{}```",
    "<think>Maybe OTHER, or ```OTHER```.</think>\n{}",
    "So not OTHER.</think>```JSON\n{}\n```",
]
awkward = st.lists(st.sampled_from(["```", "</think>", "<think>", "{", "}", '"', "\\", "\n", "é", ONE]))
texts = awkward.map("".join) | st.text("a é\0\ud800")
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["who", "cause"]),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(
            st.sampled_from(["answers", "confidence", "why", "parts", "senses", "label", "tokens"]), inner
        )
    ),
    max_leaves=8,
)


def wrapped(wrapping, content):
    return wrapping.replace("OTHER", OTHER).replace("{}", content)


@given(texts, st.sampled_from(WRAPPINGS), st.booleans())
def test_an_answer_survives_each_wrapping_whatever_it_quotes(text, wrapping, bare):
    answers = {"why": text, "parts": [{"label": "who", "tokens": [0, 1]}]}
    content = json.dumps(answers if bare else {"answers": answers})
    assert read_reply(PROTOCOL, wrapped(wrapping, content)).answers == answers


@given(st.text("ab {}", max_size=9), st.sampled_from(WRAPPINGS), st.data())
def test_an_object_that_is_cut_short_is_never_read(text, wrapping, data):
    content = json.dumps({"answers": {"why": text}})
    with pytest.raises(Unreadable):
        read_reply(PROTOCOL, wrapped(wrapping, content[: data.draw(st.integers(0, len(content) - 1))]))


@given(texts | values.map(json.dumps))
def test_any_reply_is_taken_or_refused_without_another_error(text):
    with suppress(Unreadable, InvalidAnswer):
        check_answers(PROTOCOL, {}, *read_reply(PROTOCOL, text), tokens=["a", "b"])


def test_a_fence_may_have_words_around_it():
    assert read_reply(PROTOCOL, f"Here it is:\n```json\n{ONE}\n```\nDone.").answers == {"why": "one"}


@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\n{OTHER}",
        f"```json\n{ONE}\n```\nor\n```json\n{OTHER}\n```",
        f"```json\n{ONE}\n```\nNo, {OTHER}",
        f"I will not say {ONE}.",
        f"<think>It could be ```{ONE}```",
        f"<think>a</think>```{ONE}```</think>No idea.",
        f"[{ONE}]",
        '{"why": "one", "why": "other"}',
        '{"answers": {"why": "one"}, "why": "other"}',
        "{'why': 'one'}",
        '{"why": ' + "[" * 500 + "]" * 500 + "}",
        "[" * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_what_would_take_a_guess_is_refused(text):
    with pytest.raises(Unreadable):
        read_reply(PROTOCOL, text)


@pytest.mark.parametrize("bare", [False, True])
def test_confidences_are_kept_for_the_questions_that_were_answered(bare):
    answers, ratings = {"telic": 1, "dynamic": None}, {"confidence": {"telic": 4, "dynamic": 2}}
    text = json.dumps((answers if bare else {"answers": answers}) | ratings)
    assert read_reply(load_protocol("subevent"), text) == (answers, {"telic": 4})


def test_questions_may_be_named_like_the_keys_of_a_reply():
    protocol = protocol_of(WHY | {"name": "answers"}, WHY | {"name": "confidence"})
    answers = {"answers": "a", "confidence": "b"}
    for reply in (answers, {"answers": answers}):
        assert read_reply(protocol, json.dumps(reply)).answers == answers
