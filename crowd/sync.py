"""The one job that talks to a platform: it compares a batch with what the platform has, and closes the gap.

Each step commits by itself and is safe to repeat, so a killed job is simply run again.
"""

import os
import random
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Exists, F, OuterRef, Q, Sum
from django.utils import timezone

from annotation import jobs
from annotation.models import Job, Member, Study
from crowd import ledger
from crowd.actions import batches, bonuses, reviews
from crowd.actions.attempts import attempts, lapse, lapse_idle
from crowd.models import (
    CONFIRMED,
    OWED,
    UNCONFIRMED,
    UNSETTLED,
    Attempt,
    Batch,
    Group,
    Payment,
    Posting,
    Worker,
    attempt_key,
)
from crowd.money import display
from crowd.platforms import Client, Offer, OutcomeUnknown, Refused, Status, StopBatch, TryLater

Step = Callable[[], object]
State = Batch.State

# After this long the job ends and queues a successor, so that other jobs get a turn.
TURN_SECONDS = 15
MAX_BACK_OFF = 600
# After this many unanswered calls in a turn, the platform is taken to be down.
MAX_DOUBTS = 3
# How often to ask about a posting on which nobody is known to be at work.
SLOW_POLL = timedelta(minutes=15)
# A posting whose publishing got no reply may exist. It is looked for this long after a pause or close.
LISTING_LAG = timedelta(minutes=15)


def tick() -> None:
    now = timezone.now()
    for batch in Batch.objects.filter(state__in=[State.OPEN, State.PAUSED], closes__lt=now):
        batches.close(batch)
    for batch in Batch.objects.filter(next_sync__lte=now).select_related("study"):
        batches.request_sync(batch)
    lapse_idle()
    for batch in batches.growing():
        batches.follow_items(batch)


def run(job: Job) -> None:
    batch = Batch.objects.select_related("study").filter(pk=job.arguments["batch"]).first()
    if batch is None or (batch.failures and batch.next_sync and batch.next_sync > timezone.now()):
        return
    row = Batch.objects.filter(pk=batch.pk)
    try:
        finished = _take_steps(batch)
    except (TryLater, OutcomeUnknown) as error:
        wait = min(2 ** min(batch.failures, 10), MAX_BACK_OFF) * random.uniform(1, 1.5)
        row.update(failures=batch.failures + 1, delay_reason=str(error), next_sync=_after(wait))
    except StopBatch as error:
        if batch.problem:
            row.exclude(problem="").update(next_sync=_after(MAX_BACK_OFF))
        else:
            batches.halt(batch, str(error))
    else:
        row.update(failures=0, delay_reason="")
        if finished or batch.problem:  # A halted batch waits: at once, it would be refused again.
            row.update(synced=timezone.now(), next_sync=_after(_poll_seconds()) if _has_more(batch) else None)
        else:
            batches.request_sync(batch)


def _take_steps(batch: Batch) -> bool:
    """Return whether all were taken in this turn. Trouble with one HIT or payment holds up no other."""
    began, finished = time.monotonic(), True
    doubts: list[OutcomeUnknown] = []
    for step in _Sync(batch).steps():
        try:
            step()
            batch.failures = 0
        except Refused as error:
            batches.halt(batch, str(error))
        except OutcomeUnknown as error:
            doubts.append(error)
        if len(doubts) == MAX_DOUBTS or time.monotonic() - began > TURN_SECONDS:
            finished = False
            break
    if doubts:
        raise doubts[0]
    return finished


def _poll_seconds() -> float:
    return float(os.environ.get("VENDLER_POLL_SECONDS") or 30)


def _after(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)


def _has_more(batch: Batch) -> bool:
    unsettled, unsent = batch.payments.filter(state__in=UNSETTLED), batch.attempts.exclude(decision="")
    return batch.postings.filter(done=False).exists() or unsettled.exists() or unsent.exists()


