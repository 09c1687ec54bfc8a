"""Reporting that an item cannot be answered, as when a parser has marked the wrong words."""

from django.db import transaction
from django.db.models import Count

from annotation.actions.answers import lock_lease
from annotation.actions.queue import give_back
from annotation.actions.studies import lock_study, mark_changed
from annotation.actions.withdrawal import withdraw_items, withdraw_locked
from annotation.errors import Conflict
from annotation.models import Item, Job, Lease, Level, Member
from annotation.models.work import COUNTED


@transaction.atomic
def report_faulty(member: Member, lease_id: int) -> None:
    """No answer and no skip. With enough reports the item is withdrawn, until a manager decides."""
    study = lock_study(member.study)
    lease = lock_lease(member, lease_id)
    if lease.outcome == Lease.Outcome.DISMISSED:
        return  # The same request again, after the manager has dealt with the first.
    if member.is_machine:
        raise Conflict("Only people can report an item as faulty. Skip it, or flag it.")
    if lease.slot.level == Level.SCREENING:
        raise Conflict("An item of the test cannot be reported as faulty. Answer it, and flag it.")
    same_place = {"item": lease.item_id, "level": lease.slot.level, "round": lease.slot.round}
    if lease.outcome == Lease.Outcome.ANSWERED or member.judgements.filter(
        **same_place, standing__in=COUNTED
    ):
        raise Conflict("You have answered this item. To tell the manager that it is faulty, flag it.")
    own = member.leases.filter(item=lease.item_id)
    give_back(own.filter(replaces=None))
    # One report for each person, which also takes the place of an earlier skip.
    own.filter(outcome__in=[Lease.Outcome.SKIPPED, Lease.Outcome.FAULTY]).update(
        outcome=Lease.Outcome.EXPIRED
    )
    own.filter(pk=lease.pk).update(outcome=Lease.Outcome.FAULTY)
    reports = Lease.objects.filter(item=lease.item_id, outcome=Lease.Outcome.FAULTY)
    if reports.count() >= study.fault_reports and withdraw_locked(
        study, [lease.item_id], Item.Withdrawn.FAULTY
    ):
        transaction.on_commit(lambda: mark_changed(study))


def withdraw_in_job(job: Job) -> None:
    """Take out the items whose reports are enough, now that the manager asks for fewer."""
    assert job.study
    reports = Lease.objects.filter(item__study=job.study, item__withdrawn="", outcome=Lease.Outcome.FAULTY)
    enough = reports.values("item").annotate(count=Count("pk")).filter(count__gte=job.study.fault_reports)
    withdraw_items(job.study, [row["item"] for row in enough], Item.Withdrawn.FAULTY)
