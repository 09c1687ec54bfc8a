import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats import json_array
from annotation.formats.conll import reader as conll_reader
from annotation.formats.eder import reader, writer
from annotation.formats.eder.alignment import align_revision
from annotation.formats.eder.inputs import event_text
from annotation.formats.records import FinalLabel
from annotation.protocols import check_answers
from tests.shared import shared
from tests.support.formats import BAKER, EDER, conll, items_of, read, read_items, settle, written

WORDS = ["The", "dog", "saw", "the", "dog", ",", "which", "did", "n't", "bark", "."]
EVENTS = "The dog {V: saw} the dog , which did n't bark[SEP]dog which n't {V: bark}"
ROW = {
    "Event 1": EVENTS.partition("[SEP]")[0],
    "Event 2": EVENTS.partition("[SEP]")[2],
    "refined Event 1": "The dog {V: saw} the dog",
    "label": "independent",
    "Event 1 SRL": repr({"ARG0": WORDS[:2], "V": ["saw"], "ARG1": WORDS[3:10]}),
    "Event 2 SRL": repr({"ARG0": ["dog"], "R-ARG0": ["which"], "ARGM-NEG": ["n't"], "V": ["bark"]}),
    "sentence": repr(WORDS),
    "Event-Event span": EVENTS,
    "Event-Event-SRL": f"{EVENTS}[SRL]ARG1",
    "Event-Event-SRL-DEP": f"{EVENTS}[SRL]ARG1[DEP]dep",
    "Marked-predicate sentence": "The dog [V1] saw [\\V1] the dog , which did n't [V2] bark [\\V2] .",
}
TEXT = json.dumps([ROW])


def changed(**fields):
    return json.dumps([ROW | {name.replace("_", " "): value for name, value in fields.items()}])


def test_a_row_becomes_a_labelled_item_with_roles_placed_near_their_verb():
    [item] = read_items(reader, TEXT, "train.json")
    assert item.spans == {
        "predicate1": [2],
        "event1": [*range(10)],
        "predicate2": [9],
        "event2": [4, 6, 8, 9],
    }
    assert item.judgements[0].answers == {"relation": "independent", "revision": [0, 1, 2, 3, 4]}
    assert (item.meta["dependency"], item.sentences[0].split, item.flags) == ("dep", "train", [])


def test_punctuation_and_clitics_are_shown_without_a_space_before_them():
    assert read_items(reader, TEXT)[0].sentences[0].glued == [4, 7, 9]


def test_keys_depend_on_content_and_a_repeated_row_stays_an_item():
    records, report = read(reader, json.dumps([ROW, ROW]), "copy.json")
    [key] = [item.key for item in read_items(reader, TEXT, "dev.json")]
    assert [item.key for item in records[1:]] == [key, f"{key}#2"]
    assert report.warnings[0].startswith("1 case: rows repeat")
    assert read_items(reader, TEXT.replace("dog", "cat"), "dev.json")[0].key != key


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("the dog saw the Dog.", [0, 1, 2, 3, 4]),
        ("The dog{V: saw} the dog, which didn't", [*range(9)]),
        ("{V:saw} dog", [2, 4]),
        ("The dog {V: saw} a dog", None),
        ("The dog the dog", None),
        ("{V: saw} The dog the dog", None),
        ("The dog {V: saw} thewhich", None),
    ],
)
def test_a_typed_revision_aligns_unless_it_adds_moves_or_loses_the_predicate(typed, kept):
    assert align_revision(typed, WORDS, range(10), [2]) == kept


@given(st.lists(st.sampled_from(["a", "an", "n't", ",", "''", "É"]), min_size=3, max_size=12), st.data())
def test_the_text_of_any_revision_aligns_to_the_same_words(tokens, data):
    tokens[1] = "verb"
    kept = sorted(data.draw(st.sets(st.integers(0, len(tokens) - 1))) | {1})
    aligned = align_revision(event_text(tokens, kept, [1]), tokens, range(len(tokens)), [1])
    assert [tokens[i] for i in aligned if tokens[i][0].isalpha()] == [
        tokens[i] for i in kept if tokens[i][0].isalpha()
    ]


@pytest.mark.parametrize("label", ["independent", "Optional Argument"])
def test_a_revision_that_cannot_be_stored_as_tokens_is_kept_and_flagged(label):
    records, _ = read(reader, changed(label=label, refined_Event_1="A cat {V: saw}"))
    [item] = items_of(settle(records))
    assert item.judgements[0].answers == {"relation": label.lower()}
    assert "A cat {V: saw}" in item.flags[0].comment
    assert json.loads(written(writer, records)[0])[0]["refined Event 1"] == "A cat {V: saw}"


