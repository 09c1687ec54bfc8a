"""Writing a portion of an import, leaving out what the study already has."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import connection
from django.utils import timezone
from msgspec.json import decode

from annotation import bulk
from annotation.actions.preparing import (
    JUDGEMENT_COLUMNS,
    SENTENCE_COLUMNS,
    ItemRow,
    Place,
    Portion,
    SentenceRow,
    as_json,
)
from annotation.actions.slots import Wanted
from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.models import (
    Document,
    Flag,
    Gold,
    Intake,
    Item,
    Judgement,
    Level,
    Member,
    Role,
    Sentence,
    Study,
)
from annotation.models.people import new_pseudonym
from annotation.models.work import COUNTED

K = TypeVar("K")

FIRST_ROUND = (Level.ANNOTATION, 1)


class Known(NamedTuple):
    """A judgement that one member already has on one item, level and round."""

    answers: dict[str, Any]
    standing: str
    created: datetime


@dataclass
class Storer:
    study: Study
    intake: Intake
    report: Report
    # Items that got judgements after their slots were made.
    revisited: set[int] = field(default_factory=set)
    _members: dict[str, int] = field(default_factory=dict)

    def store(self, portion: Portion) -> list[Wanted]:
        """Return the slots that its new items need."""
        places = self._sentences(portion)
        stored = Item.stored.filter(study=self.study, key__in=bulk.texts(portion.items))
        old = dict(stored.values_list("key", "pk"))
        new = self._items({key: row for key, row in portion.items.items() if key not in old}, places)
        ids = old | new
        filled = self._judgements(portion, ids, old.values())
        self.revisited |= filled.keys() & set(old.values())
        self._gold(portion, ids)
        self._flags(portion, ids)
        return [(pk, key, self.study.replicas - filled.get(pk, 0)) for key, pk in new.items()]

    def _append(self, model: Any, columns: str, rows: list[bulk.Row]) -> None:
        bulk.append(model, columns.split(), rows, study_id=self.study.pk, intake_id=self.intake.pk)

    def _insert(self, model: Any, columns: str, rows: dict[K, bulk.Row]) -> dict[K, int]:
        shared = {"study_id": self.study.pk, "intake_id": self.intake.pk}
        return dict(zip(rows, bulk.insert(model, columns.split(), rows.values(), **shared), strict=True))

    def _sentences(self, portion: Portion) -> dict[Place, int]:
        names = dict.fromkeys(name for name, _ in portion.sentences)
        documents = dict(Document.stored.filter(study=self.study, name__in=names).values_list("name", "pk"))
        name_of = {pk: name for name, pk in documents.items()}
        positions = {position for name, position in portion.sentences if name in documents}
        stored = Sentence.stored.filter(document__in=bulk.ids(name_of), position__in=bulk.ids(positions))
        ids: dict[Place, int] = {}
        for pk, document, position, tokens, split in stored.values_list(
            "pk", "document", "position", "tokens", "split"
        ):
            if row := portion.sentences.get(place := (name_of[document], position)):
                self._compare(place, row, as_json(tokens), split)
                ids[place] = pk
        for place, row in portion.variants:
            self._compare(place, row, *portion.sentences[place][:2])
        documents |= self._insert(
            Document, "name", {name: (name,) for name in names if name not in documents}
        )
        rows = {
            place: (documents[place[0]], place[1], *row)
            for place, row in portion.sentences.items()
            if place not in ids
        }
        return ids | self._insert(Sentence, f"document_id position {SENTENCE_COLUMNS}", rows)

    def _compare(self, place: Place, row: SentenceRow, known_tokens: str, known_split: str) -> None:
        tokens, split, text, *_ = row
        if split and split != known_split:
            self.report.warn("sentences are already in another split, where they stay", text[:80])
        if tokens != known_tokens:
            raise InputError(
                f"Sentence {place[1]} of the document {place[0]!r} is already there with "
                "other words. Give the document another name, or import it into another study."
            )

    def _items(self, items: dict[str, ItemRow], places: dict[Place, int]) -> dict[str, int]:
        rows = {
            key: (key, places[first], second and places[second], spans, meta)
            for key, (first, second, spans, meta) in items.items()
        }
        self.intake.items += len(rows)
        return self._insert(Item, "key sentence_id second_sentence_id spans meta", rows)

    def _judgements(self, portion: Portion, ids: dict[str, int], old_items: Iterable[int]) -> dict[int, int]:
        """Store the new judgements, and return how many of each item's places they fill."""
        known: dict[tuple[Any, ...], list[Known]] = defaultdict(list)
        stored = Judgement.stored.filter(item__in=bulk.ids(old_items))
        for row in stored.values_list("item", "member", "level", "round", *Known._fields):
            known[row[:4]].append(Known(*row[4:]))
        now, rows = timezone.now(), []
        stamp = cache(connection.ops.adapt_datetimefield_value)
        filled: dict[int, int] = defaultdict(int)
        for key, person, (level, round_, standing, given_at, text, *rest) in portion.judgements:
            place = (ids[key], self._member(*person), level, round_)
            answers, created = decode(text), _moment(given_at)
            if earlier := known[place]:
                if any(k.answers == answers and created in (None, k.created) for k in earlier):
                    continue
                if standing in COUNTED and any(k.standing in COUNTED for k in earlier):
                    self.report.warn("judgements differ from the person's earlier one and do not count", key)
                    standing = Judgement.Standing.SURPLUS
            earlier.append(Known(answers, standing, created or now))
            filled[ids[key]] += standing in COUNTED and (level, round_) == FIRST_ROUND
            rows.append((*place, str(standing), stamp(created or now), text, *rest))
        self._append(Judgement, f"item_id member_id {JUDGEMENT_COLUMNS}", rows)
        self.intake.judgements += len(rows)
        return filled

    def _member(self, name: str, role: str, pseudonymous: bool) -> int:
        if name not in self._members:
            if len(name) > 150:
                raise InputError(f"The annotator's name {name[:40]!r}... is over 150 characters long.")
            members = self.study.members
            member = members.filter(pseudonym=name).first() or members.filter(name=name).first()
            member = member or members.create(
                name=name,
                pseudonym=name if pseudonymous else new_pseudonym(),
                role=role,
                origin=Member.Origin.IMPORTED,
            )
            self._members[name] = member.pk
        return self._members[name]

    def _gold(self, portion: Portion, ids: dict[str, int]) -> None:
        given = [(ids[key], key, gold) for key, gold in portion.gold]
        known = dict(Gold.stored.filter(item__in=[pk for pk, *_ in given]).values_list("item", "answers"))
        rows = []
        for pk, key, gold in given:
            if pk not in known:
                known[pk] = gold.answers
                rows.append((pk, as_json(gold.answers), gold.explanation))
            elif known[pk] != gold.answers:
                self.report.warn("gold answers differ from the stored ones, which stay", key)
        if rows:
            self._append(Gold, "item_id answers explanation", rows)
            self.report.counts["Gold answers added"] += len(rows)

    def _flags(self, portion: Portion, ids: dict[str, int]) -> None:
        flagged = [(ids[key], flag) for key, flag in portion.flags]
        known = set(
            Flag.stored.filter(item__in=[pk for pk, _ in flagged]).values_list("item", "member", "comment")
        )
        rows = []
        for pk, flag in flagged:
            row = (pk, self._member(flag.annotator, Role.ANNOTATOR, flag.pseudonymous), flag.comment)
            if row not in known:
                known.add(row)
                stamp = connection.ops.adapt_datetimefield_value(_moment(flag.created) or timezone.now())
                rows.append((*row, flag.resolved, stamp))
        self._append(Flag, "item_id member_id comment resolved created", rows)


def _moment(text: str | None) -> datetime | None:
    moment = datetime.fromisoformat(text) if text else None
    return timezone.make_aware(moment) if moment and timezone.is_naive(moment) else moment
