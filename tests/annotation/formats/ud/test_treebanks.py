import json

import conllu
import pytest

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.sources import Source
from annotation.formats.ud import reader
from annotation.formats.ud.parsing import parse_conllu
from annotation.protocols import load_protocol
from tests.shared import shared
from tests.support.treebanks import DOGS, HUNGRY, treebank


def items(protocol, text, name="en-ud-dev.conllu", **options):
    return list(reader.read([Source.of(name, text)], Reading(load_protocol(protocol), **options)))


def marked(found):
    return [tuple(" ".join(item.tokens[i] for i in span) for span in item.spans.values()) for item in found]


def test_ranges_and_empty_nodes_are_no_words_and_forms_keep_their_spaces():
    rows = [
        ("1-2", "du"),
        ("1", "de"),
        ("2", "le"),
        ("3", "a  b"),
        ("3.1", "x"),
        ("4-5", "isn't"),
        ("4", "is"),
    ]
    text = "".join(f"{i}\t{form}" + "\t_" * 8 + "\r\n" for i, form in [*rows, ("5", "n't")])
    (tree,) = parse_conllu(Source.of("t", text))
    assert (tree.forms, tree.glued, len(tree.other_lines)) == (["de", "le", "a  b", "is", "n't"], [3], 3)


def test_words_and_spacing_agree_with_the_conllu_library():
    text = shared("ud-ewt-2.16/en_ewt-ud-dev.conllu").read_text()
    for tree, theirs in zip(parse_conllu(Source.of("t", text)), conllu.parse(text), strict=True):
        assert tree.forms == [token["form"] for token in theirs if isinstance(token["id"], int)]
        glued = tree.glued
        spaced = "".join(form + ("" if i in glued else " ") for i, form in enumerate(tree.forms))
        assert spaced.split() == theirs.metadata["text"].split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DOGS.replace("\t", " "), "line 1: a CoNLL-U line has 10 columns"),
        (DOGS.strip() + "\n" + DOGS, "line 6: word 6 is due"),
        (treebank("a X 2 dep", "b X 1 dep"), "lead in a circle"),
        (treebank("a X 9 dep"), "refers to word 9"),
        (treebank("a X 0 root"), "no item for subevent"),
    ],
    ids=range(5),
)
def test_a_fault_names_its_place(text, message):
    with pytest.raises(InputError, match=message):
        items("subevent", text)


def test_predicates_are_verbs_and_copular_spans():
    found = items("subevent", DOGS + HUNGRY)
    assert marked(found) == [("tried",), ("bark",), ("are very hungry",)]
    assert found[2].key == found[2].meta["uds_id"] == "ewt-dev-2-semantics-pred-6"


def test_edges_reach_plural_controlled_and_conjoined_arguments():
    expected = [("tried", "The dogs"), ("bark", "The dogs"), ("are very hungry", "Ana and Tom")]
    assert marked(items("event-entity", DOGS + HUNGRY)) == expected


def test_pairs_stay_within_a_document():
    assert len(items("event-event", DOGS + HUNGRY)) == 3
    (item,) = items("event-event", f"# newdoc id = d1\n{DOGS}# newdoc id = d2\n{HUNGRY}")
    assert (item.sentences[0].document, item.sentences[0].position) == ("d1", 1)
    ids = Source.of("ids", json.dumps({f"ewt-dev-{n}": {"document_id": f"d{n}"} for n in (1, 2)}))
    assert marked(items("event-event", DOGS + HUNGRY, documents=ids)) == [("tried", "bark")]


def test_the_cap_on_pairs_follows_the_seed():
    first, again, other = (items("event-event", DOGS * 9, seed=s, pairs_per_sentence=2) for s in (1, 1, 2))
    assert len(first) == 1 + 8 * 2
    assert first == again != other


def test_layers_choose_containing_pairs_and_eventive_arguments():
    def layer(subspace, entries):
        data = {i: {subspace: {k: {"value": {"a": v}} for k, v in p.items()}} for i, p in entries.items()}
        return [Source.of(subspace, json.dumps({"data": {"g": data}}))]

    names = ("rel-start1", "rel-end1", "rel-start2", "rel-end2")
    edge = "ewt-dev-1-document-pred-{}%%ewt-dev-2-document-pred-6".format
    times = {edge(3): (40, 60, 0, 99), edge(5): (0, 60, 40, 99)}
    time = layer("time", {key: dict(zip(names, value, strict=True)) for key, value in times.items()})
    (item,) = items("event-event", DOGS + HUNGRY, time=time)
    assert (item.key, item.meta["longer_event"]) == (edge(3), 2)
    senses = layer("wordsense", {"ewt-dev-1-semantics-arg-2": {"supersense-noun.event": 1}})
    assert ("dogs", "tried") in marked(items("event-event", DOGS + HUNGRY, time=time, wordsense=senses))
