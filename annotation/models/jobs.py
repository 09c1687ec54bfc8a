from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models.people import Member
from annotation.models.studies import Study


class Job(models.Model):
    """Background work. The row is the record; a Celery message is only a hint to look at it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=60)
    queue = models.CharField(max_length=20)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="jobs")
    by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    arguments = models.JSONField(default=dict)
    # Of the jobs that share a key, at most one waits and at most one runs.
    key = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    step = models.CharField(max_length=200, blank=True)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    due = models.DateTimeField(default=timezone.now)
    heartbeat = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key", "state"],
                condition=Q(state__in=["queued", "running"]) & ~Q(key=""),
                name="one_job_per_key",
            )
        ]
        indexes = [models.Index(fields=["state", "due"], name="due_jobs")]

    @property
    def finished(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED)


class Summary(models.Model):
    """Figures that are slow to derive, kept until the study changes. Safe to delete."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="summaries")
    key = models.CharField(max_length=200)
    fingerprint = models.CharField(max_length=60)
    data = models.JSONField()
    computed = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_summary_per_key")]
