"""Where paid work meets the study's screening, which `qc.loop.screening` runs."""

from annotation.actions.slots import cancel
from annotation.errors import InputError, NotAllowed
from annotation.models import Level, Member, Slot, Study
from annotation.models.work import COUNTED
from crowd.models import Batch
from qc.loop import screening
from qc.loop.models import Verdict, plan_of

RESULTS = {
    "passed": "You passed the screening test.",
    "ranked": "Your test is complete. Those who do best can take the work that follows.",
    "failed": "You did not qualify for this study, so it has no further work for you.",
}


def check_audience(batch: Batch) -> None:
    """Refuse a batch that nobody could work on."""
    study = batch.study
    if study.plan == Study.Plan.NONE:
        if batch.audience != Batch.Audience.ANYONE:
            raise InputError("This study has no quality plan, so it has no screening test.")
    elif batch.audience == Batch.Audience.QUALIFIED:
        passed = study.workers.filter(platform_name=batch.platform_name, member__status=Member.Status.ACTIVE)
        if not passed.exists():
            raise InputError(
                f"No {batch.platform.label} worker has passed yet. Run a batch with the test first."
            )
    elif not screening.drawn_test(study, plan := plan_of(study)) and (
        plan.test_items or batch.audience == Batch.Audience.TEST
    ):
        raise InputError("The screening test has no items yet. Import or make gold items first.")


def check_admitted(batch: Batch, member: Member) -> None:
    """Raise unless the batch has work for this member. A newcomer is given the test."""
    if member.status == Member.Status.REMOVED or member.is_machine:
        raise NotAllowed("This study has no more work for you. Thank you for taking part.")
    if batch.audience == Batch.Audience.QUALIFIED and member.status == Member.Status.CANDIDATE:
        raise NotAllowed("This work is for those who have passed the study's screening test.")
    outcome = advance(member)
    if outcome == "no_test":
        raise NotAllowed("The screening test is not ready. Please try again later.")
    if outcome in ("ranked", "failed") or (outcome == "passed" and batch.audience == Batch.Audience.TEST):
        raise NotAllowed(f"{RESULTS[outcome]} The test can be taken only once.")


def advance(member: Member) -> str:
    """Give the worker the test or grade it, whichever is due."""
    return screening.screen(member)


def forget_result(member: Member) -> None:
    """The test's answers are being set aside, so whoever comes next under this name takes it afresh."""
    verdicts = member.verdicts.filter(level=Level.SCREENING)
    if member.status == Member.Status.ACTIVE and verdicts.filter(decision=Verdict.Decision.PASSED).exists():
        member.status = Member.Status.CANDIDATE
        member.save(update_fields=["status"])
    verdicts.delete()


def cancel_retake(member: Member) -> bool:
    """Withdraw the test that `forget_result` made due. Return False if someone has begun it."""
    slots = member.reserved.filter(level=Level.SCREENING)
    answers = member.judgements.filter(level=Level.SCREENING, standing__in=COUNTED)
    if answers.exists() or slots.filter(state=Slot.State.LEASED).exists():
        return False
    cancel(slots.values_list("pk", flat=True))
    return True


def result(member: Member) -> str:
    """The sentence that tells a worker how their test went. Empty until it is graded."""
    if member.status != Member.Status.CANDIDATE:
        return RESULTS["passed" if member.status == Member.Status.ACTIVE else "failed"]
    verdict = member.verdicts.filter(level=Level.SCREENING).first()
    return RESULTS["ranked" if verdict.decision == Verdict.Decision.RANKED else "failed"] if verdict else ""
