"""Sending the items on which annotators are tied to the expert."""

from collections.abc import Iterable

from django.db.models import Count, Exists, OuterRef

from annotation.models import Judgement, Level, Slot, Study
from annotation.models.work import CURRENT
from annotation.records import StudyRecords
from annotation.sql import bulk
from qc.final_labels import REVIEWS, settler
from qc.loop.models import Lot, Referral
from qc.loop.review.referrals import refer


def refer_in_lot(study: Study, lot: Lot) -> None:
    """Items that await another annotation are left, since it may break the tie."""
    same_item = {"item": OuterRef("item"), "level": Level.ANNOTATION}
    others = Judgement.objects.filter(**same_item, standing=CURRENT)
    awaited = Slot.objects.filter(**same_item).exclude(state__in=[Slot.State.DONE, Slot.State.CANCELLED])
    shared = lot.judgements().filter(Exists(others.exclude(member=lot.member)), ~Exists(awaited))
    _refer_tied(study, shared.values_list("item", flat=True))


def refer_the_rest(study: Study) -> None:
    """Once annotation is over: the ties whose awaited annotation was cancelled, or skipped by everyone."""
    current = Judgement.objects.filter(standing=CURRENT)
    by_item = current.filter(study=study, level=Level.ANNOTATION).values("item")
    differing = by_item.annotate(kinds=Count("answers", distinct=True)).filter(kinds__gt=1).values("item")
    reviews = current.filter(item=OuterRef("pk"), level__in=REVIEWS)
    unsettled = study.items.filter(~Exists(reviews), pk__in=differing, gold=None, referral=None)
    _refer_tied(study, unsettled.values_list("pk", flat=True))


def _refer_tied(study: Study, item_ids: Iterable[int]) -> None:
    for chunk in bulk.chunks(tied(study, item_ids)):
        refer(study, chunk, Referral.Reason.TIE)


def tied(study: Study, item_ids: Iterable[int]) -> list[int]:
    if not (items := list(item_ids)):
        return []
    settle, records = settler(study), StudyRecords(study)
    found = (pair for chunk in bulk.chunks(items) for pair in records.items(chunk).items())
    return [item for item, record in found if (label := settle(record)) and label.ties]
