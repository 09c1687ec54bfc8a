"""Vendler's own lossless format: a header, each sentence followed by its items, and an end line."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, TextIO

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from annotation.errors import InputError
from annotation.formats import jsonl_schema as schema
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

VERSION = 1

_NUL = re.compile(r"(?<!\\)(\\\\)*\\u0000")


def write(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    def put(kind: str, **fields: Any) -> None:
        out.write(to_json({"type": kind, **fields}, inf_nan_mode="null").decode() + "\n")

    protocol = writing.protocol.model_dump(mode="json")
    put("header", format="vendler", version=VERSION, protocol=protocol, study=writing.study)
    sentences = items = 0
    latest = None
    for record in records:
        first = record if isinstance(record, SentenceRecord) else record.sentences[0]
        if (first.document, first.position) != latest:
            latest = (first.document, first.position)
            put("sentence", **_fields(first))
            sentences += 1
        if isinstance(record, SentenceRecord):
            continue
        put(
            "item",
            key=record.key,
            document=first.document,
            position=first.position,
            # In full, so that a reader needs to remember one sentence only.
            second_sentence=_fields(record.sentences[1]) if len(record.sentences) > 1 else None,
            spans=record.spans,
            meta=record.meta,
            judgements=[_fields(judgement) for judgement in record.judgements],
            gold=record.gold and _fields(record.gold),
            flags=[_fields(flag, but="pseudonymous") for flag in record.flags],
            final=record.final and _fields(record.final),
        )
        items += 1
    put("end", sentences=sentences, items=items)


def _fields(record: Any, but: str = "") -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__ if name != but}


def recognises(name: str, head: str) -> bool:
    return bool(re.search(r'"format"\s*:\s*"vendler"', head) and re.search(r'"type"\s*:\s*"header"', head))


def protocol_of(source: Source) -> Protocol:
    return _header(source).protocol


def study_of(source: Source) -> dict[str, Any]:
    """What the export says of its study, such as the title and guidelines."""
    return _header(source).study


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    for source in sources:
        header = _header(source)
        if header.protocol.name != reading.protocol.name:
            message = f"this export is for the protocol {header.protocol.name}, not {reading.protocol.name}."
            raise InputError(message, source.name)
        yield from _records(source, schema.Checker(reading.protocol), header.study.get("pseudonyms") is True)


def _header(source: Source) -> schema.Header:
    with closing(_lines(source)) as lines:
        number, kind, fields = next(lines, (1, None, {}))
    with _at(source, number):
        if kind != "header" or fields.get("format") != "vendler":
            raise ValueError("this is no Vendler JSONL export, which begins with a header line")
        if isinstance(version := fields.get("version"), int) and version != VERSION:
            raise ValueError(
                f"this Vendler reads version {VERSION} of the format, not {version}. "
                "Upgrade Vendler to import it"
            )
        return schema.Header.model_validate(fields)


def _lines(source: Source) -> Generator[tuple[int, Any, dict[str, Any]], None, None]:
    for number, line in enumerate(source.lines(), 1):
        if line.isspace():
            continue
        try:
            fields = from_json(line, allow_inf_nan=False)
        except ValueError as error:
            reason = str(error).replace("at line 1 column", "at column")
            is_cut = reason.startswith("EOF") and not line.endswith("\n")
            message = (
                "the file is truncated in this line." if is_cut else f"this is not valid JSON ({reason})."
            )
            raise InputError(message, source.name, number) from error
        if not isinstance(fields, dict):
            raise InputError("each line must be a JSON object.", source.name, number)
        if "\\u0000" in line and _NUL.search(line):
            raise InputError("this line holds a NUL character.", source.name, number)
        yield number, fields.pop("type", None), fields


@contextmanager
def _at(source: Source, number: int) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(str(part) for part in first["loc"])
        raise InputError(f"{path}: {first['msg']}.", source.name, number) from error
    except ValueError as error:
        raise InputError(f"{error}.", source.name, number) from error


def _records(source: Source, check: schema.Checker, pseudonyms: bool) -> Iterator[Record]:
    lines = _lines(source)
    number = next(lines)[0]
    sentence = None
    sentences = items = 0
    record: Record
    for number, kind, fields in lines:
        with _at(source, number):
            if kind == "sentence":
                record = sentence = _sentence(schema.Sentence.model_validate(fields))
                sentences += 1
            elif kind == "item":
                record = _item(schema.Item.model_validate(fields), sentence, check, pseudonyms)
                items += 1
            elif kind == "end":
                _check_end(schema.End.model_validate(fields), sentences, items)
                break
            else:
                raise ValueError(f"the type of a line is sentence, item or end, not {kind!r:.40}")
        yield record
    else:
        raise InputError("the file is truncated: its end line is missing.", source.name, number)
    if extra := next(lines, None):
        raise InputError(
            "there is more after the end line. Import each export as a file.", source.name, extra[0]
        )


def _check_end(end: schema.End, sentences: int, items: int) -> None:
    if (end.sentences, end.items) != (sentences, items):
        raise ValueError(
            f"the end line counts {end.sentences} sentences and {end.items} items, but the file has "
            f"{sentences} and {items}. If you removed or added lines on purpose, correct these counts"
        )


def _sentence(line: schema.Sentence) -> SentenceRecord:
    if line.glued and max(line.glued) >= len(line.tokens):
        raise ValueError("`glued` names a token that the sentence does not have")
    return SentenceRecord(**vars(line))


def _item(
    line: schema.Item, first: SentenceRecord | None, check: schema.Checker, pseudonyms: bool
) -> ItemRecord:
    if first is None or (first.document, first.position) != (line.document, line.position):
        raise ValueError(f"the item must follow its sentence, {line.position} of {line.document!r:.80}")
    sentences = [first, _sentence(line.second_sentence)] if line.second_sentence else [first]
    item = ItemRecord(line.key, sentences, line.spans, line.meta)
    check.spans(item.spans, sum(len(sentence.tokens) for sentence in sentences))
    for given in line.judgements:
        judgement = JudgementRecord(**vars(given))
        check.answers(judgement.answers, item.spans)
        check.confidence(judgement.confidence)
        judgement.pseudonymous |= pseudonyms
        item.judgements.append(judgement)
    item.flags = [FlagRecord(**vars(flag), pseudonymous=pseudonyms) for flag in line.flags]
    if line.gold:
        check.answers(line.gold.answers, item.spans)
        item.gold = GoldRecord(**vars(line.gold))
    if line.final:
        check.answers(line.final.answers, item.spans)
        item.final = FinalLabel(**vars(line.final))
    return item
