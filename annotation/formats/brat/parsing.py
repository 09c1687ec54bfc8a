"""The lines of an .ann file, and of annotation.conf."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.standoff.counting import Pieces

CONFIGURATION = "annotation.conf"
# In an export's configuration, this and the study's name are followed by a fingerprint of each .ann file.
EXPORTED = "# Final labels of the Vendler study "

_NUMBERS = "[0-9]{1,12} +[0-9]{1,12}"
_SPAN = re.compile(rf"T\S*[ \t]+(\S+)[ \t]+({_NUMBERS}(?: *; *{_NUMBERS})*)(?: *\t(.*)| (.*))?", re.DOTALL)
_ID = re.compile(r"([TREAMN#*])\S*\t|([TREAMN#])[0-9]+ ")
_NOT_HELD = {
    "R": "relations",
    "E": "event frames (their triggers are kept)",
    "A": "attributes",
    "M": "attributes",
    "N": "normalizations",
    "#": "annotator's notes",
    "*": "equivalence relations",
}


class Span(NamedTuple):
    label: str
    pieces: Pieces
    quoted: str | None
    line: int


def spans_in(source: Source, report: Report) -> list[Span]:
    spans: list[Span] = []
    kind = ""
    for number, whole in enumerate(source.lines(), 1):
        if not (line := whole.lstrip("\ufeff \t").rstrip("\r\n")):
            continue
        if start := _ID.match(line):
            kind = start[1] or start[2]
        elif line.startswith("#"):
            kind = "#"
        elif kind == "T" and _runs_on(spans[-1]):  # Some scripts quote a line break as it is.
            spans[-1] = spans[-1]._replace(quoted=f"{spans[-1].quoted} {line}")
            continue
        elif kind == "#":
            continue
        else:
            source.fail("this is no line of brat's, which begins with an id such as T1 and a tab.", number)
        if kind != "T":
            report.warn(f"{_NOT_HELD[kind]} were left out", f"{source.name}, line {number}")
        elif match := _SPAN.fullmatch(line):
            pieces = [list(map(int, piece.split())) for piece in match[2].split(";")]
            spans.append(Span(match[1], pieces, match[3] or match[4] or None, number))
        else:
            source.fail("a span is written as T1, a tab, LABEL START END, a tab and its words.", number)
    return spans


def _runs_on(span: Span) -> bool:
    return len(span.quoted or "") < sum(end - start for start, end in span.pieces)


def configured_labels(source: Source) -> Iterator[str]:
    section = ""
    for line in map(str.strip, source.lines()):
        if line.startswith("["):
            section = line
        # "!" marks a heading in the hierarchy, "<" a macro and "-" a rule in the menu.
        elif line and line[0] not in "#!<-" and section in ("[entities]", "[spans]", "[events]"):
            yield line.split()[0]


def fingerprint(name: str, lines: Iterable[str]) -> str:
    return hashlib.sha256("".join([name, *(line.strip() for line in lines)]).encode()).hexdigest()[:16]


def exported_by(source: Source, slug: str) -> set[str]:
    """The fingerprints in a configuration, if that study wrote it."""
    lines = [line.strip() for line in source.lines()]
    return {line[2:] for line in lines if line.startswith("# ")} if EXPORTED + slug in lines else set()
