import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.conll import reader as conll
from annotation.formats.conll import writer as conll_writer
from annotation.formats.eder import reader as eder_reader
from annotation.formats.eder import writer as eder_writer
from annotation.formats.jsonl_schema import Checker
from annotation.formats.options import Reading
from annotation.formats.records import FinalLabel, SentenceRecord
from annotation.formats.ud import reader
from annotation.formats.ud.selecting import records_of, scheme_of, tree_source
from annotation.formats.uds import reader as uds_reader
from annotation.formats.uds.ids import split_nodes
from annotation.protocols import Protocol, load_protocol
from annotation.protocols.revision import suggest_revisions
from benchmarks import pairs_from_trees
from learning.estimators.features import pair_features
from learning.estimators.rules import label_by_rule
from learning.estimators.settings import CONDITION, REQUIRED
from tests.shared import shared
from tests.support.formats import BAKER, EDER, items_of, read, read_items, written
from tests.support.formats import conll as roles
from tests.support.treebanks import DOGS, treebank

BUILTIN = [load_protocol(name) for name in ("eder", "subevent", "event-entity", "event-event")]
GERMAN = "1-2\tIm" + "\t_" * 8 + "\n"
GERMAN += treebank(
    *("In ADP 3 case", "dem DET 3 det", "Herbst NOUN 4 obl", "fangen VERB 0 root"),
    *("Kinder NOUN 4 nsubj Number=Plur", ", PUNCT 8 punct", "die PRON 8 nsubj PronType=Rel"),
    *("lesen VERB 5 acl:relcl", ", PUNCT 8 punct", "an ADP 4 compound:prt"),
)
# As spaCy's English pipelines give it: form, lemma, UPOS, XPOS, features, head and relation.
CLEARNLP = """
If if SCONJ IN _ 3 mark | it it PRON PRP _ 3 nsubj | rains rain VERB VBZ _ 6 advcl | , , PUNCT , _ 6 punct
| dogs dog NOUN NNS Number=Plur 6 nsubj | are be AUX VBP _ 0 ROOT | tired tired ADJ JJ _ 6 acomp
| of of ADP IN _ 7 prep | having have VERB VBG _ 8 pcomp | to to PART TO _ 11 aux
| give give VERB VB VerbForm=Inf 9 xcomp | up up ADP RP _ 11 prt | bones bone NOUN NNS Number=Plur 11 dobj
"""


def parsed(rows, position=1):
    columns = list(zip(*rows, strict=True))
    columns[5] = list(map(int, columns[5]))
    return SentenceRecord("news", position, list(columns[0]), source=tree_source(*columns) | {"start": 7})


def selected(protocol, *sentences):
    return items_of(records_of(sentences, Reading(protocol)))


def own(selector, *names, **question):
    marks = [{"name": name, "label": name, "extent": f"{name}_whole"} for name in names]
    questions = [{"name": "q", "kind": "binary", "prompt": "?"} | question]
    return Protocol(name="own", title="Own", items=selector, marks=marks, questions=questions)


def said(item, indices):
    return " ".join(item.tokens[index] for index in indices)


def marked(items, *names):
    return [tuple(said(item, item.spans[name]) for name in names or item.spans) for item in items]


def suggested(item, label="independent"):
    kept, automatic = suggest_revisions(item.tokens, item.spans, item.meta)[label]
    return said(item, kept), automatic


def test_clearnlp_trees_serve_every_selector_and_stay_as_they_came():
    sentence = parsed(row.split() for row in CLEARNLP.split("|"))
    pairs, predicates, arguments, events = (selected(protocol, sentence) for protocol in BUILTIN)
    assert marked(pairs, "predicate1", "predicate2") == [("are", "rains"), ("are", "give up")]
    assert suggested(pairs[0], "condition") == ("dogs are tired of having to give up bones", True)
    assert suggested(pairs[1]) == ("If it rains dogs are tired", False)
    assert label_by_rule(pairs[0]) == CONDITION
    assert "role=ARGM-ADV" in pair_features(pairs[0])
    assert marked(predicates) == [("rains",), ("are tired",), ("having",), ("give",)]
    assert marked(arguments)[0] == ("are tired", "dogs")
    assert [len(split_nodes(item.meta["uds_id"])) for item in events] == [2] * 5
    assert (sentence.source["deprel"][5], sentence.source["start"]) == ("ROOT", 7)


