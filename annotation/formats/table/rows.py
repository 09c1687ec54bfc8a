"""The one reader of people's tables: CSV, TSV, semicolon-separated and JSONL."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from annotation.errors import InputError
from annotation.formats.sources import Source

Row = dict[str, str]

SEPARATORS = ",\t;|"
# A table of one column has no separator, so every comma in it is text.
NO_SEPARATOR = "\x1f"
HEADER_WITHIN = 30
MAX_COLUMNS = 2000

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_JSON_ARRAY = re.compile(r'\s*\[\s*\{\s*"')
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def read_rows(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
) -> Iterator[tuple[int, Row]]:
    """Stream a table's rows, each with the number of the line on which it begins.

    The header is the line near the top that has the `required` columns, whatever their case and
    spacing; titles above it, empty rows and repeats of it are passed over. `headers` says which
    header holds a column, where the user calls it something else.

    A row has the `required` and `optional` columns under the names given here, and any others under
    their `column_key`. An optional column that the table lacks is absent. Every cell is text with no
    space around it: an empty cell or JSON null is "", and other JSON values are written as JSON.
    A table that cannot be read raises InputError with its file and line.
    """
    headers = headers or {}
    names = {column_key(name): name for name in (*required, *optional) if name not in headers}
    names |= {column_key(header): name for name, header in headers.items()}
    # A column that the user pointed to must be there, even if it is optional.
    needed = {name: headers.get(name, name) for name in (*required, *headers)}
    columns = _Columns(source.name, names, needed)
    lines = _storable_lines(source)
    top = list(islice(lines, HEADER_WITHIN))
    if _JSON_ARRAY.match("".join(top)):
        message = (
            "this is a JSON array, but a table has one object a line. `jq -c '.[] | .data // .'` converts it."
        )
        raise InputError(message, source.name)
    if source.name.lower().endswith((".jsonl", ".ndjson")) or "".join(top).lstrip().startswith("{"):
        return _json_rows(chain(top, lines), columns)
    return _separated_rows(top, lines, columns)


def column_key(header: str) -> str:
    """A header without the differences that people do not mean: "Item ID " gives "item_id"."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", " ", header).strip().casefold().replace(" ", "_")


def defuse(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. `read_rows` undoes this."""
    return f"'{text}" if _FORMULA.match(text) else text


class _Columns:
    def __init__(self, source: str, names: dict[str, str], needed: dict[str, str]) -> None:
        self.source = source
        # "Event 1" is as good as "event1".
        self.names = {re.sub(r"(?<=[^\W\d_])(?=\d+$)", "_", key): name for key, name in names.items()} | names
        self.needed = needed
        self.expected = set(names.values())

    def found(self, header: Iterable[str]) -> set[str]:
        return {self.names[key] for key in map(column_key, header) if key in self.names}

    def name(self, header: Sequence[str], line: int) -> list[str]:
        """The name of each column; "" for one that is not read."""
        found = self.found(header)
        if missing := [repr(shown) for name, shown in self.needed.items() if name not in found]:
            seen = ", ".join(repr(cell.strip()[:40]) for cell in header[:20] if cell.strip()) or "nothing"
            raise InputError(f"there is no column {' or '.join(missing)}. Found: {seen}.", self.source, line)
        if len(header) > MAX_COLUMNS:
            raise InputError(f"a table may have {MAX_COLUMNS:,} columns at most.", self.source, line)
        keys = map(column_key, header)
        names = [self.names.get(key, "" if key in self.expected else key) for key in keys]
        if twice := sorted(name for name in found if names.count(name) > 1):
            raise InputError(f"two columns are named {twice[0]!r}. Rename or remove one.", self.source, line)
        return names


def _storable_lines(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.lines(), 1):
        if "\x00" in line:
            raise InputError("this is not UTF-8 text. Save it as UTF-8 and try again.", source.name, number)
        yield line


def _separated_rows(top: list[str], rest: Iterator[str], columns: _Columns) -> Iterator[tuple[int, Row]]:
    start, separator = _find_header(top, columns)
    records = _records(chain(top[start:], rest), separator, start + 1, columns.source)
    line, header = next(records, (1, []))
    names = columns.name(header, line)
    for line, cells in records:
        if cells == header:
            continue
        if any(cells[len(names) :]):
            raise InputError(
                f"this row has {len(cells)} cells, but the header has {len(names)}. "
                f"Put double quotes around a cell that holds {separator!r}.",
                columns.source,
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
            # Further cells tell separators apart, but do not make a later line the better header.
            if score[0] > most[0] or (score > most and (index == best[0] or not most[1] + most[0])):
                best, most = (index, separator if len(cells) > 1 else NO_SEPARATOR), score
    return best


def _records(lines: Iterator[str], separator: str, line: int, source: str) -> Iterator[tuple[int, list[str]]]:
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                message = (
                    f"a cell may have {csv.field_size_limit():,} characters at most. Is a quote left open?"
                )
                raise InputError(message, source, line) from error
            if len(taken) > 1 or separator not in ("\t", NO_SEPARATOR):
                message = (
                    "a cell's double quotes do not pair up. Quote the whole cell and double those inside it."
                )
                raise InputError(message, source, line) from error
            # Most programs write TSV with no quoting, and a sentence may well begin with a quote.
            cells = taken[0].split(separator)
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield line, cells
        line += len(taken)
        taken.clear()


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _json_rows(lines: Iterable[str], columns: _Columns) -> Iterator[tuple[int, Row]]:
    keys: list[str] | None = None
    names: list[str] = []
    for line, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            record = json.loads(text.lstrip("\ufeff"))
            if not isinstance(record, dict):
                raise ValueError("it is another kind of value")
            cells = [_json_cell(value) for value in record.values()]
        except (ValueError, RecursionError) as error:
            reason = (
                "it nests too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
            )
            raise InputError(
                f"each line must be one JSON object ({reason}).", columns.source, line
            ) from error
        if any(map(_UNSTORABLE.search, chain(record, cells))):
            raise InputError("a \\u escape here stands for no character of text.", columns.source, line)
        if any(cells):
            if keys != list(record):
                keys = list(record)
                names = columns.name(keys, line)
            yield line, {name: cell for name, cell in zip(names, cells, strict=True) if name}


def _json_cell(value: Any) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
