"""Vendler's own table of answers, from the csv or xlsx export, back to items and judgements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
from msgspec.structs import astuple

from annotation.formats import jsonl_schema as schema
from annotation.formats.jsonl import check_storable
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, JudgementRecord, Record, SentenceRecord
from annotation.formats.sources import Source
from annotation.formats.table import reader as table
from annotation.formats.table.rows import HEADER_WITHIN, Row, read_rows
from annotation.protocols import Protocol

_REQUIRED = ("item", "annotator", "question", "value", "level", "round", "standing")
# Of a judgement. Rows that agree in these are one judgement.
_FACTS = ("annotator", "level", "round", "standing", "role", "seconds", "created", "guidelines")
_OPTIONAL = (
    *("confidence", "role", "seconds", "created", "guidelines"),
    *("split", "genre", "further", "example", "suggested", "voted_by", "layout"),
)
# Headers that only an export has together. Four of them are enough, since someone may have removed the rest.
_TELLING = {"annotator", "standing", "finalvalue", "finallevel", "measurement", "marked"}
_PSEUDONYM = re.compile("anon-[0-9a-f]{10}")


class _Layout(schema.Part):
    spans: dict[str, list[int]]
    sentences: Annotated[list[schema.Sentence], msgspec.Meta(min_length=1, max_length=2)]
    meta: dict[str, Any] = {}


@dataclass
class _Rows:
    """What the rows of one item say, wherever a sort has put them."""

    line: int
    item: ItemRecord | None = None
    judgements: dict[tuple[str, ...], list[JudgementRecord]] = field(default_factory=dict)


def recognises(name: str, head: str) -> bool:
    lines = (re.sub(r"[^a-z,;\t|:]", "", line[:1000].lower()) for line in head.splitlines()[:HEADER_WITHIN])
    return any(len(_TELLING.intersection(re.split("[^a-z]", line))) >= 4 for line in lines)


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    check = schema.Checker(reading.protocol)
    # Whoever names columns means to read it as any other table.
    tables = [source for source in sources if reading.columns or _gives_only_text(source, reading)]
    yield from table.read(tables, reading)
    for source in (source for source in sources if source not in tables):
        for key, rows in _gather(source, reading).items():
            try:
                yield _checked(key, rows, check)
            except ValueError as error:
                source.fail(f"{error}.", rows.line)


def _gives_only_text(source: Source, reading: Reading) -> bool:
    """Release 0.1 wrote no layout. A protocol without marks can still take the sentences."""
    if reading.protocol.marks or "layout" in next(read_rows(source, (), _REQUIRED), (0, {}))[1]:
        return False
    reading.report.warn("an export has no layout column, so only its sentences were read", source.name)
    return True


def _gather(source: Source, reading: Reading) -> dict[str, _Rows]:
    items: dict[str, _Rows] = {}
    for line, row in read_rows(source, _REQUIRED, _OPTIONAL, report=reading.report):
        # R writes NA into the cells that were empty.
        row |= {name: "" for name in _OPTIONAL if row.get(name) == "NA"}
        rows = items.setdefault(row["item"], _Rows(line))
        try:
            if row.get("layout"):
                rows.item = _item(row)
            if reading.labels:
                _add_answer(rows, row, reading.protocol)
        except (ValueError, RecursionError) as error:
            source.fail(f"{str(error).rstrip('.'):.300}.", line)
    return items


def _item(row: Row) -> ItemRecord:
    try:
        check_storable(row["layout"])
        layout = msgspec.json.decode(row["layout"], type=_Layout)
    except ValueError as error:
        raise ValueError(f"the layout is not as Vendler wrote it ({error})") from error
    split, genre = row.get("split", ""), row.get("genre", "")
    sentences = [
        SentenceRecord(s.document, s.position, s.tokens, s.glued, split=split, genre=genre)
        for s in layout.sentences
    ]
    key = msgspec.convert(row["item"], schema.Name)
    return ItemRecord(key, sentences, layout.spans, layout.meta, exported=True)


def _add_answer(rows: _Rows, row: Row, protocol: Protocol) -> None:
    column = next((column for column in protocol.columns if column.name == row["question"]), None)
    if column is None:
        raise ValueError(f"the protocol has no question {row['question']!r:.80}")
    question = column.question
    value = question.rules.parse_value(row["value"])
    if value is None:
        raise ValueError(f"{row['value']!r:.60} is no answer to {column.name}")
    alike = rows.judgements.setdefault(tuple(row.get(name, "") for name in _FACTS), [])
    # One import gives all its judgements the same moment, so a question that comes again begins another.
    judgement = next((judgement for judgement in alike if column.name not in judgement.answers), None)
    if judgement is None:
        facts: dict[str, Any] = {name: row[name] for name in _FACTS if row.get(name)}
        if "seconds" in facts:
            facts["seconds"] = facts["seconds"].replace(",", ".")
        given = msgspec.convert(facts | {"answers": {}}, schema.Judgement, strict=False)
        alike.append(judgement := JudgementRecord(*astuple(given)))
        judgement.pseudonymous = bool(_PSEUDONYM.fullmatch(judgement.annotator))
    for note in ("further", "example"):
        if msgspec.convert(row.get(note) or False, bool, strict=False):
            judgement.notes[note] = True
    for note, header in {"suggested": "suggested", "machine": "voted_by"}.items():
        if row.get(header):
            judgement.notes[note] = row[header]
    judgement.answers[column.name] = value
    if rating := row.get("confidence"):
        judgement.confidence[question.name] = msgspec.convert(rating, int, strict=False)


def _checked(key: str, rows: _Rows, check: schema.Checker) -> ItemRecord:
    if (item := rows.item) is None:
        raise ValueError(
            f"no row of the item {key!r:.80} has a layout, which holds its tokens and marks. Release 0.1 "
            "wrote none. Export the study again"
        )
    check.spans(item.spans, len(item.tokens))
    for sentence in item.sentences:
        schema.check_glued(sentence)
    item.judgements = [judgement for alike in rows.judgements.values() for judgement in alike]
    # Final labels take the latest word of each person, so the order of the rows must not matter.
    item.judgements.sort(key=lambda judgement: judgement.created or "")
    for judgement in item.judgements:
        for question in check.protocol.questions:
            if given := [name for name in question.column_names if name in judgement.answers]:
                values = [judgement.answers.pop(name) for name in given]
                judgement.answers[question.name] = question.rules.unflatten(values)
        check.answers(judgement.answers, item.spans, item.tokens)
        check.confidence(judgement.confidence)
    return item
