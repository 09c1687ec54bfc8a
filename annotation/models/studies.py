from functools import lru_cache
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe

from annotation.guidelines import render_guidelines
from annotation.protocols import Protocol

MAX_REPLICAS = 1000
# The most annotations of an item where a certainty is given and no number.
ADAPTIVE_REPLICAS = 10

_parse_protocol = lru_cache(maxsize=256)(Protocol.model_validate_json)


# Unchecked, since a member refers to its study in turn, and a backup restores one table at a time.
_MACHINE: dict[str, Any] = {"db_constraint": False, "related_name": "+"}


class Study(models.Model):
    class Plan(models.TextChoices):
        NONE = "none", "None: invited people start at once"
        EDER = "eder", "EDeR: screening, inspectors, an expert and audits"
        UDS = "uds", "UDS: a short test, then several judgements an item"

    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    # Once there are answers, only its wording can change. Guidelines have rows of their own.
    protocol_json = models.TextField()
    guidelines_version = models.PositiveIntegerField(default=1)
    replicas = models.PositiveSmallIntegerField(default=1)
    # When set, an item gets `least_replicas` annotations, then more until its label is this certain.
    certainty = models.FloatField(null=True)
    least_replicas = models.PositiveSmallIntegerField(default=2)
    # How many people must call an item faulty for it to leave the queue.
    fault_reports = models.PositiveSmallIntegerField(default=2)
    # Serve document by document, in place of shuffled.
    in_order = models.BooleanField(default=False)
    plan = models.CharField(max_length=10, choices=Plan, default=Plan.NONE)
    aggregation = models.CharField(max_length=20, default="majority")
    lease_minutes = models.PositiveIntegerField(default=30)
    seed = models.PositiveIntegerField(default=0)
    paused = models.BooleanField(default=False)
    # The machine for each use, if the manager has chosen one: see `annotation.actions.machine_uses`.
    aiming_machine = models.ForeignKey("Member", models.SET_NULL, null=True, **_MACHINE)
    voting_machine = models.ForeignKey("Member", models.SET_NULL, null=True, **_MACHINE)
    labelling_machine = models.ForeignKey("Member", models.SET_NULL, null=True, **_MACHINE)
    suggesting_machine = models.ForeignKey("Member", models.SET_NULL, null=True, **_MACHINE)
    # The share of the items that are shown without a suggestion, to measure its effect.
    unsuggested_share = models.FloatField(default=0.2)
    # An archived study is paused too. Bringing it back resumes it if it was running.
    archived = models.DateTimeField(null=True)
    ran_until_archived = models.BooleanField(default=False)
    # Set once its deletion has begun: when that last showed a sign of life.
    deleting = models.DateTimeField(null=True)
    # Of a copy: the id of the study that began its series of rounds, which may since have been deleted.
    first_round = models.BigIntegerField(null=True)
    # Rises with each change of items, settings or people, after which the quality loop looks at everything.
    changes = models.PositiveIntegerField(default=0)
    # Part of the study's version: see `annotation.versions`.
    writes = models.PositiveBigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)

    @property
    def protocol(self) -> Protocol:
        return _parse_protocol(self.protocol_json)

    @property
    def first_quota(self) -> int:
        """How many annotations every item gets, however clear it is."""
        return self.replicas if self.certainty is None else min(self.least_replicas, self.replicas)

    def current_guidelines(self) -> "Guidelines":
        return self.guidelines.get(version=self.guidelines_version)

    def item_count(self) -> int:
        """Withdrawn items are not counted."""
        in_use = models.Sum("items", default=0) - models.Sum("withdrawn", default=0)
        return self.intakes.filter(done=True).aggregate(count=in_use)["count"]


class Guidelines(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="guidelines")
    version = models.PositiveIntegerField()
    text = models.TextField()
    # Rendered at saving. Empty in versions from release 0.1.
    html = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_text_per_version")]

    @property
    def rendered(self) -> SafeString:
        return mark_safe(self.html) if self.html else render_guidelines(self.text)


class ProtocolChange(models.Model):
    """One edit of a study's protocol."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="protocol_changes")
    by = models.ForeignKey("Member", models.SET_NULL, null=True, related_name="+")
    # Each is a place in the protocol, its value before, and its value after.
    differences = models.JSONField()
    # How many judgements the study had by then.
    judgements = models.PositiveIntegerField()
    created = models.DateTimeField(default=timezone.now)
