"""Adaptive replication: deciding, item by item, whether one more annotation is wanted.

A job refits the annotators' records and decides on every item. Between its runs, whoever finds the queue
empty has the newly answered items decided on at once. The answer-and-next request itself does nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from msgspec.json import decode

from annotation import jobs, summaries
from annotation.actions.slots import balance_slots
from annotation.actions.studies import ADAPTIVE_AGGREGATION, lock_study, mark_changed
from annotation.models import Gold, Job, Judgement, Level, Member, Quota, Role, Slot, Study, Summary
from annotation.models.work import COUNTED, CURRENT, FIRST_ROUND, RULINGS
from annotation.sql import bulk
from annotation.sql.pacing import GiveWay, go_on, long_write
from annotation.versions import version
from qc.loop.models import Loop, Referral, plan_of
from qc.loop.review.referrals import refer
from qc.machine_part import voter_of, votes_of
from qc.stats import stopping
from qc.stats.certainty import Certainty, Models

# The Summary with the last judgement decided on, and by which rule. Its fingerprint is the last refit's.
KEY = "certainty"
# The Summary with the annotators' records, which final labels read too.
FIT = "annotator-weights"
# A refit reads every answer, so a large study rests between two.
REST, ITEMS_PER_SECOND_OF_REST = 5, 1000
# The most judgements that a request waits for.
QUICK_LOOK = 2000


def rule_of(study: Study) -> stopping.Rule:
    assert study.certainty is not None
    return stopping.Rule(study.first_quota, study.replicas, study.certainty)


def disputed(study: Study) -> QuerySet[Quota]:
    """Of the items that are still open with the most annotations, and have no ruling."""
    return study.quotas.filter(disputed=True, item__withdrawn="")


def decide_all(study: Study) -> None:
    """Refit, and decide anew on every item that has an annotation."""
    if study.certainty is None:
        return
    fingerprint, latest = version(study), Judgement.stored.filter(study=study).aggregate(pk=Max("pk"))["pk"]
    models = summaries.refresh(study, FIT, method=ADAPTIVE_AGGREGATION)
    annotated = Judgement.objects.filter(FIRST_ROUND, study=study).values_list("item", flat=True)
    with long_write() as give_way:
        _decide(study, models, sorted(set(annotated)), give_way)
    _note(study, latest or 0, fingerprint=fingerprint)


def decide_in_job(job: Job) -> None:
    assert job.study
    decide_all(job.study)


def decide_recent(study: Study) -> bool:
    """Decide on the items that were answered since the last look. Return whether any quota has changed."""
    if study.certainty is None:
        return False
    through, changed, models = _last_decided(study), False, None
    judgements = Judgement.objects.filter(study=study).order_by("pk").values_list("pk", "item")
    while not changed and (items := dict(judgements.filter(pk__gt=through)[:QUICK_LOOK])):
        models = _models_at_hand(study) if models is None else models
        changed, through = _decide(study, models, sorted(set(items.values()))), max(items)
        _note(study, through)
        if len(items) < QUICK_LOOK:
            break
    return changed


def _last_decided(study: Study) -> int:
    """After a change of the rule, the latest judgements are due again. The job takes those before them."""
    last = study.summaries.filter(key=KEY).values_list("data", flat=True).first() or {"through": 0}
    if not last["through"] or last.get("rule") == list(rule_of(study)):
        return last["through"]
    decided = Judgement.objects.filter(study=study, pk__lte=last["through"]).order_by("-pk")
    return decided.values_list("pk", flat=True)[QUICK_LOOK:].first() or 0


def _models_at_hand(study: Study) -> Models:
    """A large study makes do with its last fit. Asking for a new one would cut short the job's rest."""
    if study.item_count() > QUICK_LOOK or Judgement.stored.filter(study=study)[QUICK_LOOK:].exists():
        stored = study.summaries.filter(key=f"{FIT}?method={ADAPTIVE_AGGREGATION}")
        return stored.values_list("data", flat=True).first() or {}
    return summaries.figures(study, FIT, method=ADAPTIVE_AGGREGATION).data or {}


def tick() -> None:
    for study in Study.objects.filter(certainty__isnull=False, paused=False):
        key = f"{KEY}:{study.pk}"
        is_current = study.summaries.filter(key=KEY, fingerprint=version(study)).exists()
        if not is_current and not jobs.running_or_failed(key):
            jobs.enqueue(KEY, study, key=key, delay=rest(study))


def rest(study: Study) -> float:
    """In seconds, before each run of the job."""
    return REST + study.item_count() / ITEMS_PER_SECOND_OF_REST


def _note(study: Study, through: int, **fields: Any) -> None:
    fields["data"] = {"through": through, "rule": rule_of(study)}
    Summary.objects.update_or_create(study=study, key=KEY, defaults=fields)


