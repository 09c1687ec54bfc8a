"""Setting a member's work aside, and bringing it back."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.actions import standings
from annotation.models import Exclusion, Judgement, Member, SetAside, Study
from annotation.sql import bulk
from annotation.sql.pacing import long_write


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


def exclude_in_parts(
    study: Study,
    judgements: QuerySet[Judgement],
    reason: str,
    progress: Callable[[float], None],
    **cause: Any,
) -> None:
    """For any number, in short transactions with an Exclusion each. `cause` is their kind and intake.

    Safe to repeat: judgements that are already out for this cause are passed over.
    """
    earlier = Exclusion.objects.filter(member__study=study, reversed=None, **cause)
    covered = SetAside.objects.filter(exclusion__in=earlier).values("judgement")
    left = judgements.exclude(pk__in=covered).exclude(standing=Judgement.Standing.SUPERSEDED)
    rows, done = bulk.fetch(left.order_by("member", "pk").values_list("member", "pk")), 0
    with long_write() as give_way:
        for member, own in groupby(rows, key=itemgetter(0)):
            for ids in bulk.chunks(pk for _, pk in own):
                with transaction.atomic():
                    exclusion = Exclusion.objects.create(member_id=member, reason=reason, **cause)
                    standings.set_aside(exclusion, Judgement.objects.filter(pk__in=bulk.ids(ids)))
                progress((done := done + len(ids)) / len(rows))
                give_way()


def reverse_in_parts(study: Study, progress: Callable[[float], None], **cause: Any) -> None:
    """Undo `exclude_in_parts`, the last part first. Safe to repeat."""
    parts = list(Exclusion.objects.filter(member__study=study, reversed=None, **cause).order_by("-pk"))
    with long_write() as give_way:
        for done, exclusion in enumerate(parts, 1):
            reverse_exclusion(exclusion)
            progress(done / len(parts))
            give_way()
