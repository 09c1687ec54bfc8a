"""Whether a judgement counts. Nothing else changes a standing.

An item's quota is the study's number of judgements. An item that has more, because they were imported or
the number was lowered since, keeps them and gets no others. Whatever would pass the quota is surplus.
"""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Max, QuerySet
from django.utils import timezone

from annotation.actions.queue import give_back, move_slot
from annotation.actions.slots import balance_slots, lock_unfilled
from annotation.actions.studies import lock_study
from annotation.models import Exclusion, Judgement, Lease, Level, SetAside, Slot, Study
from annotation.models.work import COUNTED, FIRST_ROUND
from annotation.sql import bulk, statements

Standing = Judgement.Standing


def place_answer(lease: Lease, *, provisional: bool = False) -> str:
    """Make room for the answer to a locked lease, and return the standing that it gets."""
    if lease.replaces_id:
        return _supersede(lease.replaces_id)
    slot, live = lease.slot, lease.outcome == Lease.Outcome.LIVE
    place = {"item": slot.item_id, "member": lease.member_id, "level": str(slot.level), "round": slot.round}
    # An import, or another lease on the same item, may have brought the member's answer already.
    [earlier] = statements.COUNTED_JUDGEMENT.first(**place)
    if earlier or not live:
        give_back(lease.member.leases.filter(item=lease.item, slot__level=slot.level, replaces=None))
    if earlier or not (move_slot(slot, Slot.State.LEASED, Slot.State.DONE) if live else _fill_late(lease)):
        return Standing.SURPLUS
    return Standing.PENDING if provisional or lease.provisional else Standing.CURRENT


def _fill_late(lease: Lease) -> bool:
    """Fill the lease's slot if it is still open, or else another that wants the same judgement."""
    slot = lease.slot
    if lease.member.judgements.filter(item=lease.item, level=slot.level, standing=Standing.EXCLUDED).exists():
        return False
    if move_slot(slot, Slot.State.OPEN, Slot.State.DONE):
        return True
    alike = Slot.objects.filter(item=lease.item, level=slot.level, round=slot.round, state=Slot.State.OPEN)
    for other in alike.filter(level=Level.ANNOTATION, reserved_for=None):
        if move_slot(other, Slot.State.OPEN, Slot.State.DONE):
            lease.slot = other
            lease.save(update_fields=["slot"])
            return True
    return False


def _supersede(judgement_id: int) -> str:
    old = Judgement.stored.select_for_update(no_key=True).get(pk=judgement_id)
    if old.locked or not old.counts:
        return Standing.SURPLUS
    _change([old.pk], Standing.SUPERSEDED)
    return old.standing


def confirm(judgements: QuerySet[Judgement]) -> None:
    """Pending judgements become current for good. Any that are set aside will come back as current."""
    ids = list(judgements.values_list("pk", flat=True))
    SetAside.objects.filter(judgement__in=ids).update(standing=Standing.CURRENT)
    pending = Judgement.stored.filter(pk__in=ids, standing=Standing.PENDING)
    pending.update(standing=Standing.CURRENT, locked=True)


def set_aside(exclusion: Exclusion, judgements: QuerySet[Judgement]) -> None:
    """Stop counting these judgements, note what they were, and queue their items again. In a transaction."""
    study = lock_study(exclusion.member.study)
    chosen = judgements.filter(standing__in=[*COUNTED, Standing.EXCLUDED])
    rows = list(chosen.select_for_update(no_key=True, of=["self"]).values_list("pk", "item", "standing"))
    for chunk in bulk.chunks(rows):
        counted = _counted(item for _, item, _ in chunk)
        counting = {pk: standing for pk, _, standing in chunk if standing in COUNTED}
        # One that is out already for another reason must stay out until both are reversed.
        out = _in_force().filter(judgement__in=[pk for pk, *_ in chunk])
        before = dict(out.values_list("judgement", "standing")) | counting
        SetAside.objects.bulk_create(
            SetAside(
                exclusion=exclusion,
                judgement_id=pk,
                standing=before[pk],
                quota=counted[item] if counted[item] > study.replicas else None,
            )
            for pk, item, _ in chunk
            if pk in before
        )
        _change(counting, Standing.EXCLUDED, exclusion)
    balance_slots(study, {item for _, item, _ in rows})


def bring_back(exclusion: Exclusion) -> None:
    """Give each judgement the standing that it had, unless its place has been filled. In a transaction."""
    study = lock_study(exclusion.member.study)
    if not Exclusion.objects.filter(pk=exclusion.pk, reversed=None).update(reversed=timezone.now()):
        return
    rows = exclusion.set_aside.filter(judgement__exclusion=exclusion)
    items = sorted(set(rows.values_list("judgement__item", flat=True)))
    for chunk in bulk.chunks(items):
        _restore(study, exclusion, chunk)
    balance_slots(study, items)


def _restore(study: Study, exclusion: Exclusion, item_ids: list[int]) -> None:
    lock_unfilled(item_ids)
    records = SetAside.objects.filter(judgement__item__in=item_ids)
    quotas = dict(records.values_list("judgement__item").annotate(Max("quota")))
    counted = _counted(item_ids)
    full = {item for item in item_ids if counted[item] >= max(study.replicas, quotas.get(item) or 0)}
    own = Judgement.stored.filter(item__in=item_ids, member=exclusion.member_id)
    redone = set(own.filter(standing__in=COUNTED).values_list("item", "level", "round"))
    still_out = dict(_in_force().filter(judgement__in=own).values_list("judgement", "exclusion"))
    before = dict(records.filter(exclusion=exclusion).values_list("judgement", "standing"))
    rows = list(own.filter(exclusion=exclusion, pk__in=before).values_list("pk", "item", "level", "round"))
    # Rework is a second word on one's own annotation, so it shares that annotation's fate.
    replaced = {item for _, item, level, round_ in rows if (level, round_) == (Level.ANNOTATION, 1)} & full
    outcomes: dict[tuple[str, int | None], list[int]] = {}
    for pk, item, level, round_ in rows:
        late = (item, level, round_) in redone or (
            item in replaced and level in (Level.ANNOTATION, Level.REWORK)
        )
        standing = Standing.EXCLUDED if pk in still_out else Standing.SURPLUS if late else before[pk]
        outcomes.setdefault((standing, still_out.get(pk)), []).append(pk)
    for (standing, reason), ids in outcomes.items():
        _change(ids, standing, reason)


def _in_force() -> QuerySet[SetAside]:
    return SetAside.objects.filter(exclusion__reversed=None)


def _counted(item_ids: Iterable[int]) -> Counter[int]:
    found = Judgement.objects.filter(FIRST_ROUND, item__in=set(item_ids), standing__in=COUNTED)
    return Counter(found.values_list("item", flat=True))


def _change(judgement_ids: Iterable[int], standing: str, exclusion: Exclusion | int | None = None) -> None:
    Judgement.stored.filter(pk__in=list(judgement_ids)).update(standing=standing, exclusion=exclusion)
