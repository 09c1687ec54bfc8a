"""Taking items out of a study, and back in. Their rows all stay."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation import jobs
from annotation.access import require_unarchived
from annotation.actions import standings
from annotation.actions.queue import give_back
from annotation.actions.slots import balance_slots
from annotation.actions.studies import in_turns, lock_study, mark_changed
from annotation.errors import Conflict, InputError
from annotation.left_behind import ABANDONED
from annotation.models import Intake, Item, Job, Lease, Member, Slot, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import WAITING
from annotation.sql import bulk
from annotation.sql.pacing import long_write

JOB = "withdraw"


def withdraw_items(study: Study, item_ids: Iterable[int], reason: str = Item.Withdrawn.MANAGER) -> int:
    """Return how many were in use, or waited for a manager's word. Safe to repeat."""
    require_unarchived(study)
    changed = 0
    with long_write() as give_way:
        for chunk in bulk.chunks(item_ids):
            with transaction.atomic():
                lock_study(study)
                changed += withdraw_locked(study, chunk, reason)
            give_way()
    mark_changed(study)
    return changed


def withdraw_locked(study: Study, item_ids: list[int], reason: str) -> int:
    """For a few hundred items, by a caller that holds the study's lock and will mark it as changed."""
    items = study.items.filter(pk__in=item_ids)
    intakes = dict(items.filter(IN_USE).values_list("pk", "intake"))
    # A manager's word on an item outlasts any other reason.
    open_to_it = ~Q(withdrawn=reason) if reason == Item.Withdrawn.MANAGER else IN_USE
    changed = items.filter(open_to_it).update(withdrawn=reason)
    # First, since it waits for the answers that are being stored just now.
    Slot.stored.filter(item__in=intakes, state__in=[*WAITING, Slot.State.SHELVED]).update(
        state=Slot.State.CANCELLED
    )
    # A crowd worker keeps their list, to finish it and be paid.
    give_back(Lease.objects.filter(item__in=intakes, provisional=False))
    standings.follow_items(list(intakes))
    _count(intakes.values(), 1)
    return changed


def restore_items(study: Study, item_ids: Iterable[int]) -> int:
    """Put them back as they were, and dismiss any reports of a fault. Return how many were withdrawn."""
    require_unarchived(study)
    restored = 0
    with long_write() as give_way:
        for chunk in bulk.chunks(item_ids):
            with transaction.atomic():
                lock_study(study)
                reports = Lease.objects.filter(
                    item__in=chunk, item__study=study, outcome=Lease.Outcome.FAULTY
                )
                reports.update(outcome=Lease.Outcome.DISMISSED)
                restored += restore_locked(study, chunk)
            give_way()
    return restored


def restore_locked(study: Study, item_ids: list[int]) -> int:
    """For a few hundred items, by a caller that holds the study's lock. One without an import stays out."""
    out = study.items.filter(~IN_USE, pk__in=item_ids)
    staying = list(abandoned(out).values_list("pk", flat=True))
    Item.stored.filter(pk__in=staying).update(withdrawn=Item.Withdrawn.IMPORT)
    intakes = dict(out.exclude(pk__in=staying).values_list("pk", "intake"))
    Item.stored.filter(pk__in=intakes).update(withdrawn="")
    standings.follow_items(list(intakes))
    standings.count_late_answers(study, list(intakes))
    _count(intakes.values(), -1)
    balance_slots(study, intakes)
    return len(intakes)


def start_withdrawal(manager: Member, item_ids: Iterable[int], *, undo: bool = False) -> Job:
    """Withdraw any number of items, or restore them. The job keeps their ids, so it can be reversed."""
    require_unarchived(study := manager.study)
    # Only those that it changes, so that reversing it leaves the others as they were.
    reported = Exists(Lease.objects.filter(item=OuterRef("pk"), outcome=Lease.Outcome.FAULTY))
    due = study.items.filter(~IN_USE | reported if undo else ~Q(withdrawn=Item.Withdrawn.MANAGER))
    if undo:
        due = due.exclude(pk__in=abandoned(due.filter(withdrawn=Item.Withdrawn.IMPORT)))
    ids = [
        pk
        for chunk in bulk.chunks(item_ids, 5000)
        for pk in due.filter(pk__in=bulk.ids(chunk)).values_list("pk", flat=True)
    ]
    return jobs.enqueue(JOB, study, {"undo": undo, "item_ids": ids}, by=manager)


def start_reversal(manager: Member, withdrawal: Job) -> Job:
    if not withdrawal.finished:
        raise Conflict("This is still under way. Undo it when it has ended.")
    return start_withdrawal(manager, withdrawal.arguments["item_ids"], undo=not withdrawal.arguments["undo"])


def withdraw_in_job(job: Job) -> dict[str, Any]:
    assert job.study
    ids, undo = job.arguments["item_ids"], job.arguments["undo"]

    def watched() -> Iterator[int]:
        for done, item in enumerate(ids):
            jobs.report_progress(job, done / len(ids))
            yield item

    return {"items": (restore_items if undo else withdraw_items)(job.study, watched()), "undo": undo}


def brought_by(intake: Intake) -> QuerySet[Item]:
    """The items that the import added, or had again."""
    return intake.study.items.filter(Q(intake=intake) | Q(pk__in=intake.repeats.values("item")))


def abandoned(items: QuerySet[Item]) -> QuerySet[Item]:
    """Those of which every import is set aside."""
    return items.filter(ABANDONED)


def revive_items(intake: Intake, progress: Callable[[float], None] = lambda share: None) -> int:
    """Restore the import's items that were set aside, with it or with another. Return their number."""
    study = intake.study
    aside = brought_by(intake).filter(~IN_USE, withdrawn=Item.Withdrawn.IMPORT)
    ids = list(aside.order_by("pk").values_list("pk", flat=True))
    in_turns(study, ids, partial(restore_locked, study), progress)
    return len(ids)


def with_keys(study: Study, keys: Iterable[str]) -> list[int]:
    """The ids of these items. One unknown key refuses them all."""
    wanted, found = list(dict.fromkeys(keys)), dict[str, int]()
    for chunk in bulk.chunks(key for key in wanted if "\0" not in key):
        found.update(study.items.filter(key__in=bulk.texts(chunk)).values_list("key", "pk"))
    if unknown := [key for key in wanted if key not in found]:
        others = f", nor {len(unknown) - 1:,} more of these keys" if unknown[1:] else ""
        raise InputError(f"No item has the key {unknown[0]!r:.200}{others}. Nothing was changed.")
    return list(found.values())


def _count(intake_ids: Iterable[int], step: int) -> None:
    for intake, items in Counter(intake_ids).items():
        Intake.objects.filter(pk=intake).update(withdrawn=F("withdrawn") + step * items)
