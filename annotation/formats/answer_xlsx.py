"""The table of answers as an Excel workbook, in which text stays text."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from annotation.errors import InputError
from annotation.formats.answer_csv import COLUMNS, answer_rows, item_cells, layout
from annotation.formats.options import Writing
from annotation.formats.records import ItemRecord, Record, Report
from annotation.formats.table.workbooks import MAX_ROWS

# Excel's limits. It counts UTF-16 units, and keeps 15 digits of a number.
MAX_CELL = 32_767
MAX_NUMBER = 10**15


def write(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    """`out` must be a file, to whose bytes the workbook goes."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as scratch:
        book = Workbook(out.buffer, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet("Answers")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(COLUMNS) - 1, 14)
        sheet.write_row(0, 0, COLUMNS, book.add_format({"bold": True}))
        try:
            for number, row in enumerate(_rows(records, writing), 1):
                if number >= MAX_ROWS:
                    raise InputError(
                        f"A sheet in Excel has {MAX_ROWS:,} rows at most, and this study has more answers. "
                        "Export it as csv."
                    )
                for column, value in enumerate(row):
                    _put(sheet, number, column, value, writing.report)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The system's own error, such as a full disk.
        finally:
            sheet.row_data_fh.close()  # XlsxWriter has no call that abandons a workbook.


def _rows(records: Iterable[Record], writing: Writing) -> Iterator[tuple[Any, ...]]:
    for item in records:
        if isinstance(item, ItemRecord) and item.judgements:
            about = item_cells(item, writing.protocol)
            for number, (row, asking) in enumerate(answer_rows(item, writing.protocol, lambda value: value)):
                yield (*row, *about, *asking, "" if number else layout(item))


def _put(sheet: Any, row: int, column: int, value: Any, report: Report) -> None:
    if value is None or value == "":
        return
    if not isinstance(value, str) and abs(value) < MAX_NUMBER:
        sheet.write_number(row, column, value)
        return
    text = str(value)
    if 2 * len(text) > MAX_CELL and len(units := text.encode("utf-16-le")) > 2 * MAX_CELL:
        text = units[: 2 * MAX_CELL].decode("utf-16-le", "ignore")
        report.warn(f"cells were cut at Excel's {MAX_CELL:,} characters; csv keeps them", f"row {row + 1}")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for markup of its own. In parts, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
