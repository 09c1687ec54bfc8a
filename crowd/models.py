import hashlib
import secrets
from datetime import timedelta
from urllib.parse import urljoin

from django.db import models
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.models import Exclusion, Item, Judgement, Lease, Member, Slot, Study
from crowd.platforms import PLATFORMS, Platform, is_loopback


def new_token() -> str:
    return secrets.token_hex(16)


def new_code() -> str:
    """Without the letters and digits that people mistake for each other."""
    return "".join(secrets.choice("ACDEFHJKMNPRTWXY3479") for _ in range(8))


def attempt_key(submission: str, worker: str) -> str:
    """MTurk gives a returned assignment's id to the next worker, so it takes both ids to name an attempt."""
    return hashlib.sha256(f"{submission}:{worker}".encode()).hexdigest()


class Batch(models.Model):
    """Lists of items offered on one platform, at one reward. Amounts are in cents."""

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Audience(models.TextChoices):
        ANYONE = "anyone", "Anyone: newcomers take the test, then a list if they pass"
        TEST = "test", "Newcomers, for the screening test alone"
        QUALIFIED = "qualified", "Only workers who have passed the test"

    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    platform_name = models.CharField(max_length=20)
    # The address of the platform's API. The batch talks to no other, so a demo batch cannot become real.
    endpoint = models.TextField(blank=True)
    # Vendler's own address at the launch.
    site = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    audience = models.CharField(max_length=10, choices=Audience, default=Audience.ANYONE)
    title = models.CharField(max_length=128)
    description = models.TextField()
    # Never changed after the launch, so it is the text that each attempt agreed to.
    consent = models.TextField()
    # Whether workers' pages count Signs. Fixed with the consent text, which has to say so.
    counts_signs = models.BooleanField(default=False)
    code = models.CharField(max_length=8, default=new_code)

    currency = models.CharField(max_length=3)
    reward = models.PositiveIntegerField()
    # The platform's fee for a list, and the account's balance. None until the platform has been asked.
    fee = models.PositiveIntegerField(null=True)
    balance = models.BigIntegerField(null=True)
    budget = models.PositiveIntegerField()

    list_length = models.PositiveSmallIntegerField()
    per_item = models.PositiveSmallIntegerField()
    # The lists that the manager asked for, and how many of them the budget covers. A place is one list.
    wanted = models.PositiveIntegerField()
    places = models.PositiveIntegerField(default=0)
    # Under adaptive replication: how far the places may rise as items stay open.
    most_places = models.PositiveIntegerField(null=True)
    # Whether `wanted` was worked out from the open items, and so follows an edit of the draft.
    fitted = models.BooleanField(default=False)
    minutes = models.PositiveSmallIntegerField()
    days = models.PositiveSmallIntegerField(default=7)
    lists_per_worker = models.PositiveIntegerField(null=True)
    at_once = models.PositiveIntegerField(default=100)
    # How many people the open items could keep busy at the launch, if that is known.
    lists_at_launch = models.PositiveIntegerField(null=True)
    auto_approve = models.BooleanField(default=False)
    countries = models.JSONField(default=list)
    min_approval = models.PositiveSmallIntegerField(null=True)

    created = models.DateTimeField(default=timezone.now)
    launched_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    state_since = models.DateTimeField(default=timezone.now)
    closes = models.DateTimeField(null=True)

    # Why it stopped. Nothing is published or paid until a person resumes it.
    problem = models.TextField(blank=True)
    # Why the last call will be repeated, and how many in a row have failed.
    delay_reason = models.TextField(blank=True)
    failures = models.PositiveIntegerField(default=0)
    synced = models.DateTimeField(null=True)
    next_sync = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(budget__gte=models.F("places") * (models.F("reward") + models.F("fee"))),
                name="places_within_budget",
            )
        ]

    @property
    def platform(self) -> Platform:
        return PLATFORMS[self.platform_name]

    @property
    def effective_state(self) -> str:
        """The state that workers meet and the platform is to have. A paused study pauses its batches."""
        return self.State.PAUSED if self.state == self.State.OPEN and self.study.paused else self.state

    @property
    def workers_at_once(self) -> int:
        """The most people worth letting in together: more would find no room or no item."""
        return min(self.at_once, self.lists_at_launch or self.at_once)

    @property
    def is_stand_in(self) -> bool:
        return is_loopback(self.endpoint)

    @property
    def stand_in_url(self) -> str:
        """Where a stand-in shows its pages for workers."""
        return urljoin(self.endpoint, "/")

    @property
    def list_cost(self) -> int:
        return self.reward + (self.fee or 0)

    @property
    def agreed_places(self) -> int:
        """The most lists that it can come to without another word from the manager."""
        return self.places if self.most_places is None else self.most_places

    @property
    def allowed_minutes(self) -> int:
        """A worker's time for a list. Prolific demands at least 2 + 2t + 2√t for an estimate of t minutes."""
        return max(30, 4 * self.minutes)

    @property
    def allowed_time(self) -> timedelta:
        return timedelta(minutes=self.allowed_minutes)


class Posting(models.Model):
    """One HIT, one Prolific study, or the open link."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="postings")
    # Lets the platform recognise a repeated request, and is the secret part of the workers' address.
    token = models.CharField(max_length=32, unique=True, default=new_token)
    places = models.PositiveIntegerField()
    first_sent = models.DateTimeField(null=True)
    # What the platform is known to have.
    remote_id = models.CharField(max_length=64, blank=True)
    remote_state = models.CharField(max_length=10, choices=Batch.State, default=Batch.State.DRAFT)
    remote_places = models.PositiveIntegerField(default=0)
    remote_closes = models.DateTimeField(null=True)
    polled = models.DateTimeField(null=True)
    # No more work can come of it, and all that came is decided.
    done = models.BooleanField(default=False)

    @property
    def url(self) -> str:
        return f"{self.batch.site}/crowd/{self.token}/"


class Group(models.Model):
    """The qualification type or participant group of those who passed a study's test."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    platform_name = models.CharField(max_length=20)
    endpoint = models.TextField()
    token = models.CharField(max_length=32, default=new_token)
    remote_id = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "platform_name", "endpoint"], name="one_group_per_platform"
            )
        ]


