"""Whether the quotation marks in a TSV file are a spreadsheet's quoting or a corpus's text."""

import re
from collections.abc import Iterator
from enum import Enum, auto

_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
# Spreadsheets quote a cell that holds their list separator, even between tabs.
_LIST_SEPARATORS = ",;"


class Marks(Enum):
    TEXT = auto()
    QUOTING = auto()
    # A spreadsheet would write just this, and so could a corpus in which whole cells are quotations.
    LIKELY_QUOTING = auto()


def quotation_marks(lines: Iterator[str]) -> Marks:
    """They are text unless the file is as a spreadsheet would write it. `lines` begin with the header."""
    header = next(lines, "")
    if any(_QUOTED.fullmatch(cell.strip()) for cell in header.split("\t")):
        return Marks.QUOTING
    tabs = header.count("\t")
    stray = doubled = False
    # Commas and semicolons: `bare` has those in unquoted cells, and `reasons` those in each quoted one.
    bare: set[str] = set()
    reasons: set[frozenset[str]] = set()
    for line in lines:
        if '"' not in line:
            bare.update(_separators(line))
            continue
        found = line.count("\t")
        if line.count('"') % 2 and (found < tabs or breaks_a_cell(line, header)):
            return Marks.QUOTING
        if found > tabs and line.rstrip().count("\t") > tabs:
            return Marks.QUOTING
        for cell in line.split("\t"):
            if '"' not in cell:
                bare.update(_separators(cell))
            elif _QUOTED.fullmatch(cell.strip()):
                doubled |= '""' in cell
                reasons.add(_separators(cell))
            elif found != tabs and _splits_a_cell(line):
                return Marks.QUOTING
            else:
                stray = True
    if stray or not reasons:
        return Marks.TEXT
    if doubled:
        return Marks.QUOTING
    return Marks.LIKELY_QUOTING if all(reason - bare for reason in reasons) else Marks.TEXT


def breaks_a_cell(line: str, header: str) -> bool:
    """Spreadsheets end a row with CRLF, and a line within a cell with LF alone."""
    return header.endswith("\r\n") and line.endswith("\n") and not line.endswith("\r\n")


def _splits_a_cell(line: str) -> bool:
    return any("\t" in cell for cell in _QUOTED.findall(line))


def _separators(text: str) -> frozenset[str]:
    return frozenset(separator for separator in _LIST_SEPARATORS if separator in text)
