"""Reading every current judgement of a study, a few thousand items at a time."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from annotation.models import Judgement, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CURRENT
from annotation.sql import bulk

ITEMS_AT_ONCE = 5000


def item_ids(study: Study) -> Iterator[list[int]]:
    """Of the items in use. No cursor stays open between chunks, so SQLite can write meanwhile."""
    items, last = study.items.filter(IN_USE).order_by("pk").values_list("pk"), 0
    while ids := [pk for (pk,) in bulk.fetch(items.filter(pk__gt=last)[:ITEMS_AT_ONCE])]:
        yield ids
        last = ids[-1]


def judgements_of(ids: Sequence[int], *fields: Any, **only: Any) -> dict[int, list[bulk.Row]]:
    """By item, oldest first, and with JSON as text."""
    current = Judgement.objects.filter(item__in=bulk.ids(ids), standing=CURRENT, **only)
    rows = bulk.fetch(current.order_by("item", "pk").values_list("item", *fields))
    return {item: [row[1:] for row in own] for item, own in groupby(rows, itemgetter(0))}
