from datetime import timedelta

from django.db import models
from django.utils import timezone

from annotation.models import Item, Job, Member, Study
from learning.prelabelling.options import Options

# A run that works shows a sign of life every second. After this long without, its process is taken for dead.
SILENCE = timedelta(seconds=5)


class Run(models.Model):
    """One go of a model at the items that its machine has not answered. It holds no address and no key."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        CANCELLED = "cancelled"
        STOPPED = "stopped"  # `error` says why.

    study = models.ForeignKey(Study, models.CASCADE, related_name="prelabel_runs")
    name = models.CharField(max_length=150)
    # A machine is added with its first judgement, so that a mistyped model leaves no member behind.
    machine = models.ForeignKey(Member, models.CASCADE, null=True, related_name="prelabel_runs")
    by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # None for a command's run.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # The fields of `Options`.
    settings = models.JSONField()
    # The messages before each item, and the protocol and guidelines that they were made from.
    prompt = models.JSONField()
    protocol_json = models.TextField()
    guidelines_version = models.PositiveIntegerField()
    # The ids of the gold items in the prompt.
    examples = models.JSONField(default=list)
    # Items that are imported after the start are left to the next run, since nobody has agreed to send them.
    last_item = models.BigIntegerField()
    began_paused = models.BooleanField(default=False)
    # Whether the server took the schema. None until it has replied.
    structured = models.BooleanField(null=True)
    # What the server called the model in its replies.
    served = models.JSONField(default=list)
    requests = models.PositiveIntegerField()
    judgements = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    tokens_in = models.PositiveBigIntegerField(default=0)
    tokens_out = models.PositiveBigIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    error = models.TextField(blank=True)
    # Rises whenever a process takes the run up, so that one which was given up for dead stops.
    turn = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    heartbeat = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "name"], condition=models.Q(state="running"), name="one_run_per_machine"
            )
        ]

    @property
    def options(self) -> Options:
        return Options(**self.settings)

    @property
    def is_silent(self) -> bool:
        return self.heartbeat < timezone.now() - SILENCE

    @property
    def status(self) -> str:
        """Its state, or "interrupted" if nothing is left to carry it on."""
        if self.state == self.State.RUNNING and (self.job.finished if self.job else self.is_silent):
            return "interrupted"
        return self.state

    @property
    def asked(self) -> int:
        return self.judgements + self.failed


class Failure(models.Model):
    """An item that a run asked about and got no judgement for. The next run asks again."""

    class Cause(models.TextChoices):
        INVALID = "invalid", "Failed the checks"
        UNREADABLE = "unreadable", "Unreadable"
        TRUNCATED = "truncated", "Cut off"
        TIMEOUT = "timeout", "Timed out"
        SERVER = "server", "Server error"

    run = models.ForeignKey(Run, models.CASCADE, db_index=False, related_name="failures")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    cause = models.CharField(max_length=10, choices=Cause)
    # Either may give an answer away: pages get them through `actions.failures_of`.
    reason = models.TextField()
    reply = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item"], name="one_failure_per_item")]
