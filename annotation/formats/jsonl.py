"""Vendler's own lossless format: a header, each sentence followed by its items, and an end line."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, TextIO

import msgspec
import pydantic_core
from msgspec.structs import astuple

from annotation.formats import jsonl_schema as schema
from annotation.formats.offsets import SpanOffsets
from annotation.formats.options import Reading, Writing
from annotation.formats.records import (
    FinalLabel,
    FlagRecord,
    GoldRecord,
    ItemRecord,
    JudgementRecord,
    Record,
    SentenceRecord,
)
from annotation.formats.sources import Source
from annotation.protocols import Protocol
from annotation.protocols.schema import selector_of

VERSION = 1
MAX_NESTING = 200
# Far above the limit for other formats, since one line holds all that is known of a sentence or an item.
MAX_LINE = 64 * 1024**2

_TOO_DEEP = f"this line nests deeper than {MAX_NESTING} levels."
_NUL = re.compile(r"(?<!\\)(\\\\)*\\u0000")
_decode = msgspec.json.Decoder(schema.SentenceLine | schema.Item | schema.End).decode


def write(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    def put(kind: str, **fields: Any) -> None:
        out.write(msgspec.json.encode({"type": kind, **fields}).decode() + "\n")

    # Left out where the name implies it, so that release 0.1 can read the file too.
    implied = {"items"} if writing.protocol.items == selector_of(writing.protocol.name) else None
    protocol = writing.protocol.model_dump(mode="json", exclude=implied)
    put("header", format="vendler", version=VERSION, protocol=protocol, study=writing.study)
    sentences = items = 0
    latest, marking = None, [question.name for question in writing.protocol.questions_of("spans")]
    for record in records:
        first = record if isinstance(record, SentenceRecord) else record.sentences[0]
        if (first.document, first.position) != latest:
            latest = (first.document, first.position)
            put("sentence", **_fields(first, but="unplaced"))
            sentences += 1
        if isinstance(record, SentenceRecord):
            continue
        second = _fields(record.sentences[1], but="unplaced") if len(record.sentences) > 1 else None
        put(
            "item",
            key=record.key,
            document=first.document,
            position=first.position,
            # In full, so that a reader needs to remember one sentence only.
            second_sentence=second,
            spans=record.spans,
            meta=record.meta,
            judgements=record.judgements,
            gold=record.gold,
            flags=[_fields(flag, but="pseudonymous") for flag in record.flags],
            final=record.final,
            # Only where it is set, so that release 0.1 can read a file without any.
            **({"withdrawn": record.withdrawn} if record.withdrawn else {}),
            **({"offsets": _offsets(record, marking)} if marking else {}),
        )
        items += 1
    put("end", sentences=sentences, items=items)


def _offsets(item: ItemRecord, questions: list[str]) -> dict[str, Any]:
    offsets = SpanOffsets(item.sentences, questions)
    return {
        "judgements": [offsets(judgement.answers) for judgement in item.judgements],
        "gold": item.gold and offsets(item.gold.answers),
        "final": item.final and offsets(item.final.answers),
    }


def _fields(record: Any, but: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__ if name != but}


def recognises(name: str, head: str) -> bool:
    return bool(re.search(r'"format"\s*:\s*"vendler"', head) and re.search(r'"type"\s*:\s*"header"', head))


def protocol_of(source: Source) -> Protocol:
    return _header(source)[0]


def study_of(source: Source) -> dict[str, Any]:
    """What the export says of its study, such as the title and guidelines."""
    return _header(source)[1]


def study_settings(source: Source) -> schema.Settings:
    try:
        return msgspec.convert(study_of(source), schema.Settings)
    except msgspec.ValidationError as error:
        source.fail(f"study.{cause_of(error, '')}", 1)


def is_whole(tail: bytes) -> bool:
    """Whether the last bytes of an export hold its end line."""
    return bool(re.search(rb'"type"\s*:\s*"end"', tail))


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    for source in sources:
        protocol, study = _header(source)
        if protocol.name != reading.protocol.name:
            source.fail(f"this export is for the protocol {protocol.name}, not {reading.protocol.name}.")
        check = schema.Checker(reading.protocol)
        yield from _records(source, check, study.get("pseudonyms") is True, reading.labels)


def _header(source: Source) -> tuple[Protocol, dict[str, Any]]:
    with closing(checked_lines(source)) as lines:
        number, line = next(lines, (1, "{}"))
    try:
        fields = msgspec.json.decode(line, type=dict[str, Any])
        if (fields.get("type"), fields.get("format")) != ("header", "vendler"):
            raise ValueError("this is no Vendler JSONL export, which begins with a header line")
        if isinstance(version := fields.get("version"), int) and version != VERSION:
            raise ValueError(
                f"this Vendler reads version {VERSION} of the format, not {version}. "
                "Upgrade Vendler to import it"
            )
        header = msgspec.convert(fields, schema.Header)
        return Protocol.model_validate(header.protocol), header.study
    except (ValueError, RecursionError) as error:
        source.fail(cause_of(error, line), number)


def checked_lines(source: Source) -> Generator[tuple[int, str], None, None]:
    for number, line in enumerate(source.lines(MAX_LINE), 1):
        try:
            check_storable(line)
        except ValueError as error:
            source.fail(str(error), number)
        if not line.isspace():
            yield number, line


def check_storable(line: str) -> None:
    """Raises ValueError for JSON that could be decoded, but not stored or read again."""
    if "\\u0000" in line and _NUL.search(line):
        raise ValueError("this line holds a NUL character.")
    if line.count("[") + line.count("{") > MAX_NESTING and _is_too_deep(line):
        raise ValueError(_TOO_DEEP)


def _is_too_deep(line: str) -> bool:
    """msgspec would decode JSON that nests too deeply for what reads it later. pydantic stops at 200."""
    try:
        pydantic_core.from_json(line)
    except ValueError as error:
        return "recursion limit" in str(error)
    return False


def cause_of(error: Exception, line: str) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, pydantic_core.ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, ('protocol', *first['loc'])))}: {first['msg']}."
    if isinstance(error, msgspec.ValidationError):
        what, _, where = str(error).rpartition(" - at `$.")
        return f"{where.rstrip('`')}: {what:.200}." if what else f"{where:.200}."
    if not isinstance(error, msgspec.DecodeError):
        return f"{error}."
    if not line.endswith("\n") and ("truncated" in str(error) or not line.endswith("}")):
        return "the file is truncated in this line."
    return f"this is not valid JSON ({str(error).removeprefix('JSON is malformed: ')})."


def _records(source: Source, check: schema.Checker, pseudonyms: bool, labels: bool) -> Iterator[Record]:
    lines = checked_lines(source)
    number = next(lines)[0]
    sentence = None
    sentences = items = 0
    record: Record
    for number, text in lines:
        try:
            line = _decode(text)
            if isinstance(line, schema.Sentence):
                record = sentence = _sentence(line)
                sentences += 1
            elif isinstance(line, schema.Item):
                record = _item(line, sentence, check)
                if labels:
                    _add_labels(record, line, check, pseudonyms)
                items += 1
            else:
                _check_end(line, sentences, items)
                break
        except (ValueError, RecursionError) as error:
            source.fail(cause_of(error, text), number)
        yield record
    else:
        source.fail("the file is truncated: its end line is missing.", number)
    if extra := next(lines, None):
        source.fail("there is more after the end line. Import each export as a file.", extra[0])


def _check_end(end: schema.End, sentences: int, items: int) -> None:
    if (end.sentences, end.items) != (sentences, items):
        raise ValueError(
            f"the end line counts {end.sentences} sentences and {end.items} items, but the file has "
            f"{sentences} and {items}. If you removed or added lines on purpose, correct these counts"
        )


def _sentence(line: schema.Sentence) -> SentenceRecord:
    schema.check_glued(line)
    return SentenceRecord(*astuple(line))


def _item(line: schema.Item, first: SentenceRecord | None, check: schema.Checker) -> ItemRecord:
    if first is None or (first.document, first.position) != (line.document, line.position):
        raise ValueError(f"the item must follow its sentence, {line.position} of {line.document!r:.80}")
    second = line.second_sentence
    sentences = [first, _sentence(second)] if second else [first]
    item = ItemRecord(line.key, sentences, line.spans, line.meta, exported=True, withdrawn=line.withdrawn)
    check.spans(item.spans, len(first.tokens) + (len(second.tokens) if second else 0))
    return item


def _add_labels(item: ItemRecord, line: schema.Item, check: schema.Checker, pseudonyms: bool) -> None:
    tokens = item.tokens
    for given in line.judgements:
        judgement = JudgementRecord(*astuple(given))
        check.answers(judgement.answers, item.spans, tokens)
        check.confidence(judgement.confidence)
        judgement.pseudonymous |= pseudonyms
        item.judgements.append(judgement)
    for flag in line.flags:
        item.flags.append(FlagRecord(flag.annotator, flag.comment, flag.resolved, flag.created, pseudonyms))
    if line.gold:
        check.answers(line.gold.answers, item.spans, tokens)
        item.gold = GoldRecord(*astuple(line.gold))
    if line.final:
        check.answers(line.final.answers, item.spans, tokens)
        item.final = FinalLabel(*astuple(line.final))
