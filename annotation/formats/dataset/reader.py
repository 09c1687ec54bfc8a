"""Reading a dataset that Vendler wrote: its items, judgements and gold. Final labels are derived anew."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import astuple

from annotation.formats import jsonl
from annotation.formats import jsonl_schema as schema
from annotation.formats.dataset import manifest
from annotation.formats.dataset.layout import Asked, asked_in
from annotation.formats.options import Reading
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
from annotation.protocols import Answers, Protocol


class Sentence(Struct):
    document: Annotated[str, Meta(min_length=1)]
    position: schema.Position
    length: Annotated[int, Meta(ge=1)]
    id: str | None = None
    glued: list[schema.Count] = []


class Row(Struct):
    """The fields that no question names."""

    key: schema.Name
    text: str
    tokens: list[str]
    offsets: list[tuple[schema.Count, schema.Count]]
    sentences: Annotated[list[Sentence], Meta(min_length=1, max_length=2)]
    spans: dict[str, list[int]] = {}
    settled_by: str | None = None
    judgements: list[dict[str, Any]] = []
    machine: str | None = None
    machine_judgements: list[dict[str, Any]] = []
    explanation: str | None = None
    flags: list[schema.Flag] = []
    meta: str = "{}"


recognises = manifest.is_manifest


def protocol_of(source: Source) -> Protocol:
    return _manifest(source)[1]


def _manifest(source: Source) -> tuple[manifest.Manifest, Protocol]:
    if not manifest.is_manifest(source.name, source.head()):
        source.fail(f"import a dataset as its whole folder or zip, with the {manifest.NAME} in it.")
    text = "".join(source.lines())
    try:
        jsonl.check_storable(text)
        version = msgspec.json.decode(text, type=dict[str, Any]).get("version")
        if version != manifest.VERSION:
            raise ValueError(
                f"this Vendler reads version {manifest.VERSION} of the format, not {version!r:.20}"
            )
        found = msgspec.json.decode(text, type=manifest.Manifest)
        if found.protocol is None:
            raise ValueError("this dataset was exported without its text, so it has no items to import")
        return found, Protocol.model_validate(found.protocol)
    except (ValueError, RecursionError) as error:
        source.fail(jsonl.cause_of(error, text))


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    splits = {PurePosixPath(one.name): one for one in sources if one.name.endswith(".jsonl")}
    for source in [one for one in sources if not one.name.endswith(".jsonl")] or sources:
        found, protocol = _manifest(source)
        if protocol.name != reading.protocol.name:
            source.fail(f"this dataset is for the protocol {protocol.name}, not {reading.protocol.name}.")
        if found.aggregation != "majority" and not reading.slug:
            what = (
                "datasets combined annotations by another method, which you can choose on the Agreement page"
            )
            reading.report.warn(what, found.aggregation[:40])
        maker = Maker(asked_in(protocol), reading, found.pseudonyms)
        for name, expected in found.splits.items():
            rows = 0
            if split := splits.pop(manifest.folder_of(source) / f"{name}.jsonl", None):
                for item in maker.items(split, name):
                    rows += 1
                    yield item
            if rows != expected:
                where = f"{name:.40} has {rows:,} of {expected:,}"
                reading.report.warn("splits do not have the rows that they were exported with", where)
    for stray in splits.values():
        reading.report.warn("files are no split of the dataset beside them, and were passed over", stray.name)


class Maker:
    def __init__(self, asked: list[Asked], reading: Reading, pseudonyms: bool) -> None:
        self.asked, self.labels, self.pseudonyms = asked, reading.labels, pseudonyms
        self.check = schema.Checker(reading.protocol)

    def items(self, source: Source, split: str) -> Iterator[ItemRecord]:
        for number, line in jsonl.checked_lines(source):
            try:
                fields = msgspec.json.decode(line, type=dict[str, Any])
                row = msgspec.convert(fields, Row)
                item = self._item(row, split)
                if self.labels:
                    self._add_labels(item, row, fields)
            except (ValueError, RecursionError) as error:
                source.fail(jsonl.cause_of(error, line), number)
            yield item

    def _item(self, row: Row, split: str) -> ItemRecord:
        if not sum(one.length for one in row.sentences) == len(row.tokens) == len(row.offsets):
            raise ValueError("the tokens, their offsets and the lengths of the sentences do not match")
        sentences, at = [], 0
        for one in row.sentences:
            tokens, end = row.tokens[at : at + one.length], at + one.length
            source = {"text": row.text[row.offsets[at][0] : row.offsets[end - 1][1]]}
            sentences.append(
                SentenceRecord(
                    one.document, one.position, tokens, one.glued, one.id or "", split, source=source
                )
            )
            schema.check_glued(sentences[-1])
            at = end
        jsonl.check_storable(row.meta)
        meta = msgspec.json.decode(row.meta, type=dict[str, Any])
        spans = msgspec.convert(meta.pop("spans", {}), dict[str, list[int]]) | row.spans
        self.check.spans(spans, len(row.tokens))
        return ItemRecord(row.key, sentences, spans, meta, exported=True)

    def _add_labels(self, item: ItemRecord, row: Row, fields: dict[str, Any]) -> None:
        entries = [*row.judgements, *(entry | {"role": "machine"} for entry in row.machine_judgements)]
        given = (self._judgement(item, entry) for entry in entries)
        # One that was all typed text is empty in a dataset without comments.
        item.judgements = [judgement for judgement in given if judgement.answers]
        item.flags = [
            FlagRecord(f.annotator, f.comment, f.resolved, f.created, self.pseudonyms) for f in row.flags
        ]
        if row.settled_by and (answers := self._answers(item, fields)):
            ties = {
                one.question.name: tied for one in self.asked if (tied := fields.get(f"{one.field}_tied"))
            }
            item.final = FinalLabel(
                answers, row.settled_by, ties, notes={"machine": row.machine} if row.machine else {}
            )
            item.gold = GoldRecord(answers, row.explanation or "") if row.settled_by == "gold" else None

    def _judgement(self, item: ItemRecord, entry: dict[str, Any]) -> JudgementRecord:
        ratings = {one.question.name: entry.get(f"{one.field}_confidence") for one in self.asked}
        fields: dict[str, Any] = {
            key: entry[key]
            for key in ("annotator", "level", "round", "role", "seconds", "created")
            if key in entry
        }
        notes = {key: entry.get(key) for key in ("further", "suggested", "explanation")}
        notes["machine"] = entry.get("voted_by")
        fields |= {
            "answers": self._answers(item, entry),
            "confidence": {name: rating for name, rating in ratings.items() if rating is not None},
            "notes": {key: note for key, note in notes.items() if note},
            "pseudonymous": self.pseudonyms,
        }
        judgement = JudgementRecord(*astuple(msgspec.convert(fields, schema.Judgement)))
        self.check.confidence(judgement.confidence)
        return judgement

    def _answers(self, item: ItemRecord, fields: dict[str, Any]) -> Answers:
        given = ((one, fields.get(one.field)) for one in self.asked)
        answers = {one.question.name: one.read(value) for one, value in given if value is not None}
        self.check.answers(answers, item.spans, item.tokens)
        return answers
