"""A table in any layout as one row for each answer, with only the columns that mean what ours do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import get_args

from annotation.errors import InputError
from annotation.formats import jsonl_schema
from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.table.rows import Row, read_rows
from annotation.words import column_key
from qc.stats.scales import Level, folded
from qc.stats.wide import ITEM_HEADERS, PERSON_HEADERS, Doubt, NotWide, Shape, Survey

LEVELS = (*get_args(jsonl_schema.Level), "gold")
MAX_ROWS = 10_000_000

_REQUIRED = ("item", "annotator", "value")
_STANDING = ("level", "round", "current")
_OPTIONAL = ("question", "confidence", *_STANDING, "role", "measurement", "rank", "further")
# What only an export's columns are trusted to mean.
_EXPORTED = ("further", "standing", "example", "suggested", "final_value", "final_level")
_KEYS = (*ITEM_HEADERS, *PERSON_HEADERS)
_OTHER_HEADERS = (
    "Point to other headers with --column, as in annotator=WorkerId, "
    "or name the columns of a table that has one for each coder with --coders."
)

Rows = Iterator[tuple[int, Row]]


@dataclass
class Layout:
    source: Source
    headers: Mapping[str, str] = field(default_factory=dict)
    coders: Sequence[str] = ()
    ignore: Sequence[str] = ()
    max_rows: int = MAX_ROWS
    machines: Sequence[str] = ()
    # Once rows are read: what was assumed, and what to tell the user about a repeated answer.
    warnings: list[str] = field(default_factory=list)
    report: Report = field(default_factory=Report)
    repeat_advice: str = "Keep one of the two rows."

    def rows(self) -> Rows:
        pointed = self.headers.keys() & {"annotator", "value"}
        if self.coders and pointed:
            raise InputError("With --coders, a table has no annotator or value column.")
        if self.coders:
            return self._limited(self._wide(), "answers")
        try:
            return self._limited(self._long(self._first(_REQUIRED, _OPTIONAL)), "rows")
        except InputError as error:
            first = self._first((), _KEYS)
            if not first or first.keys() >= set(_REQUIRED):
                raise
            if not (pointed or "value" in first or first.keys() >= {"item", "annotator"}):
                with suppress(NotWide):
                    return self._limited(self._wide(), "answers")
            raise InputError(f"{error} {_OTHER_HEADERS}") from error

    def _first(self, required: Sequence[str], optional: Sequence[str]) -> Row:
        return next(self._read(required, optional), (0, {}))[1]

    def _read(self, required: Sequence[str], optional: Sequence[str], report: Report | None = None) -> Rows:
        rows = read_rows(self.source, required, optional, self.headers, report)
        if not (ignored := set(map(column_key, self.ignore)) - {*required, *self.headers}):
            return rows
        return ((line, {key: row[key] for key in row if key not in ignored}) for line, row in rows)

    def _limited(self, rows: Rows, unit: str) -> Rows:
        for number, (line, row) in enumerate(rows):
            if number == self.max_rows:
                self.source.fail(f"a table may have {self.max_rows:,} {unit} at most.", line)
            yield line, row

    def _long(self, first: Row) -> Rows:
        foreign = set() if self._is_export(first) else {*_STANDING, *_EXPORTED}
        if foreign and first.get("measurement", "").casefold() not in get_args(Level):
            foreign |= {"measurement", "rank"}
        if unread := [name for name in _STANDING if name in foreign and name in first]:
            self.warnings.append(
                f"Every row counts, whatever its {' and '.join(unread)}: "
                "this is no export of Vendler's, which has level, round and current."
            )
            self.repeat_advice += f" For an alpha in each {unread[0]}, give --column question={unread[0]}."
        else:
            self.repeat_advice += " Several labels go into one cell, as in joy;fear."
        for line, row in self._read(_REQUIRED, _OPTIONAL, self.report):
            for name in foreign:
                row.pop(name, None)
            yield line, row

    def _is_export(self, first: Row) -> bool:
        """Whether it has level, round and current or, if somebody removed some, only Vendler's levels."""
        if all(name in first for name in _STANDING):
            return True
        levels = set()
        for _, row in self._limited(self._read(_REQUIRED, _OPTIONAL), "rows"):
            if (level := level_name(row.get("level", ""))) not in LEVELS:
                return False
            levels.add(level)
        return "annotation" in levels

    def _wide(self) -> Rows:
        coders = list({column_key(coder): coder for coder in self.coders}.values())
        survey = Survey(self._limited(self._read((), (*_KEYS, *coders)), "rows"))
        try:
            shape = survey.shape(coders, self.warnings, list(map(column_key, self.machines)))
        except Doubt as error:
            self.source.fail(f"{error} {_OTHER_HEADERS}")
        self.repeat_advice = f"Keep one of the two rows. {_OTHER_HEADERS}"
        return self._cells(shape)

    def _cells(self, shape: Shape) -> Rows:
        # Passing the columns by name makes `read_rows` refuse two that share a header.
        for line, row in self._read((), (*_KEYS, *shape.columns), self.report):
            key = row.get(shape.key, "") if shape.key else f"line {line}"
            if folded(key).rstrip(":") in ("total", "totals", "sum", "mean", "average"):
                self.warnings.append(f"The row {key!r} on line {line} was left out.")
                continue
            shared = {"question": row.get("question", "")} if shape.questions else {}
            if "gold" not in shape.columns and not shape.turned:
                shared["gold"] = row.get("gold", "")
            for column, value in row.items():
                if value and column in shape.columns:
                    item, coder = (column, key) if shape.turned else (key, column)
                    yield line, {"item": item, "annotator": coder, "value": value, **shared}


@lru_cache(maxsize=256)
def level_name(cell: str) -> str:
    return folded(cell).replace(" ", "_")
