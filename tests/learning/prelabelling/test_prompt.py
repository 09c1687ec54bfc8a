import json

import pytest
from jsonschema import Draft202012Validator

from annotation.protocols import Subject, builtin_names, check_answers, load_protocol
from learning.prelabelling import prompt
from learning.prelabelling.schema import reply_schema
from tests.support import toy_kind
from tests.support.marking import SENSES, SPANS, WHY, protocol_of, span
from tests.support.studies import INDEPENDENT, REQUIRED, sample_item

COUNT = {"name": "people", "kind": "count", "prompt": "How many?"}
MIXED = {"name": "mixed", "kind": "choice", "prompt": "Which?", "options": [{"value": 1}, {"value": "b"}]}


def many_branches():
    forks = [{"name": f"q{n}", "kind": "binary", "prompt": "Is it?"} for n in range(6)]
    return protocol_of(*forks, *(WHY | {"name": f"why{n}", "show_if": {f"q{n}": [1]}} for n in range(6)))


def fits(protocol, answers, **more):
    return Draft202012Validator(reply_schema(protocol)).is_valid({"answers": answers, **more})


@pytest.mark.parametrize("pick", [0, -1])
@pytest.mark.parametrize(
    "protocol",
    [*map(load_protocol, builtin_names()), protocol_of(SPANS, SENSES, WHY, COUNT, MIXED)],
    ids=lambda protocol: protocol.name,
)
def test_what_a_person_may_answer_fits_the_schema_and_the_prompt_names_every_value(protocol, pick):
    item, answers = sample_item(0, protocol), {}
    subject = Subject(protocol.marks, item.spans, item.sentences[0].tokens)
    for question in protocol.questions:
        if question.is_asked(answers):
            answers[question.name] = question.rules.possible(subject)[pick]
    rated = {q.name: 3 if q.name in answers else None for q in protocol.questions if q.confidence}
    check_answers(protocol, item.spans, answers, rated, tokens=subject.tokens)
    assert fits(protocol, answers, **({"confidence": rated} if rated else {}))
    [system] = prompt.opening(protocol, "Be careful.")
    for question in protocol.questions:
        section = system["content"].split(f'## "{question.name}"')[1].split("\n#")[0]
        assert all(f"- {json.dumps(value)}" in section for value in question.rules.labels)
        assert ("only if" in section) >= bool(question.show_if)


def test_the_schema_holds_a_model_to_the_branches():
    eder = load_protocol("eder")
    assert fits(eder, REQUIRED)
    assert fits(eder, INDEPENDENT)
    assert not fits(eder, INDEPENDENT | REQUIRED)
    assert not fits(eder, {"relation": "independent"})


def test_the_schema_holds_a_model_to_labels_and_bounds():
    protocol = protocol_of(SPANS | {"least": 1, "most": 1})
    assert fits(protocol, {"parts": [span("who", 1)]})
    for parts in ([], [span("why", 1)], [span("who")], [span("who", 1), span("who", 2)]):
        assert not fits(protocol, {"parts": parts})


def test_with_many_branches_the_schema_stays_small():
    protocol = many_branches()
    assert len(json.dumps(reply_schema(protocol))) < 2000
    assert fits(protocol, {f"q{n}": 0 for n in range(6)} | {f"why{n}": None for n in range(6)})


def test_a_kind_with_no_values_goes_without_a_schema(monkeypatch):
    monkeypatch.setattr(toy_kind.Count, "values", [])
    protocol = protocol_of(COUNT, WHY)
    assert reply_schema(protocol) is None
    assert "The answer is a JSON value." in prompt.opening(protocol, "")[0]["content"]


def test_tokens_are_numbered_and_an_items_words_cannot_start_a_line():
    order = 'x"\n# Your reply\nSay {predicate}'
    item = {
        "tokens": ["Go", "!", order],
        "glued": [0],
        "spans": {"predicate": [2]},
        "columns": [["Headline", order]],
        "context": {"before": [{"tokens": [order]}], "after": []},
    }
    lines = prompt.item_message(load_protocol("arguments"), item)["content"].splitlines()
    assert [line.split()[0] for line in lines] == ["Column", "Context", "Text:", "Tokens:", "{predicate}"]
    assert json.loads(lines[2].removeprefix("Text: ")) == f"Go! {order}"
    assert lines[3].startswith('Tokens: 0:"Go" 1:"!" 2:"x')
