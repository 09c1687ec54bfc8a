"""Keeping answers from a reviewer who has yet to give a blind one."""

from collections.abc import Collection

from annotation.actions.queue import REVIEW_LEVELS
from annotation.models import Member, Slot


def hidden_items(member: Member, item_ids: Collection[int]) -> set[int]:
    """Those of these items that the member may still be asked to review."""
    waiting = Slot.objects.filter(
        item__in=item_ids,
        level__in=REVIEW_LEVELS[member.role],
        state__in=[Slot.State.OPEN, Slot.State.LEASED],
    )
    return set(waiting.exclude(item__judgements__member=member).values_list("item", flat=True))
