"""A lot's way from its sample through the inspectors and the expert to the gate and rework."""

import math
from collections.abc import Mapping

from django.db import transaction
from django.db.models import QuerySet

from annotation.actions.slots import cancel, reserve, withdraw
from annotation.models import Judgement, Level, Member, Slot, Study
from annotation.models.work import DECLINED, UNFILLED
from annotation.sql import bulk
from qc.loop.models import Draw, Lot, Referral, Sample, Verdict
from qc.loop.plan import share_of
from qc.loop.review import audit
from qc.loop.review.cases import OWN_WORK, Case
from qc.loop.review.referrals import refer
from qc.loop.review.run import Run, drawn, lock_answers, send_feedback, store, unsampled
from qc.stats.stopping import inspections_wanted

Phase, Decision, Reason = Lot.Phase, Verdict.Decision, Referral.Reason


def begin(run: Run, lot: Lot, suspicion: Mapping[int, float]) -> None:
    """Draw the random sample, and spend the guided part of the budget on the likeliest mistakes."""
    items = dict(lot.judgements().order_by("pk").values_list("pk", "item"))
    ranked = sorted((pk for pk in items if pk in suspicion), key=lambda pk: -suspicion[pk])
    budget = share_of(len(items), run.plan.inspect)
    aimed = min(math.floor(budget * run.plan.guided_share), len(ranked))
    with run.moving(lot, Phase.INSPECTION):
        sample = run.draw(Level.INSPECTION, list(items.values()), budget - aimed, lot=lot)
        if not aimed:
            return
        at_random = set(sample.draws.values_list("item", flat=True))
        order = [items[pk] for pk in ranked]
        picked = [item for item in order if item not in at_random][:aimed]
        reached = order if len(picked) < aimed else order[: order.index(picked[-1])]
        sample.draws.filter(item__in=reached).update(suspect=True)
        if picked:
            sizes = {"population": len(items), "size": len(picked)}
            store(Sample(study=run.study, lot=lot, level=Level.INSPECTION, guided=True, **sizes), picked)


def inspect(run: Run, lot: Lot) -> None:
    items = drawn(lot, Level.INSPECTION, round=lot.round)
    wanted = None
    # An answer that arrives while the slots are counted may call for a further inspector.
    while wanted != (wanted := _inspections(run, items)):
        if run.staff.ask(Level.INSPECTION, items, wanted, lot=lot):
            return
    with run.moving(lot, Phase.EXPERT):
        lock_answers(Level.INSPECTION, items)
        draws = Draw.objects.filter(sample__lot=lot, sample__level=Level.INSPECTION, sample__round=lot.round)
        draws.exclude(item__withdrawn="").update(missed=True)
        cases = {item: case for item, case in run.cases(items).items() if case.at(Level.INSPECTION)}
        run.draw(Level.EXPERT, cases, share_of(len(cases), run.plan.expert), lot=lot, round=lot.round)
        refer(run.study, _split(cases).difference(drawn(lot, Level.EXPERT)), Reason.SPLIT)


def catch_up(run: Run) -> bool:
    """Inspect the restored items that their lots went on without. Return whether any still waits.

    The random samples are then whole again. The gates are not run anew.
    """
    draws = Draw.objects.filter(sample__study=run.study, missed=True, item__withdrawn="")
    waiting: set[int] = set()
    for items in bulk.chunks(sorted(set(draws.values_list("item", flat=True)))):
        waiting |= run.staff.ask(Level.INSPECTION, items, _inspections(run, items))
        cases = run.cases(item for item in items if item not in waiting)
        with transaction.atomic():
            lock_answers(Level.INSPECTION, list(cases))
            refer(run.study, _split(cases), Reason.SPLIT)
            draws.filter(item__in=list(cases)).update(missed=False)
    return bool(waiting)


def _inspections(run: Run, item_ids: list[int]) -> int | dict[int, int]:
    if not run.plan.sequential:
        return run.plan.inspectors
    # Every annotator's last word counts, so that the lots which share an item ask for the same number.
    return {
        item: inspections_wanted(
            list({given.member: given.answers for given in case.at(*OWN_WORK)}.values()),
            [given.answers for given in case.at(Level.INSPECTION)],
            run.plan.inspectors,
            case.same,
        )
        for item, case in run.cases(item_ids).items()
    }


def _split(cases: Mapping[int, Case]) -> set[int]:
    return {item for item, case in cases.items() if (label := case.reference()) and label.ties}


def review(run: Run, lot: Lot) -> None:
    items = drawn(lot, Level.EXPERT, round=lot.round)
    if run.staff.ask(Level.EXPERT, items, lot=lot):
        return
    refer(run.study, _split(run.cases(items)), Reason.SPLIT)  # Those that nobody was free to review.
    if not run.adjudicating(drawn(lot, Level.INSPECTION)):
        lock_answers(Level.EXPERT, items)
        _gate(run, lot, lot.round)


