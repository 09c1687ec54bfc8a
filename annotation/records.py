"""Reading a study back as the records that writers and statistics take."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum, TextField
from django.db.models.functions import Cast, Length
from msgspec.json import decode

from annotation.formats.records import (
    FlagRecord,
    GoldRecord,
    ItemRecord,
    JudgementRecord,
    Record,
    SentenceRecord,
)
from annotation.left_behind import ABANDONED, DISOWNED
from annotation.models import Flag, Gold, Handover, Item, Judgement, Member, Sentence, Study
from annotation.models.corpus import IN_USE
from annotation.sql import bulk

_SENTENCE = ("document__name", "position", "tokens", "glued", "name", "split", "genre", "source")
_ITEM = ("key", "sentence", "second_sentence", "spans", "meta", "withdrawn")
_JUDGEMENT = ("answers", "confidence", "notes", "level", "round", "standing")

# A weight is roughly the bytes that something takes in memory.
CHUNK_WEIGHT = 8 * 1024**2


class StudyRecords:
    """Annotators appear under their pseudonyms unless `names` is set."""

    def __init__(self, study: Study, *, names: bool = False) -> None:
        self.study = study
        self._name = "name" if names else "pseudonym"
        self._people: dict[int, tuple[str, str]] = {}

    def stream(
        self,
        progress: Callable[[float], None] = lambda share: None,
        *,
        withdrawn: bool = False,
        set_aside: bool = True,
    ) -> Iterator[Record]:
        """Every sentence in corpus order, each followed by the items in use, or all, that begin in it.

        What is set aside with its import counts as withdrawn, unless `set_aside` leaves it out as well.
        """
        # Ids first: a cursor left open would keep SQLite from writing on this connection.
        ordered = Sentence.objects.filter(document__study=self.study).order_by("document_id", "position")
        if not (withdrawn and set_aside):
            used = Item.stored.filter(IN_USE, sentence__document=OuterRef("pk"))
            aside = self.study.documents.filter(intake__in=self.study.intakes.filter(set_aside=True))
            ordered = ordered.exclude(document__in=aside.filter(~Exists(used)))
        which = Q()
        if not set_aside and self.study.intakes.filter(set_aside=True).exists():
            ordered, which = ordered.filter(~DISOWNED), ~ABANDONED
        ids, weights = array("q"), array("q")
        heavy = self._heavy_sentences()
        for pk, length in ordered.values_list("pk", Length("text")).iterator(10_000):
            ids.append(pk)
            weights.append(20 * length + heavy[pk])
        for start, end in _stretches(weights):
            progress(start / len(ids))
            yield from self._chunk(ids[start:end], which if withdrawn else IN_USE)

    def _heavy_sentences(self) -> Counter[int]:
        """The weight of their items and judgements, where that is more than a sentence's share of a chunk."""
        items = Item.stored.filter(study=self.study).values_list("sentence")
        judgements = Judgement.stored.filter(study=self.study).values_list("item__sentence")
        heavy = Counter[int]()
        for rows in (
            items.annotate(weight=Sum(1000 + 4 * Length(Cast("meta", TextField())))),
            judgements.annotate(weight=1000 * Count("pk")),
        ):
            heavy.update(dict(rows.filter(weight__gt=CHUNK_WEIGHT // bulk.CHUNK)))
        return heavy

    def _chunk(self, ids: Sequence[int], which: Q) -> Iterator[Record]:
        sentences = self._sentences(ids)
        by_sentence = defaultdict(list)
        for item in self._items(Item.objects.filter(which, sentence__in=bulk.ids(ids)), sentences).values():
            by_sentence[id(item.sentences[0])].append(item)
        for pk in ids:
            yield sentences[pk]
            yield from by_sentence[id(sentences[pk])]

    def documents(self, names: Sequence[str]) -> Iterator[Record]:
        """As `stream`, with withdrawn items, for a few hundred documents at most."""
        chosen = Sentence.objects.filter(document__study=self.study, document__name__in=bulk.texts(names))
        for ids in bulk.chunks(list(chosen.order_by("document_id", "position").values_list("pk", flat=True))):
            yield from self._chunk(ids, Q())

    def items(self, item_ids: Sequence[int]) -> dict[int, ItemRecord]:
        """A few hundred items at most, by id."""
        return self._items(Item.objects.filter(pk__in=bulk.ids(item_ids)), {})

    def _sentences(self, ids: Sequence[int]) -> dict[int, SentenceRecord]:
        rows = Sentence.stored.filter(pk__in=bulk.ids(ids)).values_list("pk", *_SENTENCE)
        return {
            pk: SentenceRecord(
                document, position, decode(tokens), decode(glued), name, split, genre, decode(source)
            )
            for pk, document, position, tokens, glued, name, split, genre, source in bulk.fetch(rows)
        }

    def _items(self, chosen: QuerySet[Item], sentences: dict[int, SentenceRecord]) -> dict[int, ItemRecord]:
        rows = bulk.fetch(chosen.order_by("pk").values_list("pk", *_ITEM))
        sentences |= self._sentences([pk for row in rows for pk in row[2:4] if pk and pk not in sentences])
        items = {
            pk: ItemRecord(
                key,
                [sentences[s] for s in (first, second) if s],
                decode(spans),
                decode(meta),
                withdrawn=withdrawn,
            )
            for pk, key, first, second, spans, meta, withdrawn in rows
        }
        for ids in bulk.chunks(items, 5000):
            self._add_answers(items, ids)
        return items

    def _add_answers(self, items: dict[int, ItemRecord], ids: list[int]) -> None:
        def rows(model: Any, *fields: str) -> Any:
            return model.objects.filter(item__in=bulk.ids(ids)).order_by("pk").values_list("item", *fields)

        judgements = rows(Judgement, "member", "seconds", "created", "guidelines_version", *_JUDGEMENT)
        for row in bulk.fetch(judgements):
            item, member, seconds, created, version, answers, confidence, notes, level, round_, standing = row
            name, role = self._person(member)
            moment = created.isoformat() + ("" if created.tzinfo else "+00:00")
            given = (decode(answers), decode(confidence), decode(notes))
            judgement = JudgementRecord(name, *given, level, round_, standing, role, seconds, moment, version)
            items[item].judgements.append(judgement)
        if self.study.labelling_machine_id:
            for item, checked in rows(Handover, "checked"):
                items[item].handed_over = not checked
        for item, answers, explanation in rows(Gold, "answers", "explanation"):
            items[item].gold = GoldRecord(answers, explanation)
        for item, member, comment, resolved, created in rows(
            Flag, "member", "comment", "resolved", "created"
        ):
            items[item].flags.append(
                FlagRecord(self._person(member)[0], comment, resolved, created.isoformat())
            )

    def _person(self, member_id: int) -> tuple[str, str]:
        if member_id not in self._people:  # They may have joined since the last look.
            rows = self.study.members.values_list("pk", self._name, "role", "origin")
            self._people = {
                pk: (name, origin if origin in Member.is_machine.origins else role)
                for pk, name, role, origin in rows
            }
        return self._people[member_id]


def _stretches(weights: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The start and end of each chunk: many short sentences, or a few long ones."""
    start = total = 0
    for at, weight in enumerate(weights):
        if at > start and (at - start == bulk.CHUNK or total + weight > CHUNK_WEIGHT):
            yield start, at
            start, total = at, 0
        total += weight
    if weights:
        yield start, len(weights)
