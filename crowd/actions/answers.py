"""What becomes of an attempt's answers. Callers hold the locks that `lock_attempt` takes."""

from annotation.actions import standings
from annotation.actions.exclusions import exclude, reverse_exclusion
from annotation.actions.queue import give_back
from annotation.actions.studies import lock_study, mark_changed
from annotation.models import Judgement, Level, Member
from crowd import qualification
from crowd.models import Attempt

Standing = Judgement.Standing


def lock_attempt(attempt: Attempt) -> None:
    """Lock the study and the member, who may have been removed, and read the attempt again."""
    lock_study(attempt.batch.study)
    attempt.member.refresh_from_db(
        fields=["status", "cursors"], from_queryset=Member.objects.select_for_update(no_key=True)
    )
    attempt.refresh_from_db(
        fields=[f.name for f in Attempt._meta.fields if not f.is_relation] + ["exclusion"]
    )


def set_aside(attempt: Attempt, state: str) -> None:
    """End the attempt and queue its items again. Its answers stay stored, and no longer count."""
    give_back(attempt.leases())
    # A test is not taken twice, so giving up must not wipe its answers.
    answers = attempt.judgements().exclude(level=Level.SCREENING)
    if state == Attempt.State.REJECTED and not attempt.batch.platform.has_api:
        # But at an open link anyone can type a name, so rejected test answers may be someone else's.
        unconfirmed = {"level": Level.SCREENING, "standing": Standing.PENDING}
        if attempt.judgements().filter(**unconfirmed).exists():
            answers |= Judgement.objects.filter(member=attempt.member, **unconfirmed)
            qualification.forget_result(attempt.member)
    if answers.exists() and not attempt.exclusion:
        reason = f"Paid work: {Attempt.State(state).label.lower()}."
        attempt.exclusion = exclude(attempt.member, reason, by=attempt.decided_by, judgements=answers)
    attempt.state = state
    attempt.save()


def bring_back(attempt: Attempt) -> None:
    """Undo `set_aside`. Answers whose items others have taken over meanwhile are kept as surplus."""
    if attempt.exclusion:
        test = attempt.exclusion.judgements.filter(level=Level.SCREENING)
        if (tested := test.exists()) and not qualification.cancel_retake(attempt.member):
            exclude(attempt.member, "The test was taken again.", judgements=test)
        reverse_exclusion(attempt.exclusion)
        attempt.exclusion = None
        if tested:
            qualification.advance(attempt.member)


def count(attempt: Attempt, state: str) -> None:
    """The attempt is confirmed: its answers become ordinary judgements, and can no longer be undone."""
    give_back(attempt.leases())
    # The work of someone whom the manager has removed stays where it is.
    if attempt.member.status != Member.Status.REMOVED:
        bring_back(attempt)
    standings.confirm(attempt.judgements())
    standings.confirm(attempt.member.judgements.filter(level=Level.SCREENING))
    attempt.state = state
    attempt.save()
    mark_changed(attempt.batch.study)
