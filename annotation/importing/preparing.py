"""The part of storing that needs no database: records become flat rows, a transaction's worth at a time."""

from collections.abc import Container, Iterable, Iterator
from typing import Any

from msgspec.json import encode

from annotation.errors import InputError
from annotation.formats.records import (
    FlagRecord,
    GoldRecord,
    ItemRecord,
    JudgementRecord,
    Record,
    SentenceRecord,
)

# About a fifth of a second of writing, which is how long an annotator may have to wait on SQLite.
ROWS_A_TRANSACTION = 6000

# Plain tuples, since named ones take several times as long to pickle.
Place = tuple[str, int]  # Document and position.
SentenceRow = tuple[str, str, str, str, str, str, str]  # As SENTENCE_COLUMNS.
ItemRow = tuple[Place, Place | None, str, str]  # Its sentences, spans and meta.
# As JUDGEMENT_COLUMNS.
JudgementRow = tuple[str, int, str, str | None, str, str, str, float | None, int | None]
Person = tuple[str, str, bool]  # Name, role, and whether the name is a pseudonym.
Given = tuple[str, Person, JudgementRow]  # A judgement with the key of its item.

SENTENCE_COLUMNS = "tokens split text name genre glued source"
JUDGEMENT_COLUMNS = "level round standing created answers confidence notes seconds guidelines_version"


def as_json(value: Any) -> str:
    return encode(value).decode()


class Portion:
    """What one transaction stores. It lets go of each record at once, which spares the garbage collector."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.sentences: dict[Place, SentenceRow] = {}
        # Sentences that came again for the same place with other words or facts, to be compared.
        self.variants: list[tuple[Place, SentenceRow]] = []
        # Sentences whose source gave no position. Storing replaces their made-up one.
        self.unplaced: set[Place] = set()
        self.items: dict[str, ItemRow] = {}
        # The keys of the items that come from Vendler's exports.
        self.exported: set[str] = set()
        # By key: why an item that was withdrawn from its own study was.
        self.withdrawn: dict[str, str] = {}
        self.judgements: list[Given] = []
        # The authors among those who are machines.
        self.machines: set[str] = set()
        self.gold: list[tuple[str, GoldRecord]] = []
        self.flags: list[tuple[str, FlagRecord]] = []
        # About the number of rows, slots aside.
        self.size = 0
        self._latest: SentenceRecord | None = None
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        if isinstance(record, SentenceRecord):
            self._add_sentence(record)
            return
        first = self._add_sentence(record.sentences[0])
        second = self._add_sentence(record.sentences[1]) if len(record.sentences) > 1 else None
        self.items[record.key] = (first, second, as_json(record.spans), as_json(record.meta))
        if record.exported:
            self.exported.add(record.key)
        if record.withdrawn:
            self.withdrawn[record.key] = record.withdrawn
        for judgement in record.judgements:
            self.judgements.append((record.key, *_flatten(judgement)))
            if judgement.is_machines:
                self.machines.add(judgement.annotator)
        for flag in record.flags:
            self.flags.append((record.key, flag))
        if record.gold:
            self.gold.append((record.key, record.gold))
        self.size += 1 + len(record.judgements) + len(record.flags)

    def keep(self, keys: Container[str]) -> None:
        """Drop all other items. Their sentences stay, as context."""
        self.items = {key: row for key, row in self.items.items() if key in keys}
        self.judgements = [one for one in self.judgements if one[0] in keys]
        self.gold = [one for one in self.gold if one[0] in keys]
        self.flags = [one for one in self.flags if one[0] in keys]

    def _add_sentence(self, record: SentenceRecord) -> Place:
        place = (record.document, record.position)
        if record is self._latest:
            return place
        self._latest = record
        text = " ".join(record.tokens).casefold()
        if "\0" in text:
            raise InputError(f"Sentence {record.position} of {record.document!r} holds a NUL character.")
        tokens, glued, source = as_json(record.tokens), as_json(record.glued), as_json(record.source)
        row = (tokens, record.split, text, record.name, record.genre, glued, source)
        if place not in self.sentences:
            self.sentences[place] = row
            if record.unplaced:
                self.unplaced.add(place)
            self.size += 1
        elif row != self.sentences[place]:
            self.variants.append((place, row))
            self.size += 1
        return place


def _flatten(record: JudgementRecord) -> tuple[Person, JudgementRow]:
    facts = (record.level, record.round, record.standing, record.created)
    encoded = (as_json(record.answers), as_json(record.confidence), as_json(record.notes))
    row = (*facts, *encoded, record.seconds, record.guidelines)
    return (record.annotator, record.role, record.pseudonymous), row


def portions(records: Iterable[Record]) -> Iterator[Portion]:
    portion = Portion()
    for record in records:
        # Two exports of one item are stored in turn, so that the second is compared with the first.
        again = isinstance(record, ItemRecord) and record.exported and record.key in portion.items
        if again or portion.size >= ROWS_A_TRANSACTION:
            yield portion
            portion = Portion()
        portion.add(record)
    if portion.size:
        yield portion
