import io

import openpyxl
import pytest

from annotation.errors import InputError
from annotation.formats import answer_csv, answer_xlsx
from annotation.formats.options import Writing
from annotation.formats.records import JudgementRecord
from annotation.formats.sources import Source
from annotation.formats.table.rows import read_rows
from tests.support.formats import EDER, written
from tests.support.studies import INDEPENDENT, REQUIRED, sample_item


def as_xlsx(items):
    out, writing = io.TextIOWrapper(io.BytesIO()), Writing(EDER)
    answer_xlsx.write(items, out, writing)
    return out.buffer.getvalue(), writing.report.warnings


def by(*names, answers=REQUIRED):
    return [sample_item(0, judgements=[JudgementRecord(name, answers, seconds=1.5) for name in names])]


def test_text_stays_text_and_numbers_are_numbers():
    names = ["=1+1", "{=A1}", "007", "1.10", "2-3", "#N/A", "TRUE", "https://example.org", "<r>&</r>"]
    sheet = openpyxl.load_workbook(io.BytesIO(as_xlsx(by(*names))[0])).active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["B"][1:]] == [
        (n, "s", None) for n in names
    ]
    assert (sheet["G1"].value, sheet["G2"].value) == ("round", 1)


def test_the_workbook_reads_as_the_csv_export_does():
    items = by("=a", "'-b", "c\x07\rd", "_x0041_", answers=INDEPENDENT)
    sources = Source.of("a.xlsx", as_xlsx(items)[0]), Source.of("a.csv", written(answer_csv, items)[0])
    from_xlsx, from_csv = ([row for _, row in read_rows(source, ["item"])] for source in sources)
    assert (from_xlsx, len(from_csv)) == (from_csv, 8)


def test_more_rows_than_excel_has_are_refused(monkeypatch):
    monkeypatch.setattr(answer_xlsx, "MAX_ROWS", 3)
    as_xlsx(by("a", "b"))
    with pytest.raises(InputError, match=r"has 3 rows at most.*Export it as csv"):
        as_xlsx(by("a", "b", "c"))


def test_a_text_that_is_too_long_for_excel_is_cut_with_a_warning():
    items = by("a")
    items[0].sentences[0].tokens.append("😀" * 17_000)
    content, [warning] = as_xlsx(items)
    [(_, row)] = read_rows(Source.of("a.xlsx", content), ["sentence"])
    assert len(row["sentence"].encode("utf-16-le")) // 2 in (32_766, 32_767)
    assert "cut at Excel's 32,767 characters" in warning
