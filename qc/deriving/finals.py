"""Which spans of a study are final, and whether those behind derived items still are."""

from collections.abc import Callable, Collection, Iterable, Iterator
from enum import Enum
from typing import Any

from annotation.formats.records import ItemRecord, Record, Report
from annotation.models import Item, Level, Slot, Study
from annotation.models.work import RULINGS, WAITING
from annotation.records import StudyRecords
from annotation.sql import bulk
from qc.deriving.items import span_questions
from qc.exports import labelled_records
from qc.final_labels import REVIEWS, settler
from qc.loop.review import referrals

WITHDRAWN = "Items left out: withdrawn"
UNFINISHED = "Items left out: unfinished"
TIED = "Items left out: tied"
# The levels whose answers can change a final label.
_DECIDING = (Level.ANNOTATION, Level.REWORK, *REVIEWS)


class Fate(Enum):
    STANDS = 0
    # Its source item is tied or unfinished again, so the span may yet come back.
    UNDECIDED = 1
    CHANGED = 2


def final_records(study: Study, report: Report, progress: Callable[[float], None]) -> Iterator[Record]:
    """Every sentence, and the items whose spans are final. The others are counted."""
    for chunk in bulk.chunks(labelled_records(study, withdrawn=True, progress=progress)):
        reasons = _not_final(study, [record for record in chunk if isinstance(record, ItemRecord)])
        report.counts.update(reasons.values())
        for record in (r for r in chunk if not (isinstance(r, ItemRecord) and r.key in reasons)):
            if isinstance(record, ItemRecord) and record.final and "machine" in record.final.notes:
                report.warn("source items have spans that a machine made or voted on", record.key)
            yield record


def _not_final(study: Study, items: Collection[ItemRecord]) -> dict[str, str]:
    """By key: why an item's spans are not final."""
    stored = Item.stored.filter(study=study, key__in=bulk.texts(item.key for item in items))
    keys = dict(stored.values_list("pk", "key"))
    slots = Slot.stored.filter(item__in=bulk.ids(keys)).values_list("item", "level", "state")
    awaited = {keys[item] for item, level, state in slots if state in WAITING and level in _DECIDING}
    unruled = referrals.unruled(study).filter(item__in=bulk.ids(keys))
    referred = {keys[item] for item in unruled.values_list("item", flat=True)}
    # A tie on a question that opens a branch leaves the spans in that branch open too.
    needed: set[str] = {question.name for question in span_questions(study.protocol)}
    for question in reversed(study.protocol.questions):
        needed.update(question.show_if if question.name in needed else ())

    def reason(item: ItemRecord) -> str | None:
        if item.withdrawn:
            return WITHDRAWN
        if not item.final or item.key in referred:
            return TIED if item.final and needed & item.final.ties.keys() else UNFINISHED
        is_open = item.key in awaited or any(j.standing == "pending" for j in item.judgements)
        if is_open and item.final.level not in ("gold", *RULINGS):
            return UNFINISHED
        return TIED if needed & item.final.ties.keys() else None

    return {item.key: why for item in items if (why := reason(item))}


def fates(source: Study, item_ids: Iterable[int]) -> Iterator[tuple[int, str, Fate]]:
    """For those of these items that were derived from `source`: id, key, and the worst fate of a span."""
    settle, records = settler(source), StudyRecords(source)
    for chunk in bulk.chunks(item_ids):
        rows = Item.stored.filter(pk__in=bulk.ids(chunk)).order_by("pk").values_list("pk", "key", "meta")
        derived = [(pk, key, links) for pk, key, meta in rows if (links := links_of(meta, source.slug))]
        keys = {link["item"] for *_, links in derived for link in links}
        ids = Item.objects.filter(study=source, key__in=bulk.texts(keys)).values_list("pk", flat=True)
        items = {item.key: item for item in records.items(list(ids)).values()}
        for item in items.values():
            item.final = settle(item)
        reasons = _not_final(source, items.values())
        for pk, key, links in derived:
            own = (_fate(link, items.get(link["item"]), reasons.get(link["item"])) for link in links)
            yield pk, key, max(own, key=lambda fate: fate.value)


def links_of(meta: dict[str, Any], slug: str | None = None) -> list[dict[str, Any]]:
    """An item's links to spans, of one study or any. An imported file can hold anything under this key."""
    links = meta.get("derived")
    return [
        link
        for link in (links if isinstance(links, list) else ())
        if isinstance(link, dict)
        and all(isinstance(link.get(name), str) for name in ("study", "item", "question"))
        and slug in (None, link["study"])
    ]


def _fate(link: dict[str, Any], item: ItemRecord | None, reason: str | None) -> Fate:
    if item is None or item.withdrawn in (Item.Withdrawn.MANAGER, Item.Withdrawn.IMPORT):
        return Fate.CHANGED
    if item.final and not item.withdrawn:
        span = {"label": link.get("label"), "tokens": link.get("tokens")}
        answers = item.final.ties.get(link["question"]) or [item.final.answers.get(link["question"])]
        if all(isinstance(answer, list) and span in answer for answer in answers):
            return Fate.STANDS
    return Fate.UNDECIDED if reason else Fate.CHANGED
