"""Recognising what a study already has, when an export brings it back in another form."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from annotation.errors import InputError
from annotation.formats.records import ItemRecord, Record, Report
from annotation.models import Item, Study
from annotation.records import StudyRecords
from annotation.sql import bulk

# An item's id, a level, a round, the answers as JSON, and the moment at which they were given.
Fingerprint = tuple[int, str, int, str, datetime | None]


def match_restated(
    study: Study | None, records: Iterable[Record], report: Report, taken: set[str], by_machine: bool = False
) -> Iterator[Record]:
    """Give rows of final labels the keys of the items that they were exported from.

    `taken` holds the keys of the import's other files, which the study does not have yet. With `by_machine`,
    a machine has put its own labels into the rows.
    """
    # Each claimed key, with the key of the content that claimed it.
    claimed: dict[str, str] = {}
    for chunk in bulk.chunks(records):
        keys = [key for r in chunk if isinstance(r, ItemRecord) and r.restates for key in (r.restates, r.key)]
        stored = _stored(study, keys) if study and keys else {}
        for record in chunk:
            if not (isinstance(record, ItemRecord) and record.restates):
                yield record
                continue
            for judgement in record.judgements:
                judgement.notes = {} if by_machine else judgement.notes | {"restated": True}
            if record.restates in taken:
                raise InputError(
                    f"The item {record.restates!r} is both in an eder export and in another of these files. "
                    "Import the other files first, and then the export if you need its labels."
                )
            elif known := _same_item(record, stored):
                yield _for_known(record, known, report, by_machine)
            elif record.restates in stored or claimed.setdefault(record.restates, record.key) != record.key:
                yield record  # Someone changed the row's words and left its key.
            else:
                yield replace(record, key=record.restates)


def _stored(study: Study, keys: list[str]) -> dict[str, ItemRecord]:
    ids = list(Item.objects.filter(study=study, key__in=bulk.texts(keys)).values_list("pk", flat=True))
    return {item.key: item for item in StudyRecords(study).items(ids).values()}


def _same_item(row: ItemRecord, stored: dict[str, ItemRecord]) -> ItemRecord | None:
    # Release 0.1 stored such a row under the key of its content.
    for item in filter(None, map(stored.get, (row.restates, row.key))):
        if item.tokens == row.tokens and all(
            item.spans[name][0] == row.spans[name][0] for name in ("predicate1", "predicate2")
        ):
            return item
    return None


def _for_known(row: ItemRecord, known: ItemRecord, report: Report, by_machine: bool) -> ItemRecord:
    item = replace(known, judgements=row.judgements, gold=row.gold, flags=row.flags)
    has_label = known.gold or any(j.standing == "current" for j in known.judgements)
    if row.judgements and has_label and not by_machine:
        report.warn(
            "final labels were left out, as their items already have the judgements to make one", item.key
        )
        item.judgements, item.flags = [], []
    return item


class Aliases:
    """An export names people or gives their pseudonyms, so one judgement may come again under another name.

    Such a repeat is known by its time, which Vendler records to the microsecond.
    """

    def __init__(self) -> None:
        self._repeating: set[str] = set()
        self._adding: set[str] = set()

    def is_repeat(self, name: str, fingerprint: Fingerprint, unclaimed: Counter[Fingerprint]) -> bool:
        """`unclaimed` counts stored judgements by people whom the export does not name for that item."""
        if unclaimed[fingerprint] <= 0:
            return False
        unclaimed[fingerprint] -= 1
        self._repeating.add(name)
        return True

    def check(self, adding: Iterable[str]) -> None:
        """Refuse new judgements under an alias, which would make two people of one."""
        self._adding.update(adding)
        if both := self._repeating & self._adding:
            raise InputError(
                f"Some judgements of {min(both)!r} are already in the study under another name, and others "
                "are new, so one person would count as two. Export the study as you did before: both "
                "times with names, or both times with pseudonyms."
            )
