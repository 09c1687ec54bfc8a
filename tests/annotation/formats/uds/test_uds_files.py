import io
import json
import math
from dataclasses import replace

import pytest

from annotation.errors import InputError
from annotation.formats.options import Reading, Writing
from annotation.formats.records import JudgementRecord
from annotation.formats.sources import Source, open_sources
from annotation.formats.ud import reader as conllu
from annotation.formats.uds import reader, writer
from annotation.formats.uds.entries import read_entries
from annotation.protocols import load_protocol
from tests.shared import shared
from tests.support.treebanks import DOGS

SUBEVENT = load_protocol("subevent")
TEXT = [Source.of("en-ud-dev.conllu", DOGS)]
NODE = "ewt-dev-1-semantics-pred-3"


def raw(lower=2, upper=3, ratings=(1, 1), node=NODE):
    given = {"natural_parts": (0, 4), "telic": (1, 0), "dynamic": (1, 2)}
    given |= dict.fromkeys(
        ["part_similarity", "avg_part_duration_lbound", "avg_part_duration_ubound"], (None, None)
    )
    given |= {
        "situation_duration_lbound": (lower, ratings[0]),
        "situation_duration_ubound": (upper, ratings[1]),
    }
    properties = {name: {"value": {"a": v}, "confidence": {"a": c}} for name, (v, c) in given.items()}
    return json.dumps({"data": {"ewt-dev-1": {node: {"event_structure": properties}}}})


def read(*contents):
    reading = Reading(SUBEVENT, text=TEXT)
    return list(reader.read([Source.of("u.json", c) for c in contents], reading)), " ".join(
        reading.report.warnings
    )


def written(write, items, protocol=SUBEVENT):
    out = io.StringIO()
    write(items, out, Writing(protocol))
    return json.loads(out.getvalue())["data"]


def test_crossed_bounds_are_counted_and_given_back():
    items, warnings = read(raw(5, 2))
    assert items[0].judgements[0].confidence == {
        "natural_parts": 5,
        "telic": 1,
        "dynamic": 3,
        "situation_duration": 2,
    }
    assert "1 case: answers to situation_duration have the lower bound above" in warnings
    assert written(writer.write_raw, items) == json.loads(raw(5, 2))["data"]


def test_copied_confidences_are_missing_but_a_chance_match_is_not():
    items, warnings = read(raw(2, 7, (2, 7)))
    assert "situation_duration" not in items[0].judgements[0].confidence
    assert "copies of the value" in warnings
    assert read(raw(2, 2, (2, 2)))[0][0].judgements[0].confidence["situation_duration"] == 3


def test_an_imported_item_equals_the_one_chosen_from_the_text():
    (item,), warnings = read(raw(), raw(node="ewt-test-1-semantics-pred-1"))
    assert replace(item, judgements=[]) == next(conllu.read(TEXT, Reading(SUBEVENT)))
    assert "1 case: items of ewt-test have no text" in warnings


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (raw()[:-9], "cut off"),
        (raw(upper=12), "situation_duration_ubound is 12"),
        (raw(node="ewt-dev-1-semantics-pred-9"), "past the end"),
        (raw(node="ewt-dev-2-semantics-pred-1"), "the file ends before"),
        (raw().replace('{"a": 0}', "0.5"), "not normalized"),
        ('{"data": ' + "[" * 100_000, "nests more than"),
        (raw().replace("null", "NaN", 1), '"a": NaN.*Write null'),
        (raw().replace('"a"', '"é"').encode("cp1252"), r"\(lexical error: invalid bytes in UTF8"),
    ],
    ids=range(8),
)
def test_a_fault_names_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_normalized_values_are_weighted_log_odds_of_current_judgements():
    (item,), _ = read(raw())
    item.judgements = [
        JudgementRecord("a", {"telic": 0}, ridits={"telic": 0.9}),
        JudgementRecord("b", {"telic": 1}, ridits={"telic": 0.1}),
        JudgementRecord("c", {"telic": 1}, ridits={"telic": 0.2}),
        JudgementRecord("d", {"telic": 1}, standing="excluded"),
    ]
    found = written(writer.write_normalized, [item])["ewt-dev-1"][NODE]["event_structure"]
    assert found == {"telic": {"value": round(math.log(0.8 / 1.4), 6), "confidence": 0.4}}


def test_the_released_distributivity_file_comes_back_whole():
    with (
        open_sources([shared("uds/sentence/event_structure_distributivity.zip")]) as sources,
        open_sources([shared("ud-ewt-1.2")]) as text,
    ):
        protocol = reader.protocol_of(sources[0])
        items = list(reader.read(sources, Reading(protocol, text=text)))
        assert (len(items), sum(len(item.judgements) for item in items)) == (9882, 11890)
        assert written(writer.write_raw, items, protocol) == json.loads("".join(sources[0].lines()))["data"]


@pytest.mark.parametrize(
    ("protocol", "layer", "target"),
    [("subevent", "natural_parts", 0.95), ("event-entity", "distributivity", 0.90)],
)
def test_selection_matches_the_release_and_carries_over_to_ud_v2(protocol, layer, target):
    def chosen(name):
        with open_sources([shared(name)]) as sources:
            return {item.meta["uds_id"] for item in conllu.read(sources, Reading(load_protocol(protocol)))}

    with open_sources([shared(f"uds/sentence/event_structure_{layer}.zip")]) as sources:
        released = {entry.id for entry in read_entries(sources[0]) if entry.id.startswith("ewt-dev")}
    old, new = chosen("ud-ewt-1.2/en-ud-dev.conllu"), chosen("ud-ewt-2.16/en_ewt-ud-dev.conllu")
    right = len(old & released)
    f1 = 2 * right / (len(old) + len(released))
    print(
        f"{protocol}: P {right / len(old):.3f} R {right / len(released):.3f} F1 {f1:.3f}", len(old), len(new)
    )
    assert f1 >= target
    assert len(new) == pytest.approx(len(old), rel=0.1)