class Worker(models.Model):
    """The one place that ties a member to a person."""

    study = models.ForeignKey(Study, models.CASCADE, db_index=False, related_name="workers")
    platform_name = models.CharField(max_length=20)
    # The platform's id, or what the spellings of a name at an open link share. Empty once erased.
    identity = models.CharField(max_length=100, blank=True)
    member = models.OneToOneField(Member, models.CASCADE, related_name="worker")
    group = models.ForeignKey(Group, models.SET_NULL, null=True, related_name="workers")
    erased = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "platform_name", "identity"],
                condition=Q(erased=None),
                name="one_worker_per_identity",
            )
        ]


class Attempt(models.Model):
    """One worker's go at one list. Its state changes under the lock of the worker's member."""

    class State(models.TextChoices):
        WORKING = "working"
        FINISHED = "finished", "Finished here, not submitted"
        LAPSED = "lapsed", "Abandoned"
        RETURNED = "returned"
        SUBMITTED = "submitted", "Awaiting your review"
        APPROVED = "approved"
        REJECTED = "rejected"

    class Decision(models.TextChoices):
        APPROVE = "approve"
        REJECT = "reject"
        RETURN = "return"

    batch = models.ForeignKey(Batch, models.CASCADE, db_index=False, related_name="attempts")
    posting = models.ForeignKey(Posting, models.CASCADE, db_index=False, related_name="attempts")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="attempts")
    key = models.CharField(max_length=64)
    # The worker's id as they gave it this time. Empty once erased.
    given_id = models.CharField(max_length=100, blank=True)
    # The platform's id for it. Once erased, it is kept only while money depends on it.
    submission = models.CharField(max_length=64, blank=True)
    return_to = models.TextField(blank=True)
    # The completion code that a worker gets at an open link, where no platform confirms the work.
    code = models.CharField(max_length=8, default=new_code)
    state = models.CharField(max_length=10, choices=State, default=State.WORKING)
    slots = models.ManyToManyField(Slot, related_name="+")
    # None where the platform lists work by someone who never came here.
    consented = models.DateTimeField(null=True)
    touched = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)
    exclusion = models.ForeignKey(Exclusion, models.SET_NULL, null=True, related_name="+")

    # The manager's decision, until the platform has carried it out.
    decision = models.CharField(max_length=10, choices=Decision, blank=True)
    decided_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    feedback = models.TextField(blank=True)
    category = models.CharField(max_length=30, blank=True)
    # What came of the last decision, where that is not plain from the state.
    note = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["posting", "key"], name="one_attempt_per_key")]
        indexes = [
            models.Index(fields=["batch", "state"], name="attempts_of_batch"),
            models.Index(fields=["touched"], condition=Q(state="working"), name="attempts_under_way"),
        ]

    @property
    def member(self) -> Member:
        return self.worker.member

    @property
    def is_resumable(self) -> bool:
        """Whether it lapsed unfinished, so that its worker may take it up again."""
        return self.state == self.State.LAPSED and not self.finished

    @property
    def shown_id(self) -> str:
        return self.given_id or self.worker.identity

    @property
    def seconds(self) -> float | None:
        return (self.finished - self.consented).total_seconds() if self.finished and self.consented else None

    def leases(self) -> QuerySet[Lease]:
        # Found by slot, so as to include the leases that an undo opens in `annotation`.
        return Lease.objects.filter(member=self.worker.member_id, slot__in=self.slots.values("pk"))

    def judgements(self) -> QuerySet[Judgement]:
        return Judgement.objects.filter(lease__in=self.leases())


UNCONFIRMED = (Attempt.State.WORKING, Attempt.State.FINISHED)
CONFIRMED = (Attempt.State.SUBMITTED, Attempt.State.APPROVED, Attempt.State.REJECTED)


class Signs(models.Model):
    """What one load of a worker's page counted on one item. See `crowd.signs`."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, db_index=False, related_name="signs")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    # A random number that the page gives itself.
    visit = models.PositiveBigIntegerField()
    copies = models.PositiveSmallIntegerField()
    pastes = models.PositiveSmallIntegerField()
    departures = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "item", "visit"], name="one_row_per_visit")]


class Payment(models.Model):
    """A line of the ledger. Never deleted."""

    class Kind(models.TextChoices):
        REWARD = "reward"
        BONUS = "bonus"

    class State(models.TextChoices):
        DUE = "due"
        SENDING = "sending"
        UNKNOWN = "unknown"
        PAID = "paid"
        CANCELLED = "cancelled", "Not paid"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="payments")
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="payments")
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.DUE)
    amount = models.PositiveIntegerField()
    fee = models.PositiveIntegerField()
    reason = models.TextField(blank=True)
    note = models.TextField(blank=True)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    first_sent = models.DateTimeField(null=True)
    by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["attempt"], condition=Q(kind="reward"), name="one_reward_per_attempt"
            )
        ]

    @property
    def is_owed(self) -> bool:
        return (self.kind, self.state) == (self.Kind.REWARD, self.State.DUE)


UNSETTLED = (Payment.State.DUE, Payment.State.SENDING, Payment.State.UNKNOWN)
# The reward of someone who finished after the platform's time ran out. Vendler cannot send it.
OWED = Q(kind=Payment.Kind.REWARD, state=Payment.State.DUE)
