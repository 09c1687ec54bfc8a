"""How far a study and a member have come."""

from collections.abc import Iterable

from django.db.models import Count

from annotation.actions.queue import open_levels, reserved_slots, unseen_slots
from annotation.models import Judgement, Lease, Level, Member, Slot, Study
from annotation.models.work import COUNTED

# Counting a member's work looks at each slot, so it stops here.
MOST_COUNTED = 10_000


def study_status(study: Study) -> dict[str, int]:
    """A slot counts as open until it is answered, even while it is held back or in someone's hands."""
    unfilled = (Slot.State.HELD, Slot.State.OPEN, Slot.State.LEASED)
    current = Judgement.objects.filter(member__in=study.members.all(), standing=Judgement.Standing.CURRENT)
    return {
        "items": study.item_count(),
        "judgements": current.count(),
        # Naming the levels lets the index skip the filled slots.
        "open_slots": study.slots.filter(level__in=Level.values, state__in=unfilled).count(),
    }


def judgements_by_member(members: Iterable[Member]) -> dict[int, int]:
    current = Judgement.objects.filter(member__in=list(members), standing=Judgement.Standing.CURRENT)
    return dict(current.values_list("member").annotate(Count("pk")))


def member_counts(study: Study) -> list[tuple[int, int]]:
    """As pairs, since a summary is JSON, whose keys are text."""
    return list(judgements_by_member(study.members.all()).items())


def member_progress(member: Member) -> dict[str, int]:
    waiting = sum(
        unseen_slots(member, level).values("position").distinct()[:MOST_COUNTED].count()
        for level in open_levels(member)
    )
    held = member.leases.filter(outcome=Lease.Outcome.LIVE, replaces=None).count()
    skipped = member.leases.filter(outcome=Lease.Outcome.SKIPPED, slot__state=Slot.State.OPEN).count()
    return {
        "answered": member.judgements.filter(standing__in=COUNTED).count(),
        "left": min(waiting + held + reserved_slots(member).count(), MOST_COUNTED),
        "skipped": skipped,
    }
