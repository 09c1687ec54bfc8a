"""Signs of who did a list: how often its worker copied an item's text, pasted, or left the tab.

They are for a manager to read. Nothing that approves, rejects, pays or exports may use them.
"""

from collections.abc import Iterable
from html import unescape

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.utils.html import strip_tags

from annotation.errors import Conflict, InputError, NotAllowed, NotFound
from annotation.guidelines import render_guidelines
from annotation.models import Judgement, Member
from crowd.models import UNCONFIRMED, Attempt, Batch, Signs

SENTENCE = (
    "For each item we count how often you copy its text, paste something, or leave this tab. "
    "We keep only these counts, never what you copy or paste or where you go."
)
COUNTS = ("copies", "pastes", "departures")
MAX_COUNT = 9999
# For one attempt and item. It bounds what a made-up worker can store.
MAX_VISITS = 50

Counts = dict[str, int]


def check_consent(batch: Batch) -> None:
    """Judged by what a worker sees, so a sentence hidden in the Markdown does not do."""
    if not batch.counts_signs:
        return
    shown = unescape(strip_tags(render_guidelines(batch.consent)))
    if SENTENCE.casefold() not in " ".join(shown.split()).casefold():
        raise InputError(
            f"To count copies, pastes and leaving the tab, the consent text must say: {SENTENCE}"
        )


def is_counted(attempt: Attempt) -> bool:
    """The setting and the consent text are fixed at the launch. Consent holds for one batch."""
    return attempt.batch.counts_signs and attempt.consented is not None and not attempt.worker.erased


@transaction.atomic
def record(attempt: Attempt, lease_id: int, visit: int, counts: Counts) -> None:
    """Store the totals of one page load so far. They only rise, so a repeated or late report adds nothing."""
    # Erasure takes this lock too. `lock_attempt` would also outdate the study's figures.
    Member.objects.select_for_update(no_key=True).get(pk=attempt.worker.member_id)
    attempt.refresh_from_db(fields=["state", "finished"])
    attempt.worker.refresh_from_db(fields=["erased"])
    if not is_counted(attempt):
        raise NotAllowed("Nothing is counted in this work.")
    if attempt.state not in UNCONFIRMED and not attempt.is_resumable:
        raise Conflict("This list is closed.")
    item = attempt.leases().filter(pk=lease_id).values_list("item", flat=True).first()
    if item is None:
        raise NotFound("You hold no such lease.")
    visits = attempt.signs.filter(item=item)
    if known := visits.filter(visit=visit).values(*COUNTS).first():
        visits.filter(visit=visit).update(**{name: max(known[name], counts[name]) for name in COUNTS})
    elif visits.count() < MAX_VISITS:
        attempt.signs.create(item_id=item, visit=visit, **{name: counts[name] for name in COUNTS})
    else:
        raise Conflict("This item has been opened too often.")


def by_item(attempt: Attempt) -> dict[int, Counts]:
    """An item is absent if no page reported on it, which is not the same as counts of 0."""
    return _summed(attempt.signs.all(), "item")


def by_attempt(attempts: Iterable[Attempt]) -> dict[int, Counts]:
    """Over the items that were answered, and not those that were skipped."""
    answers = Judgement.stored.filter(item=OuterRef("item"), member=OuterRef("attempt__worker__member"))
    own = answers.filter(lease__slot__in=_slots_of(OuterRef(OuterRef("attempt"))))
    return _summed(Signs.objects.filter(Exists(own), attempt__in=list(attempts)), "attempt")


def _slots_of(attempt: OuterRef) -> QuerySet:
    return Attempt.slots.through.objects.filter(attempt=attempt).values("slot")


def _summed(rows: QuerySet[Signs], key: str) -> dict[int, Counts]:
    sums = rows.values_list(key).annotate(*map(Sum, COUNTS))
    return {pk: dict(zip(COUNTS, counts, strict=True)) for pk, *counts in sums}