def test_rows_with_bare_nan_are_read_across_windows(monkeypatch):
    monkeypatch.setattr(json_array, "MAX_ROW", 1000)
    items = read_items(reader, json.dumps([ROW | {"refined Event 1": float("nan")}] * 9, indent=1))
    assert [item.judgements[0].answers for item in items] == [{"relation": "independent"}] * 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + TEXT, "more text after"),
        (TEXT.replace('"label":', '\n"label"'), "line 2: this is not valid JSON"),
        (TEXT[:-1] + ",]", "not valid JSON"),
        (json.dumps(ROW), "not EDeR JSON"),
        ("[" * 100_000, "nested too deeply"),
        (changed(label="x" * 3 * json_array.MAX_ROW), "characters at most"),
        ("[3]", "row 1: a row is an object"),
        (changed(label="argument"), "row 1: the label 'argument' is none of"),
        (changed(label=3), "'label' is not text"),
        (changed(sentence="['a', "), "'sentence' cannot be read"),
        (changed(sentence="['Other']"), "different words"),
        (TEXT.replace("[V2] ", ""), "must have one predicate"),
        (TEXT.replace("Event 2 SRL", "Roles"), "'Event 2 SRL' is missing"),
        (changed(Event_2_SRL="{'V': ['saw']}"), "not the predicate"),
        (
            changed(Event_2_SRL="{'V': ['bark'], 'ARG0': ['dog']}"),
            "do not occur in the sentence in that order",
        ),
    ],
    ids=lambda value: value[-25:],
)
def test_bad_input_names_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(reader, text)


def test_a_file_cut_anywhere_is_called_truncated():
    text = changed(refined_Event_1=float("nan"), note="é")
    for length in range(1, len(text)):
        with pytest.raises(InputError, match="truncated"):
            read(reader, text[:length])


def test_the_export_has_the_fields_of_the_release_and_names_the_level():
    [row] = json.loads(written(writer, settle(read(reader, TEXT)[0]))[0])
    assert {name: row[name] for name in ROW} == ROW
    assert (row["level"], row["ties"]) == ("annotation", {})


def test_ties_are_shown_and_unlabelled_items_left_out():
    [item] = read_items(reader, TEXT)
    label = FinalLabel({}, "annotation", {"relation": ["condition", "independent"]})
    revision = FinalLabel({"relation": "condition"}, "expert", {"revision": [[2], [1, 2]]})
    text, report = written(writer, [replace(item, final=label), replace(item, final=revision), item])
    assert [(row["label"], row["refined Event 1"], row["ties"]) for row in json.loads(text)] == [
        (None, None, {"label": ["condition", "independent"]}),
        ("condition", None, {"refined Event 1": ["{V: saw}", "dog {V: saw}"]}),
    ]
    assert report.warnings[1].startswith("1 case: items have no judgement")


@pytest.mark.parametrize("has_roles", [True, False])
def test_an_export_with_repeated_or_no_role_labels_imports_again(has_roles):
    items = read_items(conll_reader, conll(BAKER.replace("ARG1", "ARG0")))
    for item in items:
        item.final = FinalLabel({"relation": "required argument"}, "annotation")
        item.meta = item.meta if has_roles else {}
    again = read_items(reader, written(writer, items)[0])
    assert [item.spans for item in again] == [item.spans for item in items]
    assert [label for label, *_ in again[0].meta["roles1"]] == (
        ["ARG0", "V", "ARG0"] if has_roles else ["ARG", "V", "ARG"]
    )


def test_the_released_file_comes_back_with_the_same_pairs_labels_roles_and_marked_sentences():
    content = shared("eder/dev.json").read_bytes()
    records, report = read(reader, content)
    released, exported = json.loads(content), json.loads(written(writer, settle(records))[0])
    for name in ("label", "Event 1 SRL", "Event 2 SRL", "sentence", "Marked-predicate sentence"):
        assert [row[name] for row in exported] == [row[name] for row in released]
    inputs = [
        (old["Event-Event-SRL-DEP"], new["Event-Event-SRL-DEP"])
        for old, new in zip(released, exported, strict=True)
    ]
    # The release lost a leading apostrophe in four events.
    assert [old.replace("'", "") == new.replace("'", "") for old, new in inputs if old != new] == [True] * 4
    assert len({item.key for item in items_of(records)}) == 1452
    assert sorted(report.oddities.values()) == [7, 14, 18, 35, 37]
    for item in items_of(records):
        if "revision" in item.final.answers:
            assert check_answers(EDER, item.spans, item.final.answers, {})[0] == item.final.answers
