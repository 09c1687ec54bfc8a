import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.formats.sources import Source
from learning.induction.graphs import DEV, TRAIN
from learning.induction.reading import Corpus
from learning.induction.settings import parse_types
from learning.induction.variables import TIME_POINTS, temporal_codes
from tests.learning.induction.planted import TOKENS, conllu, graphs_of, layer_of

PREDICATE = "a-train-{0}-semantics-pred-2"
ROLE = "a-train-{0}-semantics-pred-2%%a-train-{0}-semantics-arg-1"
PAIR = "a-train-{0}-document-pred-2%%a-train-{0}-document-arg-1"


def repeated(pattern, properties, count=50):
    return layer_of({pattern.format(number): properties for number in range(1, count + 1)})


def first_item(graphs, kind):
    """{(variable, annotator): (value, weight)}"""
    items = graphs.items[kind]
    given = items.responses
    rows = zip(given.item, given.variable, given.annotator, given.value, given.weight, strict=True)
    return {
        (items.variables[variable].name, graphs.annotators[person]): (value, weight)
        for item, variable, person, value, weight in rows
        if item == 0
    }


def test_weights_are_twice_each_annotators_own_ridit():
    properties = {
        "telic": {"shy": (1, 1), "sure": (1, 4)},
        "factual": {"shy": (0, 0), "sure": (0, 4)},
        "duration": {"shy": ("minutes", None)},
        "dynamic": {"shy": (None, None)},
    }
    assert first_item(graphs_of(repeated(PREDICATE, properties)), "event") == {
        ("telic", "shy"): (1, 1.5),
        ("factual", "shy"): (0, 0.5),
        ("duration", "shy"): (2, 1),
        ("telic", "sure"): (1, 1),
        ("factual", "sure"): (0, 1),
    }


@pytest.mark.parametrize(("confidence", "weight"), [(3, 1), (4, 1.5)])
def test_a_confidence_that_copies_the_situation_duration_is_ignored(confidence, weight):
    layer = repeated(PREDICATE, {"telic": {"p": (1, 0)}, "situation_duration_lbound": {"p": (3, confidence)}})
    assert first_item(graphs_of(layer), "event")["situation_duration_lbound", "p"] == (3, weight)


def test_a_protorole_that_does_not_apply_gives_only_its_hurdle():
    assert first_item(graphs_of(repeated(ROLE, {"volition": {"p": (4, 1), "q": (2, 0)}})), "role") == {
        ("volition", "p"): (4, 1),
        ("volition:applies", "p"): (1, 1),
        ("volition:applies", "q"): (0, 1),
    }


@pytest.mark.parametrize(
    ("times", "codes"),
    [
        ((0, 100, 0, 100), [0, 0]),
        ((0, 100, 20, 60), [1, 1]),
        ((0, 40, 0, 100), [0, 2]),
        ((0, 40, 60, 100), [1, 2, 1]),
        ((0, 50, 50, 100), [1, 2, 0]),
        ((0, 60, 40, 100), [1, 2, 2]),
        ((60, 100, 0, 40), [2, 1, 2]),
    ],
)
def test_time_points_become_three_choices(times, codes):
    layer = repeated(PAIR, {name: {"p": (time, 4)} for name, time in zip(TIME_POINTS, times, strict=True)})
    assert [value for value, _ in first_item(graphs_of(layer), "relation").values()] == codes


@given(st.tuples(*[st.integers(0, 4)] * 4))
def test_swapping_the_events_swaps_the_choices(times):
    swapped = {name: (0, 2, 1)[code] for name, code in temporal_codes(*times).items()}
    assert temporal_codes(*times[2:], *times[:2]) == swapped


def test_sentence_and_document_layers_meet_at_their_nodes():
    graphs = graphs_of(
        repeated(PAIR, {"pred1_contains_pred2": {"p": (1, 4)}}),
        repeated(ROLE, {"distributive": {"p": (1, 4)}}),
        repeated(PREDICATE, {"telic": {"p": (1, 4)}}, 60),
    )
    assert [len(items) for items in graphs.items.values()] == [60, 50, 50, 50]
    role, relation = graphs.edges
    assert (role.name, relation.name) == ("role|event,entity", "relation|event,entity")
    assert graphs.items["entity"].places[relation.second[6]].id == "a-train-7-semantics-arg-1"


