"""How many annotations each item wants."""

from collections.abc import Collection

from annotation.models import Item, Quota, Study
from annotation.models.corpus import IN_USE
from annotation.sql import bulk


def quotas(study: Study, item_ids: Collection[int]) -> dict[int, int]:
    """For a few hundred items: the study's number, more where adaptive replication asks, 0 if withdrawn."""
    ids, wanted = bulk.ids(item_ids), dict.fromkeys(item_ids, study.first_quota)
    if study.certainty is not None:
        for item, decided in Quota.objects.filter(item__in=ids).values_list("item", "wanted"):
            wanted[item] = min(max(decided, study.first_quota), study.replicas)
    return wanted | dict.fromkeys(Item.stored.filter(~IN_USE, pk__in=ids).values_list("pk", flat=True), 0)
