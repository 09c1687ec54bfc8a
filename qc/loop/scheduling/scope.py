"""Which items an advance must look at: all of them after a change, else those that people have worked on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Lease, Study, Summary
from annotation.sql import bulk
from qc.loop.models import Entry, Lot

# The key of the Summary that records the last pass over all lots. Without one, the next pass covers all.
KEY = "advance"
# Passes overlap, since a lease's end is stamped before it commits, perhaps by another machine's clock.
OVERLAP = timedelta(minutes=1)
# A whole pass runs at least this often, for changes that end no lease, such as a return to skipped items.
LONGEST_GAP = timedelta(hours=1)
# Changes can come every few seconds, as crowd work is confirmed, so a large study rests between whole passes.
REST, ITEMS_PER_REST = timedelta(seconds=3), 10_000
ENDED = [outcome for outcome in Lease.Outcome if outcome != Lease.Outcome.LIVE]


@dataclass
class Scope:
    # None for a whole pass.
    items: set[int] | None = None
    # The study has changed, but this pass is partial, so a whole one must follow.
    behind: bool = False
    # Set by a pass that reassigned slots, after which a whole one must follow too.
    changed: bool = False

    def among(self, lots: list[Lot]) -> list[Lot]:
        """The lots that may be able to move. The others wait for answers that have not come."""
        if self.items is None:
            return lots
        touched: set[int] = set()
        for chunk in bulk.chunks(self.items, 5000):
            touched.update(Entry.objects.filter(judgement__item__in=chunk).values_list("lot", flat=True))
        return [lot for lot in lots if lot.pk in touched or lot.phase in (Lot.Phase.NEW, Lot.Phase.DECISION)]


@contextmanager
def scoped(study: Study, *, whole: bool) -> Iterator[Scope]:
    """The scope of one advance. Its record is deleted meanwhile, so a crash is followed by a whole pass."""
    began, changes = timezone.now(), str(study.changes)
    last = study.summaries.filter(key=KEY).first()
    study.summaries.filter(key=KEY).delete()
    if last is None or whole or _is_due(study, last):
        last = Summary(fingerprint=changes, computed=began)
        scope = Scope()
    else:
        ended = _ended_since(study, datetime.fromisoformat(last.data["began"]) - OVERLAP)
        scope = Scope(set(ended.values_list("item", flat=True)), behind=last.fingerprint != changes)
    yield scope
    record = {
        "fingerprint": "" if scope.changed else last.fingerprint,
        "computed": last.computed,
        "data": {"began": began.isoformat()},
    }
    Summary.objects.update_or_create(study=study, key=KEY, defaults=record)


def _is_due(study: Study, last: Summary) -> bool:
    changed = last.fingerprint != str(study.changes)
    gap = REST * (study.item_count() // ITEMS_PER_REST) if changed else LONGEST_GAP
    return abs(timezone.now() - last.computed) >= gap


def _ended_since(study: Study, time: datetime) -> QuerySet[Lease]:
    return Lease.objects.filter(member__in=study.members.all(), outcome__in=ENDED, ended__gte=time)
