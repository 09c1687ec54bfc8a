"""Prodigy's JSONL of spans: each line is one person's answer to one text."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct, field

from annotation.formats.options import Reading
from annotation.formats.records import JudgementRecord, Record, Report
from annotation.formats.sources import Source
from annotation.formats.standoff.gathering import Quote, checked, columns_of, digest, gathered, located
from annotation.formats.standoff.labels import SpanLabels, implied, options_of, spans_question
from annotation.formats.standoff.placing import Marked, Text, Work, records_of
from annotation.formats.table.items import DEFAULT_ANNOTATOR
from annotation.formats.text.passages import without_spaces
from annotation.formats.text.rules import Places
from annotation.protocols import Protocol

_OWN_KEY = re.compile(r'"(_input_hash|_task_hash|_view_id)"\s*:')
_SPANS = re.compile(r'"spans"\s*:\s*\[\s*\{[^{}]*"start"\s*:')


class Token(Struct):
    start: int
    end: int
    text: str | None = None


class Span(Token):
    label: str | int | None = None


class Line(Struct):
    text: str
    answer: str = "accept"
    spans: list[Span] | None = None
    tokens: list[Token] | None = None
    meta: dict[str, Any] | None = None
    annotator: str | None = field(default=None, name="_annotator_id")
    session: str | None = field(default=None, name="_session_id")
    # What Prodigy's other interfaces record.
    relations: Any = None
    accept: Any = None
    label: Any = None

    @property
    def document(self) -> str:
        """By its words and not by `_input_hash`, which is short enough for two texts to share it."""
        return f"text-{digest(self.text)}"


def recognises(name: str, head: str) -> bool:
    first = head.lstrip().partition("\n")[0]
    is_text = first.startswith("{") and '"text"' in first
    return is_text and bool(_SPANS.search(head) or (_OWN_KEY.search(first) and '"answer"' in head))


def _lines(sources: Sequence[Source]) -> Iterator[tuple[Source, int, Line]]:
    for source in sources:
        for number, text in enumerate(source.lines(), 1):
            if text.isspace():
                continue
            try:
                row = json.loads(text)
            except (ValueError, RecursionError):
                source.fail("this line is not valid JSON, or is truncated.", number)
            yield source, number, checked(row, Line, "line of Prodigy's", source, number)


def protocol_from(sources: Sequence[Source], columns: dict[str, str], report: Report) -> Protocol:
    lines = (line for _, _, line in _lines(sources) if line.answer == "accept")
    used = {str(span.label) for line in lines for span in line.spans or () if span.label not in (None, "")}
    options = options_of(sorted(used), sources[0].name, report)
    return implied("prodigy", "Prodigy", [spans_question(options)] if options else [], sources[0].name)


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    times = Counter(line.document for _, _, line in _lines(sources))
    return records_of(gathered(_texts(sources, reading), times), reading)


def _texts(sources: Sequence[Source], reading: Reading) -> Iterator[Text]:
    labels, warn = SpanLabels(reading.protocol), reading.report.warn
    if reading.labels:
        labels.check(sources[0].name)
    for source, number, line in _lines(sources):
        where = f"{source.name}, line {number}"
        if not without_spaces(line.text):
            warn("texts are empty, and were passed over", where)
            continue
        text = Text(line.document, line.text, where, places=_places(line), meta=columns_of(line.meta or {}))
        if reading.labels and line.answer != "accept":
            warn(f"lines have the answer {line.answer[:20]!r}, and give no judgement", where)
        elif reading.labels:
            unnamed = PurePosixPath(source.name).stem if len(sources) > 1 else DEFAULT_ANNOTATOR
            judgement = JudgementRecord(line.annotator or line.session or unnamed, labels.nothing)
            try:
                text.works.append(Work(judgement, _marked(line, labels, where, reading.report), line.text))
            except ValueError as error:
                source.fail(str(error), number)
        yield text


def _marked(line: Line, labels: SpanLabels, where: str, report: Report) -> list[Marked]:
    if line.relations:
        report.warn("lines have relations, which were left out", where)
    if line.accept or line.label:
        report.warn("lines have a label for the whole text, which was left out", where)
    spans = [span for span in line.spans or () if span.label not in (None, "")]
    if unlabelled := len(line.spans or ()) - len(spans):
        report.warn("spans have no label, and were left out", where, unlabelled)
    report.counts["Spans read"] += len(spans)
    places = located(line.text, [Quote(span.start, span.end, span.text) for span in spans], where)
    return [
        Marked(*labels.find(str(span.label)), pieces, where)
        for span, pieces in zip(spans, places, strict=True)
    ]


def _places(line: Line) -> Places:
    """Prodigy's own tokens, if they spell the text."""
    places = [(t.start, t.end) for t in line.tokens or () if without_spaces(line.text[t.start : t.end])]
    edges = [0, *(edge for place in places for edge in place), len(line.text)]
    words = "".join(line.text[start:end] for start, end in places)
    is_sound = all(a <= b for a, b in pairwise(edges)) and words == without_spaces(line.text)
    return places if is_sound else []
