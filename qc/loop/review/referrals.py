"""Items that are to be ruled on. A referral stays open until there is a ruling, whoever comes or goes."""

from collections.abc import Iterable

from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from annotation import versions
from annotation.models import Judgement, Level, Member, Role, Slot, Study
from annotation.models.work import CURRENT, UNFILLED
from qc.loop.models import Referral
from qc.loop.review.staffing import unconcluded


def refer(study: Study, item_ids: Iterable[int], reason: str) -> None:
    """Those that were referred before keep their first reason, and any ruling stands."""
    wanted = set(item_ids)
    if new := wanted.difference(study.referrals.filter(item__in=wanted).values_list("item", flat=True)):
        referrals = [Referral(study=study, item_id=item, reason=reason) for item in sorted(new)]
        Referral.objects.bulk_create(referrals, ignore_conflicts=True)
        versions.count_write(study)


def refer_again(study: Study, item_id: int, reason: str) -> None:
    """Ask for a ruling later than any that the item has. That one stands until the new one is made."""
    referral, created = study.referrals.get_or_create(item_id=item_id, defaults={"reason": reason})
    referral.round = max(last_round(item_id), 0 if created else referral.round) + 1
    if not created:
        referral.reopened, referral.created = reason, timezone.now()
    referral.save()
    versions.count_write(study)


def last_round(item_id: int, **conditions: str) -> int:
    """The highest round among the item's adjudications, or 0."""
    rulings = Judgement.stored.filter(item=item_id, level=Level.ADJUDICATION, **conditions)
    return rulings.aggregate(last=Max("round", default=0))["last"]


def unruled(study: Study) -> QuerySet[Referral]:
    rulings = Judgement.objects.filter(
        item=OuterRef("item"),
        level=Level.ADJUDICATION,
        round__gte=OuterRef("round"),
        standing=CURRENT,
    )
    return study.referrals.filter(~Exists(rulings), item__gold=None, item__withdrawn="")


def unowned(study: Study) -> QuerySet[Referral]:
    """Those on which nobody may rule: each expert and manager has annotated, inspected or skipped it."""
    sought = Slot.stored.filter(item=OuterRef("item"), level=Level.ADJUDICATION, state__in=UNFILLED)
    begun = unconcluded(study).filter(item=OuterRef("item"), level=Level.ADJUDICATION)
    return unruled(study).filter(~Exists(sought), ~Exists(begun))


def owners(study: Study, item_ids: Iterable[int]) -> dict[int, str]:
    """By item that waits for a ruling: the role of whoever is to give it, or "" if there is nobody."""
    waiting = list(unruled(study).filter(item__in=list(item_ids)).values_list("item", flat=True))
    place = {"item__in": waiting, "level": Level.ADJUDICATION}
    has_expert = study.members.filter(role=Role.EXPERT, status=Member.Status.ACTIVE).exists()
    found = dict.fromkeys(waiting, "")
    for item, role in Slot.stored.filter(**place, state__in=UNFILLED).values_list(
        "item", "reserved_for__role"
    ):
        found[item] = role or (Role.EXPERT if has_expert else "")
    return found | dict(unconcluded(study).filter(**place).values_list("item", "member__role"))
