"""Drafting, launching, pausing, extending and closing a batch.

These record what the manager wants. `crowd.sync` makes it so on the platform.
"""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotation import jobs
from annotation.access import require_unarchived
from annotation.actions.studies import check_certainty, check_replicas, lock_study, update_study
from annotation.errors import Conflict, InputError
from annotation.markup import check_markdown
from annotation.models import Job, Member, Study
from crowd import demand, ledger, qualification, signs
from crowd.demand import MAX_PLACES, lists_needed
from crowd.models import Batch, Posting
from crowd.money import display, divide_up
from crowd.platforms import PLATFORMS, is_loopback

State = Batch.State


def lock_batch(batch: Batch) -> None:
    batch.refresh_from_db(from_queryset=Batch.objects.select_for_update(no_key=True))


def sync_key(batch: Batch) -> str:
    return f"batch:{batch.pk}"


def request_sync(batch: Batch) -> Job | None:
    if not batch.platform.has_api:
        return None
    # Lets `sync.tick` queue the job again if it is lost. A batch that waits after a failure keeps waiting.
    Batch.objects.filter(pk=batch.pk, failures=0).update(next_sync=timezone.now())
    return jobs.enqueue("batch", batch.study, {"batch": batch.pk}, key=sync_key(batch))


@transaction.atomic
def save_draft(study: Study, platform_name: str, draft: Batch | None = None, **fields: Any) -> Batch:
    """Create or change a draft, and have its cost worked out. Nothing is published."""
    require_unarchived(study)
    platform = PLATFORMS[platform_name]
    if missing := platform.missing_settings():
        raise Conflict(f"{platform.label} needs {', '.join(missing)} in the server's environment.")
    batch = draft or Batch(study=study, platform_name=platform_name)
    if draft:
        _lock_draft(draft)
    for name, value in fields.items():
        setattr(batch, name, value)
    check_replicas(batch.per_item)
    check_markdown(batch.consent, "the consent text")
    signs.check_consent(batch)
    qualification.check_audience(batch)
    if batch.audience == Batch.Audience.TEST:
        batch.lists_per_worker, batch.per_item = 1, study.replicas
        if not fields.get("wanted"):
            raise InputError("Say how many people should take the test, under “Lists”.")
    check_certainty(study.certainty, batch.per_item)
    batch.most_places = 0 if _follows_items(batch, study) else None
    batch.fitted = not fields.get("wanted")
    batch.wanted = fields.get("wanted") or lists_needed(study, batch.list_length, batch.per_item)
    if not batch.wanted:
        raise InputError(
            "No item is open. Import items, release a stage, or ask for more judgements per item."
        )
    batch.endpoint, batch.fee, batch.places, batch.problem = platform.endpoint, None, 0, ""
    batch.save()
    if not request_sync(batch):
        set_quote(batch, 0, None)
    return batch


def _follows_items(batch: Batch, study: Study) -> bool:
    return study.certainty is not None and batch.audience != Batch.Audience.TEST


