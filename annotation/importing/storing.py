"""Writing a portion of an import, leaving out what the study already has."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone
from msgspec.json import decode, encode

from annotation.actions.slots import Wanted
from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.importing.authors import Authors
from annotation.importing.preparing import (
    JUDGEMENT_COLUMNS,
    Given,
    ItemRow,
    JudgementRow,
    Person,
    Place,
    Portion,
    as_json,
)
from annotation.importing.repeats import Aliases, Fingerprint
from annotation.importing.sentences import Sentences, insert
from annotation.models import (
    Flag,
    Gold,
    Intake,
    Item,
    Judgement,
    Level,
    Repeat,
    Role,
    Study,
)
from annotation.models.studies import MAX_REPLICAS
from annotation.models.work import COUNTED, IN_FORCE
from annotation.sql import bulk

FIRST_ROUND = (Level.ANNOTATION, 1)
KNOWN_ITEMS = "Items already in the study"
REVIVED_ITEMS = "Items that were set aside, and are back"
KNOWN_JUDGEMENTS = "Judgements already in the study"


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
    # Ids, by the names that the files give.
    _members: dict[str, int] = field(default_factory=dict)
    _aliases: Aliases = field(default_factory=Aliases)

    def __post_init__(self) -> None:
        self.authors, self._sentences = (
            Authors(self.study, self._members),
            Sentences(self.intake, self.report),
        )
        self._set_aside = set(self.study.intakes.filter(set_aside=True).values_list("pk", flat=True))

    def store(self, portion: Portion) -> list[Wanted]:
        """Return the slots that its new items need."""
        places = self._sentences.store(portion)
        stored = Item.stored.filter(study=self.study, key__in=bulk.texts(portion.items))
        found = list(stored.values_list("key", "pk", "withdrawn", "intake"))
        old = {key: pk for key, pk, *_ in found}
        aside = [key for key, _, why, _ in found if why == Item.Withdrawn.IMPORT]
        self._count(KNOWN_ITEMS, sum(intake != self.intake.pk for *_, intake in found) - len(aside))
        changed = self._changed(aside, portion, places) if aside else set()
        again = [
            pk for key, pk, _, first in found if first != self.intake.pk and key not in portion.withdrawn
        ]
        self._repeat([pk for pk in again if pk not in changed])
        new = self._items({key: row for key, row in portion.items.items() if key not in old}, places)
        ids = old | new
        out = {pk for _, pk, withdrawn, _ in found if withdrawn} | self._withdraw(portion, new)
        filled = self._judgements(portion, ids, old.values(), out)
        self.revisited |= filled.keys() & set(old.values())
        self._gold(portion, ids)
        self._flags(portion, ids)
        quota = self.study.first_quota
        return [(pk, key, quota - filled.get(pk, 0)) for key, pk in new.items() if pk not in out]

    def _count(self, what: str, number: int) -> None:
        if number:
            self.report.counts[what] += number

    def _append(self, model: Any, columns: str, rows: list[bulk.Row]) -> None:
        bulk.append(model, columns.split(), rows, study_id=self.study.pk, intake_id=self.intake.pk)

    def _items(self, items: dict[str, ItemRow], places: dict[Place, int]) -> dict[str, int]:
        rows = {
            key: (key, places[first], second and places[second], spans, meta)
            for key, (first, second, spans, meta) in items.items()
        }
        self.intake.items += len(rows)
        return insert(self.intake, Item, "key sentence_id second_sentence_id spans meta", rows)

    def _repeat(self, item_ids: list[int]) -> None:
        bulk.append(Repeat, ["item_id"], [(pk,) for pk in item_ids], intake_id=self.intake.pk)
        self.intake.repeated += len(item_ids)

    def _changed(self, keys: list[str], portion: Portion, places: dict[Place, int]) -> set[int]:
        """Of these items, which are set aside: those that the files have with other words or marks."""
        stored, changed = Item.stored.filter(study=self.study, key__in=bulk.texts(keys)), set()
        for pk, key, meta, *had in stored.values_list(
            "pk", "key", "meta", "sentence", "second_sentence", "spans"
        ):
            first, second, spans, new_meta = portion.items[key]
            if had != [places[first], second and places[second], decode(spans)]:
                self.report.warn(
                    "items were left out: one that is set aside has their key, and other words", key
                )
                changed.add(pk)
            elif meta != decode(new_meta):
                self.report.warn(
                    "items are back with their first import's other columns, not with these", key
                )
        return changed

    def _withdraw(self, portion: Portion, new: dict[str, int]) -> set[int]:
        """New items that their export marks as withdrawn are so here too. Known ones stay as they are."""
        reasons = {new[key]: reason for key, reason in portion.withdrawn.items() if key in new}
        # The import that was set aside is not here to bring them back, so that is for a manager.
        reasons |= {pk: Item.Withdrawn.MANAGER for pk, why in reasons.items() if why == Item.Withdrawn.IMPORT}
        for reason in set(reasons.values()):
            ids = bulk.ids(pk for pk in reasons if reasons[pk] == reason)
            Item.stored.filter(pk__in=ids).update(withdrawn=reason)
        self.intake.withdrawn += len(reasons)
        self._count("Items that stay withdrawn, as in the export", len(reasons))
        return set(reasons)

    def _judgements(
        self, portion: Portion, ids: dict[str, int], old_items: Iterable[int], withdrawn: set[int]
    ) -> dict[int, int]:
        """Store the new judgements, and return how many of each item's places they fill."""
        known: dict[tuple[Any, ...], list[Known]] = defaultdict(list)
        had: Counter[int] = Counter()
        stored = Judgement.stored.filter(item__in=bulk.ids(old_items))
        freed: set[tuple[Any, ...]] = set()
        for intake, *fields in stored.values_list(
            "intake", "item", "member", "level", "round", *Known._fields
        ):
            row = tuple(fields)
            if intake in self._set_aside and row[5] not in IN_FORCE:
                freed.add(row[:4])  # What came with an import that is set aside may come again.
                continue
            known[row[:4]].append(Known(*row[4:]))
            had[row[0]] += row[2:4] == FIRST_ROUND and row[5] in COUNTED
        self.authors.find(person for _, person, _ in portion.judgements)
        self.authors.check(portion.machines, {person[0] for _, person, _ in portion.judgements})
        given = self._unseen(portion, ids, known) if known else portion.judgements
        if known and portion.exported:
            given = self._beside_final_labels(portion, ids, given, stored)
        self.authors.add((person for _, person, _ in given), portion.machines)
        now, rows, adding = timezone.now(), [], set()
        stamp = cache(connection.ops.adapt_datetimefield_value)
        filled: dict[int, int] = defaultdict(int)
        for key, (name, _, _), (level, round_, standing, given_at, text, *rest) in given:
            item = ids[key]
            place = (item, self.authors.ids[name], level, round_)
            answers, created = decode(text), _moment(given_at)
            standing = self.authors.standing(name, standing, withdrawn=item in withdrawn)
            if place in freed:  # So may a correction that was surplus only because of that import.
                known[place] = [k for k in known[place] if k.standing != Judgement.Standing.SURPLUS]
                freed.remove(place)
            if earlier := known[place]:
                # A dataset leaves typed answers out.
                is_alike = operator.le if key in portion.exported else operator.eq
                alike = (k for k in earlier if is_alike(answers.items(), k.answers.items()))
                if any(created in (None, k.created) for k in alike):
                    continue
                if standing in IN_FORCE and any(k.standing in IN_FORCE for k in earlier):
                    self.report.warn("judgements differ from the person's earlier one and do not count", key)
                    standing = Judgement.Standing.SURPLUS
            earlier.append(Known(answers, standing, created or now))
            filled[item] += standing in COUNTED and (level, round_) == FIRST_ROUND
            rows.append((*place, str(standing), stamp(created or now), text, *rest))
            adding.add(name)
        self._aliases.check(adding)
        self._check_limit(portion, ids, had, filled)
        self._append(Judgement, f"item_id member_id {JUDGEMENT_COLUMNS}", rows)
        self.intake.judgements += len(rows)
        self._count(KNOWN_JUDGEMENTS, len(portion.judgements) - len(rows))
        return filled

    def _unseen(
        self, portion: Portion, ids: dict[str, int], known: dict[tuple[Any, ...], list[Known]]
    ) -> list[Given]:
        """Leave out the judgements that the study has under another name, or at another level."""
        named = {(ids[key], self.authors.ids.get(person[0])) for key, person, _ in portion.judgements}
        unclaimed: Counter[Fingerprint] = Counter()
        later: set[tuple[int, int | None, str]] = set()
        for (item, member, level, round_), earlier in known.items():
            if portion.exported and (item, member) not in named:
                unclaimed.update((item, level, round_, _sorted(k.answers), k.created) for k in earlier)
            elif (level, round_) != FIRST_ROUND:
                later.update((item, member, _sorted(k.answers)) for k in earlier)

        def is_known(key: str, person: Person, row: JudgementRow) -> bool:
            level, round_, _, given_at, text, *_ = row
            member, answers = self.authors.ids.get(person[0]), _sorted(decode(text))
            if key not in portion.exported:
                # The uds-raw export has each person's latest answer, but not whether it was rework or review.
                return given_at is None and (ids[key], member, answers) in later
            fingerprint = (ids[key], level, round_, answers, _moment(given_at))
            is_stranger = (ids[key], member, level, round_) not in known
            return is_stranger and self._aliases.is_repeat(person[0], fingerprint, unclaimed)

        return [one for one in portion.judgements if not ((unclaimed or later) and is_known(*one))]

    def _beside_final_labels(
        self, portion: Portion, ids: dict[str, int], given: list[Given], stored: QuerySet[Judgement]
    ) -> list[Given]:
        """A label from an eder export must not vote beside the judgements that it was made from."""
        restated = stored.filter(notes__has_key="restated", standing__in=COUNTED)
        labels = {
            (i, m, _sorted(answers)) for i, m, answers in restated.values_list("item", "member", "answers")
        }
        if not labels:
            return given

        def is_label(key: str, person: Person, row: JudgementRow) -> bool:
            return (ids[key], self.authors.ids.get(person[0]), _sorted(decode(row[4]))) in labels

        # Where the export holds the label too, its other judgements were made beside the label.
        summed_up = {item for item, *_ in labels} - {
            ids[one[0]] for one in portion.judgements if is_label(*one)
        }
        for key, (name, *_), _ in given:
            if key in portion.exported and ids[key] in summed_up and name not in portion.machines:
                raise InputError(
                    f"The item {key!r} has a final label from an eder export, which would count as one more "
                    "vote beside the judgements that it was made from. Import this file into a new study."
                )
        return [one for one in given if not is_label(*one)]

    def _check_limit(
        self, portion: Portion, ids: dict[str, int], had: Counter[int], added: dict[int, int]
    ) -> None:
        if max(had.values(), default=0) + max(added.values(), default=0) <= MAX_REPLICAS:
            return
        for key, item in ids.items():
            # Release 0.1 had no such limit, and its studies must stay open to copying.
            is_copy = key in portion.exported and not had[item]
            if added.get(item) and had[item] + added[item] > MAX_REPLICAS and not is_copy:
                raise InputError(
                    f"An item can have {MAX_REPLICAS:,} judgements at most, and {key!r} would have more."
                )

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
        stored = Flag.stored.filter(item__in=[ids[key] for key, _ in portion.flags])
        earlier = list(stored.values_list("item", "member", "comment", "created"))
        known = {row[:3] for row in earlier}
        # A flag with the same comment and time is the same flag, under a name or under a pseudonym.
        moments = {(item, comment, created) for item, _, comment, created in earlier}
        flagged = [
            (ids[key], flag)
            for key, flag in portion.flags
            if (ids[key], flag.comment, _moment(flag.created)) not in moments
        ]
        people = [(flag.annotator, Role.ANNOTATOR.value, flag.pseudonymous) for _, flag in flagged]
        self.authors.find(people)
        self.authors.add(people)
        rows = []
        for pk, flag in flagged:
            row = (pk, self.authors.ids[flag.annotator], flag.comment)
            if row not in known:
                known.add(row)
                stamp = connection.ops.adapt_datetimefield_value(_moment(flag.created) or timezone.now())
                rows.append((*row, flag.resolved, stamp))
        self._append(Flag, "item_id member_id comment resolved created", rows)
        self._count("Flags added", len(rows))


def _sorted(answers: dict[str, Any]) -> str:
    """PostgreSQL does not keep the order of a JSON object's keys."""
    return encode(answers, order="sorted").decode()


def _moment(text: str | None) -> datetime | None:
    moment = datetime.fromisoformat(text) if text else None
    return timezone.make_aware(moment) if moment and timezone.is_naive(moment) else moment
