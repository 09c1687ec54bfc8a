"""A row per answer, for R, pandas or a spreadsheet."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import Any, TextIO

import msgspec

from annotation.formats.offsets import SpanOffsets, spelled
from annotation.formats.options import Writing
from annotation.formats.records import ItemRecord, Record
from annotation.formats.table.rows import defuse
from annotation.protocols import Protocol, Question, cells

COLUMNS = (
    *("item", "annotator", "question", "value", "confidence", "level", "round", "current"),
    *("standing", "role", "seconds", "created", "guidelines", "final_value", "final_level", "tie"),
    *("measurement", "rank"),
    *("split", "genre", "document", "position", "marked", "sentence", "further", "disputed"),
    *("machine", "example", "suggested", "voted_by", "final_machine"),
    *("offsets", "final_offsets", "layout"),
)

Escape = Callable[[Any], Any]
Cells = tuple[Any, ...]

_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?")
_TRUTH = {True: "true", False: "false"}
_NEEDS_QUOTES = re.compile('[,"\r\n]')


def escape_cell(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay numbers."""
    return defuse(value) if isinstance(value, str) and not _NUMBER.fullmatch(value) else value


def write(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    # `writerow` returns what `write` does, which here is the line.
    line_of = csv.writer(SimpleNamespace(write=str)).writerow
    out.write(line_of(COLUMNS))
    for item in records:
        if isinstance(item, ItemRecord) and item.judgements:
            # The item's long cells are quoted once, not for each of its rows.
            about = ",".join(_quoted(str(escape_cell(cell))) for cell in item_cells(item, writing.protocol))
            last = _quoted(layout(item))
            for row, after in answer_rows(item, writing.protocol, escape_cell):
                out.write(f"{line_of(row)[:-2]},{about},{','.join(map(_quoted, after))},{last}\r\n")
                last = ""


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


def answer_rows(item: ItemRecord, protocol: Protocol, escape: Escape) -> Iterator[tuple[Cells, Cells]]:
    """For each answer, the cells before those of `item_cells`, and the cells between those and `layout`."""
    key, final = escape(item.key), item.final
    settled = {c.column: _value(c.value, escape) for c in cells(protocol, final.answers)} if final else {}
    level, ties = (final.level, final.ties) if final else ("", {})
    disputed = _TRUTH[bool(final and final.notes.get("disputed"))]
    final_machine = escape(final.notes.get("machine", "")) if final else ""
    marking = [question.name for question in protocol.questions_of("spans")]
    offsets = SpanOffsets(item.sentences if marking else (), marking)
    final_offsets = _encoded(offsets(final.answers)) if final and marking else {}
    for j in item.judgements:
        asking: Cells = (_TRUTH["further" in j.notes], disputed, _TRUTH[j.is_machines])
        named = (escape(str(j.notes.get(note, ""))) for note in ("suggested", "machine"))
        asking += (_TRUTH["example" in j.notes], *named, final_machine)
        own = _encoded(offsets(j.answers)) if marking else {}
        annotator = escape(j.annotator)
        facts = (j.level, j.round, _TRUTH[j.standing == "current"], j.standing, j.role)
        timing = (j.seconds, j.created, j.guidelines)
        for column, question, value, confidence in cells(protocol, j.answers, j.confidence):
            outcome = (settled.get(column), level, _TRUTH[question.name in ties])
            answer = (column, _value(value, escape), confidence)
            after = (*asking, own.get(column, ""), final_offsets.get(column, ""))
            yield (key, annotator, *answer, *facts, *timing, *outcome, *_scale(question, value)), after


def _encoded(offsets: dict[str, Any]) -> dict[str, str]:
    return {name: msgspec.json.encode(own).decode() for name, own in offsets.items()}


def _scale(question: Question, value: Any) -> tuple[str | None, int | None]:
    """What agreement statistics need of the protocol, so that the table can stand alone."""
    if not question.values:
        return question.rules.measurement, None
    return question.level, question.values.index(value) + 1


def item_cells(item: ItemRecord, protocol: Protocol) -> tuple[Any, ...]:
    tokens, first = item.tokens, item.sentences[0]
    marked = " | ".join(" ".join(tokens[index] for index in item.spans[mark.name]) for mark in protocol.marks)
    words = map(spelled, item.sentences)
    return (first.split, first.genre, first.document, first.position, marked, " ".join(words))


def layout(item: ItemRecord) -> str:
    """The tokens and spans, which revisions point into and an import needs. In an item's first row only."""
    sentences = [
        {"document": s.document, "position": s.position, "tokens": s.tokens, "glued": s.glued}
        for s in item.sentences
    ]
    # Roles and UDS ids, which other exports need. A table's further columns may be large, or name people.
    meta = {name: value for name, value in item.meta.items() if name != "columns"}
    return msgspec.json.encode({"spans": item.spans, "sentences": sentences, "meta": meta}).decode()


def _value(value: Any, escape: Escape) -> Any:
    return json.dumps(value) if isinstance(value, list) else escape(value)