class _Sync:
    def __init__(self, batch: Batch) -> None:
        platform = batch.platform
        if platform.endpoint != batch.endpoint:
            raise StopBatch(
                f"This batch was made for {batch.endpoint}, but {platform.label} is now set to "
                f"{platform.endpoint}. Set it back, or make a new batch."
            )
        self.batch = batch
        self.client: Client = platform.client()
        self.group: Group | None = None
        self.funds_checked = False

    def steps(self) -> Iterator[Step]:
        batch = self.batch
        if batch.state == State.DRAFT:
            yield from [self._quote] * (batch.fee is None and not batch.problem)
            return
        if batch.effective_state != State.OPEN:
            missing = Q(remote_id="", first_sent__isnull=False, done=False)
            stale = min(_after(-_poll_seconds()), batch.state_since + LISTING_LAG)
            look_again = Q(polled=None) | Q(polled__lt=stale)
            for posting in batches.out_of_step(batch) | batch.postings.filter(missing & look_again):
                yield partial(self._withdraw, posting)
        yield from self._unless_halted(self._payments())
        yield from self._unless_halted(self._grants())
        yield from self._unless_halted(self._offers())
        under_way = Attempt.objects.filter(posting=OuterRef("pk"), state__in=UNCONFIRMED)
        due = Q(polled=None) | Q(polled__lt=timezone.now() - SLOW_POLL)
        due |= Q(Exists(under_way), polled__lt=_after(-_poll_seconds()))
        listed = batch.postings.filter(due, done=False).exclude(remote_id="")
        for posting in listed.order_by(F("polled").asc(nulls_first=True)):
            yield partial(self._collect, posting)
        yield from self._unless_halted(self._payments())
        yield from self._unless_halted(self._grants())
        for payment in batch.payments.filter(state=Payment.State.UNKNOWN):
            yield partial(bonuses.look_up, payment, self.client)

    def _unless_halted(self, steps: Iterator[Step]) -> Iterator[Step]:
        for step in steps:
            self._refresh()
            if self.batch.problem:
                return
            yield step

    def _refresh(self) -> None:
        """The manager may pause the batch or the study between any two calls."""
        self.batch.refresh_from_db(fields=["state", "problem", "closes"])
        self.batch.study.refresh_from_db(fields=["paused"])

    def _quote(self) -> None:
        batch = self.batch
        batch.currency = self.client.currency() or batch.currency
        batches.set_quote(batch, self.client.fee(batch.reward, batch.wanted), self.client.balance())

    def _check_funds(self) -> None:
        """Require enough money for all unpublished postings, so that a batch does not go out in part."""
        batch, label = self.batch, self.batch.platform.label
        if (currency := self.client.currency() or batch.currency) != batch.currency:
            raise StopBatch(
                f"This batch was priced in {batch.currency}, but the {label} account is in {currency}. "
                "Close it, and make a new batch."
            )
        places = batch.postings.filter(first_sent=None).aggregate(sum=Sum("places", default=0))["sum"]
        balance, cost = self.client.balance(), places * batch.list_cost
        if balance is not None and balance < cost:
            raise StopBatch(
                f"The {label} account has too little money: it holds {display(balance, currency)}, and "
                f"publishing takes {display(cost, currency)}. Add funds to it, then resume the batch."
            )
        self.funds_checked = True

    def _offers(self) -> Iterator[Step]:
        batch = self.batch
        if batch.effective_state == State.OPEN:
            behind = ~Q(remote_state=State.OPEN, remote_closes=batch.closes, remote_places__gte=F("places"))
            for posting in batch.postings.filter(behind, done=False).order_by("pk"):
                yield partial(self._offer, posting)

    def _offer(self, posting: Posting) -> None:
        batch, row = self.batch, Posting.objects.filter(pk=posting.pk)
        if batch.effective_state != State.OPEN or not batch.closes:
            return
        if posting.remote_id:
            self.client.extend(posting.remote_id, posting.places)
            self.client.reopen(posting.remote_id, batch.closes)
        else:
            repeat = posting.first_sent is not None
            if not (repeat or self.funds_checked):
                self._check_funds()
            posting.first_sent = posting.first_sent or timezone.now()
            row.update(first_sent=posting.first_sent, remote_state=State.DRAFT)
            posting.remote_id = self.client.publish(self._describe(posting, posting.first_sent, batch.closes))
            row.update(remote_id=posting.remote_id, polled=None if repeat else timezone.now())
            if repeat:  # The first try may have got through, with fewer places or less time.
                self._offer(posting)
                return
        row.update(remote_state=State.OPEN, remote_places=posting.places, remote_closes=batch.closes)

    def _describe(self, posting: Posting, first_sent: datetime, closes: datetime) -> Offer:
        batch = self.batch
        return Offer(
            token=f"vendler-{posting.token}",
            first_sent=first_sent,
            title=batch.title,
            description=batch.description,
            url=posting.url,
            reward=batch.reward,
            places=posting.places,
            minutes=batch.minutes,
            allowed_minutes=batch.allowed_minutes,
            closes=closes,
            code=batch.code,
            lists_per_worker=batch.lists_per_worker,
            group=self._group().remote_id if batch.audience == Batch.Audience.QUALIFIED else "",
            countries=batch.countries,
            min_approval=batch.min_approval,
            at_once=batch.workers_at_once,
        )

    def _withdraw(self, posting: Posting) -> None:
        state, row = self.batch.effective_state, Posting.objects.filter(pk=posting.pk)
        if posting.first_sent and not posting.remote_id:
            began = timezone.now()
            posting.remote_id = self.client.find(f"vendler-{posting.token}") or ""
            row.update(polled=None if posting.remote_id else began)
            if not posting.remote_id and began < self.batch.state_since + LISTING_LAG:
                row.update(remote_state=state)
                return
        # DRAFT stands for unknown here: if the reply is lost, the next run repeats the call.
        row.update(remote_id=posting.remote_id, remote_state=State.DRAFT)
        if posting.remote_id:
            (self.client.pause if state == State.PAUSED else self.client.stop)(posting.remote_id)
        row.update(remote_state=state)
        if state == State.CLOSED and not posting.remote_id:
            row.update(done=True)

    def _collect(self, posting: Posting) -> None:
        batch, began = self.batch, timezone.now()
        known, listed = dict(posting.attempts.values_list("key", "state")), {}
        # Finished, but lapsed here. Treat them as news: if the platform lists them, a reward is owed.
        late = posting.attempts.filter(state=Attempt.State.LAPSED, finished__isnull=False, payments=None)
        known |= dict.fromkeys(late.values_list("key", flat=True), "")
        for submission in self.client.submissions(posting.remote_id):
            key = attempt_key(submission.id, submission.worker)
            listed[key] = submission.status
            state = reviews.STATE_OF.get(submission.status)
            if state and known.get(key) != state and (key in known or submission.status in reviews.HANDED_IN):
                reviews.record(posting, submission)
        for attempt in attempts().filter(posting=posting, state__in=UNCONFIRMED):
            invented = batch.platform.lists_unsubmitted and attempt.key not in listed
            overdue = attempt.finished and attempt.finished + batch.allowed_time < began
            had_time = attempt.consented and attempt.consented < began - timedelta(minutes=1)
            if overdue or (invented and had_time):
                lapse(attempt)
        states = list(posting.attempts.values_list("state", flat=True))
        statuses = list(listed.values())
        taken = sum(map(states.count, ledger.place_taking_states(batch)))
        full = taken >= posting.places and Status.WORKING not in statuses
        freed = statuses.count(Status.REJECTED) + statuses.count(Status.RETURNED)
        if taken < posting.places <= taken + statuses.count(Status.WORKING) + freed and freed:
            self._offer_freed_places(posting)
        # After the close, wait until even someone who accepted at the last moment must have handed in.
        over = posting.remote_state == State.CLOSED and batch.state_since + 2 * batch.allowed_time < began
        owed = batch.payments.filter(OWED, attempt__posting=posting).exists()
        done = (full or over) and Attempt.State.SUBMITTED not in states and not owed
        Posting.objects.filter(pk=posting.pk, places=posting.places).update(polled=began, done=done)

    def _offer_freed_places(self, posting: Posting) -> None:
        """The posting may have been full, and so have paused itself when a place was freed."""
        batch = self.batch
        self._refresh()
        if batch.platform.holds_when_full and batch.effective_state == State.OPEN and batch.closes:
            self.client.reopen(posting.remote_id, batch.closes)

    def _payments(self) -> Iterator[Step]:
        for attempt in attempts().filter(batch=self.batch).exclude(decision=""):
            yield partial(self._carry_out, attempt)
        unsent = self.batch.payments.filter(state__in=[Payment.State.DUE, Payment.State.SENDING])
        for payment in unsent.exclude(OWED):
            yield partial(bonuses.send, payment, self.client)

    def _carry_out(self, attempt: Attempt) -> None:
        row, posting = Attempt.objects.filter(pk=attempt.pk), Posting.objects.filter(pk=attempt.posting_id)
        try:
            if attempt.decision == Attempt.Decision.APPROVE:
                self.client.approve(attempt.submission, overturn=attempt.state == Attempt.State.REJECTED)
                reviews.settle(attempt, Attempt.State.APPROVED)
            elif attempt.decision == Attempt.Decision.REJECT:
                self.client.reject(attempt.submission, attempt.feedback, attempt.category)
                posting.update(polled=None)  # Makes `_collect` run soon and offer the freed place.
                reviews.settle(attempt, Attempt.State.REJECTED)
            else:
                self.client.request_return(attempt.submission, attempt.feedback)
                row.update(decision="", note=reviews.RETURN_REQUESTED)
        except Refused as error:
            row.update(decision="", note=str(error))
            posting.update(polled=None)

    def _grants(self) -> Iterator[Step]:
        """Keep the platform's group of qualified workers the same as the study's active ones."""
        batch = self.batch
        if batch.study.plan == Study.Plan.NONE:
            return
        confirmed = Attempt.objects.filter(
            worker=OuterRef("pk"), state__in=CONFIRMED, batch__endpoint=batch.endpoint
        )
        workers = batch.study.workers.filter(
            Exists(confirmed), platform_name=batch.platform_name, erased=None
        )
        active = Q(member__status=Member.Status.ACTIVE)
        for worker in workers.filter((active & Q(group=None)) | (~active & Q(group__isnull=False))):
            yield partial(self._grant, worker)

    def _grant(self, worker: Worker) -> None:
        group, row = self._group(), Worker.objects.filter(pk=worker.pk, erased=None)
        if worker.group_id:
            self.client.remove_from_group(group.remote_id, worker.identity)
            row.update(group=None)
        else:
            self.client.add_to_group(group.remote_id, worker.identity)
            if not row.update(group=group):  # Erased meanwhile.
                jobs.enqueue("leave-group", self.batch.study, {"group": group.pk, "worker": worker.identity})

    def _group(self) -> Group:
        if self.group is None:
            batch = self.batch
            group, _ = Group.objects.get_or_create(
                study=batch.study, platform_name=batch.platform_name, endpoint=batch.endpoint
            )
            if not group.remote_id:
                made = self.client.create_group(f"Vendler: {batch.study.slug} ({group.token[:8]})")
                Group.objects.filter(pk=group.pk, remote_id="").update(remote_id=made)
                group.refresh_from_db()
            self.group = group
        return self.group
