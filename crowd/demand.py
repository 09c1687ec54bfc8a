"""How many lists a study's items call for."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum

from annotation.models import Judgement, Level, Slot, Study
from annotation.models.work import COUNTED, FIRST_ROUND, WAITING
from annotation.queue.quotas import items_for_people
from crowd import ledger
from crowd.models import Attempt, Batch
from crowd.money import divide_up
from qc.stats.certainty import expected_answers
from qc.stats.stopping import Rule

MAX_PLACES = 100_000
# A study's own mean is trusted from this many finished items, if they are this share of those begun.
# Clear items finish first, so an earlier mean would be too low.
ENOUGH_ITEMS, ENOUGH_SHARE = 30, 0.9


def first_quota(study: Study, per_item: int) -> int:
    """`Study.first_quota` once a launch has made `per_item` the study's number."""
    return per_item if study.certainty is None else min(study.least_replicas, per_item)


def open_judgements(study: Study, per_item: int) -> int:
    more = (first_quota(study, per_item) - study.first_quota) * items_for_people(study)
    return max(_open_slots(study).count() + more, 0)


def first_lists(study: Study, list_length: int, per_item: int) -> int:
    """For the judgements that are wanted whatever the answers."""
    return _lists(open_judgements(study, per_item), list_length, first_quota(study, per_item))


def lists_needed(study: Study, list_length: int, per_item: int) -> int:
    """Under adaptive replication, if no item ever becomes certain."""
    first = first_lists(study, list_length, per_item)
    reopens = per_item > study.replicas and study.quotas.filter(disputed=True).exists()
    if study.certainty is None or not (first or reopens):
        return first
    return max(first, _lists(_lacking(study, per_item), list_length, per_item))


def expected_lists(batch: Batch) -> int:
    """A guess for a draft in a study with a certainty."""
    study, most = batch.study, batch.most_places
    assert study.certainty is not None
    assert most is not None
    begun = _annotations(study).values("item").annotate(given=Count("pk"))
    waiting = Slot.stored.filter(FIRST_ROUND, study=study, state__in=WAITING).values("item")
    done = begun.exclude(item__in=waiting).aggregate(items=Count("given"), answers=Sum("given"))
    if done["items"] >= max(ENOUGH_ITEMS, ENOUGH_SHARE * begun.count()):
        mean = min(done["answers"] / done["items"], batch.per_item)
    else:
        mean = expected_answers(Rule(study.least_replicas, batch.per_item, study.certainty))
    # Each round of further answers waits for the one before, and its last list is half empty on average.
    short = (batch.per_item - first_quota(study, batch.per_item)) // 2
    return min(max(divide_up(_lacking(study, mean), batch.list_length) + short, batch.places), most)


def lists_lacking(study: Study, list_length: int) -> int:
    """How many more lists the open slots call for than the study's running batches still offer."""
    running = Batch.objects.filter(study=study, state=Batch.State.OPEN).exclude(audience=Batch.Audience.TEST)
    # An attempt takes its items from the queue when it asks for the first.
    has_items = Exists(Attempt.slots.through.objects.filter(attempt=OuterRef("pk")))
    holding = Q(has_items, state=Attempt.State.WORKING) | Q(state=Attempt.State.FINISHED)
    free = room = 0
    for batch in running:
        own = max(ledger.places(batch).free - batch.attempts.filter(holding).count(), 0)
        free, room = free + own, room + own * batch.list_length
    slots = _open_slots(study)
    if (lacking := slots.count() - room) <= 0:
        return 0
    # A short list earns a whole reward, so there is none while more items may still come open.
    at_work = Attempt.objects.filter(batch__in=running, state=Attempt.State.WORKING)
    return lacking // list_length if free or at_work.exists() else divide_up(lacking, list_length)


def _open_slots(study: Study) -> QuerySet[Slot]:
    return study.slots.filter(level=Level.ANNOTATION, state=Slot.State.OPEN)


def _annotations(study: Study) -> QuerySet[Judgement]:
    return Judgement.objects.filter(FIRST_ROUND, study=study, standing__in=COUNTED)


def _lacking(study: Study, per_item: float) -> int:
    return max(round(per_item * items_for_people(study)) - _annotations(study).count(), 0)


def _lists(judgements: int, list_length: int, per_item: int) -> int:
    """Rounded up to a multiple of `per_item`, since an item's judgements must come from different lists."""
    return min(divide_up(judgements, list_length * per_item) * per_item, judgements, MAX_PLACES)