def set_quote(batch: Batch, fee: int, balance: int | None) -> None:
    """Fit the places to the budget, unless the draft has changed since `batch` was read."""
    cost = batch.reward + fee
    batch.fee, batch.places = fee, min(batch.wanted, batch.budget // cost) if cost else batch.wanted
    if batch.most_places is not None:
        first = demand.first_lists(batch.study, batch.list_length, batch.per_item)
        batch.most_places, batch.places = batch.places, min(batch.places, max(first, 1))
    same = {"reward": batch.reward, "wanted": batch.wanted, "budget": batch.budget}
    draft = Batch.objects.filter(pk=batch.pk, state=State.DRAFT, **same)
    places = {"places": batch.places, "most_places": batch.most_places}
    draft.update(fee=fee, currency=batch.currency, balance=balance, **places)


@transaction.atomic
def discard(batch: Batch) -> None:
    _lock_draft(batch)
    batch.delete()


def _lock_draft(batch: Batch) -> None:
    lock_batch(batch)
    if batch.state != State.DRAFT:
        raise Conflict("This batch has been launched already.")


@transaction.atomic
def launch(batch: Batch, total: int, site: str, by: Member | None = None) -> None:
    """`total` is the cost that the manager saw and agreed to; `site` is where workers reach Vendler."""
    require_unarchived(study := lock_study(batch.study))
    _lock_draft(batch)
    if batch.fee is None or total != batch.agreed_places * batch.list_cost:
        raise Conflict("The cost has changed since you saw it. Check it again.")
    if _follows_items(batch, study) != (batch.most_places is not None):
        raise Conflict("The study's certainty was turned on or off since. Edit the draft, and save it again.")
    if not batch.places:
        raise Conflict("The budget does not cover one list.")
    is_public = site.startswith("https:") and not is_loopback(site)
    if batch.platform.has_api and not batch.is_stand_in and not is_public:
        raise Conflict(
            f"Workers cannot use {site}. Set VENDLER_URL to this server's public https:// address."
        )
    if batch.audience != Batch.Audience.TEST:
        batch.lists_at_launch = divide_up(demand.open_judgements(study, batch.per_item), batch.list_length)
        if batch.per_item != study.replicas:
            update_study(study, replicas=batch.per_item)
    batch.site, batch.launched_by = site, by
    batch.closes = timezone.now() + timedelta(days=batch.days)
    _add_postings(batch, batch.places)
    _move(batch, State.OPEN)


def _add_postings(batch: Batch, places: int) -> None:
    is_test = batch.audience == Batch.Audience.TEST
    per_item = batch.platform.max_places if is_test else demand.first_quota(batch.study, batch.per_item)
    sizes = batch.platform.split(places, per_item)
    Posting.objects.bulk_create(Posting(batch=batch, places=size) for size in sizes)


def _move(batch: Batch, state: str) -> None:
    if state != batch.state:
        batch.state, batch.state_since = state, timezone.now()
    batch.failures = 0  # A pause must not wait for a back-off to end.
    batch.save()
    request_sync(batch)


def out_of_step(batch: Batch) -> QuerySet[Posting]:
    """The postings that the platform is not known to have in the batch's state."""
    # A done posting admits nobody, so it needs no call, unless the platform keeps it until it is stopped.
    ending = batch.state == State.CLOSED and batch.platform.holds_when_full
    return batch.postings.filter(Q() if ending else Q(done=False)).exclude(remote_state=batch.effective_state)


def follow_study(study: Study) -> None:
    """Tell the platforms when the study is paused or resumed."""
    running = Batch.objects.filter(study=study, state=State.OPEN).exclude(endpoint="")
    for batch in running.select_related("study"):
        if out_of_step(batch).exists():
            if batch.study.paused:
                running.filter(pk=batch.pk).update(state_since=timezone.now(), failures=0)
            request_sync(batch)


@transaction.atomic
def pause(batch: Batch) -> None:
    lock_batch(batch)
    if batch.state == State.OPEN:
        _move(batch, State.PAUSED)


@transaction.atomic
def resume(batch: Batch) -> None:
    """Go on after a pause, or after whatever stopped the batch has been put right."""
    lock_batch(batch)
    batch.problem = batch.delay_reason = ""
    _move(batch, State.OPEN if batch.state == State.PAUSED else batch.state)


@transaction.atomic
def close(batch: Batch) -> None:
    """For good. Work that is under way can still be handed in and paid."""
    lock_batch(batch)
    if batch.state in (State.OPEN, State.PAUSED):
        _move(batch, State.CLOSED)


@transaction.atomic
def halt(batch: Batch, problem: str) -> None:
    lock_batch(batch)
    if not batch.problem:
        batch.problem = problem
        _move(batch, State.PAUSED if batch.state == State.OPEN else batch.state)


@transaction.atomic
def extend(batch: Batch, *, places: int, budget: int, days: int = 0) -> None:
    """Set new totals of places and budget, and keep the batch open for at least `days` more.

    Where places follow the open items, `places` is the most that they may come to.
    """
    lock_batch(batch)
    follows = batch.most_places is not None
    more = 0 if follows else places - batch.places
    if batch.state == State.DRAFT or (batch.state == State.CLOSED and (places > batch.agreed_places or days)):
        raise Conflict("Only a running batch can get more lists or time.")
    if not batch.places <= places <= MAX_PLACES:
        raise InputError(f"The lists can only rise, from {batch.places:,} to at most {MAX_PLACES:,}.")
    needed = max(ledger.committed(batch) + more * batch.list_cost, places * batch.list_cost)
    if needed > budget:
        raise InputError(f"That needs a budget of {display(needed, batch.currency)}.")
    assert batch.closes
    batch.budget, batch.most_places = budget, places if follows else None
    batch.closes = max(batch.closes, timezone.now() + timedelta(days=days)) if days else batch.closes
    _add_places(batch, more)
    follow_items(batch)


def growing() -> QuerySet[Batch]:
    """The batches that may yet offer further lists."""
    running = Batch.objects.filter(state=State.OPEN, problem="", study__paused=False)
    return running.filter(most_places__gt=F("places")).select_related("study")


def follow_items(batch: Batch) -> None:
    """Offer further lists for the items that have stayed open, as far as the manager agreed and can pay."""
    if _further_places(batch):  # Mostly there are none, and then nothing is locked.
        with transaction.atomic():
            lock_batch(batch)
            if more := _further_places(batch):
                _add_places(batch, more)


def _further_places(batch: Batch) -> int:
    if not growing().filter(pk=batch.pk).exists():
        return 0
    spare = ledger.spare_places(batch)
    return spare and min(spare, demand.lists_lacking(batch.study, batch.list_length))


def _add_places(batch: Batch, more: int) -> None:
    batch.places += more
    batch.save()
    most = batch.platform.max_places
    # The newest postings are the least likely to be used up by the workers who come.
    for posting in batch.postings.filter(places__lt=most).order_by("-pk")[:1]:
        added = min(more, most - posting.places)
        Posting.objects.filter(pk=posting.pk).update(
            places=posting.places + added, done=posting.done and not added
        )
        more -= added
    if more:
        _add_postings(batch, more)
    request_sync(batch)


@transaction.atomic
def check_now(batch: Batch) -> None:
    batch.postings.filter(done=False).update(polled=None)
    request_sync(batch)
