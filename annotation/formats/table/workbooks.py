"""The sheets of an Excel workbook as rows of text."""

import re
import shutil
import tempfile
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time
from functools import cache
from itertools import islice
from typing import IO, Any

from annotation.errors import InputError
from annotation.formats.sources import Source, check_zip

SUFFIXES = (".xlsx", ".xlsm")
MAX_ROWS = 1_048_576
# Sheets are streamed. The workbook's table of texts and its other parts are held in memory.
MAX_TEXTS = 256 * 1024**2
MAX_PART = 16 * 1024**2

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})["']""")


def is_workbook(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


@contextmanager
def open_sheets(source: Source) -> Iterator[list["Sheet"]]:
    """The sheets that Excel shows."""
    with ExitStack() as stack:
        # Read from a copy: openpyxl seeks back often, and inside a zip each seek unpacks the file again.
        file = stack.enter_context(tempfile.TemporaryFile())
        with source.open() as stream:
            shutil.copyfileobj(stream, file)

        @cache
        def load(results: bool) -> Any:
            from openpyxl import load_workbook

            with warnings.catch_warnings(action="ignore"):
                book = load_workbook(file, read_only=True, data_only=results, keep_links=False)
            stack.callback(book.close)
            return book

        with _reading(source):
            _check_size(file, source)
            titles = [sheet.title for sheet in load(False).worksheets if sheet.sheet_state == "visible"]
        yield [Sheet(source, title, load) for title in titles]


class Sheet:
    def __init__(self, source: Source, title: str, load: Callable[[bool], Any]) -> None:
        self.source, self.title, self._load = source, title, load

    def top(self, count: int) -> list[list[str]]:
        """The first rows, for finding the header."""
        with _reading(self.source):
            return [[_text(cell) for cell in row] for row in islice(self._cells(False, 1, None), count)]

    def rows(self, first: int, width: int) -> Iterator[tuple[int, list[str]]]:
        """Rows with their numbers. A merged cell counts for each of its rows, and a formula as its result."""
        results: Iterator[tuple[int, Any]] | None = None
        with _reading(self.source):
            merged = self._merged()
            filled: dict[int, tuple[int, str]] = {}
            for number, row in enumerate(self._cells(False, first, width), first):
                if number > MAX_ROWS:
                    self.source.fail(f"a sheet may have {MAX_ROWS:,} rows at most.")
                if any(cell.data_type == "f" for cell in row):
                    results = results or enumerate(self._cells(True, first, width), first)
                    computed = next(cells for at, cells in results if at == number)
                    row = [self._result(*pair, number) for pair in zip(row, computed, strict=True)]
                for cell in row:
                    # #N/A is how a spreadsheet says "missing".
                    if cell.data_type == "e" and cell.value != "#N/A":
                        self.source.fail(f"the cell {cell.coordinate} shows the error {cell.value}.", number)
                cells = [_text(cell) for cell in row]
                for column, last in merged.get(number, ()):
                    if column < width:
                        filled[column] = (last, cells[column])
                if any(cells):
                    for column, (last, text) in filled.items():
                        cells[column] = text if number <= last else cells[column]
                    yield number, cells

    def _cells(self, results: bool, first: int, width: int | None) -> Iterator[Any]:
        sheet = self._load(results)[self.title]
        sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
        return sheet.iter_rows(min_row=first, max_col=width)

    def _result(self, cell: Any, computed: Any, number: int) -> Any:
        if cell.data_type == "f" and computed.value is None and computed.data_type != "str":
            advice = "Open the workbook in Excel and save it."
            self.source.fail(f"the formula in {cell.coordinate} has no result. {advice}", number)
        return computed

    def _merged(self) -> dict[int, set[tuple[int, int]]]:
        """By first row, each merged cell's column and last row. openpyxl's streaming leaves them out."""
        from openpyxl.utils import column_index_from_string

        merged, tail = defaultdict(set), b""
        with self._load(False)[self.title]._get_source() as xml:
            while chunk := xml.read(1024**2):
                for column, first, last in _MERGED.findall(tail + chunk):
                    merged[int(first)].add((column_index_from_string(column.decode()) - 1, int(last)))
                tail = chunk[-64:]
        return merged


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    # openpyxl has no error of its own for a damaged file: it raises whatever its parsers do.
    except Exception:
        source.fail("this is no .xlsx workbook, or it is damaged or protected by a password.")


def _check_size(file: IO[bytes], source: Source) -> None:
    with zipfile.ZipFile(file) as archive:
        check_zip(archive, source.size, source.name, "workbook")
        for entry in archive.infolist():
            name = entry.filename.lower()
            most = MAX_TEXTS if "sharedstrings" in name else MAX_PART
            if entry.file_size > most and not re.search("/(worksheets|media)/|calcchain|pivotcache", name):
                message = f"the workbook is too large: {entry.filename} unpacks to over {most >> 20} MB."
                source.fail(f"{message} Save its sheet as CSV.")


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return (_ESCAPE.sub(lambda match: chr(int(match[1], 16)), value) if "_x" in value else value).strip()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e15):
        return f"{value:.15g}"  # Excel's own precision: 0.1 + 0.2 shows as 0.3.
    if isinstance(value, int | float):
        # The format 000 shows the id 7 as 007.
        shown = cell.number_format
        return str(int(value)).zfill(0 if shown.strip("0") else len(shown))
    return str(value)
