import csv
import io

import pytest

from annotation.formats import answer_csv
from annotation.formats.conll import reader
from annotation.formats.records import FinalLabel, ItemRecord, JudgementRecord, SentenceRecord
from annotation.protocols import parse_protocol
from tests.support.formats import BAKER, EDER, conll, read_items, written

MOOD = parse_protocol(
    b"""
    name = "mood"
    title = "Mood"
    [[questions]]
    name = "mood"
    kind = "range"
    prompt = "?"
    confidence = true
    options = [{value = -1}, {value = 1}]
    """,
    "mood.toml",
)


def table(items, columns, protocol=EDER):
    rows = csv.DictReader(io.StringIO(written(answer_csv, items, protocol)[0], newline=""))
    return [tuple(row[name] for name in columns.split()) for row in rows]


def test_each_answer_is_a_row_with_its_standing_and_the_final_label():
    items = read_items(reader, conll(BAKER), "dev.conll")
    items[0].judgements = [
        JudgementRecord("ann", {"relation": "independent", "revision": [0, 1, 4]}, standing="superseded"),
        JudgementRecord("bo", {"relation": "required argument"}, level="expert", round=2),
    ]
    items[0].final = FinalLabel({"relation": "required argument"}, "expert")
    assert table(items, "annotator question value level round current final_value measurement rank") == [
        ("ann", "relation", "independent", "annotation", "1", "false", "required argument", "nominal", "4"),
        ("ann", "revision", "[0, 1, 4]", "annotation", "1", "false", "", "revision", ""),
        ("bo", "relation", "required argument", "expert", "2", "true", "required argument", "nominal", "1"),
    ]
    assert set(table(items, "item split final_level tie marked sentence")) == {
        (items[0].key, "dev", "expert", "false", "hopes | sings", "The baker who sings hopes to sell bread.")
    }


def test_a_range_has_a_row_per_bound_and_formulas_stay_text():
    sentence = SentenceRecord("@home", 0, ["=SUM(A1)", ",", '"ok"'], glued=[0])
    item = ItemRecord(
        "+k", [sentence], {}, judgements=[JudgementRecord("-x", {"mood": [-1, 1]}, {"mood": 4})]
    )
    item.final = FinalLabel({}, "annotation", {"mood": [[-1, 1], [1, 1]]})
    assert table([item], "question value confidence final_value tie", MOOD) == [
        ("mood_lbound", "-1", "4", "", "true"),
        ("mood_ubound", "1", "4", "", "true"),
    ]
    assert table([item], "item annotator document sentence", MOOD)[0] == (
        "'+k",
        "'-x",
        "'@home",
        '\'=SUM(A1), "ok"',
    )


@pytest.mark.parametrize(
    ("value", "cell"), [("-2.5", "-2.5"), (-3, -3), ("-2+3", "'-2+3"), ("\t=1", "'\t=1"), (None, None)]
)
def test_negative_numbers_are_not_escaped(value, cell):
    assert answer_csv.escape_cell(value) == cell