def _decide(study: Study, models: Models, item_ids: Iterable[int], give_way: GiveWay = go_on) -> bool:
    changed, certainty = False, Certainty(study.protocol, plan_of(study), models)
    for chunk in bulk.chunks(item_ids):
        # Most chunks need no change, and the lock would outdate the study's figures.
        if due := list(_changes(study, certainty, chunk)):
            with transaction.atomic():
                changed |= _apply(lock_study(study), certainty, due)
            give_way()
    _refer_disputed(study)
    return changed


def _apply(study: Study, certainty: Certainty, item_ids: list[int]) -> bool:
    if study.certainty is None or not (changes := _changes(study, certainty, item_ids)):
        return False
    Quota.objects.filter(item__in=changes).delete()
    Quota.objects.bulk_create(
        Quota(item_id=item, study=study, wanted=wanted, disputed=still_open)
        for item, (wanted, still_open) in changes.items()
        if wanted > study.first_quota or still_open
    )
    _withdraw(study.referrals.filter(item__in=[item for item, new in changes.items() if not new[1]]))
    balance_slots(study, changes)
    return True


def _changes(study: Study, certainty: Certainty, item_ids: list[int]) -> dict[int, tuple[int, bool]]:
    """By item whose stored decision no longer holds: its quota, and whether it is disputed."""
    ids, rule = bulk.ids(item_ids), rule_of(study)
    votes, unconfirmed = defaultdict(list), set()
    settled = set(Gold.objects.filter(item__in=ids).values_list("item", flat=True))
    # Nobody loses the item in their hands. Read first, so that an answer arriving meanwhile is not missed.
    leased = Slot.stored.filter(FIRST_ROUND, item__in=ids, state=Slot.State.LEASED)
    in_hand = Counter(leased.values_list("item", flat=True))
    counted = Judgement.objects.filter(item__in=ids, standing__in=COUNTED).order_by("pk")
    given_rows = counted.values_list("item", "member__pseudonym", "level", "standing", "answers")
    for item, person, level, standing, answers in bulk.fetch(given_rows):
        if level == Level.ANNOTATION:
            votes[item].append((person, decode(answers)))
            if standing != CURRENT:
                unconfirmed.add(item)
        elif level in RULINGS and standing == CURRENT:
            settled.add(item)
    # It weighs on the certainty, but takes none of the item's places.
    also = defaultdict(list)
    if voter := voter_of(study):
        for item, answers in votes_of(voter, item_ids).values_list("item", "answers"):
            also[item].append((voter.pseudonym, answers))
    rows = Quota.objects.filter(item__in=ids).values_list("item", "wanted", "disputed")
    stored, changes = {row[0]: row[1:] for row in rows}, {}
    for item in item_ids:
        given, before = len(votes[item]), stored.get(item, (rule.least, False))
        undecided = given >= rule.least and item not in settled
        sure = certainty(votes[item] + also[item]) if undecided else 1
        wanted = max(stopping.wanted(rule, given, sure), min(given + in_hand[item], before[0]))
        decision = (
            min(wanted, rule.most),
            stopping.is_disputed(rule, given, sure) and item not in unconfirmed,
        )
        if decision != before:
            changes[item] = decision
    return changes


def _refer_disputed(study: Study) -> None:
    """Without an expert they stay marked, and a manager can send them for a ruling."""
    experts = study.members.filter(Member.may_review.q(), role=Role.EXPERT, status=Member.Status.ACTIVE)
    new = disputed(study).filter(item__referral=None).values_list("item", flat=True)
    if experts.exists() and (items := list(new)):
        Loop.objects.update_or_create(study=study, defaults={"finished": False, "ended": False})
        for chunk in bulk.chunks(items):
            refer(study, chunk, Referral.Reason.UNCERTAIN)
        mark_changed(study)


def refer_the_rest(study: Study) -> None:
    """Once annotation is over: the open items that nobody is left to answer, as in a small team."""
    if study.certainty is not None:
        sought = study.slots.filter(further=True, state=Slot.State.OPEN, item__referral=None)
        for chunk in bulk.chunks(list(sought.values_list("item", flat=True))):
            refer(study, chunk, Referral.Reason.UNCERTAIN)


def follow(study: Study) -> None:
    """Bring quotas and referrals up to date with the answers, or with a rule that was turned off."""
    if study.certainty is None:
        _withdraw(study.referrals.all())
    decide_recent(study)


def _withdraw(referrals: QuerySet[Referral]) -> None:
    """Of items that are no longer disputed. A ruling that has begun is still wanted."""
    begun = Slot.stored.filter(
        item=OuterRef("item"), level=Level.ADJUDICATION, state__in=[Slot.State.LEASED, Slot.State.DONE]
    )
    needless = referrals.filter(~Exists(begun), reason=Referral.Reason.UNCERTAIN, reopened="")
    # Asked first, since on SQLite even a delete of nothing waits for the other writers.
    if needless.exists():
        needless.delete()
