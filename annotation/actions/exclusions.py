"""Setting a member's work aside, and bringing it back."""

from django.db import transaction
from django.db.models import QuerySet

from annotation.actions import standings
from annotation.models import Exclusion, Judgement, Member


@transaction.atomic
def exclude(
    member: Member, reason: str, *, by: Member | None = None, judgements: QuerySet[Judgement] | None = None
) -> Exclusion:
    """Set aside these judgements of the member, or all, and queue their items again."""
    exclusion = Exclusion.objects.create(member=member, by=by, reason=reason)
    chosen = Judgement.objects.all() if judgements is None else judgements
    standings.set_aside(exclusion, chosen.filter(member=member))
    return exclusion


@transaction.atomic
def reverse_exclusion(exclusion: Exclusion) -> None:
    """Count the judgements as before. One whose item has been answered in its place is kept as surplus."""
    standings.bring_back(exclusion)
