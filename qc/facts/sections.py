"""Sections and their tables, which hold figures as values until they are written out. Imports no Django."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotation.markup import as_markdown
from qc.facts import wording
from qc.stats.sheets import write_csv


class Style(NamedTuple):
    show: Callable[[Any], str]
    is_number: bool = True
    # Where a value is a sequence: the CSV column of each of its parts.
    parts: tuple[str, ...] = ()
    # What stands for None.
    missing: str = ""
    is_code: bool = False


def _between(show: Callable[[float], str]) -> Callable[[Sequence[float]], str]:
    return lambda bounds: f"{show(bounds[0])} to {show(bounds[1])}"


def _record(record: Sequence[float]) -> str:
    return "{} of {} ({:.0%} to {:.0%})".format(*record)


TEXT = Style(str, is_number=False)
# A name from a protocol, or a pseudonym.
CODE = Style(str, is_number=False, is_code=True)
COUNT = Style("{:,}".format)
SHARE = Style(wording.percent, missing="–")
TENTHS = Style("{:,.1f}".format)
COEFFICIENT = Style("{:z.3f}".format, missing="undefined")
INTERVAL = Style(_between(COEFFICIENT.show), parts=("low", "high"))
ACCURACY = Style(wording.precise_percent)
ACCURACY_INTERVAL = Style(_between(ACCURACY.show), parts=("low", "high"))
MARKS = Style(lambda marks: wording.span(marks[0], marks[1], "{:.0%}".format), parts=("lowest", "highest"))
RECORD = Style(_record, parts=("agreed", "checked", "low", "high"))


@dataclass(frozen=True)
class Table:
    # Of its files. No two tables share one.
    name: str
    caption: str
    columns: dict[str, Style]
    rows: Sequence[Sequence[Any]]

    def shown(self) -> list[list[tuple[str, Style]]]:
        return [
            [
                (style.missing if value is None else style.show(value), style)
                for value, style in self._cells(row)
            ]
            for row in self.rows
        ]

    def markdown(self) -> str:
        def cell(text: str, style: Style) -> str:
            return f"`{re.sub(r'[|`]', '', ' '.join(text.split()))}`" if style.is_code else as_markdown(text)

        header, *rows = [
            map(as_markdown, self.columns),
            *([cell(*one) for one in row] for row in self.shown()),
        ]
        head, *body = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
        return "\n".join([head, "|---" * len(self.columns) + "|", *body])

    def csv(self) -> str:
        """Unrounded, with a column for each number."""
        header = [
            f"{title} {part}".strip() for title, style in self.columns.items() for part in style.parts or [""]
        ]
        out = io.StringIO()
        write_csv([header, *(list(self._flat(row)) for row in self.rows)], out)
        return out.getvalue()

    def _flat(self, row: Sequence[Any]) -> Iterator[Any]:
        for value, style in self._cells(row):
            yield from (value or [None] * len(style.parts)) if style.parts else [value]

    def _cells(self, row: Sequence[Any]) -> Iterator[tuple[Any, Style]]:
        return zip(row, self.columns.values(), strict=True)


class Plot(NamedTuple):
    # One that `qc.stats.plots` draws, with the data of its panels.
    name: str
    panels: list[dict[str, Any]]
    # For those who cannot see it.
    description: str


@dataclass(frozen=True)
class Section:
    title: str
    # Markdown. Users' text goes through `as_markdown` first.
    text: str = ""
    table: Table | None = None
    plot: Plot | None = None
    in_report: bool = True
    # A card is public, so it gets no table of single people.
    in_card: bool = False

    def markdown(self) -> str:
        blocks = (f"## {self.title}", self.text, self.table and self.table.markdown())
        return "\n\n".join(block for block in blocks if block) + "\n"


def bounds(row: dict[str, Any], prefix: str = "") -> list[float] | None:
    """The value for a column of intervals."""
    return None if row[f"{prefix}low"] is None else [row[f"{prefix}low"], row[f"{prefix}high"]]
