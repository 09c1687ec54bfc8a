"""Reading every current judgement of a study, a few thousand items at a time."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import QuerySet

from annotation.models import Item, Judgement, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CURRENT
from annotation.sql import bulk

ITEMS_AT_ONCE = 5000


def item_ids(study: Study) -> Iterator[QuerySet[Item, Any]]:
    """Of the items in use, as subqueries. SQLite would keep a megabyte for each statement that lists them."""
    rest = items = study.items.filter(IN_USE).values_list("pk", flat=True)
    while end := rest.order_by("pk")[ITEMS_AT_ONCE - 1 :].first():
        yield rest.filter(pk__lte=end)
        rest = items.filter(pk__gt=end)
    yield rest


def judgements_of(ids: QuerySet[Item, Any], *fields: Any, **only: Any) -> dict[int, list[bulk.Row]]:
    """By item, oldest first, and with JSON as text."""
    current = Judgement.objects.filter(item__in=ids, standing=CURRENT, **only)
    rows = bulk.fetch(current.order_by("item", "pk").values_list("item", *fields))
    return {item: [row[1:] for row in own] for item, own in groupby(rows, itemgetter(0))}
