"""A row per answer, for R, pandas or a spreadsheet."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from annotation.formats.options import Writing
from annotation.formats.records import ItemRecord, Record
from annotation.formats.table.rows import defuse
from annotation.protocols import Protocol, Question, cells

COLUMNS = (
    *("item", "annotator", "question", "value", "confidence", "level", "round", "current"),
    *("standing", "role", "seconds", "created", "guidelines", "final_value", "final_level", "tie"),
    *("measurement", "rank"),
    *("split", "genre", "document", "position", "marked", "sentence"),
)

_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?")


def escape_cell(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay numbers."""
    return defuse(value) if isinstance(value, str) and not _NUMBER.fullmatch(value) else value


def write(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    for record in records:
        if isinstance(record, ItemRecord) and record.judgements:
            writer.writerows(_rows(record, writing.protocol))


def _rows(item: ItemRecord, protocol: Protocol) -> Iterator[tuple[Any, ...]]:
    key, about = escape_cell(item.key), _about(item, protocol)
    final = item.final
    settled = {cell.column: _value(cell.value) for cell in cells(protocol, final.answers)} if final else {}
    level, ties = (final.level, final.ties) if final else ("", {})
    for j in item.judgements:
        annotator = escape_cell(j.annotator)
        facts = (j.level, j.round, _truth(j.standing == "current"), j.standing, j.role)
        timing = (j.seconds, j.created, j.guidelines)
        for column, question, value, confidence in cells(protocol, j.answers, j.confidence):
            outcome = (settled.get(column), level, _truth(question.name in ties))
            answer = (column, _value(value), confidence)
            yield (key, annotator, *answer, *facts, *timing, *outcome, *_scale(question, value), *about)


def _scale(question: Question, value: Any) -> tuple[str | None, int | None]:
    """What agreement statistics need of the protocol, so that the table can stand alone."""
    if question.kind == "revision":
        return "revision", None
    return question.level, question.values.index(value) + 1


def _about(item: ItemRecord, protocol: Protocol) -> list[Any]:
    tokens, first = item.tokens, item.sentences[0]
    marked = " | ".join(" ".join(tokens[index] for index in item.spans[mark.name]) for mark in protocol.marks)
    words = []
    for sentence in item.sentences:
        glued = set(sentence.glued)
        spaced = (token if n in glued else f"{token} " for n, token in enumerate(sentence.tokens))
        words.append("".join(spaced).rstrip() if glued else " ".join(sentence.tokens))
    values = (first.split, first.genre, first.document, first.position, marked, " ".join(words))
    return [escape_cell(value) for value in values]


def _value(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list) else escape_cell(value)


def _truth(value: bool) -> str:
    return "true" if value else "false"