@pytest.mark.parametrize(
    ("words", "pairs"),
    [
        ("it 2 nsubj|rain 4 ccomp|we 4 nsubj|need 0 ROOT|coats 4 dobj", []),
        ("it 2 nsubj|rain 4 ccomp|we 4 nsubj|say 0 ROOT", [("say", "rain")]),
        ("call 3 advcl|them 1 dobj|ask 0 ROOT|us 3 dobj", []),
        (
            "we 2 nsubj|want 0 ROOT|to 4 aux|leave 2 xcomp|if 7 mark|it 7 nsubj|rain 2 advcl",
            [("want", "leave"), ("leave", "rain")],
        ),
    ],
)
def test_clearnlp_clauses_side_by_side_are_no_pair_and_a_late_one_hangs_low(words, pairs):
    def row(word):
        form, head, relation = word.split()
        is_verb = relation in ("ROOT", "ccomp", "xcomp", "advcl")
        return [form, form, *(("VERB", "VB") if is_verb else ("PRON", "PRP")), "_", head, relation]

    found = selected(BUILTIN[0], parsed(map(row, words.split("|"))))
    assert marked(found, "predicate1", "predicate2") == pairs


def test_other_relation_names_and_missing_trees_are_named():
    assert scheme_of(["ROOT", "nsubj", "obj", "obl:arg", "expl:pass"]) == "ud"
    assert scheme_of(["ROOT", "nsubj", "prep", "pobj"]) == "clearnlp"
    with pytest.raises(InputError, match="Stanza or UDPipe"):
        scheme_of(["ROOT", "sb", "oa", "nk", "mo", "cc", "dep", "punct"])
    bare = SentenceRecord("news", 1, ["Hello"])
    assert [item.key for item in selected(own("sentences"), bare)] == ["news:1"]
    with pytest.raises(InputError, match=r"needs dependency trees.*--parser"):
        selected(EDER, bare)
    with pytest.raises(InputError, match="import the study's jsonl export"):
        read(uds_reader, "{}", protocol=BUILTIN[1])


@pytest.mark.parametrize(
    ("selector", "names", "from_tree", "from_roles"),
    [
        ("sentences", "", (), ()),
        ("predicates", "a", ("tried", "The dogs tried to bark"), ("sings", "The bakers who sings")),
        ("arguments", "ab", ("tried", "The dogs"), ("sings", "The bakers")),
        ("pairs", "ab", ("tried", "bark"), ("sings", "hopes")),
        ("nested pairs", "ab", ("tried", "bark"), ("hopes", "sings")),
    ],
)
def test_own_marks_are_filled_by_position_from_trees_and_roles(selector, names, from_tree, from_roles):
    corpus = roles(BAKER.replace("baker  NN ", "bakers NNS"))
    for module, content, expected in ((reader, DOGS, from_tree), (conll, corpus, from_roles)):
        protocol = own(selector, *names)
        items = read_items(module, content, protocol=protocol)
        assert list(items[0].spans) == protocol.span_names
        assert marked(items, *(["a", "a_whole"] if names == "a" else names))[0] == expected
        with pytest.raises(InputError, match="fills" if names else "whole sentences"):
            read(module, content, protocol=own(selector, *names, "extra"))


def test_own_names_get_suggested_cuts_and_a_refined_corpus():
    protocol = own("nested pairs", "a", "b", kind="revision", revises="a", suggest="eder")
    records, _ = read(conll, roles(BAKER), protocol=protocol)
    item = items_of(records)[0]
    assert suggested(item)[0] == "The baker hopes to sell bread"
    item.final = FinalLabel({"q": [0, 1, 4, 5, 6, 7]}, "annotation")
    assert written(conll_writer, records, protocol)[1].counts["Events refined"] == 1


