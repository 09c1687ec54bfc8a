"""What a batch has cost, what it may still cost, and what its workers earn."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, F, Q, Sum

from annotation.errors import Conflict
from crowd.models import CONFIRMED, Attempt, Batch, Payment
from crowd.money import display, hourly_pay


@dataclass(frozen=True)
class Pay:
    """Cents an hour, by the median of `lists` finished lists or, with none, by the manager's estimate."""

    hourly: int
    lists: int
    minimum: int
    whose_minimum: str

    @property
    def too_low(self) -> bool:
        return self.hourly < self.minimum


@dataclass(frozen=True)
class Places:
    taken: int
    free: int
    # Lists that were paid, or let in, on the platform's own site after every place was taken.
    beyond: int


def attempt_counts(batch: Batch) -> dict[str, int]:
    found = dict(batch.attempts.values_list("state").annotate(Count("pk")))
    return {state: found.get(state, 0) for state in Attempt.State.values}


def place_taking_states(batch: Batch) -> list[str]:
    """The states in which an attempt uses up one of the lists that the batch pays for."""
    reopened = Attempt.State.REJECTED if batch.platform.reopens_rejected else None
    return [state for state in CONFIRMED if state != reopened]


def places(batch: Batch) -> Places:
    lists = batch.attempts.filter(state__in=place_taking_states(batch)).count()
    taken = min(lists, batch.places)
    return Places(taken, batch.places - taken, lists - taken)


def spent(batch: Batch) -> dict[str, int]:
    paid = batch.payments.filter(state=Payment.State.PAID)
    sums = paid.aggregate(paid=Sum("amount", default=0), fees=Sum("fee", default=0))
    return sums | {"total": sums["paid"] + sums["fees"]}


def committed(batch: Batch) -> int:
    """The most that the batch can come to without another decision of the manager's."""
    lists = batch.attempts.filter(Q(state=Attempt.State.SUBMITTED) | Q(decision=Attempt.Decision.APPROVE))
    unpaid = lists.count()
    if batch.state != Batch.State.CLOSED or batch.postings.filter(done=False).exists():
        unpaid += places(batch).free
    booked = batch.payments.exclude(state=Payment.State.CANCELLED)
    return unpaid * batch.list_cost + booked.aggregate(sum=Sum(F("amount") + F("fee"), default=0))["sum"]


def spare_places(batch: Batch) -> int:
    """The further lists that the manager has agreed to, as far as bonuses have left money for them."""
    spare = batch.agreed_places - batch.places
    if spare and batch.list_cost:
        spare = min(spare, (batch.budget - committed(batch)) // batch.list_cost)
    return max(spare, 0)


def check_budget(batch: Batch, more: int, what: str) -> None:
    """Refuse to commit `more` cents to `what`, such as "this bonus", if that would pass the budget."""
    if (needed := committed(batch) + more) > batch.budget:
        amount = display(needed, batch.currency)
        raise Conflict(f"With {what} the batch needs a budget of {amount}. Raise it first.")


def lines(batch: Batch) -> Iterator[Payment]:
    """An unpaid link has a line of no amount for each accepted list, so that people can be credited."""
    if batch.reward:
        yield from batch.payments.select_related("attempt__worker__member").order_by("pk").iterator()
        return
    accepted = batch.attempts.filter(state=Attempt.State.APPROVED)
    for attempt in accepted.select_related("worker__member").order_by("pk"):
        when = attempt.finished or attempt.touched
        yield Payment(attempt=attempt, kind=Payment.Kind.REWARD, amount=0, fee=0, created=when)


def list_seconds(batch: Batch) -> list[float]:
    """How long each confirmed list took."""
    finished = batch.attempts.filter(state__in=CONFIRMED, finished__isnull=False)
    times = finished.values_list("consented", "finished")
    return [(end - start).total_seconds() for start, end in times if start and end]


def pay(batch: Batch) -> Pay | None:
    """None for an unpaid open link."""
    if not batch.reward:
        return None
    seconds = list_seconds(batch)
    hourly = hourly_pay(batch.reward, seconds or [batch.minutes * 60])
    return Pay(hourly or 0, len(seconds), *batch.platform.minimum_hourly(batch.currency))
