"""A manager's decisions."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Q
from pydantic import ValidationError

from annotation.actions.exclusions import exclude, reverse_exclusion
from annotation.actions.people import update_member
from annotation.actions.queue import give_back
from annotation.actions.slots import cancel, withdraw
from annotation.actions.studies import check_choice, lock_study, mark_changed, update_study
from annotation.errors import Conflict, InputError
from annotation.models import Item, Judgement, Level, Member, Role, Slot, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import CURRENT, UNFILLED
from annotation.sql import bulk
from qc.loop import screening
from qc.loop.models import Loop, Lot, Referral, Sighting, Verdict, plan_of
from qc.loop.plan import PAPERS, RECOMMENDED, Plan
from qc.loop.review import inspection, lots, referrals
from qc.loop.review.cases import OWN_WORK
from qc.loop.review.referrals import refer
from qc.loop.review.staffing import CHAINS, Staff, is_stalled, unconcluded
from qc.loop.scheduling import stages
from qc.loop.scheduling.waking import wake

Decision = Verdict.Decision

SEQUENTIAL = "sequential"
# What a manager chooses among. The sequential plan is `eder` with the settings `RECOMMENDED`.
PLANS = {
    Study.Plan.NONE.value: Study.Plan.NONE.label,
    SEQUENTIAL: "Sequential (recommended): EDeR's checks, on half the inspections",
    Study.Plan.EDER.value: Study.Plan.EDER.label,
    Study.Plan.UDS.value: Study.Plan.UDS.label,
}


@transaction.atomic
def change_plan(study: Study, **settings: Any) -> Plan:
    """Change settings of the study's plan. Samples that are already out keep their size."""
    lock_study(study)
    before = plan_of(study)
    try:
        plan = Plan.model_validate(before.model_dump() | settings)
    except ValidationError as error:
        first = error.errors()[0]
        setting = ".".join(map(str, first["loc"]))
        raise InputError(first["msg"].removeprefix("Value error, "), setting) from error
    loop, _ = Loop.objects.get_or_create(study=study)
    loop.settings[study.plan] = plan.model_dump(mode="json")
    loop.save(update_fields=["settings"])
    slots = stages.annotation_slots(study)
    if plan.stages != before.stages:
        if slots.filter(state=Slot.State.DONE, stage__gt=0).exists():
            ahead = Q(state=Slot.State.HELD) | Q(state=Slot.State.CANCELLED, stage__gt=loop.released)
            slots.filter(ahead).update(stage=0)
        else:
            slots.update(stage=0)
    if plan.release_dates != before.release_dates and not slots.filter(state=Slot.State.DONE).exists():
        Loop.objects.filter(pk=loop.pk).update(released=0)
        slots.filter(state=Slot.State.OPEN).update(state=Slot.State.HELD)
    if plan.final_check != before.final_check and not study.slots.filter(level=Level.FINAL_CHECK).exists():
        study.samples.filter(level=Level.FINAL_CHECK).delete()
    mark_changed(study)
    return plan


@transaction.atomic
def choose_plan(study: Study, name: str) -> None:
    """One of `PLANS`. Its earlier settings come back, but for the kind and share of inspection."""
    check_choice("quality plan", name, list(PLANS))
    sequential = name == SEQUENTIAL
    update_study(study, plan=Study.Plan.EDER if sequential else name)
    if study.plan == Study.Plan.EDER and plan_of(study).sequential != sequential:
        change_plan(study, **(RECOMMENDED if sequential else PAPERS))


@transaction.atomic
def release_stage(study: Study, stage: int) -> None:
    """Release the stages up to this one. Naming it makes a second click harmless."""
    if not 1 <= stage <= plan_of(study).stages:
        raise InputError(f"The plan has no stage {stage}.")
    Loop.objects.filter(study=study, released__lt=stage).update(released=stage)
    wake(study)


def inspect_now(study: Study) -> None:
    """Send the work so far to review, without waiting for the stage to end."""
    lots.cut_lots(study, plan_of(study).lot_size, now=True)
    wake(study)


def fill_places(study: Study) -> None:
    """Admit the best candidates so far, without waiting for more."""
    screening.fill_places(study, plan_of(study), now=True)
    mark_changed(study)


def send_to_expert(study: Study, item_ids: Iterable[int], reason: str = Referral.Reason.SENT) -> int:
    """Have these items adjudicated, under any plan, and return how many were newly sent.

    Items that have a gold answer, were sent before or were ruled on are left out.
    """
    sent = 0
    for chunk in bulk.chunks(item_ids):
        with transaction.atomic():
            lock_study(study)
            Loop.objects.update_or_create(study=study, defaults={"finished": False, "ended": False})
            ruled = Judgement.objects.filter(
                item__in=chunk, level=Level.ADJUDICATION, standing=CURRENT
            ).values("item")
            items = study.items.filter(IN_USE, pk__in=chunk, gold=None, referral=None).exclude(pk__in=ruled)
            new = list(items.values_list("pk", flat=True))
            refer(study, new, reason)
            Staff(study).ask(Level.ADJUDICATION, new)
            sent += len(new)
    wake(study)  # An advance that is running now may withdraw the new slots.
    return sent