def test_german_verbs_have_their_particle_and_contractions_are_joined():
    (pair,), predicates, arguments, _ = (read_items(reader, GERMAN, protocol=p) for p in BUILTIN)
    assert {marked(items)[0][0] for items in ([pair], predicates, arguments)} == {"fangen an"}
    assert pair.meta["joined"] == pair.sentences[0].source["joined"] == [[0, 2, "Im"]]
    assert suggested(pair) == ("In dem Herbst fangen Kinder an", False)
    events = read_items(reader, GERMAN * 2, protocol=BUILTIN[3])
    assert [[0, 2, "Im"], [10, 12, "Im"]] in [item.meta["joined"] for item in events]

    kept = suggest_revisions(pair.tokens, pair.spans, pair.meta)["independent"].kept
    pair.final = FinalLabel({"relation": "independent", "revision": kept}, "annotation")
    text, _ = written(eder_writer, [pair])
    assert json.loads(text)[0]["refined Event 1"] == "In dem Herbst {V: fangen} Kinder an"
    assert read_items(eder_reader, text)[0].judgements[0].answers == pair.final.answers
    with pytest.raises(InputError, match="no role columns"):
        written(conll_writer, [pair.sentences[0], pair])


def test_the_cut_works_on_a_german_treebank():
    items = read_items(reader, shared("ud-german/de_gsd-ud-dev.conllu").read_text())
    assert len(items) > 300
    cuts = {suggested(item)[0] for item in items}
    assert {"Heimfrid Wolff verbreitete Optimismus", "Ich wollte nicht warten"} <= cuts
    for item in items:
        kept = suggest_revisions(item.tokens, item.spans, item.meta)["independent"].kept
        assert item.spans["predicate2"][0] not in kept
        assert item.meta["dependency"] != "ccomp" or label_by_rule(item) == REQUIRED


@st.composite
def any_tree(draw):
    relations = "conj cc cop aux acl relcl advcl xcomp ccomp nsubj dobj prep pobj pcomp attr acomp prt punct"
    order = draw(st.permutations(range(1, draw(st.integers(2, 9)))))
    rows = {}
    for number in order:
        head, word = draw(st.sampled_from([*rows] or [0])), draw(st.sampled_from(["be", "have", "x", '"']))
        upos = draw(st.sampled_from(["VERB", "VERB", "AUX", "NOUN", "PUNCT"]))
        relation = draw(st.sampled_from(relations.split())) if head else "ROOT"
        rows[number] = (
            word,
            word,
            upos,
            draw(st.sampled_from(["TO", "WP", "_"])),
            "Number=Plur",
            head,
            relation,
        )
    return parsed(rows[number] for number in sorted(rows))


@settings(max_examples=200)
@given(any_tree())
def test_any_tree_gives_valid_items(sentence):
    for protocol in (*BUILTIN, own("pairs", "a", "b"), own("arguments", "a", "b")):
        items = selected(protocol, sentence)
        assert len({item.key for item in items}) == len(items)
        for item in items:
            Checker(protocol).spans(item.spans, len(item.tokens))
            for kept, _ in suggest_revisions(item.tokens, item.spans, item.meta).values():
                assert set(item.spans["predicate1"]) <= set(kept) <= set(item.spans["event1"])


def test_pairs_from_gold_trees_are_those_from_roles():
    files = shared("propbank-ewt/ewt-dev.gold_conll"), shared("ud-ewt-2.16/en_ewt-ud-dev.conllu")
    from_roles, from_trees = pairs_from_trees.read_both(*files)
    figures = pairs_from_trees.compare(pairs_from_trees.held_out(from_roles), from_trees, None)["gold trees"]
    assert figures["F1"] >= 0.91
    assert figures["Event 1 exact"] >= 0.85
