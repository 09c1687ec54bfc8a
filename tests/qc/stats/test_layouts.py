"""A column for each coder, and columns that only share a name with ours."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.sources import Source
from qc.stats.reading import read_table
from tests.support.formats import workbook
from tests.support.tables import as_csv, figures, long_table

# Two coders who agree on two of three items.
ALPHA = pytest.approx(4 / 9)
ITEMS = st.lists(st.lists(st.sampled_from([None, 0, 1, 2, 7.5]), min_size=3, max_size=3), max_size=12).map(
    lambda items: [[0, 1, 2], *items]
)


@given(ITEMS, st.sampled_from(["nominal", "ordinal", "interval", "ratio"]), st.sampled_from(",;\t"))
def test_every_layout_of_a_table_gives_the_same_alpha_and_interval(items, level, delimiter):
    coders = ["Rater 1", "Rater 2", "Rater 3"]
    wide = [("item", *coders), *((n, *own) for n, own in enumerate(items))]
    objects = [{key: v for key, v in zip(wide[0], row, strict=True) if v is not None} for row in wide[1:]]
    forms = [
        ("t.csv", long_table(items)),
        ("t.csv", as_csv(wide, delimiter)),
        ("t.csv", as_csv([coders, *([("NA" if v is None else v) for v in own] for own in items)])),
        ("t.csv", as_csv(zip(("coder", *coders), *wide[1:], (99, None, None, 1), strict=True))),
        ("t.json", json.dumps(objects)),
        ("t.jsonl", "\n".join(map(json.dumps, objects))),
    ]
    found = [figures(text, name, draws=20, level=level) for name, text in forms]
    first, *others = ([one[key] for key in ("alpha", "low", "high", "items")] for one in found)
    assert others == [pytest.approx(first)] * len(others)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("item,Ann,Bob\n1,u,u\n2,v,v\n3,u,v\n", "each coder: 'ann', 'bob'"),
        ("Pilot,,\n\nID,Ann,Bob\n1,u,u\n2,v,v\n3,u,v\n", "named by 'id'"),
        ("turn,Ann,Bob\nt1,question,question\nt2,v,v\nt3,question,v\n", "named by 'turn'"),
        ("no,Ann,Bob\n1,1,1\n2,0,0\n3,1,0\n", "named by 'no'"),
        (",Ann,Bob\n0,u,u\n1,v,v\n2,u,v\n", "each coder"),
        (
            "item,text,Ann,Bob,Gold,Bob's notes\n1,a,u,u,u,\n2,b,v,v,v,u\n3,c,u,v,u,\n",
            "not read: 'text', 'gold'",
        ),
        (
            "item,said,Ann,Bob\n1,it rained all day,u,u\n2,we went home early,v,v\n3,so it goes on,u,v\n",
            "'said'",
        ),
        ("item,genre,Ann,Bob\n1,news,u,u\n2,blog,v,v\n3,news,u,v\n", "not read: 'genre'"),
        ("item,Ann,Bob,Cy\n1,u,u,\n2,v,v,\n3,u,v,\nTotal,3,3,\n", "'Total' on line 5 was left out"),
        ("Observer,Sentence 1,Sentence 2,Sentence 3\nAnn,u,v,u\nBob,u,v,v\n", "column for each item"),
    ],
)
def test_the_coders_columns_are_found_and_named(text, warning):
    found = figures(text)
    assert (found["alpha"], found["answers"]) == (ALPHA, 6)
    assert warning in found["warnings"]


def test_a_workbook_may_have_a_column_for_each_coder():
    rows = [("item", "Ann", "Bob"), (1, 1, 1), (2, 0, 0), (3, 1, 0)]
    assert figures(workbook(Answers=rows), "t.xlsx")["alpha"] == ALPHA


def test_a_question_column_splits_the_coders_columns():
    table = read_table(Source.of("t.csv", "item,question,A,B\n1,tone,u,u\n1,topic,v,u\n2,tone,v,\n"))
    assert {name: len(answers) for name, answers in table.questions.items()} == {"tone": 3, "topic": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,worker,label\n1,u,u\n1,v,v\n", "or 'annotator' or 'value'"),
        ("item,annotator,label\n1,a,u\n", "no column 'value'"),
        ("item,who,tag\n1,a,u\n1,b,u\n", "'who' has other values"),
        ("q,w,s\n1,1,1\n1,2,1\n2,1,2\n2,2,2\n3,1,1\n3,2,2\n", "no column 'item'"),
        ("item,p,s\n1,1,1\n1,2,2\n", "line 3: this repeats item '1'"),
        ("item,Ann,Bob,age\n1,1,1,34\n2,2,3,51\n3,2,2,3\n", "'age' has other values"),
        ("item,Coder1,Coder2,model\n1,u,u,u\n", "there is 'model'"),
        ("item,c1_tone,c2_tone,c1_topic,c2_topic\n1,1,1,1,1\n", "several questions"),
        ("i1,yes,no\ni2,no,no\ni3,yes,yes\n", "no header"),
        ("item,Ann\n1,u\n", "no column 'annotator' or 'value'"),
    ],
)
def test_a_doubtful_layout_is_refused_with_the_way_out(text, message):
    with pytest.raises(InputError, match=f"{message}.*--column.*--coders"):
        figures(text)


def test_two_coders_under_one_header_are_refused():
    with pytest.raises(InputError, match="two columns are named 'ann'"):
        figures("item,Ann,Bob,ann\n1,u,u,u\n")


def test_the_user_can_choose_the_columns():
    text = "key,Coder1,Coder2,model\nk1,u,u,v\nk2,v,v,u\nk3,u,v,u\n"
    assert figures(text, coders="Coder1,coder2", column=["item=key"])["alpha"] == ALPHA
    assert figures(text, ignore="Model")["alpha"] == ALPHA
    with pytest.raises(InputError, match="no column 'Coder3'"):
        figures(text, coders="Coder1,Coder3")


def with_columns(header, *cells):
    rows = ["1,a,u", "1,b,u", "2,a,v", "2,b,v", "3,a,u", "3,b,v"]
    return f"item,annotator,value,{header}\n" + "".join(
        f"{row},{cells[n // 2 % len(cells)]}\n" for n, row in enumerate(rows)
    )


@pytest.mark.parametrize(
    "table",
    [
        with_columns("round", 1, 2, 3),
        with_columns("Round", "pilot", "main"),
        with_columns("level", "expert", "novice"),
        with_columns("level", "expert"),
        with_columns("current", 0, 1),
        with_columns("round,level", "1,annotation", "2,word"),
    ],
)
def test_somebody_elses_round_level_or_current_drops_no_row(table):
    found = figures(table)
    assert found["alpha"] == ALPHA
    assert "Every row counts" in found["warnings"]


def test_somebody_elses_measurement_and_rank_are_not_read():
    assert figures(with_columns("measurement,rank", "before,1", "after,1"))["alpha"] == ALPHA


def test_an_export_that_lost_a_column_is_still_ours():
    assert figures(with_columns("level,round", "annotation,1", "annotation,1", "inspection,1"))["alpha"] == 1


def test_items_coded_in_two_rounds_can_be_taken_round_by_round():
    text = "item,annotator,value,round\n1,a,u,1\n1,b,v,1\n1,a,u,2\n"
    with pytest.raises(InputError, match=r"line 4: this repeats .*--column question=round"):
        figures(text)
    assert figures(text, column=["question=round"])["answers"] == 2


def test_the_limit_counts_the_answers_in_every_column():
    with pytest.raises(InputError, match="line 3: a table may have 3 answers"):
        read_table(Source.of("t.csv", "item,A,B\n1,u,u\n2,v,v\n"), max_rows=3)
