"""Setting a member's work aside, and bringing it back."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.actions.slots import balance_slots
from annotation.actions.studies import lock_study
from annotation.models import Exclusion, Judgement, Member
from annotation.models.work import COUNTED


@transaction.atomic
def exclude(
    member: Member, reason: str, *, by: Member | None = None, judgements: QuerySet[Judgement] | None = None
) -> Exclusion:
    """Set aside these judgements of the member, or all, and queue their items again."""
    lock_study(member.study)
    exclusion = Exclusion.objects.create(member=member, by=by, reason=reason)
    chosen = Judgement.objects.all() if judgements is None else judgements
    chosen.filter(member=member, standing__in=COUNTED).update(
        standing=Judgement.Standing.EXCLUDED, exclusion=exclusion
    )
    balance_slots(
        member.study, set(member.judgements.filter(exclusion=exclusion).values_list("item", flat=True))
    )
    return exclusion


@transaction.atomic
def reverse_exclusion(exclusion: Exclusion) -> None:
    """Count the judgements again, and cancel the replacements that nobody has begun."""
    member = exclusion.member
    lock_study(member.study)
    judgements = member.judgements.filter(exclusion=exclusion)
    items = set(judgements.values_list("item", flat=True))
    place = {name: OuterRef(name) for name in ("item", "level", "round")}
    redone = Judgement.stored.filter(**place, member=member, standing__in=COUNTED)
    judgements.filter(~Exists(redone)).update(standing=Judgement.Standing.CURRENT, exclusion=None)
    Exclusion.objects.filter(pk=exclusion.pk, reversed=None).update(reversed=timezone.now())
    balance_slots(member.study, items)