@transaction.atomic
def reopen_ruling(item: Item) -> None:
    """Have the item ruled on anew. Any earlier ruling stands until then, and stays in its history.

    Where nobody else may, whoever ruled on the item or inspected it is asked. Safe to repeat.
    """
    study = item.study
    lock_study(study)
    if hasattr(item, "gold"):
        raise Conflict("This item has a gold answer, which no ruling overrides. Remove it on the Gold page.")
    if item.withdrawn:
        raise Conflict("This item is withdrawn. Restore it first.")
    waiting, ownerless = (found(study).filter(item=item) for found in (referrals.unruled, referrals.unowned))
    if waiting.exists() and not ownerless.exists():
        return
    Loop.objects.update_or_create(study=study, defaults={"finished": False, "ended": False})
    referrals.refer_again(study, item.pk, Referral.Reason.REOPENED)
    inspection.reopen_gates(study, item.pk)
    Staff(study).ask(Level.ADJUDICATION, [item.pk])
    mark_changed(study)


def can_withdraw(referral: Referral) -> bool:
    """What the plan or an annotator referred stays until it is ruled on."""
    ruled_before = bool(referrals.last_round(referral.item_id, standing=CURRENT))
    by_manager = (Referral.Reason.SENT, Referral.Reason.REOPENED)
    return referral.latest_reason in by_manager and (ruled_before or referral.reason in by_manager)


@transaction.atomic
def withdraw_referral(item: Item) -> None:
    """Undo `send_to_expert` or `reopen_ruling`, unless the ruling has been made. Safe to repeat."""
    study = item.study
    lock_study(study)
    referral = referrals.unruled(study).filter(item=item).first()
    if referral is None:
        return
    if not can_withdraw(referral):
        raise Conflict(f"This item needs its ruling. {referral.get_reason_display()}.")
    if not all(is_stalled(study, answer) for answer in unconcluded(study).filter(item=item)):
        raise Conflict("Someone is ruling on this item just now.")
    if referral.reopened and (last := referrals.last_round(item.pk, standing=CURRENT)):
        Referral.objects.filter(pk=referral.pk).update(round=last, reopened="")
    else:
        referral.delete()
    withdraw(item.slots.filter(level=Level.ADJUDICATION))
    mark_changed(study)


@transaction.atomic
def take_over_rework(member: Member) -> int:
    """Send an absent annotator's rework to the expert."""
    lock_study(member.study)
    slots = member.reserved.filter(level=Level.REWORK, state__in=UNFILLED)
    items = list(slots.values_list("item", flat=True))
    refer(member.study, items, Referral.Reason.ABSENT)
    withdraw(slots)
    mark_changed(member.study)
    return len(items)


@transaction.atomic
def confirm_removal(verdict: Verdict, by: Member) -> None:
    """Remove the annotator, set their annotations aside and queue the items again."""
    member = _decide(verdict, Decision.PROPOSED, Decision.REMOVED)
    if member.role == Role.ANNOTATOR:
        update_member(member, status=Member.Status.REMOVED)
    work = Judgement.objects.filter(level__in=OWN_WORK)
    verdict.exclusion = exclude(member, f"Failed an audit. {verdict.explanation}", by=by, judgements=work)
    verdict.save(update_fields=["exclusion"])
    member.verdicts.filter(decision=Decision.PROPOSED).update(decision=Decision.FLAGGED)


@transaction.atomic
def keep_annotator(verdict: Verdict) -> None:
    member = _decide(verdict, Decision.PROPOSED, Decision.KEPT)
    member.verdicts.filter(decision=Decision.PROPOSED).update(decision=Decision.KEPT)
    mark_changed(member.study)


@transaction.atomic
def reverse_removal(verdict: Verdict) -> None:
    member = _decide(verdict, Decision.REMOVED, Decision.KEPT)
    update_member(member, status=Member.Status.ACTIVE)
    if verdict.exclusion:
        reverse_exclusion(verdict.exclusion)
    # Their answers may now tie with those that replaced them, which is looked at as a lot ends.
    member.lots.filter(phase=Lot.Phase.DONE).update(phase=Lot.Phase.DECISION)


def _decide(verdict: Verdict, expected: str, decision: str) -> Member:
    lock_study(verdict.member.study)
    if not Verdict.objects.filter(pk=verdict.pk, decision=expected).update(decision=decision):
        raise Conflict("This has already been decided.")
    verdict.refresh_from_db()
    return verdict.member


@transaction.atomic
def reveal(manager: Member, item: Item) -> None:
    """Let the manager see an item's answers. Any blind check of it goes to someone else."""
    lock_study(manager.study)
    if manager.judgements.filter(item=item, level__in=list(CHAINS)).update(locked=True):
        return  # They gave their review blind. It only has to become final.
    Sighting.objects.get_or_create(member=manager, item=item)
    blind = [level for level in (*CHAINS, Level.CHECK) if level != Level.ADJUDICATION]
    give_back(manager.leases.filter(item=item, slot__level__in=blind))
    slots = item.slots.filter(level__in=blind, state=Slot.State.OPEN)
    mine = slots.filter(reserved_for=manager) | slots.filter(level__in=[Level.AUDIT, Level.FINAL_CHECK])
    cancel(list(mine.values_list("pk", flat=True)))
    mark_changed(manager.study)
