"""Finding the sentences of a portion in the study, and adding those that are new."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.importing.preparing import SENTENCE_COLUMNS, Place, Portion, SentenceRow, as_json
from annotation.models import Document, Intake, Sentence
from annotation.sql import bulk

K = TypeVar("K")


def insert(intake: Intake, model: Any, columns: str, rows: dict[K, bulk.Row]) -> dict[K, int]:
    """The ids of the new rows, by their keys."""
    shared = {"study_id": intake.study_id, "intake_id": intake.pk}
    return dict(zip(rows, bulk.insert(model, columns.split(), rows.values(), **shared), strict=True))


@dataclass
class Contents:
    """What a document holds, for sentences that come without a position."""

    last: int = 0
    # Each sentence's id and split, by the hash of its tokens and their spacing.
    sentences: dict[int, tuple[int, str]] = field(default_factory=dict)


class Sentences:
    def __init__(self, intake: Intake, report: Report) -> None:
        self.study, self.intake, self.report = intake.study, intake, report
        # By document, kept from one portion to the next so that a long one is read once.
        self._contents: dict[int, Contents] = {}

    def store(self, portion: Portion) -> dict[Place, int]:
        names = dict.fromkeys(name for name, _ in portion.sentences)
        documents = dict(Document.stored.filter(study=self.study, name__in=names).values_list("name", "pk"))
        name_of = {pk: name for name, pk in documents.items()}
        placed = {place: row for place, row in portion.sentences.items() if place not in portion.unplaced}
        positions = {position for name, position in placed if name in documents}
        stored = Sentence.stored.filter(document__in=bulk.ids(name_of), position__in=bulk.ids(positions))
        ids: dict[Place, int] = {}
        rows_there = stored.values_list("pk", "document", "position", "tokens", "split")
        for pk, document, position, tokens, split in rows_there:
            if row := placed.get(place := (name_of[document], position)):
                self._compare(place, row, as_json(tokens), split)
                ids[place] = pk
        for place, row in portion.variants:
            self._compare(place, row, *portion.sentences[place][:2])
        missing: dict[str, bulk.Row] = {name: (name,) for name in names if name not in documents}
        documents |= insert(self.intake, Document, "name", missing)
        rows = {
            place: (documents[place[0]], place[1], *row) for place, row in placed.items() if place not in ids
        }
        ids |= insert(self.intake, Sentence, f"document_id position {SENTENCE_COLUMNS}", rows)
        for document, *_ in rows.values() if self._contents else ():
            self._contents.pop(document, None)  # It has gained a sentence, so it must be read again.
        return ids | self._unplaced_sentences(portion, documents) if portion.unplaced else ids

    def _unplaced_sentences(self, portion: Portion, documents: dict[str, int]) -> dict[Place, int]:
        """Find each by its words, or put it at the end of its document."""
        self._read_contents({documents[name] for name, _ in portion.unplaced})
        ids: dict[Place, int] = {}
        rows: dict[Place, bulk.Row] = {}
        for place, row in portion.sentences.items():
            if place in portion.unplaced:
                contents = self._contents[documents[place[0]]]
                if known := contents.sentences.get(_words(row)):
                    self._compare(place, row, row[0], known[1])
                    ids[place] = known[0]
                else:
                    contents.last += 1
                    rows[place] = (documents[place[0]], contents.last, *row)
        for place, pk in insert(
            self.intake, Sentence, f"document_id position {SENTENCE_COLUMNS}", rows
        ).items():
            row = portion.sentences[place]
            self._contents[documents[place[0]]].sentences[_words(row)] = (pk, row[1])
            ids[place] = pk
        return ids

    def _read_contents(self, documents: set[int]) -> None:
        stored = Sentence.stored.filter(document__in=bulk.ids(documents - self._contents.keys()))
        self._contents = {pk: self._contents.get(pk) or Contents() for pk in documents}
        rows = stored.values_list("pk", "document", "position", "tokens", "glued", "split")
        for pk, document, position, tokens, glued, split in rows.iterator():
            contents = self._contents[document]
            contents.last = max(contents.last, position)
            contents.sentences.setdefault(hash((as_json(tokens), as_json(glued))), (pk, split))

    def _compare(self, place: Place, row: SentenceRow, known_tokens: str, known_split: str) -> None:
        tokens, split, text, *_ = row
        if split and split != known_split:
            self.report.warn("sentences are already in another split, where they stay", text[:80])
        if tokens != known_tokens:
            raise InputError(
                f"Sentence {place[1]} of the document {place[0]!r} is already there with "
                "other words, or split in another way. Give the document another name, or import it into "
                "another study."
            )


def _words(row: SentenceRow) -> int:
    tokens, *_, glued, _ = row
    return hash((tokens, glued))
