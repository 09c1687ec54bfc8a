"""How far a study and a member have come."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Count

from annotation.models import Judgement, Lease, Level, Member, Study
from annotation.models.work import CURRENT, IN_FORCE, MACHINE, WAITING
from annotation.queue.eligibility import (
    machine_items,
    open_levels,
    reserved_slots,
    skipped_slots,
    unseen_slots,
)

# Counting a member's work looks at each slot, so it stops here.
MOST_COUNTED = 10_000


def study_status(study: Study) -> dict[str, int]:
    """A slot counts as open until it is answered, even while it is held back or in someone's hands."""
    current = Judgement.objects.filter(member__in=study.members.all(), standing=CURRENT)
    return {
        "items": study.item_count(),
        "judgements": current.count(),
        # Naming the levels lets the index skip the filled slots.
        "open_slots": study.slots.filter(level__in=Level.values, state__in=WAITING).count(),
    }


def judgements_by_member(members: Iterable[Member]) -> dict[int, int]:
    current = Judgement.objects.filter(member__in=list(members), standing__in=[CURRENT, MACHINE])
    return dict(current.values_list("member").annotate(Count("pk")))


def member_counts(study: Study) -> list[tuple[int, int]]:
    """As pairs, since a summary is JSON, whose keys are text."""
    return list(judgements_by_member(study.members.all()).items())


def work_left(member: Member) -> Counter[str]:
    """By level: the answers that the member could give if they took everything, in the order of a claim."""
    in_hand = member.leases.filter(outcome=Lease.Outcome.LIVE, replaces=None)
    own = [*in_hand.values_list("slot__level", "item"), *reserved_slots(member).values_list("level", "item")]
    left, taken = Counter(level for level, _ in own), {item for _, item in own}
    if member.is_machine:
        return Counter({str(Level.ANNOTATION): len(own) + machine_items(member)[:MOST_COUNTED].count()})
    for level in open_levels(member):
        # An item counts once, however many of its slots are open: the first answer rules out the others.
        unseen = unseen_slots(member, level).values_list("item", flat=True).distinct()
        items = set(unseen[: MOST_COUNTED + len(taken)]) - taken
        left[str(level)] += len(items)
        taken |= items
    return +left


def member_progress(member: Member) -> dict[str, int]:
    return {
        "answered": member.judgements.filter(standing__in=IN_FORCE).count(),
        "left": min(work_left(member).total(), MOST_COUNTED),
        "skipped": skipped_slots(member).values("item").distinct().count(),
    }
