"""A study's labelled items, read in pieces of bounded size."""

from array import array
from collections.abc import Iterable, Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.formats.records import ItemRecord
from annotation.models import Gold, Judgement, Study
from annotation.models.work import CURRENT
from annotation.records import StudyRecords
from annotation.sql import bulk
from qc.final_labels import settler

# Well above EDeR's 11,956 pairs.
MOST_LABELS = 20_000


def current_judgements(study: Study) -> QuerySet[Judgement]:
    return Judgement.objects.filter(study=study, standing=CURRENT)


def labelled_ids(study: Study) -> array:
    """Every item with a judgement or a gold answer."""
    judged = Judgement.objects.filter(item=OuterRef("pk"), standing=CURRENT)
    items = study.items.filter(
        Q(Exists(judged)) | Q(Exists(Gold.objects.filter(item=OuterRef("pk")))), withdrawn=""
    )
    return array("q", items.order_by("pk").values_list("pk", flat=True).iterator(10_000))


def latest_ids(study: Study, most: int, *, gold: bool = True) -> list[int]:
    """The items judged most recently, and then those with a gold answer."""
    sources: list[QuerySet] = [current_judgements(study)]
    if gold:
        sources.append(Gold.objects.filter(item__study=study, item__withdrawn=""))
    found: dict[int, None] = {}
    for rows in sources:
        ids = rows.order_by("-pk").values_list("pk", "item")
        page = list(ids[:most])
        while page and len(found) < most:
            found |= dict.fromkeys(item for _, item in page)
            page = list(ids.filter(pk__lt=page[-1][0])[:most])
    return sorted(list(found)[:most])


def read_items(study: Study, item_ids: Iterable[int]) -> Iterator[dict[int, ItemRecord]]:
    """A few hundred at a time, by id, with no final label yet."""
    records = StudyRecords(study)
    for chunk in bulk.chunks(item_ids):
        items = records.items(chunk)
        for item in items.values():
            for sentence in item.sentences:
                sentence.source.pop("conll", None)  # Most of a record's size, and of no use to a model.
        yield items


def read_labelled(study: Study, item_ids: Iterable[int]) -> Iterator[dict[int, ItemRecord]]:
    """Those of the items that have a final label, with it."""
    settle = settler(study, people_only=True)
    for items in read_items(study, item_ids):
        for item in items.values():
            item.final = settle(item)
            item.judgements = []
        # An imported label may say that a machine voted on it.
        found = ((pk, item, item.final) for pk, item in items.items())
        yield {
            pk: item for pk, item, final in found if final and final.answers and "machine" not in final.notes
        }
