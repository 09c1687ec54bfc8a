"""Turning records into rows, leaving out what the study already has."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection
from django.utils import timezone
from pydantic_core import to_json

from annotation import bulk
from annotation.actions.slots import add_slots
from annotation.errors import InputError
from annotation.formats.records import FlagRecord, ItemRecord, JudgementRecord, Record, Report, SentenceRecord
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

Place = tuple[str, int]


def _encode(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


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

    def store(self, records: list[Record]) -> None:
        items = [record for record in records if isinstance(record, ItemRecord)]
        sentences = [record for record in records if isinstance(record, SentenceRecord)]
        places = self._sentences(sentences + [sentence for item in items for sentence in item.sentences])
        keys = Item.stored.filter(study=self.study, key__in=[item.key for item in items])
        old = dict(keys.values_list("key", "pk"))
        new = self._items({item.key: item for item in items if item.key not in old}, places)
        numbered = [(old.get(item.key) or new[item.key], item) for item in items]
        filled = self._judgements(numbered, list(old.values()))
        self.revisited |= filled.keys() & set(old.values())
        wanted = [(pk, key, self.study.replicas - filled.get(pk, 0)) for key, pk in new.items()]
        add_slots(self.study, wanted, self.intake.pk)
        self._gold(numbered)
        self._flags(numbered)

    def _insert(self, model: Any, columns: str, rows: list[tuple[Any, ...]]) -> list[int]:
        return bulk.insert(model, columns.split(), rows, study_id=self.study.pk, intake_id=self.intake.pk)

    def _sentences(self, records: list[SentenceRecord]) -> dict[Place, int]:
        names = dict.fromkeys(record.document for record in records)
        documents = dict(Document.stored.filter(study=self.study, name__in=names).values_list("name", "pk"))
        stored = Sentence.stored.filter(
            document__in=documents.values(), position__in={r.position for r in records}
        )
        ids: dict[Place, int] = {}
        seen: dict[Place, tuple[list[str], str]] = {}
        for pk, name, position, tokens, split in stored.values_list(
            "pk", "document__name", "position", "tokens", "split"
        ):
            ids[name, position], seen[name, position] = pk, (tokens, split)
        fresh = [name for name in names if name not in documents]
        documents.update(zip(fresh, self._insert(Document, "name", [(name,) for name in fresh]), strict=True))
        rows = {}
        for record in records:
            place = (record.document, record.position)
            tokens, split = seen.setdefault(place, (record.tokens, record.split))
            if record.split and record.split != split:
                self.report.warn(
                    "sentences are already in another split, where they stay", " ".join(tokens)[:80]
                )
            if tokens != record.tokens:
                raise InputError(
                    f"Sentence {record.position} of the document {record.document!r} is already there with "
                    "other words. Give the document another name, or import it into another study."
                )
            if place not in ids and place not in rows:
                rows[place] = self._sentence_row(documents[record.document], record)
        columns = "document_id position name split genre tokens glued text source"
        return ids | dict(zip(rows, self._insert(Sentence, columns, list(rows.values())), strict=True))

    def _sentence_row(self, document: int, record: SentenceRecord) -> tuple[Any, ...]:
        text = " ".join(record.tokens).casefold()
        if "\0" in text:
            raise InputError(f"Sentence {record.position} of {record.document!r} holds a NUL character.")
        names = (record.name, record.split, record.genre)
        encoded = (_encode(record.tokens), _encode(record.glued), text, _encode(record.source))
        return (document, record.position, *names, *encoded)

    def _items(self, items: dict[str, ItemRecord], places: dict[Place, int]) -> dict[str, int]:
        rows = []
        for key, item in items.items():
            first, second, *_ = [places[s.document, s.position] for s in item.sentences] + [None]
            rows.append((key, first, second, _encode(item.spans), _encode(item.meta)))
        self.intake.items += len(rows)
        ids = self._insert(Item, "key sentence_id second_sentence_id spans meta", rows)
        return dict(zip(items, ids, strict=True))

    def _judgements(self, items: list[tuple[int, ItemRecord]], old_items: list[int]) -> dict[int, int]:
        """Store the new judgements, and return how many of each item's places they fill."""
        known: dict[tuple[Any, ...], list[Known]] = defaultdict(list)
        stored = Judgement.stored.filter(item__in=bulk.ids(old_items))
        for row in stored.values_list("item", "member", "level", "round", *Known._fields):
            known[row[:4]].append(Known(*row[4:]))
        now, rows = timezone.now(), []
        filled: dict[int, int] = defaultdict(int)
        for item_id, item in items:
            for record in item.judgements:
                place = (item_id, self._member(record), record.level, record.round)
                created = _moment(record.created)
                if any(k.answers == record.answers and created in (None, k.created) for k in known[place]):
                    continue
                standing = record.standing
                if standing in COUNTED and any(k.standing in COUNTED for k in known[place]):
                    self.report.warn(
                        "judgements differ from the person's earlier one and do not count", item.key
                    )
                    standing = Judgement.Standing.SURPLUS
                known[place].append(Known(record.answers, standing, created or now))
                filled[item_id] += standing in COUNTED and place[2:] == (Level.ANNOTATION, 1)
                encoded = (_encode(record.answers), _encode(record.confidence), _encode(record.notes))
                stamp = connection.ops.adapt_datetimefield_value(created or now)
                rows.append((*place, *encoded, str(standing), record.seconds, record.guidelines, stamp))
        columns = "item_id member_id level round answers confidence notes standing seconds"
        columns += " guidelines_version created"
        self.intake.judgements += len(self._insert(Judgement, columns, rows))
        return filled

    def _member(self, record: JudgementRecord | FlagRecord) -> int:
        name = record.annotator
        if name not in self._members:
            if len(name) > 150:
                raise InputError(f"The annotator's name {name[:40]!r}... is over 150 characters long.")
            members = self.study.members
            member = members.filter(pseudonym=name).first() or members.filter(name=name).first()
            member = member or members.create(
                name=name,
                pseudonym=name if record.pseudonymous else new_pseudonym(),
                role=getattr(record, "role", Role.ANNOTATOR),
                origin=Member.Origin.IMPORTED,
            )
            self._members[name] = member.pk
        return self._members[name]

    def _gold(self, items: list[tuple[int, ItemRecord]]) -> None:
        given = [(pk, item.key, item.gold) for pk, item in items if item.gold]
        known = dict(Gold.stored.filter(item__in=[pk for pk, *_ in given]).values_list("item", "answers"))
        rows = []
        for pk, key, gold in given:
            if pk not in known:
                known[pk] = gold.answers
                rows.append((pk, _encode(gold.answers), gold.explanation))
            elif known[pk] != gold.answers:
                self.report.warn("gold answers differ from the stored ones, which stay", key)
        if self._insert(Gold, "item_id answers explanation", rows):
            self.report.counts["Gold answers added"] += len(rows)

    def _flags(self, items: list[tuple[int, ItemRecord]]) -> None:
        flagged = [(pk, flag) for pk, item in items for flag in item.flags]
        known = set(
            Flag.stored.filter(item__in=[pk for pk, _ in flagged]).values_list("item", "member", "comment")
        )
        rows = []
        for pk, flag in flagged:
            row = (pk, self._member(flag), flag.comment)
            if row not in known:
                known.add(row)
                stamp = connection.ops.adapt_datetimefield_value(_moment(flag.created) or timezone.now())
                rows.append((*row, flag.resolved, stamp))
        self._insert(Flag, "item_id member_id comment resolved created", rows)


def _moment(text: str | None) -> datetime | None:
    moment = datetime.fromisoformat(text) if text else None
    return timezone.make_aware(moment) if moment and timezone.is_naive(moment) else moment
