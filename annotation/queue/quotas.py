"""How many annotations each item wants."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet

from annotation.models import Handover, Item, Judgement, Quota, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import MACHINE
from annotation.sql import bulk


def quotas(study: Study, item_ids: Collection[int]) -> dict[int, int]:
    """For a few hundred items: the study's number, or more where adaptive replication asks.

    An item that is withdrawn, or left to a machine, wants none.
    """
    ids, wanted = bulk.ids(item_ids), dict.fromkeys(item_ids, study.first_quota)
    if study.certainty is not None:
        for item, decided in Quota.objects.filter(item__in=ids).values_list("item", "wanted"):
            wanted[item] = min(max(decided, study.first_quota), study.replicas)
    if study.labelling_machine_id:
        wanted |= dict.fromkeys(
            _left_to_machine(study).filter(item__in=ids).values_list("item", flat=True), 0
        )
    return wanted | dict.fromkeys(Item.stored.filter(~IN_USE, pk__in=ids).values_list("pk", flat=True), 0)


def items_for_people(study: Study) -> int:
    """How many items want annotations."""
    left = _left_to_machine(study).filter(item__withdrawn="").count() if study.labelling_machine_id else 0
    return study.item_count() - left


def _left_to_machine(study: Study) -> QuerySet[Handover]:
    """One whose label has been set aside since goes back to people."""
    given = Judgement.stored.filter(
        item=OuterRef("item"), member=study.labelling_machine_id, standing=MACHINE
    )
    return study.handovers.filter(Exists(given), checked=False)
