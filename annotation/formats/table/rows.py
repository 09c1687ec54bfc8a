"""The one reader of people's tables: CSV, TSV, Excel workbooks, JSONL and JSON arrays."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from annotation.formats.json_array import read_array
from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.table.quoting import Marks, breaks_a_cell, quotation_marks
from annotation.formats.table.workbooks import Sheet, is_workbook, open_sheets
from annotation.words import column_key

Row = dict[str, str]

SEPARATORS = ",\t;|"
# A table of one column has no separator, so every comma in it is text.
NO_SEPARATOR = "\x1f"
HEADER_WITHIN = 30
MAX_COLUMNS = 2000
MAX_CELL = csv.field_size_limit()
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_JSON_ARRAY = re.compile(r'\s*\[\s*(\{\s*["}]|\]\s*$)')
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_TOO_DEEP = "it nests too deeply"


def read_rows(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
    report: Report | None = None,
) -> Iterator[tuple[int, Row]]:
    """Stream a table's rows, each with the number of the line on which it begins.

    The header is the line near the top that has the `required` columns, whatever their case and
    spacing; titles above it, empty rows and repeats of it are passed over. `headers` says which
    header holds a column, where the user calls it something else.

    A row has the `required` and `optional` columns under the names given here, and any others under
    their `column_key`. An optional column that the table lacks is absent. Every cell is text with no
    space around it: an empty cell or JSON null is "", and other JSON values are written as JSON.
    A table that cannot be read raises InputError with its file and line. `report` gets the doubts
    that need not stop the reading, such as sheets that were passed over.
    """
    headers = headers or {}
    names = {column_key(name): name for name in (*required, *optional) if name not in headers}
    names |= {column_key(header): name for name, header in headers.items()}
    # A column that the user pointed to must be there, even if it is optional.
    needed = {name: headers.get(name, name) for name in (*required, *headers)}
    columns = _Columns(source, names, needed)
    report = report or Report()
    if source.name.lower().endswith(OTHER_WORKBOOKS):
        source.fail("this kind of workbook cannot be read. Save it as .xlsx or CSV.")
    if is_workbook(source.name):
        return _sheet_rows(source, columns, report)
    head = source.head()
    if is_json_array(head):
        return _object_rows(read_array(source, "a JSON array"), columns, in_array=True)
    if source.name.lower().endswith((".jsonl", ".ndjson")) or head.lstrip().startswith("{"):
        lines = ((line, text) for line, text in enumerate(source.lines(), 1) if text.strip())
        return _object_rows(lines, columns, in_array=False)
    return _separated_rows(source, columns, report)


def no_text_column(row: Row) -> str:
    found = ", ".join(repr(name[:40]) for name in list(row)[:20])
    return (
        f"there is no column 'text'. Found: {found}. Rename one, or write text=HEADER under "
        "Column names in the page's options, or after --column."
    )


def is_json_array(head: str) -> bool:
    return bool(_JSON_ARRAY.match(head))


def table_head(source: Source) -> str:
    """As `Source.head`, but a workbook gives the first rows of its sheets, as TSV."""
    if not is_workbook(source.name):
        return source.head()
    with open_sheets(source) as sheets:
        tops = [sheet.top(HEADER_WITHIN) for sheet in sheets]
    return "".join("\t".join(cell[:100] for cell in row) + "\n" for top in tops for row in top if any(row))


def defuse(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. `read_rows` undoes this."""
    return f"'{text}" if _FORMULA.match(text) else text


class _Columns:
    def __init__(self, source: Source, names: dict[str, str], needed: dict[str, str]) -> None:
        self.source = source
        # "Event 1" is as good as "event1".
        self.names = {re.sub(r"(?<=[^\W\d_])(?=\d+$)", "_", key): name for key, name in names.items()} | names
        self.needed = needed
        self.expected = set(names.values())

    def found(self, header: Iterable[str]) -> set[str]:
        return {self.names[key] for key in map(column_key, header) if key in self.names}

    def name(self, header: Sequence[str], line: int, within: str = "") -> list[str]:
        """The name of each column; "" for one that is not read."""
        found = self.found(header)
        if missing := [repr(shown) for name, shown in self.needed.items() if name not in found]:
            seen = ", ".join(repr(cell.strip()[:40]) for cell in header[:20] if cell.strip()) or "nothing"
            self.source.fail(f"there is no column {' or '.join(missing)}{within}. Found: {seen}.", line)
        if len(header) > MAX_COLUMNS:
            self.source.fail(f"a table may have {MAX_COLUMNS:,} columns at most.", line)
        keys = map(column_key, header)
        names = [self.names.get(key, "" if key in self.expected else key) for key in keys]
        if twice := sorted(name for name in found if names.count(name) > 1):
            self.source.fail(f"two columns are named {twice[0]!r}. Rename or remove one.", line)
        return names


def _sheet_rows(source: Source, columns: _Columns, report: Report) -> Iterator[tuple[int, Row]]:
    with open_sheets(source) as sheets:
        sheet, start, header = _find_sheet(sheets, columns, report)
        while not header[-1]:
            header.pop()
        names = columns.name(header, start)
        for line, cells in sheet.rows(start + 1, len(header)):
            if max(map(len, cells)) > MAX_CELL:
                source.fail(f"a cell may have {MAX_CELL:,} characters at most.", line)
            if _UNSTORABLE.search("".join(cells)):
                source.fail("an _x escape here stands for no character of text.", line)
            if cells != header:
                yield line, {name: cell for name, cell in zip(names, cells, strict=True) if name}


