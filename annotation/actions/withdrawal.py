"""Taking items out of a study, and back in. Their rows all stay."""

from collections import Counter
from collections.abc import Iterable

from django.db import transaction
from django.db.models import F

from annotation.actions import standings
from annotation.actions.queue import give_back
from annotation.actions.slots import balance_slots
from annotation.actions.studies import lock_study, mark_changed
from annotation.models import Intake, Item, Lease, Slot, Study
from annotation.models.corpus import IN_USE
from annotation.models.work import WAITING
from annotation.sql import bulk
from annotation.sql.pacing import long_write


def withdraw_items(study: Study, item_ids: Iterable[int], reason: str = Item.Withdrawn.MANAGER) -> int:
    """Return how many were in use, or waited for a manager's word. Safe to repeat."""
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
    changed = items.filter(withdrawn__in={"", Item.Withdrawn.FAULTY} - {reason}).update(withdrawn=reason)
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
    """For a few hundred items, by a caller that holds the study's lock."""
    intakes = dict(study.items.filter(~IN_USE, pk__in=item_ids).values_list("pk", "intake"))
    Item.stored.filter(pk__in=intakes).update(withdrawn="")
    standings.follow_items(list(intakes))
    _count(intakes.values(), -1)
    balance_slots(study, intakes)
    return len(intakes)


def _count(intake_ids: Iterable[int], step: int) -> None:
    for intake, items in Counter(intake_ids).items():
        Intake.objects.filter(pk=intake).update(withdrawn=F("withdrawn") + step * items)
