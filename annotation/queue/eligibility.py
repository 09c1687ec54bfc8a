"""Which slots a member may take. Claims and counts both read these conditions, so they cannot differ."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Item, Lease, Level, Member, Role, Slot, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import FIRST_ROUND, MACHINE, MACHINE_QUEUE, UNFILLED
from annotation.sql.running import Condition

REVIEW_LEVELS: dict[str, list[str]] = {
    Role.ANNOTATOR: [],
    Role.INSPECTOR: [Level.INSPECTION],
    Role.EXPERT: [Level.ADJUDICATION, Level.EXPERT],
    Role.MANAGER: [Level.AUDIT, Level.FINAL_CHECK],
}

# Kept for the member, who has not declined it.
RESERVED = """slot.reserved_for_id = %(member)s AND slot.state = 'open' AND NOT EXISTS (
    SELECT 1 FROM annotation_lease
    WHERE slot_id = slot.id AND member_id + 0 = %(member)s AND outcome IN ('skipped', 'faulty')
)"""

# Open to all, on an item that the member has not got in hand, declined or answered. An answer in the
# screening test stops mattering once the item has lost its gold, or nobody who passed could annotate it.
# `OFFSET 0` and `+ 0` make both planners probe by item, where stale statistics would have them read
# a member's whole history.
UNSEEN = """slot.study_id = %(study)s AND slot.level = %(level)s AND slot.state = 'open'
AND slot.reserved_for_id IS NULL
AND NOT EXISTS (SELECT 1 FROM annotation_intake WHERE id = slot.intake_id AND NOT done LIMIT 1 OFFSET 0)
AND NOT EXISTS (
    SELECT 1 FROM annotation_lease
    WHERE item_id = slot.item_id AND member_id + 0 = %(member)s AND outcome IN ('live', 'skipped', 'faulty')
    LIMIT 1 OFFSET 0
)
AND NOT EXISTS (
    SELECT 1 FROM annotation_judgement
    WHERE item_id = slot.item_id AND member_id + 0 = %(member)s
    AND (level <> 'screening' OR EXISTS (
        SELECT 1 FROM annotation_gold WHERE item_id = slot.item_id LIMIT 1 OFFSET 0
    )) LIMIT 1 OFFSET 0
)"""


def open_levels(member: Member) -> list[str]:
    """The queues that a member draws from, most urgent first."""
    if member.status != Member.Status.ACTIVE or member.is_machine:
        return []
    # Under the eder plan, reviewers must stay free to check any item.
    annotates = member.role == Role.ANNOTATOR or member.study.plan != Study.Plan.EDER
    return REVIEW_LEVELS[member.role] + ([Level.ANNOTATION] if annotates else [])


def reserved_slots(member: Member) -> QuerySet[Slot]:
    return Slot.stored.filter(Condition(RESERVED, "slot", member=member.pk))


def unseen_slots(member: Member, level: str) -> QuerySet[Slot]:
    return Slot.stored.filter(
        Condition(UNSEEN, "slot", study=member.study_id, member=member.pk, level=str(level))
    )


def unanswered_by(machine: Member) -> QuerySet[Item]:
    """The items in use that lack this machine's judgement."""
    given = machine.judgements.filter(FIRST_ROUND, item=OuterRef("pk"), standing=MACHINE)
    return Item.objects.filter(IN_USE, ~Exists(given), study=machine.study_id)


def machine_items(machine: Member) -> QuerySet[Item]:
    """Those that it has neither in hand nor skipped."""
    own = Slot.stored.filter(item=OuterRef("pk"), level=MACHINE_QUEUE, state__in=UNFILLED)
    return unanswered_by(machine).filter(~Exists(own.filter(reserved_for=machine)))


def skipped_slots(member: Member, outcomes: Sequence[str] = (Lease.Outcome.SKIPPED,)) -> QuerySet[Slot]:
    """Those that only the member's own skips, or leases with these outcomes, keep from them.

    A colleague may have filled the very slot that was skipped, while another on its item is still open.
    """
    skips = member.leases.filter(outcome__in=outcomes)
    kept_for_them = Q(Exists(skips.filter(slot=OuterRef("pk"))), reserved_for=member)
    answered = member.judgements.filter(item=OuterRef("item")).exclude(level=Level.SCREENING, item__gold=None)
    open_to_all = Q(~Exists(answered), reserved_for=None, level__in=open_levels(member))
    on_skipped_items = Slot.objects.filter(item__in=skips.values("item"), state=Slot.State.OPEN)
    return on_skipped_items.filter(kept_for_them | open_to_all)
