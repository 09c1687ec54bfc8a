"""Members that are machines: adding one, storing its answers, and marking a member as one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from annotation import jobs
from annotation.access import require_unarchived
from annotation.actions import standings
from annotation.actions.answers import complete_answers
from annotation.actions.exclusions import exclude_in_parts, reverse_in_parts
from annotation.actions.people import check_unused, checked_name
from annotation.actions.queue import give_back, lock_member
from annotation.actions.slots import withdraw
from annotation.actions.studies import in_turns, lock_study, mark_changed
from annotation.errors import Conflict
from annotation.models import Exclusion, Item, Job, Judgement, Member, Role, SetAside, Study
from annotation.models.people import new_pseudonym
from annotation.models.work import FIRST_ROUND, MACHINE, WAITING

JOB = "mark-machine"


@transaction.atomic
def add_machine(study: Study, name: str) -> Member:
    """The study's machine of this name, which is added if need be. Exports give its name, not a pseudonym."""
    name = checked_name(name)
    require_unarchived(lock_study(study))
    member = study.members.filter(name=name).first()
    if member is None:
        pseudonym = new_pseudonym() if study.members.filter(pseudonym=name).exists() else name
        return study.members.create(name=name, pseudonym=pseudonym, origin=Member.Origin.MACHINE)
    check_is_machine(member)
    return member


def check_is_machine(member: Member) -> None:
    if not member.is_machine:
        raise Conflict(
            f"{member.name} is a person in this study. Give the machine another name, or mark the member as "
            "a machine first, on the Members page or with `vendler machine`."
        )
    if member.status == Member.Status.REMOVED:
        raise Conflict(f"{member.name} was removed from this study. Bring it back on the Members page.")


@transaction.atomic
def store_machine_answer(
    machine: Member,
    item: Item,
    answers: Mapping[str, Any],
    confidence: Mapping[str, Any] | None = None,
    *,
    notes: Mapping[str, Any] | None = None,
    seconds: float | None = None,
) -> Judgement:
    """Without a lease, but with a person's checks. If the machine has answered the item, that stays."""
    lock_member(machine)
    check_is_machine(machine)
    if earlier := machine.judgements.filter(FIRST_ROUND, item=item, standing=MACHINE).first():
        return earlier
    study = machine.study
    valid, ratings, found = complete_answers(study.protocol, item, answers, confidence or {})
    given = {"answers": valid, "confidence": ratings, "notes": found | dict(notes or {}), "seconds": seconds}
    return machine.judgements.create(
        study=study, item=item, standing=MACHINE, guidelines_version=study.guidelines_version, **given
    )


@transaction.atomic
def start_marking(member: Member, is_machine: bool, by: Member | None = None) -> Job:
    """Mark the member as a machine, or as a person again. The job brings their judgements into line."""
    _mark(member, is_machine)
    return jobs.enqueue(JOB, member.study, {"member": member.pk}, key=f"{JOB}:{member.pk}", by=by)


def mark(member: Member, is_machine: bool) -> None:
    """As `start_marking`, with no job. Safe to repeat."""
    _mark(member, is_machine)
    _follow(member, lambda share: None)


@transaction.atomic
def _mark(member: Member, is_machine: bool) -> None:
    require_unarchived(study := lock_study(member.study))
    member.refresh_from_db(from_queryset=Member.objects.select_for_update(no_key=True))
    if is_machine == member.is_machine:
        return
    if is_machine:
        if member.role != Role.ANNOTATOR:
            raise Conflict(f"Only an annotator can be a machine. Change the role of {member.name} first.")
        member.former_origin, member.origin = member.origin, Member.Origin.MACHINE
    else:
        check_unused(study, member)
        _check_was_a_person(member)
        member.origin, member.former_origin = member.former_origin, ""
        member.tokens.all().delete()  # A program may hold one.
    # A machine takes no test, and a person who has not passed one is a candidate again.
    if is_machine and member.status == Member.Status.CANDIDATE:
        member.status, member.unadmitted = Member.Status.ACTIVE, True
    elif member.unadmitted and member.status == Member.Status.ACTIVE and member.study.plan != Study.Plan.NONE:
        member.status, member.unadmitted = Member.Status.CANDIDATE, False
    member.save(update_fields=["origin", "former_origin", "status", "unadmitted"])
    give_back(member.leases.all())
    withdraw(member.reserved.filter(state__in=WAITING))
    mark_changed(member.study)


def _check_was_a_person(member: Member) -> None:
    if not member.former_origin:
        raise Conflict(f"{member.name} was added as a machine, so its labels cannot count as a person's.")
    if member.judgements.filter(lease=None, intake=None).exists():
        raise Conflict(f"A language model has answered as {member.name}, so it cannot count as a person.")


def follow_in_job(job: Job) -> None:
    assert job.study
    _follow(job.study.members.get(pk=job.arguments["member"]), partial(jobs.report_progress, job))


def _follow(member: Member, progress: Callable[[float], None]) -> None:
    study, kind = member.study, Exclusion.Kind.MACHINE
    if member.is_machine:
        own = member.judgements.exclude(standing=MACHINE)
        exclude_in_parts(study, own, "Marked as a machine.", progress, kind=kind)
        return
    # What it gave while it was marked: all that is a machine's without the marking having made it so.
    as_a_person = SetAside.objects.filter(judgement=OuterRef("pk")).exclude(standing=MACHINE)
    covered = SetAside.objects.filter(judgement=OuterRef("pk"))
    later = member.judgements.filter(~Exists(as_a_person), Q(standing=MACHINE) | Exists(covered))
    ids = list(later.values_list("pk", flat=True))
    in_turns(study, ids, lambda chunk: standings.void(Judgement.objects.filter(pk__in=chunk)))
    reverse_in_parts(study, progress, kind=kind, member=member)
    mark_changed(study)
