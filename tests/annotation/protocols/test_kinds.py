"""The contract that every kind of question keeps. A new kind needs a row in EXAMPLES."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from annotation.protocols import Question, Subject, voting
from annotation.protocols.kinds import KINDS, Excerpt
from annotation.protocols.parts import Mark
from qc.loop.plan import Plan
from tests.shared import ROOT
from tests.support import toy_kind

SUBJECT = Subject(
    [Mark(name="verb", label="Verb", extent="event")],
    {"verb": [1], "event": [0, 1, 2, 3]},
    ["We", "sail", "at", "dawn"],
)
SIZES = {"options": [{"value": size} for size in ("small", "medium", "large")]}
# The question's own keys, and two answers that do not agree.
EXAMPLES = {
    "binary": ({}, 1, 0),
    "choice": (SIZES, "small", "medium"),
    "count": ({}, 2, 7),
    "multi": (SIZES, ["small", "large"], ["medium"]),
    "ordinal": (SIZES, "small", "large"),
    "range": (SIZES, ["small", "medium"], ["large", "large"]),
    "revision": ({"revises": "verb"}, [0, 1], [1, 2, 3]),
    "spans": (SIZES, [{"label": "small", "tokens": [0, 3]}, {"label": "large", "tokens": [1]}], []),
    "text": ({}, "=Tall, “very”", "Short"),
}
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 4) | st.floats() | st.sampled_from(["small", "large", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("key"), inner),
)
each_kind = pytest.mark.parametrize("kind", sorted(KINDS))


def rules_and_answers(kind):
    keys, one, other = EXAMPLES[kind]
    return Question(name="size", kind=kind, prompt="How large?", **keys).rules, one, other


@each_kind
def test_it_accepts_its_answers_as_they_are_stored(kind):
    rules, *answers = rules_and_answers(kind)
    for answer in [*answers, *rules.possible(SUBJECT)]:
        assert rules.check(answer, SUBJECT) == answer == json.loads(json.dumps(answer))
        rules.check_imported(answer, SUBJECT)


@each_kind
@given(anything=json_values)
@example(anything=True)
@example(anything=1.0)
@example(anything=[True, 1])
def test_anything_else_is_a_value_error_or_comes_out_as_an_answer(kind, anything):
    rules, *_ = rules_and_answers(kind)
    try:
        answer = rules.check(anything, SUBJECT)
    except ValueError:
        answer = None
    else:
        rules.check_imported(answer, SUBJECT)
    assert answer is None or not re.search(r"true|false|null|\.", json.dumps(answer))


@pytest.mark.parametrize("kind", sorted(name for name, kind in KINDS.items() if kind.is_voted))
def test_an_answer_agrees_with_itself_and_the_majority_wins(kind):
    rules, one, other = rules_and_answers(kind)
    assert [rules.same(a, b, Plan()) for a, b in [(one, one), (one, other), (other, one)]] == [
        True,
        False,
        False,
    ]
    assert voting.leaders(rules.combine([one, other, one])) == [(one, pytest.approx(2 / 3))]
    assert len(voting.leaders(rules.combine([one, other, one], [1, 2, 1]))) == 2
    assert set(rules.tolerances) <= Plan.model_fields.keys()


@each_kind
def test_an_answer_comes_back_from_its_cells(kind):
    rules, *answers = rules_and_answers(kind)
    for answer in answers:
        values = rules.flatten(answer)
        cells = dict(
            zip(
                rules.column_names,
                (json.dumps(v) if isinstance(v, list) else str(v) for v in values),
                strict=True,
            )
        )
        assert rules.unflatten(values) == rules.parse(cells, SUBJECT) == answer
        assert [rules.parse_value(cell) for cell in cells.values()] == values
    assert rules.parse({}, SUBJECT) is None


@each_kind
def test_different_answers_read_differently(kind):
    rules, *answers = rules_and_answers(kind)
    one, other = (rules.describe(answer, SUBJECT) for answer in answers)
    assert isinstance(one, str | Excerpt)
    assert one != other


@each_kind
def test_it_has_a_widget(kind):
    folders = [ROOT / "frontend", Path(toy_kind.__file__).parent]
    assert any((folder / f"static/vendler/js/kinds/{kind}.js").exists() for folder in folders)


def test_nothing_else_switches_on_a_kind():
    names = "|".join(KINDS)
    switch = re.compile(rf"""kind\b[^\n]{{0,4}}(==|!=| in )[^\n]{{0,4}}["']({names})["']""")
    packages = ["annotation", "crowd", "frontend", "learning", "mturk", "prolific", "qc", "vendler"]
    files = [
        path
        for name in packages
        for path in (ROOT / name).rglob("*")
        if path.suffix in (".py", ".js", ".html")
    ]
    assert not [path for path in files if "kinds" not in path.parts and switch.search(path.read_text())]
