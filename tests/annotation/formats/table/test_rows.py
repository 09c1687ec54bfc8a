import csv
import io
import json
import re
import zipfile
from datetime import datetime

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.formats.registry import sort_by_format
from annotation.formats.sources import Source, open_sources
from annotation.formats.table.rows import MAX_CELL, read_rows
from tests.support.formats import BAKER, conll, workbook


def texts(content, name="t.tsv", encoding=None, report=None):
    source = Source.of(name, content, encoding)
    return [row["text"] for _, row in read_rows(source, ["text"], ["id"], report=report)]


def tsv(cells, end="\n"):
    return "".join(f"{n}\t{cell}{end}" for n, cell in [("id", "text"), *enumerate(cells)])


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "cells",
    [
        ['"The ferry is late.', "It always is.", 'We can walk."', "She shrugged."],
        ['"The ferry is late.', "It always is."],
        ['"The ferry is late."', "She shrugged."],
        ['"Late, again."', '"Yes," she said.'],
        ['"Late, again."', "Well, we walk."],
        ['A 12" record', 'An empty "" string'],
    ],
)
def test_quotation_marks_in_a_corpus_are_text(cells, end):
    assert texts(tsv(cells, end)) == cells
    assert texts(f"A title{end}{tsv(cells, end)}{end}") == cells
    assert texts(end.join(["text", *cells])) == cells


@given(
    st.lists(st.text('a",;\t\n ').map(lambda s: f"{s}.".strip()), min_size=1),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.integers(0, 2),
)
def test_tsv_that_a_spreadsheet_quoted_is_unquoted(cells, quoting, column):
    out = io.StringIO()
    rows = [(["id", "other"], "text"), *(([n, "x"], cell) for n, cell in enumerate(cells))]
    csv.writer(out, "excel-tab", quoting=quoting).writerows([*r[:column], c, *r[column:]] for r, c in rows)
    assert texts(out.getvalue()) == cells


def test_quoted_cells_may_hold_line_breaks_in_a_file_from_unix():
    assert texts('id\ttext\n1\t"One\ntwo"\n2\t"A ""b"""\n') == ["One\ntwo", 'A "b"']
    assert texts('text\tid\tnote\n"A ""b""\tc\nd"\t1\tx\n') == ['A "b"\tc\nd']


def test_cells_that_excel_would_quote_for_their_commas_are_unquoted_with_a_warning():
    report = Report()
    assert texts(tsv(['"Late, again."', "We walk."]), report=report) == ["Late, again.", "We walk."]
    assert "taken for a spreadsheet's" in report.warnings[0]


def test_a_quotation_never_joins_short_rows_silently():
    with pytest.raises(InputError, match="line 2: a quotation mark opens here and closes in line 4"):
        texts('id\ttext\tnote\n1\t"Late.\n2\tYes.\n3\tWalk."\n')


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_of_objects_is_a_table(indent):
    content = json.dumps([{"Text": "One", "id": float("nan")}, {}, {"id": 2, "text": "Two"}], indent=indent)
    rows = list(read_rows(Source.of("t.json", content), ["text"], ["id"]))
    assert [row for _, row in rows] == [{"text": "One", "id": ""}, {"text": "Two", "id": "2"}]
    assert [line for line, _ in rows] == ([2, 7] if indent else [1, 1])


def test_a_json_array_on_one_line_may_be_longer_than_a_line():
    assert len(texts(json.dumps([{"text": "x" * 5000}] * 1000), "t.json")) == 1000


@pytest.mark.parametrize(
    ("content", "message"),
    [('[{"text": "a"},\n7]', "line 2: each row of the array"), ('[{"text": "a"}, {"te', "truncated")],
)
def test_a_faulty_json_array_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        texts(content, "t.json")


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "café…"), ("UTF-16", "雨"), ("Shift_JIS", "雨")])
@pytest.mark.parametrize("layout", ["id\ttext\n1\t%s\n", '[{"text": "%s"}]', '{"text": "%s"}\n'])
def test_another_encoding_is_read_when_named_and_never_guessed(encoding, word, layout):
    content = (layout % word).encode(encoding)
    assert texts(content, encoding=encoding) == [word]
    with pytest.raises(InputError, match=r"not UTF-8 text.*--encoding"):
        texts(content)


