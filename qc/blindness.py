"""Keeping answers from a reviewer who may yet have to give a blind one."""

from collections.abc import Collection

from django.db.models import Q

from annotation.models import Gold, Judgement, Level, Member, Role, Slot, Study
from annotation.models.work import COUNTED, UNFILLED
from annotation.queue.eligibility import REVIEW_LEVELS
from qc.loop.models import Draw, Lot, plan_of
from qc.loop.review.staffing import CHAINS, Staff


def hidden_items(member: Member, item_ids: Collection[int]) -> set[int]:
    """Those of these items whose answers the member must not see yet.

    The member is, or may later be, asked to review them, or could still undo a review and copy the others.
    """
    reviews = member.judgements.filter(item__in=item_ids, level__in=list(CHAINS), standing__in=COUNTED)
    return _to_review(member, item_ids).union(reviews.filter(locked=False).values_list("item", flat=True))


def _to_review(member: Member, item_ids: Collection[int]) -> set[int]:
    theirs = Q(reserved_for=member) | Q(reserved_for=None, level__in=REVIEW_LEVELS[member.role])
    slots = Slot.objects.filter(theirs, item__in=item_ids, state__in=UNFILLED)
    hidden = set(slots.values_list("item", flat=True))
    if member.study.plan == Study.Plan.EDER:
        hidden |= _yet_to_be_sampled(member.study, item_ids)
    if not hidden:
        return hidden
    for exempt in (member.judgements.all(), member.sightings.all(), Gold.objects.all()):
        hidden -= set(exempt.filter(item__in=hidden).values_list("item", flat=True))
    return hidden


def _yet_to_be_sampled(study: Study, item_ids: Collection[int]) -> set[int]:
    current = Judgement.objects.filter(item__in=item_ids, standing__in=COUNTED)
    annotations = current.filter(level=Level.ANNOTATION)
    closed = Q(entry__lot__phase__in=[Lot.Phase.DONE, Lot.Phase.DECISION])
    under_way = set(annotations.exclude(closed).values_list("item", flat=True))
    draws = Draw.objects.filter(item__in=annotations.values("item"))
    # With inspectors and an expert, a manager gets only audits, which leave out inspected items, and the
    # final check. If either is missing, a manager may have to step in on any item.
    staff = Staff(study).people
    if staff[Role.EXPERT] and staff[Role.INSPECTOR]:
        inspected = draws.filter(sample__level=Level.INSPECTION).values_list("item", flat=True)
        under_way = under_way.difference(inspected) if plan_of(study).audit else set()
    checked = current.filter(level=Level.FINAL_CHECK).values("item")
    earmarked = draws.filter(sample__level=Level.FINAL_CHECK).exclude(item__in=checked)
    return under_way.union(earmarked.values_list("item", flat=True))
