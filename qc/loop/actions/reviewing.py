"""What follows a member's own answer: seeing the others, explaining, changing one's mind, disputing."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.actions import standings
from annotation.actions.answers import lock_lease, store_answer
from annotation.actions.queue import give_back, move_slot, open_lease
from annotation.actions.slots import reserve
from annotation.actions.studies import lock_study
from annotation.errors import Conflict, InputError, NotAllowed
from annotation.models import Item, Judgement, Lease, Level, Member, Role, Slot, Study
from annotation.models.work import COUNTED, CURRENT, RULINGS
from annotation.protocols import Answers, Confidence, check_answers
from qc.loop.models import Feedback, Referral, Remark, plan_of
from qc.loop.review import inspection, referrals
from qc.loop.review.cases import load_cases
from qc.loop.review.run import send_feedback
from qc.loop.review.staffing import CHAINS, Staff
from qc.loop.scheduling.waking import wake, wake_soon


@transaction.atomic
def compare(member: Member, lease_id: int) -> list[Judgement]:
    """The item's current judgements and the reviewer's own, oldest first. That can no longer be undone."""
    own = _blind_answer(member, lease_id)
    current = own.item.judgements.filter(Q(standing=CURRENT) | Q(pk=own.pk))
    shown = current.exclude(level__in=[Level.SCREENING, Level.CHECK])
    return list(shown.select_related("member", "remark").order_by("pk"))


@transaction.atomic
def conclude(
    member: Member,
    lease_id: int,
    *,
    adopt: int | None = None,
    explanation: str = "",
    answers: Mapping[str, Any] | None = None,
) -> Judgement:
    """End an expert's review, and return the judgement that stands. A provisional answer counts from now on.

    If a colleague has ruled meanwhile, theirs stands. Adopting another's answers, or giving `answers` such as
    spans from several people, makes a new ruling, so that the blind answer stays on record.
    """
    if adopt is not None and answers is not None:
        raise InputError("Adopt a judgement or give answers, but not both.")
    study = member.study
    lock_study(study)
    own = _blind_answer(member, lease_id)
    if own.level not in RULINGS:
        raise NotAllowed("Only an expert review or an adjudication ends in a ruling.")
    current = own.item.judgements.filter(standing=CURRENT)
    if own.standing != CURRENT and not standings.conclude(own):
        return current.filter(level=own.level).latest("pk")
    ruling = current.filter(member=member, level__in=RULINGS).latest("pk")
    given, confidence = ruling.answers, ruling.confidence
    if adopt is not None:
        adopted = current.filter(pk=adopt).first()
        if adopted is None:
            raise InputError("That is no current judgement of this item.")
        given, confidence = adopted.answers, adopted.confidence
    elif answers is not None:
        given, confidence = _checked(study, ruling, answers)
    if given != ruling.answers:
        if current.filter(level=Level.ADJUDICATION, pk__gt=ruling.pk).exists():
            raise Conflict("Someone else has ruled on this item since. A manager can reopen it.")
        ruling = _rule(member, own.item, given, confidence)
        if own.standing == CURRENT:  # The gate may have gone by the answer that this one replaces.
            inspection.reopen_gates(study, own.item_id)
    inspection.recount_gates(ruling)
    if explanation:
        Remark.objects.update_or_create(judgement=ruling, defaults={"text": explanation})
    _tell_those_who_differ(study, ruling)
    if own.standing != CURRENT:
        # An advance looks at the items whose leases have ended since the last one.
        Lease.objects.filter(judgement=own).update(ended=timezone.now())
        wake_soon(study)
    return ruling


def _tell_those_who_differ(study: Study, ruling: Judgement) -> None:
    """After an expert review, annotators hear of it at their gate."""
    adjudicated = ruling.level == Level.ADJUDICATION
    levels = [Level.INSPECTION, *([Level.ANNOTATION] if adjudicated else [])]
    case = load_cases(study.protocol, plan_of(study), [ruling.item_id])[ruling.item_id]
    differing = [given for given in case.at(*levels) if case.agrees(given) is False]
    Judgement.stored.filter(pk__in=[given.id for given in differing]).update(locked=True)
    send_feedback(differing)
    if adjudicated:
        Feedback.objects.filter(judgement__item=ruling.item_id).update(read=False)


def _checked(study: Study, ruling: Judgement, answers: Mapping[str, Any]) -> tuple[Answers, Confidence]:
    """The expert's ratings go only with the answers that they were given for."""
    item = ruling.item
    valid, _ = check_answers(
        study.protocol, item.spans, answers, {}, needs_confidence=False, tokens=item.tokens
    )
    kept = {name for name, answer in valid.items() if answer == ruling.answers.get(name)}
    return valid, {name: rating for name, rating in ruling.confidence.items() if name in kept}


def _rule(member: Member, item: Item, answers: Answers, confidence: Confidence) -> Judgement:
    """Imported answers may lack a revision or ratings. They are taken as they are, with nothing made up."""
    round_ = max(referrals.last_round(item.pk), 1) + 1
    slot = Slot.stored.get(pk=reserve(member, Level.ADJUDICATION, [item.pk], round=round_)[0])
    move_slot(slot, Slot.State.OPEN, Slot.State.LEASED)
    ruling = store_answer(open_lease(member, slot), answers, confidence, {})
    Judgement.stored.filter(pk=ruling.pk).update(locked=True)
    return ruling


def _blind_answer(member: Member, lease_id: int) -> Judgement:
    lease = lock_lease(member, lease_id)
    if lease.slot.level not in CHAINS or member.role == Role.ANNOTATOR:
        raise NotAllowed("Only reviewers see other people's answers.")
    if lease.item.withdrawn:
        raise Conflict("This item has been withdrawn from the study, so it needs no ruling.")
    own = member.judgements.filter(lease__slot=lease.slot, standing__in=COUNTED).first()
    if own is None:
        raise Conflict("Give your own answer first.")
    Judgement.stored.filter(pk=own.pk).update(locked=True)
    return own


@transaction.atomic
def dispute(member: Member, lease_id: int, reason: str) -> None:
    """In place of reworking an item, ask for a ruling on it. The annotator's answer stays as it is."""
    study = member.study
    lock_study(study)
    lease = lock_lease(member, lease_id)
    if lease.slot.level != Level.REWORK:
        raise NotAllowed("Only an item that came back for rework can be disputed.")
    own = member.judgements.filter(item=lease.item, level=Level.ANNOTATION).latest("pk")
    # The lease may have run out while its member was writing their reason.
    give_back(member.leases.filter(slot=lease.slot, replaces=None))
    if not move_slot(lease.slot, Slot.State.OPEN, Slot.State.CANCELLED):
        if Remark.objects.filter(judgement=own).exists():
            return  # The same request again.
        raise Conflict("This item is no longer yours to rework.")
    case = load_cases(study.protocol, plan_of(study), [lease.item_id])[lease.item_id]
    # An expert review may be disputed: it was given without hearing the annotator's reason.
    if case.gold or case.at(Level.ADJUDICATION):
        raise Conflict("The expert has already ruled on this item. Answer it, or flag it for the manager.")
    Remark.objects.update_or_create(judgement=own, defaults={"text": reason})
    disputed = {"study": study, "reason": Referral.Reason.DISPUTE}
    Referral.objects.update_or_create(item=lease.item, defaults=disputed)
    Lease.objects.filter(pk=lease.pk).update(ended=timezone.now())
    Staff(study).ask(Level.ADJUDICATION, [lease.item_id])
    wake(study)