@pytest.mark.parametrize("encoding", ["klingon", "base64", "unicode_escape", "a\0"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(InputError, match="is no text encoding"):
        texts(b"text\nx", encoding=encoding)


def test_the_wrong_encoding_is_named():
    with pytest.raises(InputError, match="not UTF-16 text"):
        texts(b"text\nabc\n", encoding="utf-16")


@pytest.mark.parametrize("name", ["t.csv", "t.tsv"])
def test_a_cell_has_a_limit(name):
    assert MAX_CELL == 131_072
    assert texts(f"text\n{'x' * MAX_CELL}\n", name) == ["x" * MAX_CELL]
    with pytest.raises(InputError, match="line 2: a cell may have 131,072 characters"):
        texts(f"text\n{'x' * (MAX_CELL + 1)}\n", name)


def test_a_workbook_gives_its_cells_as_they_are_shown():
    values = ["007", 7, 7.0, 0.1 + 0.2, True, datetime(2024, 2, 3), "'=1", "a_x000D_\nb"]
    content = workbook(Items=[["My study"], [], [None, "ID", " Text"], *([None, 1, v] for v in values)])
    assert texts(content, "t.XLSX") == ["007", "7", "7", "0.3", "true", "2024-02-03", "'=1", "a\r\nb"]


def test_a_formula_gives_its_result_and_a_merged_cell_fills_its_rows():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["text", "one", "two", "", "four"])
        sheet.write_formula("A4", '="thr"&"ee"', value="three")
        sheet.write("B1", "who")
        sheet.merge_range("B2:B4", "Ann")
        sheet.write("B5", 7, book.add_format({"num_format": "000"}))
    rows = [(n, *row.values()) for n, row in read_rows(Source.of("t.xlsx", out.getvalue()), ["text"])]
    assert rows == [(2, "one", "Ann"), (3, "two", "Ann"), (4, "three", "Ann"), (5, "four", "007")]


def test_the_sheet_with_the_table_is_read_and_others_are_named():
    report = Report()
    content = workbook(Notes=[["Read me"]], Items=[["text"], ["One"]], Empty=[])
    assert texts(content, "t.xlsx", report=report) == ["One"]
    assert report.warnings == ["1 case: sheets were passed over for 'Items' (t.xlsx, 'Notes')"]


def test_a_hidden_sheet_is_left_alone():
    book, out = (
        openpyxl.load_workbook(io.BytesIO(workbook(A=[["text"], ["a"]], B=[["text"], ["b"]]))),
        io.BytesIO(),
    )
    book["B"].sheet_state = "hidden"
    book.save(out)
    assert texts(out.getvalue(), "t.xlsx") == ["a"]


def with_sheet(change):
    out = io.BytesIO()
    source = zipfile.ZipFile(io.BytesIO(workbook(Items=[["text"], ["One"], ["Two"]])))
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, change(source.read(name)) if "sheet1" in name else source.read(name))
    return out.getvalue()


def test_a_sheet_that_states_a_wrong_size_is_read_whole():
    assert texts(with_sheet(lambda xml: xml.replace(b"A1:A3", b"A1:A2")), "t.xlsx") == ["One", "Two"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: workbook(A=[["text"], ["a"]], B=[["text"], ["b"]]), "'A' and 'B' each hold a table"),
        (lambda: workbook(A=[["text"], ["=B1"]]), "line 2: the formula in A2 has no result"),
        (lambda: workbook(A=[["text"], ["#NAME?"]]), "line 2: the cell A2 shows the error #NAME?"),
        (lambda: workbook(A=[["text"], ["_x0000_"]]), "line 2: an _x escape"),
        (lambda: workbook(A=[]), "no sheet has a header"),
        (lambda: workbook(A=[["text"]])[:-40], "damaged"),
        (lambda: b"text\nOne\n", "no .xlsx workbook"),
        (lambda: with_sheet(lambda xml: xml[:-60]), "damaged"),
        (lambda: with_sheet(lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml), "damaged"),
        (lambda: with_sheet(lambda xml: xml + b" " * 20_000_000), "unpacks to over 300 times its size"),
    ],
)
def test_a_faulty_workbook_is_refused(make, message):
    with pytest.raises(InputError, match=re.escape(message)):
        texts(make(), "t.xlsx")


def test_workbooks_and_arrays_in_a_folder_are_tables_only_if_they_have_a_text(tmp_path):
    (tmp_path / "a.conll").write_text(conll(BAKER))
    (tmp_path / "budget.xlsx").write_bytes(workbook(A=[["month", "cost"]]))
    (tmp_path / "files.json").write_text('[{"file": "a.conll"}]')
    (tmp_path / "items.json").write_text('[\n {\n  "text": "One"\n }\n]')
    (tmp_path / "items.xlsx").write_bytes(workbook(A=[["id", "Text"]]))
    (tmp_path / "~$items.xlsx").write_bytes(b"lock")
    with open_sources([tmp_path, tmp_path / "budget.xlsx"]) as sources:
        tables = sort_by_format(sources, None, Report())["table"]
    assert [source.name.split("/")[-1] for source in tables] == ["items.json", "items.xlsx", "budget.xlsx"]
