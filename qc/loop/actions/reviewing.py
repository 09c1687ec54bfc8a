"""What follows a member's own answer: seeing the others, explaining, changing one's mind, disputing."""

from django.db import transaction
from django.db.models import Max

from annotation.actions import answers
from annotation.actions.queue import give_back, move_slot, open_lease
from annotation.errors import Conflict, InputError, NotAllowed
from annotation.models import Judgement, Lease, Level, Member, Role, Slot, Study
from qc.loop.cases import load_cases
from qc.loop.models import Referral, Remark, plan_of
from qc.loop.run import send_feedback
from qc.loop.staffing import CHAINS, cancel, reserve
from qc.loop.waking import wake

RULINGS = (Level.EXPERT, Level.ADJUDICATION)


@transaction.atomic
def compare(member: Member, lease_id: int) -> list[Judgement]:
    """The item's current judgements, oldest first. The reviewer's own can no longer be undone."""
    own = _blind_answer(member, lease_id)
    current = own.item.judgements.filter(standing=Judgement.Standing.CURRENT)
    shown = current.exclude(level__in=[Level.SCREENING, Level.CHECK])
    return list(shown.select_related("member", "remark").order_by("pk"))


@transaction.atomic
def conclude(member: Member, lease_id: int, *, adopt: int | None = None, explanation: str = "") -> Judgement:
    """End an expert's review, and return the judgement that stands.

    Adopting another's answers makes a new ruling, so the blind answer stays on record.
    """
    own = _blind_answer(member, lease_id)
    if own.level not in RULINGS:
        raise NotAllowed("Only an expert review or an adjudication ends in a ruling.")
    current = own.item.judgements.filter(standing=Judgement.Standing.CURRENT)
    ruling = current.filter(member=member, level__in=RULINGS).latest("pk")
    if adopt is not None:
        adopted = current.filter(pk=adopt).first()
        if adopted is None:
            raise InputError("That is no current judgement of this item.")
        if adopted.answers != ruling.answers:
            ruling = _rule(member, adopted)
    if explanation:
        Remark.objects.update_or_create(judgement=ruling, defaults={"text": explanation})
    _tell_those_who_differ(member.study, ruling)
    return ruling


def _tell_those_who_differ(study: Study, ruling: Judgement) -> None:
    """After an expert review, annotators hear of it at their gate."""
    levels = [Level.INSPECTION, *([Level.ANNOTATION] if ruling.level == Level.ADJUDICATION else [])]
    case = load_cases(study.protocol, plan_of(study), [ruling.item_id])[ruling.item_id]
    differing = [given for given in case.at(*levels) if case.agrees(given) is False]
    Judgement.stored.filter(pk__in=[given.id for given in differing]).update(locked=True)
    send_feedback(differing)


def _rule(member: Member, adopted: Judgement) -> Judgement:
    item = adopted.item
    last = item.judgements.filter(level=Level.ADJUDICATION).aggregate(last=Max("round"))["last"] or 1
    slot = Slot.stored.get(pk=reserve(member, Level.ADJUDICATION, [item.pk], round=last + 1)[0])
    move_slot(slot, Slot.State.OPEN, Slot.State.LEASED)
    # Ratings go with the answers. An imported judgement may have none, and gets the middle of the scale.
    asked = [q.name for q in member.study.protocol.questions if q.confidence and q.name in adopted.answers]
    confidence = {name: adopted.confidence.get(name, 3) for name in asked}
    ruling = answers.answer(member, open_lease(member, slot).pk, adopted.answers, confidence)
    Judgement.stored.filter(pk=ruling.pk).update(locked=True)
    return ruling


def _blind_answer(member: Member, lease_id: int) -> Judgement:
    lease = answers.lock_lease(member, lease_id)
    if lease.slot.level not in CHAINS or member.role == Role.ANNOTATOR:
        raise NotAllowed("Only reviewers see other people's answers.")
    own = member.judgements.filter(lease__slot=lease.slot, standing=Judgement.Standing.CURRENT).first()
    if own is None:
        raise Conflict("Give your own answer first.")
    Judgement.stored.filter(pk=own.pk).update(locked=True)
    return own


@transaction.atomic
def dispute(member: Member, lease_id: int, reason: str) -> None:
    """In place of reworking an item, ask the expert to rule on it. The annotator's answer stays as it is."""
    lease = answers.lock_lease(member, lease_id)
    if lease.slot.level != Level.REWORK:
        raise NotAllowed("Only an item that came back for rework can be disputed.")
    own = member.judgements.filter(item=lease.item, level=Level.ANNOTATION).latest("pk")
    if lease.outcome != Lease.Outcome.LIVE or lease.replaces_id:
        if Remark.objects.filter(judgement=own).exists():
            return  # The same request again.
        raise Conflict("This item is no longer yours to rework.")
    case = load_cases(member.study.protocol, plan_of(member.study), [lease.item_id])[lease.item_id]
    # An expert review may be disputed: it was given without hearing the annotator's reason.
    if case.gold or case.at(Level.ADJUDICATION):
        raise Conflict("The expert has already ruled on this item. Answer it, or flag it for the manager.")
    Remark.objects.update_or_create(judgement=own, defaults={"text": reason})
    disputed = {"study": member.study, "reason": Referral.Reason.DISPUTE}
    Referral.objects.update_or_create(item=lease.item, defaults=disputed)
    give_back(Lease.objects.filter(pk=lease.pk))
    cancel([lease.slot_id])
    wake(member.study)
