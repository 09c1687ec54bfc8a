import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.table import reader
from annotation.formats.table.rows import defuse, read_rows
from annotation.protocols import load_protocol


def items(table, protocol="subevent", **options):
    return list(reader.read([Source.of("t.csv", table)], Reading(load_protocol(protocol), **options)))


def shown(item, mark=None):
    (sentence,) = item.sentences
    indices = item.spans[mark] if mark else range(len(sentence.tokens))
    return "".join(sentence.tokens[i] + ("" if i in sentence.glued else " ") for i in indices).strip(" ")


@pytest.mark.parametrize(
    "table",
    [
        '\ufeffMy study\r\n\r\n ID ;TEXT\r\n;\r\n7;"It [rained], hard."\r\n',
        "sep=|\nid|text\n7|It [rained], hard.\nid|text\n",
        "id\tSentence\tPredicate\n7\tIt rained, hard.\tRained",
        '{"id": 7, "text": "It\u00a0[predicate: rained], hard."}\n\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table):
    (item,), (clean,) = items(table), items('id,text\n7,"It [rained], hard."\n')
    assert (item.key, item.tokens, item.spans) == (clean.key, ["It", "rained", ",", "hard", "."], clean.spans)


@given(
    st.lists(st.text("a'=-\",;\t\n é").map(lambda s: f"{s}.".strip()), min_size=1), st.sampled_from(",;\t")
)
def test_cells_come_back_as_they_were_written(values, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("item", "value"), *(("x", defuse(v)) for v in values)])
    assert [row["value"] for _, row in read_rows(Source.of("t", out.getvalue()), ["item", "value"])] == values


@given(st.lists(st.sampled_from(["👩‍👧", "e\u0301", "שלום", "<script>", '"a,"', "x\u3000y", "#️⃣", "雨"])))
def test_text_is_unchanged(words):
    (item,) = items(json.dumps({"text": " ".join([*words, "([cafe\u0301s])!"])}))
    assert shown(item) == " ".join([*words, "(cafe\u0301s)!"])
    assert shown(item, "predicate") == "cafe\u0301s"


def test_different_tables_never_share_a_key_or_a_sentence():
    (one,), (two,) = (items(f"id,document,text\n1,d,It [{verb}].") for verb in ("rained", "snowed"))
    assert one.key != two.key
    assert one.sentences[0].position != two.sentences[0].position


def test_answers_are_read_by_value_or_label():
    header = "utterance,annotator,natural parts,telic,telic_confidence,dynamic,situation_duration"
    (item,) = items(
        f"{header}\nIt [fell].,a1,No,1.0,4,TRUE,seconds to Minutes", columns={"text": "Utterance"}
    )
    (judgement,) = item.judgements
    assert judgement.answers == {"natural_parts": 0, "telic": 1, "dynamic": 1, "situation_duration": [2, 3]}
    assert (judgement.annotator, judgement.confidence) == ("a1", {"telic": 4})


def answered_by(*tables):
    """The annotators and the warnings, for tables given as lists of (annotator, verb)."""
    reading = Reading(load_protocol("event-entity"))
    rows = ("".join(f"{who},[argument: We] [{verb}],yes\n" for who, verb in table) for table in tables)
    sources = [Source.of("t.csv", f"annotator,text,distributive\n{text}") for text in rows]
    return [item.judgements[0].annotator for item in reader.read(sources, reading)], reading.report.warnings


@pytest.mark.parametrize(
    ("first", "other"), [("Ann", "ann"), ("Zoë Li", "ZOE\u0308  LI"), ("A2X9KQ", "a2x9kq"), ("a1", "A1")]
)
def test_a_name_typed_in_another_case_is_one_person_in_all_files(first, other):
    people, [warning] = answered_by([(first, "ran"), (other, "sat")], [(other, "ate"), ("Bob", "ate")])
    assert people == [first, first, first, "Bob"]
    assert f"{other!r} as {first!r}, t.csv, line 3" in warning


@pytest.mark.parametrize("ids", [["aB3x", "Ab3X"], ["r_k9q", "R_k9Q"], ["XQz1", "xqz1"]])
def test_ids_in_which_case_may_count_stay_apart_with_a_warning(ids):
    people, [warning] = answered_by([(who, "ran") for who in ids])
    assert people == ids
    assert "only in letter case but may be ids" in warning


def test_two_spellings_that_answer_one_item_are_refused():
    with pytest.raises(InputError, match="line 3: the annotators 'Ann' and 'ann' differ only in letter case"):
        answered_by([("Ann", "ran")], [("ann", "sat"), ("ann", "ran")])


@pytest.mark.parametrize(
    ("rows", "warned"),
    [
        ("d,a1,It [fell]\nd,A1,It [fell]", ["id in another letter case"]),
        ("d,a1,It [fell]\nd,a1,It [rose]", ["share an id"]),
        ("d,a1,It [fell]\nd,A1,It [rose]", []),
        ("d,a1,It [fell]\nD,a2,It [rose]", ["a document in another letter case"]),
    ],
)
def test_ids_and_documents_keep_their_case_and_a_likely_slip_is_reported(rows, warned):
    report = Report()
    assert len({item.key for item in items(f"document,id,text\n{rows}", report=report)}) == 2
    assert all(part in warning for part, warning in zip(warned, report.warnings, strict=True))


def test_eder_gold_takes_a_typed_revision_and_an_explanation():
    (item,) = items(
        "text,gold,gold_revision,explanation\nI [go] if you [stay],Condition,I go,Note if.", "eder"
    )
    assert item.gold.answers == {"relation": "condition", "revision": [0, 1]}
    assert item.gold.explanation == "Note if."


def test_marks_of_different_kinds_are_never_guessed_from_their_order():
    with pytest.raises(InputError, match="which is predicate and which is argument"):
        items("text\n[Dogs] [bark]", "event-entity")
    assert items("text\n[argument: Dogs] [bark]", "event-entity")[0].spans == {
        "argument": [0],
        "predicate": [1],
    }


def test_a_repeated_word_is_chosen_by_number_or_index():
    assert items("text,predicate\nrun and run [sic],run#2")[0].spans == {"predicate": [2]}
    assert items('{"tokens": ["run", "run"], "predicate": [1]}')[0].spans == {"predicate": [1]}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,predicate\nrun and run,run", "line 2: the predicate 'run' stands 2 times"),
        ("text,predicate\nrunning,run", "line 2: the predicate 'run' is not in the text"),
        ("text\n[a]\n[a] [b]", "line 3: the text has 2 marked"),
        ("text\na [] b", "line 2: the brackets for predicate hold no word"),
        ("id,text\n1,It [fell], hard", "line 2: this row has 3 cells"),
        ('id,text\n1,"It [fell]\n2,x\n', "line 2: a cell's double quotes"),
        ("text,telic\n[a],maybe", "line 2: telic: 'maybe' must be one of"),
        ("text,telic\n[a],yes", "line 2: natural_parts: An answer is required"),
        ("text,Text\n[a],[b]", "two columns are named 'text'"),
        ("id,words\n1,[a]", "there is no column 'text'"),
        ('{"text": "[a]"}\n{"text": ', "line 2: each line must be one JSON object"),
    ],
)
def test_a_fault_names_its_line_and_cause(table, message):
    with pytest.raises(InputError, match=message):
        items(table)
