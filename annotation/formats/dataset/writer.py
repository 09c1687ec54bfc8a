"""Writing a dataset. Each split goes through a temporary file, so memory does not grow with the study."""

from collections.abc import Iterable

import msgspec

from annotation.errors import InputError
from annotation.files import Put
from annotation.formats.dataset import manifest
from annotation.formats.dataset.card import card
from annotation.formats.dataset.croissant import croissant
from annotation.formats.dataset.layout import fields
from annotation.formats.dataset.rows import Rows
from annotation.formats.dataset.splits import Split, Splitter
from annotation.formats.options import Writing
from annotation.formats.records import Record, SentenceRecord


def write(records: Iterable[Record], put: Put, writing: Writing) -> None:
    chosen, rows = writing.publication, Rows(writing)
    with Splitter(chosen.splits, writing.about.seed, writing.report) as splitter:
        for record in records:
            rows.note(record if isinstance(record, SentenceRecord) else record.sentences[0])
            if not isinstance(record, SentenceRecord):
                splitter.split_of(record).add(record, _line(rows.row(record)))
        if not (splits := splitter.finished()):
            raise InputError("There are no items to publish.")
        for split in splits:
            put(split.path, split.file)
    columns = list(fields(writing.protocol, text=not chosen.no_text, comments=chosen.comments))
    put(manifest.CARD, card(writing, columns, splitter, splits))
    put(manifest.CROISSANT, _indented(croissant(writing, columns, splits)))
    put(manifest.NAME, _indented(_manifest(writing, splits)))


def _line(row: object) -> bytes:
    line = msgspec.json.encode(row)
    if not line.isascii():  # Python's `splitlines` would break a row at these.
        for character in "\x85\u2028\u2029":
            line = line.replace(character.encode(), b"\\u%04x" % ord(character))
    return line + b"\n"


def _indented(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def _manifest(writing: Writing, splits: list[Split]) -> manifest.Manifest:
    protocol = writing.protocol.model_dump(mode="json")
    protocol["guidelines"] = writing.study.get("guidelines", protocol["guidelines"])
    return manifest.Manifest(
        "vendler-dataset",
        manifest.VERSION,
        {split.name: split.items for split in splits},
        writing.study.get("pseudonyms", False),
        writing.study.get("aggregation", "majority"),
        None if writing.publication.no_text else protocol,
    )
