"""The managers' check of the work that no inspector saw, and the end of a lot."""

from annotation.models import Judgement, Level
from qc.final_labels import REVIEWS
from qc.loop.models import Lot, Verdict
from qc.loop.review import ties
from qc.loop.review.bounds import audit_outcome, upper_bound
from qc.loop.review.run import Run, drawn, lock_answers, send_feedback, unsampled

Phase, Decision = Lot.Phase, Verdict.Decision


def begin(run: Run, lot: Lot) -> None:
    population = _once_only(lot)
    run.draw(Level.AUDIT, population, run.plan.audit_size(len(population)), lot=lot)


def audit(run: Run, lot: Lot) -> None:
    items, plan = drawn(lot, Level.AUDIT), run.plan
    if run.staff.ask(Level.AUDIT, items, lot=lot):
        return
    # Where the inspectors left nothing to audit, their blind checks of the first answers serve as well.
    by_inspection = bool(plan.audit) and not items
    evidence = drawn(lot, Level.INSPECTION, guided=False) if by_inspection else items
    work = [(case.work_of(lot.member_id)[0], case) for case in run.cases(evidence).values()]
    outcomes = [(given, case.agrees(given)) for given, case in work]
    misses = [given for given, agreed in outcomes if agreed is False]
    checked = sum(agreed is not None for _, agreed in outcomes)
    here, earlier = (checked - len(misses), checked), _record(lot)
    overall = (here[0] + earlier[0], here[1] + earlier[1])
    decision = audit_outcome(here, overall, plan.audit_mark, strict=plan.strict_audit)
    draws = lot.samples.filter(level=Level.AUDIT).count()
    rest = _once_only(lot) if items and decision == Decision.FLAGGED and draws < plan.audit_draws else []
    phase = Phase.AUDIT if rest else Phase.DECISION if decision == Decision.PROPOSED else Phase.DONE
    with run.moving(lot, phase):
        lock_answers(Level.AUDIT, items)
        send_feedback(misses)
        if checked:
            lot.verdicts.create(
                member=lot.member,
                level=Level.AUDIT,
                round=draws,
                agreed=here[0],
                checked=checked,
                threshold=plan.audit_mark,
                decision=decision,
                explanation=f"{overall[0]} of {overall[1]} audited answers agreed in all, so their accuracy "
                f"is at most {upper_bound(*overall):.0%} with 95% confidence."
                + " Inspection left nothing to audit, so its checks were counted."
                * by_inspection,
            )
        if rest:
            run.draw(Level.AUDIT, rest, len(items), lot=lot, round=draws + 1)
        elif phase == Phase.DONE:
            ties.refer_in_lot(run.study, lot)


def await_decision(run: Run, lot: Lot) -> None:
    if not lot.verdicts.filter(decision=Decision.PROPOSED).exists():
        with run.moving(lot, Phase.DONE):
            ties.refer_in_lot(run.study, lot)


def _once_only(lot: Lot) -> list[int]:
    """The lot's items that no reviewer has answered and no sample of it holds."""
    items = unsampled(lot)
    reviewed = Judgement.objects.filter(item__in=items, level__in=REVIEWS).values_list("item", flat=True)
    return sorted(set(items).difference(reviewed))


def _record(lot: Lot) -> tuple[int, int]:
    """Agreed and checked in the audits of the annotator's other lots. A lot's last verdict has its totals."""
    verdicts = lot.member.verdicts.filter(level=Level.AUDIT).exclude(lot=lot).order_by("round")
    last = {verdict.lot_id: verdict for verdict in verdicts}.values()
    return sum(int(verdict.agreed) for verdict in last), sum(verdict.checked for verdict in last)
