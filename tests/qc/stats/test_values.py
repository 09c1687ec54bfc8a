"""Codes, marks for no answer, and sets of labels."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from qc.stats import distances, masi
from tests.support.tables import as_csv, figures, long_table, pairs

# By item and coder. NLTK 3.10.4's AnnotationTask with masi_distance gives an alpha of 0.39978563772775966.
EMOTIONS = [
    [cell.split() or None for cell in item.split("|")]
    for item in (
        *("joy|joy fear|joy", "fear|fear|", "anger fear|anger fear|anger joy", "joy|anger|joy pride"),
        *("anger fear joy|fear|fear joy", "pride||", "joy pride|joy pride|joy pride"),
    )
]


@pytest.mark.parametrize(
    ("values", "labels", "warning"),
    [
        ("3.2 3.20 3.3 3.3", ["3.2", "3.20", "3.3"], "'3.2' and '3.20' were taken for different"),
        ("07 7 8 8", ["07", "7", "8"], "'07' and '7'"),
        ("1E2 100 5 5", ["5", "100", "1E2"], "'100' and '1E2'"),
        ("4 4.0 4.1 4.10", ["4", "4.0", "4.1", "4.10"], "different values"),
        ("4 4.0 4.5 4,5", ["4", "4.5"], "Read as one number: '4', '4.0'"),
        ("4 4.00 5 5", ["4", "5"], "Read as one number"),
    ],
)
def test_codes_keep_their_digits(values, labels, warning):
    found = figures(pairs(values))
    assert found["labels"] == labels
    assert warning in found["warnings"]


def test_whole_numbers_as_pandas_writes_them_need_no_warning():
    found = figures(pairs("1 1.0 2 2.0 1.5E+01 15"))
    assert (found["alpha"], found["warnings"]) == (1, "")


def test_ordered_codes_are_numbers_unless_the_scale_lists_them():
    table = pairs("2.1 2.10 2.9 2.9")
    assert figures(table, level="interval")["alpha"] == 1
    assert "Read as one number: '2.1', '2.10'" in figures(table, level="ordinal")["warnings"]
    assert figures(table, level="ordinal", scale="2.1,2.9,2.10")["labels"] == ["2.1", "2.9", "2.10"]
    with pytest.raises(InputError, match=r"'2\.100' is off the scale"):
        figures(pairs("2.1 2.100"), scale="2.1,2.10")


def test_an_export_keeps_codes_apart_by_their_ranks():
    rows = [(1, "a", "2.1", 1), (1, "b", "2.10", 2), (2, "a", "2.1", 1), (2, "b", "2.1", 1)]
    table = as_csv([("item", "annotator", "value", "rank", "measurement"), *((*r, "nominal") for r in rows)])
    assert figures(table)["labels"] == ["2.1", "2.10"]


@pytest.mark.parametrize("level", [None, "ordinal", "ratio"])
@pytest.mark.parametrize("mark", ["None", "nil", "?", "-", "--", "\u2014", "n.a.", "#NULL!", "missing"])
def test_a_mark_among_numbers_is_no_answer(mark, level):
    found = figures(pairs(f"1 1 2 2 3 {mark}"), level=level)
    assert (found["alpha"], found["answers"]) == (1, 5)
    assert f"Read as missing: {mark!r}" in found["warnings"]
    assert "--no-missing" in found["warnings"]


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ("mild none severe none", "none"),
        ("+ - - -", "-"),
        ("++ -- 0 +", "--"),
        ("NN . , ,", "."),
        ("1 2 3 -99", "-99"),
        ("1 2 3 unsure", "unsure"),
    ],
)
def test_a_label_that_looks_like_a_mark_counts_with_a_warning(values, kept):
    found = figures(pairs(values))
    assert found["answers"] == 4
    assert f"Counted as answers: {kept!r}" in found["warnings"]
    assert kept not in figures(pairs(values), missing=kept)["labels"]


def test_named_marks_replace_the_customary_ones():
    table = pairs("EU NA AS 99.0 NA -")
    assert figures(table)["labels"] == ["99", "AS", "EU"]
    assert figures(table, missing="99, -")["labels"] == ["AS", "EU", "NA"]
    assert figures(table, no_missing=True)["answers"] == figures(table, missing="")["answers"] == 6
    assert figures(pairs("1.1 1.10 2 2"), missing="1.1")["labels"] == ["1.10", "2"]
    assert figures(pairs("1 9 2 2"), missing="9", scale="1,2,9")["answers"] == 3


@pytest.mark.parametrize(
    "spell",
    [
        json.dumps,
        repr,
        ";".join,
        " | ".join,
        ", ".join,
        "\n".join,
        lambda labels: repr(set(labels)),
        lambda labels: repr(tuple(labels)),
        lambda labels: repr(frozenset(labels)),
        lambda labels: repr(labels).replace(",", ""),
        lambda labels: "{" + ",".join(labels) + "}",
        lambda labels: f"c({json.dumps(labels)[1:-1]})",
        lambda labels: json.dumps({"choices": labels}) if len(labels) > 1 else labels[0],
        lambda labels: json.dumps([*labels, labels[0].upper()]),
    ],
)
def test_sets_give_nltks_masi_alpha_however_they_are_written(spell):
    items = [[cell and spell(cell[:: (-1) ** who]) for who, cell in enumerate(item)] for item in EMOTIONS]
    found = figures(long_table(items))
    assert (found["level"], found["alpha"]) == ("masi", pytest.approx(0.39978563772775966))
    assert "read as sets" in found["warnings"]


def test_masi_has_passonneaus_weights():
    sets = [frozenset(labels) for labels in ("ab", "abc", "bc", "d", "")]
    assert distances.masi(sets)[0] == pytest.approx([0, 1 - 2 / 3 * 2 / 3, 1 - 1 / 3 * 1 / 3, 1, 1])
    assert distances.masi(sets)[4, 4] == 0


def test_an_empty_list_is_an_answer_and_labels_in_lists_are_codes():
    found = figures(pairs("[] [] [1.1,2] [2,1.10] NA [2]"))
    assert (found["labels"], found["answers"]) == (["(no label)", "2", "1.1 + 2", "1.10 + 2"], 5)


def test_sets_can_be_compared_whole_or_as_written():
    table = pairs("a;b b;a a a;b b b")
    assert figures(table, level="nominal")["alpha"] == pytest.approx(6 / 11)
    assert figures(table, sets="none")["labels"] == ["a", "a;b", "b", "b;a"]


@pytest.mark.parametrize(
    ("values", "separator"), [("a;b a;c d d", ";"), ("1,2 2,1 1 2", ","), ("a|b b|a a|b a|b", "|")]
)
def test_what_may_be_a_set_is_one_label_until_the_user_says(values, separator):
    found = figures(pairs(values))
    assert found["level"] == "nominal"
    assert f"--sets {separator!r}" in found["warnings"]
    assert figures(pairs(values), sets=separator)["level"] == "masi"
    assert figures(pairs(values), level="masi")["level"] == "masi"


@pytest.mark.parametrize("values", ["[noise] [laugh] word word", "and or and/or or", "A+ A A- A"])
def test_brackets_and_signs_alone_make_no_set(values):
    found = figures(pairs(values))
    assert (found["level"], found["warnings"]) == ("nominal", "")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ("[1,2] [1]", {"level": "interval"}, "are sets"),
        ("a;b a;c a a", {"scale": "a,b", "sets": ";"}, "line 3: 'a;c' is off the scale"),
        ("1 -2", {"level": "ratio"}, "no negative numbers"),
        ("1 two", {"level": "ratio"}, "line 3: 'two' is off the scale"),
        ("1 None", {"level": "ratio", "no_missing": True}, "line 3: 'None' is off the scale"),
        ("1 2", {"missing": "9", "no_missing": True}, "not both"),
    ],
)
def test_values_that_cannot_be_compared_are_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        figures(pairs(values), **options)


def test_too_many_sets_have_a_reason_in_place_of_alpha(monkeypatch):
    monkeypatch.setattr(masi, "MAX_CELLS", 15)
    assert "too many different" in str(figures(pairs("[1] [2] [3] [1,2]")))


@given(
    st.lists(st.lists(st.integers(0, 5), min_size=2, max_size=4), min_size=1, max_size=12),
    st.permutations(["1.1", "1.10", "1.100", "01", "1", "1e1"]),
)
def test_nominal_alpha_is_the_same_for_words_codes_and_sets_of_one(items, codes):
    words, *others = (
        figures(long_table([map(spell, own) for own in items]))["alpha"]
        for spell in ("uvwxyz".__getitem__, codes.__getitem__, lambda value: f'["{codes[value]}"]')
    )
    assert others == [words if words is None else pytest.approx(words)] * 2