def test_what_is_left_out_is_counted_and_a_fifth_is_held_out():
    layer = repeated(PREDICATE, {"telic": {"p": (1, 4)}})
    rest = repeated(ROLE, {"distributive": {"p": (1, 4)}, "colour": {"p": (1, 4)}}, 3)
    graphs = graphs_of(layer, layer, rest, report=(report := Report()))
    assert report.warnings == [
        "3 annotations of properties that the model lacks were left out (first: colour)",
        "50 answers repeat an annotator's earlier one and were left out",
        "3 role items are too few for types (50 are needed)",
    ]
    assert list(graphs.items) == ["event"]
    assert [graphs.items["event"].answered_in(split).sum() for split in (TRAIN, DEV)] == [40, 10]


NORMALIZED = {"data": {"g": {PREDICATE.format(1): {"s": {"telic": {"value": 1.2, "confidence": 1.0}}}}}}


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (repeated(PREDICATE, {"telic": {"p": (1, 4)}}, 49), "Too little data.*Found: 49 for event types"),
        (repeated(PREDICATE, {"telic": {"p": (2, 4)}}), "layer0.json: a-train-1-.*from 0 to 1, not 2"),
        (repeated(PREDICATE, {"telic": {"p": ([1], 4)}}), r"from 0 to 1, not \[1\]"),
        (repeated(PREDICATE, {"telic": {"p": (1, "high")}}), "each confidence of telic"),
        (repeated(ROLE, {"volition": {"p": (1, 3)}}), "confidence of volition must be 0 or 1"),
        (repeated(PAIR, {"rel-end1": {"p": (1, 3)}}), "needs a number for each of rel-start1"),
        (json.dumps(NORMALIZED), "need raw annotations"),
        ('{"data": {"g": {"x": 1}}}', "holds no UDS annotations"),
        ('{"data": {"g"', "not valid JSON"),
    ],
    ids=range(9),
)
def test_bad_layers_name_the_cause(layer, message):
    with pytest.raises(InputError, match=message):
        graphs_of(layer)


def with_text(*texts):
    corpus = Corpus(Report())
    for split, value in (("train", 0), ("dev", 1)):
        pattern = PREDICATE.replace("train", split)
        corpus.add_layer(Source.of(split, repeated(pattern, {"telic": {"p": (value, 4)}})))
    corpus.add_text([Source.of(*text) for text in texts])
    return corpus


def test_a_split_without_text_is_left_out():
    corpus = with_text(("en-dev.conllu", conllu(TOKENS) * 50))
    events = corpus.graphs().items["event"]
    assert corpus.report.warnings[0].startswith("50 items of a-train have no text")
    assert corpus.report.warnings[1].startswith("10 event items serve as dev")
    assert events.places[0].id == "a-dev-1-semantics-pred-2"
    assert events.responses.item.tolist() == list(range(50))
    assert events.responses.value.all()


@pytest.mark.parametrize(
    ("names", "length", "message"),
    [
        (["dev.conllu"], 49, "no word for a-dev-50-"),
        (["other.conllu"], 50, "None of the text files is for a-dev or a-train"),
        (["dev.conllu", "old-dev.conllu"], 50, "both this file and dev.conllu"),
    ],
)
def test_text_that_does_not_fit_is_refused(names, length, message):
    with pytest.raises(InputError, match=message):
        with_text(*((name, conllu(TOKENS) * length) for name in names))


def test_numbers_of_types_are_read_as_people_type_them():
    assert parse_types("Event = 4, role=2,") == {"event": 4, "role": 2}
    for text in ("event", "event=0", "event=21", "verb=2", "role=2,role=3"):
        with pytest.raises(InputError, match="--types"):
            parse_types(text)