def rework(run: Run, lot: Lot) -> None:
    items = drawn(lot, Level.INSPECTION)
    slots = Slot.stored.filter(reserved_for=lot.member, level=Level.REWORK, item__in=items)
    refused = slots.filter(state=Slot.State.OPEN)
    if can_rework(lot.member):
        refused = refused.filter(leases__outcome__in=DECLINED)
    if given_up := dict(refused.values_list("pk", "item")):
        refer(run.study, given_up.values(), Reason.ABSENT)
        cancel(given_up)
    if slots.filter(state__in=UNFILLED).exists() or run.adjudicating(items):
        return
    lock_answers(Level.REWORK, items)
    rest = unsampled(lot) if run.plan.fresh_samples and lot.round < run.plan.rounds else []
    # Only an audit can remove someone, so fresh samples leave enough for one.
    spare = len(rest) - run.plan.audit_size(len(rest))
    if spare <= 0:
        _gate(run, lot, lot.round + 1)
        return
    with run.moving(lot, Phase.INSPECTION, lot.round + 1):
        size = min(share_of(lot.judgements().count(), run.plan.inspect), spare)
        run.draw(Level.INSPECTION, rest, size, lot=lot, round=lot.round)


def _inspecting(study: Study, item_id: int) -> QuerySet[Lot]:
    return study.lots.filter(samples__level=Level.INSPECTION, samples__draws__item=item_id).distinct()


def _rework_of(lot: Lot) -> QuerySet[Slot]:
    place = {"level": Level.REWORK, "round": lot.round, "item__in": drawn(lot, Level.INSPECTION)}
    return Slot.stored.filter(**place, reserved_for=lot.member_id)


def reopen_gates(study: Study, item_id: int) -> None:
    """The item's reference is changing. Where rework on it has not begun, the gate is to run anew."""
    for lot in _inspecting(study, item_id).filter(phase=Phase.REWORK):
        if not _rework_of(lot).filter(state=Slot.State.DONE).exists():
            withdraw(_rework_of(lot))
            lot.verdicts.filter(level=Level.INSPECTION, round=lot.round).delete()
            Lot.objects.filter(pk=lot.pk).update(phase=Phase.EXPERT)


def recount_gates(ruling: Judgement) -> None:
    """After a ruling that replaces another: correct what the gates made of the first. No rework is added."""
    reopened = Referral.objects.filter(item=ruling.item_id, reason=Reason.REOPENED)
    if ruling.level != Level.ADJUDICATION or (ruling.round == 1 and not reopened.exists()):
        return
    run, item = Run(ruling.study), ruling.item_id
    for lot in _inspecting(run.study, item).exclude(phase__in=[Phase.INSPECTION, Phase.EXPERT]):
        agrees = _agreement(lot, run.cases(drawn(lot, Level.INSPECTION)))
        if lot.phase == Phase.REWORK:
            if agrees.get(item):
                withdraw(_rework_of(lot).filter(item=item))
        elif verdict := lot.verdicts.filter(level=Level.INSPECTION).order_by("round").last():
            _count(verdict, lot, agrees)
            verdict.decision = Decision.PASSED if verdict.share >= verdict.threshold else verdict.decision
            verdict.save()


def _agreement(lot: Lot, cases: Mapping[int, Case]) -> dict[int, bool | None]:
    return {item: case.agrees(case.work_of(lot.member_id)[-1]) for item, case in cases.items()}


def _count(verdict: Verdict, lot: Lot, agrees: Mapping[int, bool | None]) -> None:
    newest = max(lot.samples.filter(level=Level.INSPECTION).values_list("round", flat=True))
    outcomes = [agrees[item] for item in drawn(lot, Level.INSPECTION, guided=False, round=newest)]
    verdict.agreed, verdict.checked = outcomes.count(True), len(outcomes) - outcomes.count(None)


def can_rework(member: Member) -> bool:
    return member.status == Member.Status.ACTIVE and member.can_be_called_back


def _gate(run: Run, lot: Lot, round_: int) -> None:
    """Judge the annotator by their latest answers to the latest random sample."""
    cases = run.cases(drawn(lot, Level.INSPECTION))
    agrees = _agreement(lot, cases)
    verdict = Verdict(
        member=lot.member, lot=lot, level=Level.INSPECTION, round=round_, threshold=run.plan.gate
    )
    _count(verdict, lot, agrees)
    # An item that went to the expert is not reworked too, unless it went there only to get a reference.
    referred = run.study.referrals.filter(item__in=list(cases))
    ruled = set(referred.exclude(reason__in=[Reason.SPLIT, Reason.REOPENED]).values_list("item", flat=True))
    differing = [item for item, agreed in agrees.items() if agreed is False and item not in ruled]
    if verdict.share >= run.plan.gate:
        verdict.decision = Decision.PASSED
    elif differing and round_ <= run.plan.rounds and can_rework(lot.member):
        verdict.decision = Decision.REWORK
    else:
        verdict.decision = Decision.REFERRED
    with run.moving(lot, Phase.REWORK if verdict.decision == Decision.REWORK else Phase.AUDIT, round_):
        if verdict.checked:
            verdict.save()
        send_feedback(cases[item].work_of(lot.member_id)[0] for item in differing)
        _correct_inspectors(cases)
        if verdict.decision == Decision.REWORK:
            reserve(lot.member, Level.REWORK, differing, round=round_, stage=lot.stage)
            return
        if verdict.decision == Decision.REFERRED:
            refer(run.study, differing, Reason.UNRESOLVED if can_rework(lot.member) else Reason.ABSENT)
        audit.begin(run, lot)


def _correct_inspectors(cases: Mapping[int, Case]) -> None:
    overseen = (case for case in cases.values() if case.at(Level.EXPERT, Level.ADJUDICATION))
    send_feedback(j for case in overseen for j in case.at(Level.INSPECTION) if case.agrees(j) is False)
