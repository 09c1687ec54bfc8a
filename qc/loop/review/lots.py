"""Gathering annotators' finished work into lots."""

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from annotation.actions.studies import lock_study
from annotation.models import Judgement, Lease, Level, Member, Study
from annotation.models.work import CURRENT
from annotation.queue.eligibility import open_levels, unseen_slots
from annotation.sql import bulk
from annotation.sql.pacing import GiveWay, go_on
from qc.loop.models import Entry, Lot

# A judgement's stage. An imported one has no slot, and so is in stage 0.
ITS_STAGE = Coalesce("lease__slot__stage", 0)


def loose_work(study: Study) -> QuerySet[Judgement]:
    """Annotations that are in no lot yet."""
    return _loose().filter(member__in=study.members.all())


def _loose() -> QuerySet[Judgement]:
    """Callers filter this by member, so that the index `judgements_of_member` alone can answer it."""
    return Judgement.objects.filter(level=Level.ANNOTATION, standing=CURRENT, entry=None)


def live_lots(study: Study) -> QuerySet[Lot]:
    """A lot whose work was set aside rests where it is, and goes on if the work is brought back."""
    return study.lots.filter(Exists(Entry.objects.filter(lot=OuterRef("pk"), judgement__standing=CURRENT)))


def cut_lots(study: Study, size: int, *, now: bool = False, give_way: GiveWay = go_on) -> None:
    """Make a lot of each `size` answers, and of the rest once its author has no more to do in the stage."""
    loose = loose_work(study).annotate(stage=ITS_STAGE)
    groups = list(loose.values_list("member", "stage").annotate(Count("pk")).order_by("member"))
    members = study.members.in_bulk({member for member, _, _ in groups})
    for member_id, stage, count in groups:
        member = members[member_id]
        wanted = count if now or _has_finished(member, stage) else count - count % size
        work = _loose().annotate(stage=ITS_STAGE).filter(member=member, stage=stage).order_by("pk")
        for ids in bulk.chunks(list(work.values_list("pk", flat=True)[:wanted]), size):
            _cut(member, stage, ids)
            give_way()


def _has_finished(member: Member, stage: int) -> bool:
    if not stage or not member.takes_work or Level.ANNOTATION not in open_levels(member):
        return True
    in_hand = member.leases.filter(
        outcome=Lease.Outcome.LIVE, slot__level=Level.ANNOTATION, slot__stage=stage
    )
    return not in_hand.exists() and not unseen_slots(member, Level.ANNOTATION).filter(stage=stage).exists()


@transaction.atomic
def _cut(member: Member, stage: int, judgement_ids: list[int]) -> None:
    lock_study(member.study)
    current = Judgement.stored.filter(pk__in=judgement_ids, standing=CURRENT)
    current.update(locked=True)
    # Read again, since an undo may have superseded one before the lock.
    if rows := list(current.filter(entry=None).order_by("pk").values_list("pk")):
        lot = Lot.objects.create(study=member.study, member=member, stage=stage)
        bulk.insert(Entry, ["judgement_id"], rows, lot_id=lot.pk)