def _find_sheet(sheets: list[Sheet], columns: _Columns, report: Report) -> tuple[Sheet, int, list[str]]:
    """The sheet with the most expected columns, the number of its header's row, and that header."""
    tables = []
    for sheet in sheets:
        if rows := [(number, row) for number, row in enumerate(sheet.top(HEADER_WITHIN), 1) if any(row)]:
            number, header = max(rows, key=lambda r: (len(columns.found(r[1])), sum(map(bool, r[1])) > 1))
            tables.append((len(columns.found(header)), sheet, number, header))
    if not tables:
        columns.source.fail(f"no sheet has a header within its first {HEADER_WITHIN} rows.")
    most, sheet, number, header = max(tables, key=lambda table: table[0])
    if most and len(equals := [repr(one.title) for found, one, *_ in tables if found == most]) > 1:
        columns.source.fail(
            f"the sheets {' and '.join(equals[:5])} each hold a table. "
            "Hide all but one, or put their rows on one sheet."
        )
    for title in (other.title for _, other, *_ in tables if other is not sheet):
        report.warn(f"sheets were passed over for {sheet.title!r}", f"{columns.source.name}, {title!r}")
    return sheet, number, header


def _separated_rows(source: Source, columns: _Columns, report: Report) -> Iterator[tuple[int, Row]]:
    lines = source.lines()
    top = list(islice(lines, HEADER_WITHIN))
    start, separator = _find_header(top, columns)
    marks = Marks.QUOTING
    if separator == "\t" or (separator == NO_SEPARATOR and source.name.lower().endswith((".tsv", ".tab"))):
        marks = quotation_marks(islice(source.lines(), start, None))
    if marks is Marks.LIKELY_QUOTING:
        report.warn(
            "quotation marks around whole cells were taken for a spreadsheet's, and removed", source.name
        )
    records = _records(chain(top[start:], lines), separator, start + 1, source, marks is not Marks.TEXT)
    line, header = next(records, (1, []))
    names = columns.name(header, line)
    for line, cells in records:
        if cells == header:
            continue
        if any(cells[len(names) :]):
            columns.source.fail(
                f"this row has {len(cells)} cells, but the header has {len(names)}. "
                f"Put double quotes around a cell that holds {separator!r}.",
                line,
            )
        cells += [""] * (len(names) - len(cells))
        yield line, {name: _restored(cell) for name, cell in zip(names, cells, strict=False) if name}


def _find_header(top: Sequence[str], columns: _Columns) -> tuple[int, str]:
    """The line and separator that give the most expected columns; the first of equals."""
    best, most = (0, ","), (0, False)
    for index, line in enumerate(top):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            score = (len(columns.found(cells)), len(cells) > 1)
            # Splitting a line counts for a separator, but is no reason to prefer a later line to a header.
            if score[0] > most[0] or (score > most and (index == best[0] or not most[1] + most[0])):
                best, most = (index, separator if len(cells) > 1 else NO_SEPARATOR), score
    return best


def _records(
    lines: Iterator[str], separator: str, line: int, source: Source, quoted: bool
) -> Iterator[tuple[int, list[str]]]:
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    quote = '"' if quoted else None
    reader = csv.reader(
        remembered(), delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    header, proven = "", separator != "\t"
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                source.fail(f"a cell may have {MAX_CELL:,} characters at most. Is a quote left open?", line)
            if len(taken) > 1 or separator not in ("\t", NO_SEPARATOR):
                advice = "Quote the whole cell and double those inside it."
                source.fail(f"a cell's double quotes do not pair up. {advice}", line)
            # Most programs write TSV with no quoting, and a sentence may well begin with a quote.
            cells = taken[0].split(separator)
        header = header or taken[0]
        # Only a program that quotes its cells doubles the marks inside them.
        proven = proven or '"' in header or '""' in "".join(taken)
        if len(taken) > 1 and not proven and _are_rows(taken, header, cells):
            source.fail(
                f"a quotation mark opens here and closes in line {line + len(taken) - 1}, which would join "
                "these rows. If the marks are text, give every line as many tabs as the header has.",
                line,
            )
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield line, cells
        line += len(taken)
        taken.clear()


def _are_rows(lines: list[str], header: str, cells: list[str]) -> bool:
    """Whether the lines that quotation marks joined into these cells look like rows of their own."""
    swallowed = any("\t" in cell and "\n" in cell for cell in cells)
    return swallowed and all("\t" in line for line in lines) and not breaks_a_cell(lines[0], header)


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _object_rows(
    records: Iterable[tuple[int, Any]], columns: _Columns, *, in_array: bool
) -> Iterator[tuple[int, Row]]:
    """`records` are the decoded rows of an array, or else lines of JSON text."""
    part, within = ("row of the array", " in the JSON array") if in_array else ("line", "")
    keys: list[str] | None = None
    names: list[str] = []
    for line, given in records:
        try:
            record = given if in_array else json.loads(given.lstrip("\ufeff"))
            if not isinstance(record, dict):
                raise ValueError("it is another kind of value")
            cells = [_json_cell(value) for value in record.values()]
        except (ValueError, RecursionError) as error:
            reason = _TOO_DEEP if isinstance(error, RecursionError) else getattr(error, "msg", error)
            columns.source.fail(f"each {part} must be one JSON object ({reason}).", line)
        if any(map(_UNSTORABLE.search, chain(record, cells))):
            columns.source.fail("a \\u escape here stands for no character of text.", line)
        if any(cells):
            if keys != list(record):
                keys = list(record)
                names = columns.name(keys, line, within)
            yield line, {name: cell for name, cell in zip(names, cells, strict=True) if name}


def _json_cell(value: Any) -> str:
    # pandas writes NaN for an empty cell.
    if value is None or value != value:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
