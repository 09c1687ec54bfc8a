"""Setting aside a whole import, or one member's imported labels, and bringing them back. Every row stays.

The wish is recorded first, and the rows then follow it in short transactions. So a job that dies, or a
manager who changes their mind halfway, leaves nothing that the next run does not put right.
"""

from collections.abc import Callable
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from annotation import jobs
from annotation.access import require_unarchived
from annotation.actions.exclusions import exclude_in_parts, reverse_in_parts
from annotation.actions.slots import balance_slots, withdraw
from annotation.actions.studies import in_turns, lock_study, mark_changed
from annotation.actions.withdrawal import abandoned, brought_by, revive_items, withdraw_locked
from annotation.errors import Conflict, NotFound
from annotation.models import (
    Exclusion,
    Gold,
    Intake,
    Item,
    Job,
    Judgement,
    Level,
    Member,
    ShelvedGold,
    Slot,
    Study,
)
from annotation.models.corpus import IN_USE
from annotation.models.work import WAITING

JOB = "set-aside"
Share = Callable[[float], None]


def imports_of(study: Study) -> QuerySet[Intake]:
    return study.intakes.filter(done=True).order_by("pk")


def find_import(study: Study, number: int) -> Intake:
    intake = imports_of(study).filter(pk=number).first() if number < 2**63 else None
    if intake is None:
        raise NotFound(f"The study {study.slug!r} has no import {number}.")
    return intake


def cautions(intake: Intake) -> list[str]:
    """For whoever has just set it aside: a later import does not store again what this one had brought."""
    later = imports_of(intake.study).filter(pk__gt=intake.pk, set_aside=False, repeated__gt=0)
    numbers = ", ".join(map(str, later.values_list("pk", flat=True))) if intake.set_aside else ""
    said = (
        f"Some of its items are also in later imports ({numbers}). If those repeated or corrected its labels "
        "or gold, import their files again to make these count."
    )
    return [said] if numbers else []


def imported_labels(member: Member) -> QuerySet[Judgement]:
    return member.judgements.filter(intake__isnull=False)


def job_key(subject: Intake | Member) -> str:
    return f"{JOB}:{subject._meta.model_name}:{subject.pk}"


@transaction.atomic
def start_setting_aside(subject: Intake | Member, aside: bool, by: Member | None = None) -> Job:
    """Set an import or a member's imported labels aside, or bring them back."""
    _record(subject, aside)
    arguments = {str(subject._meta.model_name): subject.pk}
    return jobs.enqueue(JOB, subject.study, arguments, key=job_key(subject), by=by)


def set_aside(subject: Intake | Member, aside: bool = True, progress: Share = lambda share: None) -> None:
    """As `start_setting_aside`, with no job."""
    _record(subject, aside)
    _follow(subject, progress)


def follow_in_job(job: Job) -> dict[str, list[str]]:
    assert job.study
    [(name, pk)] = job.arguments.items()
    subjects = job.study.intakes if name == "intake" else job.study.members
    _follow(subject := subjects.get(pk=pk), partial(jobs.report_progress, job))
    return {"warnings": cautions(subject) if isinstance(subject, Intake) else []}


@transaction.atomic
def _record(subject: Intake | Member, aside: bool) -> None:
    require_unarchived(lock_study(subject.study))
    if aside and isinstance(subject, Member) and not imported_labels(subject).exists():
        raise Conflict(f"{subject.name} has no imported labels.")
    subject.set_aside = aside
    subject.save(update_fields=["set_aside"])


def _follow(subject: Intake | Member, progress: Share) -> None:
    study = subject.study
    if isinstance(subject, Intake):
        (_take_out if subject.set_aside else _put_back)(study, subject, progress)
    elif subject.set_aside:
        reason = "Their imported labels are set aside."
        exclude_in_parts(study, imported_labels(subject), reason, progress, kind=Exclusion.Kind.LABELS)
    else:
        reverse_in_parts(study, progress, kind=Exclusion.Kind.LABELS, member=subject)
    mark_changed(study)


def _take_out(study: Study, intake: Intake, progress: Share) -> None:
    """Items first, or each would be queued again as its labels leave."""
    items = abandoned(brought_by(intake).filter(IN_USE))
    _change(study, items, lambda ids: withdraw_locked(study, ids, Item.Withdrawn.IMPORT), progress, 0)
    gold = Gold.objects.filter(intake=intake)
    _change(study, gold, lambda ids: _shelve(intake, Gold.objects.filter(pk__in=ids)), progress, 1)
    labels, cause = study.judgements.filter(intake=intake), {"kind": Exclusion.Kind.IMPORT, "intake": intake}
    exclude_in_parts(
        study, labels, "Its import is set aside.", lambda done: progress((2 + done) / 3), **cause
    )


def _put_back(study: Study, intake: Intake, progress: Share) -> None:
    reverse_in_parts(study, lambda done: progress(done / 3), intake=intake)
    _change(study, intake.shelved_gold.all(), _unshelve, progress, 1)
    revive_items(intake, lambda done: progress((2 + done) / 3))


def _change(
    study: Study, rows: QuerySet, change: Callable[[list[int]], object], progress: Share, third: int
) -> None:
    ids = list(rows.order_by("pk").values_list("pk", flat=True))
    in_turns(study, ids, change, lambda share: progress((third + share) / 3))


def _shelve(intake: Intake, gold: QuerySet[Gold]) -> None:
    rows = list(gold.values("item_id", "answers", "explanation"))
    ShelvedGold.objects.bulk_create(ShelvedGold(intake=intake, **row) for row in rows)
    gold.delete()
    items = [row["item_id"] for row in rows]
    withdraw(Slot.stored.filter(item__in=items, level__in=[Level.SCREENING, Level.CHECK], state__in=WAITING))
    balance_slots(intake.study, items)  # An item of the test had its slots cancelled.


def _unshelve(ids: list[int]) -> None:
    """One whose item has got other gold meanwhile stays on the shelf."""
    shelved = ShelvedGold.objects.filter(pk__in=ids, item__gold=None)
    rows = list(shelved.values("intake_id", "item_id", "answers", "explanation"))
    shelved.delete()
    Gold.objects.bulk_create(Gold(**row) for row in rows)
