"""The one step that moves a study on. It reads where things stand, so it is safe to run at any time."""

from collections.abc import Callable

from django.utils import timezone

from annotation import versions
from annotation.actions.slots import balance_slots, cancel
from annotation.models import Job, Level, Member, Slot, Study
from annotation.models.work import UNFILLED
from annotation.sql.pacing import long_write
from qc.loop import replication, screening
from qc.loop.models import Loop, Lot
from qc.loop.reporting.tally import keep_tally
from qc.loop.review import audit, final_check, guidance, inspection, lots, referrals, ties
from qc.loop.review.run import Run
from qc.loop.scheduling import stages
from qc.loop.scheduling.scope import Scope, scoped

Phase = Lot.Phase

STEPS: dict[str, Callable[[Run, Lot], None]] = {
    Phase.INSPECTION: inspection.inspect,
    Phase.EXPERT: inspection.review,
    Phase.REWORK: inspection.rework,
    Phase.AUDIT: audit.audit,
    Phase.DECISION: audit.await_decision,
}


def advance(study: Study) -> None:
    replication.follow(study)  # Or a stage might seem over while its open items lack their slots.
    study.refresh_from_db()
    loop, _ = Loop.objects.get_or_create(study=study)
    switched = loop.followed != study.plan
    with long_write() as give_way, scoped(study, whole=switched) as scope:
        run, busy = Run(study, give_way), scope.behind
        if switched:
            _switch(run, loop)
        _screen(run)
        if study.plan == Study.Plan.EDER:
            busy |= _review(run, loop, scope)
        else:
            stages.open_held(study, give_way=give_way)
        busy |= _adjudicate(run)
        run.staff.withdraw_the_rest(scope.items)
        _drop_reserved_work(study)
        scope.changed = run.staff.reassigned
    keep_tally(study)
    finished = not busy and not (study.plan != Study.Plan.NONE and screening.untested(study).exists())
    place = {"followed": study.plan, "ended": not busy, "finished": finished}
    Loop.objects.filter(pk=loop.pk).update(**place, advanced=timezone.now())
    if switched or loop.ended == busy:
        versions.count_write(study)


def advance_in_job(job: Job) -> None:
    assert job.study
    advance(job.study)


def _switch(run: Run, loop: Loop) -> None:
    """Follow a change of plan. Lots and samples stay, so that the old plan can be resumed."""
    study = run.study
    if study.plan == Study.Plan.NONE:
        screening.waive(study)
        tests = Slot.stored.filter(study=study, level=Level.SCREENING)
        balance_slots(study, set(tests.values_list("item", flat=True)))
    elif loop.followed == Study.Plan.NONE:
        screening.reinstate(study)
    if loop.followed == Study.Plan.EDER:
        rework = Slot.stored.filter(study=study, level=Level.REWORK, state=Slot.State.OPEN)
        cancel(list(rework.values_list("pk", flat=True)))
    if study.plan == Study.Plan.EDER:
        stages.hold_after(study, loop.released, run.give_way)


def _screen(run: Run) -> None:
    study = run.study
    screening.withdraw_tests(study)
    if study.plan == Study.Plan.NONE:
        return
    screening.screen_all(study, screening.untested(study))
    screening.fill_places(study, run.plan)
    screening.retire_test_items(study)
    if run.plan.gold_checks:
        screening.hide_gold_checks(study, run.plan.gold_checks)


def _review(run: Run, loop: Loop, scope: Scope) -> bool:
    """The `eder` plan after screening. Return whether work is outstanding."""
    study, plan = run.study, run.plan
    released = max(loop.released, plan.released_by(timezone.localdate()))
    Loop.objects.filter(pk=loop.pk, released__lt=released).update(released=released)
    stages.deal(study, plan.stages, released, run.give_way)
    stages.open_held(study, released if released < plan.stages else None, run.give_way)
    final_check.draw_ahead(run)
    lots.cut_lots(study, plan.lot_size, give_way=run.give_way)

    pending = list(lots.live_lots(study).exclude(phase=Phase.DONE).select_related("member").order_by("pk"))
    moving = scope.among(pending)
    new = [lot for lot in pending if lot.phase == Phase.NEW]
    is_aimed = plan.guided or study.aiming_machine_id
    to_rank = [pk for lot in new if is_aimed for pk in lot.judgements().values_list("pk", flat=True)]
    suspicion = guidance.likely_mistakes(study, plan, to_rank)
    for lot in new:
        inspection.begin(run, lot, suspicion)
    for lot in moving:
        _move_on(run, lot)

    if inspection.catch_up(run):
        return True
    if any(lot.phase != Phase.DONE for lot in pending) or not stages.annotation_is_over(study):
        return True
    if lots.loose_work(study).exists() or _adjudicate(run):
        return True
    # This reads every annotation, so it is left out of the many advances during the final check.
    if not study.slots.filter(level=Level.FINAL_CHECK, state__in=UNFILLED).exists():
        replication.refer_the_rest(study)
        ties.refer_the_rest(study)
    return _adjudicate(run) or final_check.check(run)


def _move_on(run: Run, lot: Lot) -> None:
    """Step until the lot waits for someone: until its phase, round and samples no longer change."""
    place = None
    while lot.phase != Phase.DONE and place != (place := (lot.phase, lot.round, lot.samples.count())):
        STEPS[lot.phase](run, lot)


def _adjudicate(run: Run) -> bool:
    waiting = referrals.unruled(run.study).values_list("item", flat=True)
    return bool(run.staff.ask(Level.ADJUDICATION, list(waiting)))


def _drop_reserved_work(study: Study) -> None:
    """Cancel the reviews and rework that were reserved for removed members."""
    gone = study.members.filter(status=Member.Status.REMOVED)
    cancel(
        list(Slot.stored.filter(reserved_for__in=gone, state=Slot.State.OPEN).values_list("pk", flat=True))
    )
