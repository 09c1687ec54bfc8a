from typing import Any

from django.db import models
from django.utils import timezone

from annotation.models import Exclusion, Item, Judgement, Level, Member, Study
from annotation.models.work import CURRENT
from qc.loop.plan import PRESETS, Plan


class Loop(models.Model):
    """A study's settings, and its place in the plan. A study that never needed the loop has none."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="loop")
    # By the plan's name, so that switching back and forth loses nothing.
    settings = models.JSONField(default=dict)
    # The plan that the last advance followed.
    followed = models.CharField(max_length=10, default=Study.Plan.NONE)
    released = models.PositiveSmallIntegerField(default=0)
    # Every item has gone through every step of the plan.
    ended = models.BooleanField(default=False)
    # Nor is there a candidate who may yet take the test, so the loop rests until something changes.
    finished = models.BooleanField(default=False)
    advanced = models.DateTimeField(default=timezone.now)


def plan_of(study: Study, name: str | None = None) -> Plan:
    """The study's settings for its plan, or for the named one."""
    name = name or study.plan
    stored: dict[str, Any] = Loop.objects.filter(study=study).values_list("settings", flat=True).first() or {}
    return Plan.model_validate(PRESETS[name] | stored.get(name, {}))


class Lot(models.Model):
    """One annotator's work in one stage, which goes through inspection, the gate and an audit together."""

    class Phase(models.TextChoices):
        NEW = "new", "Sampling"
        INSPECTION = "inspection"
        EXPERT = "expert", "Expert review"
        REWORK = "rework"
        AUDIT = "audit"
        DECISION = "decision", "Removal proposed"
        DONE = "done"

    study = models.ForeignKey(Study, models.CASCADE, related_name="lots")
    member = models.ForeignKey(Member, models.CASCADE, related_name="lots")
    # 0 for work that was imported, or done before the plan began.
    stage = models.PositiveSmallIntegerField()
    phase = models.CharField(max_length=10, choices=Phase, default=Phase.NEW)
    round = models.PositiveSmallIntegerField(default=1)
    created = models.DateTimeField(default=timezone.now)

    def judgements(self) -> models.QuerySet[Judgement]:
        """Those that have not been set aside since."""
        return Judgement.stored.filter(entry__lot=self, standing=CURRENT)


class Entry(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="entries")
    judgement = models.OneToOneField(Judgement, models.CASCADE, related_name="entry")


class Sample(models.Model):
    """Items drawn for one level. In a random one, each had the chance `size / population`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="samples")
    lot = models.ForeignKey(Lot, models.CASCADE, null=True, related_name="samples")
    level = models.CharField(max_length=12, choices=Level)
    round = models.PositiveSmallIntegerField(default=1)
    guided = models.BooleanField(default=False)
    seed = models.CharField(max_length=60)
    population = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    # A final check is drawn from the items that follow the previous one's, up to this id.
    through = models.BigIntegerField(null=True)
    created = models.DateTimeField(default=timezone.now)


class Draw(models.Model):
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="draws")
    item = models.ForeignKey(Item, models.CASCADE, related_name="draws")
    # Drawn at random, but guidance would have picked it, so it is unlike the items that stay unchecked.
    suspect = models.BooleanField(default=False)
    # The item was withdrawn when its lot left inspection. It is inspected if it comes back.
    missed = models.BooleanField(default=False, db_default=False)

    class Meta:
        indexes = [models.Index(fields=["sample"], condition=models.Q(missed=True), name="missed_draws")]


class Verdict(models.Model):
    """The outcome of a screening test, a gate (level inspection) or an audit."""

    class Decision(models.TextChoices):
        PASSED = "passed"
        FAILED = "failed"
        RANKED = "ranked", "Waits for the ranking"
        REWORK = "rework"
        REFERRED = "referred", "Sent to the expert"
        FLAGGED = "flagged"
        PROPOSED = "proposed", "Removal proposed"
        REMOVED = "removed"
        KEPT = "kept"

    member = models.ForeignKey(Member, models.CASCADE, related_name="verdicts")
    lot = models.ForeignKey(Lot, models.CASCADE, null=True, related_name="verdicts")
    level = models.CharField(max_length=12, choices=Level)
    round = models.PositiveSmallIntegerField(default=1)
    # A fraction where a test gives credit by question.
    agreed = models.FloatField()
    checked = models.PositiveIntegerField()
    threshold = models.FloatField()
    decision = models.CharField(max_length=10, choices=Decision)
    explanation = models.TextField(blank=True)
    exclusion = models.ForeignKey(Exclusion, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["lot", "level", "round"], name="one_verdict_per_round"),
            models.UniqueConstraint(fields=["member"], condition=models.Q(lot=None), name="one_test_result"),
        ]

    @property
    def share(self) -> float:
        return self.agreed / self.checked if self.checked else 1.0


class Referral(models.Model):
    """An item that the expert is to adjudicate."""

    class Reason(models.TextChoices):
        SPLIT = "split", "The inspectors were split"
        TIE = "tie", "The annotators were tied"
        UNCERTAIN = "uncertain", "Its label stayed uncertain"
        DISPUTE = "dispute", "The annotator disputed the reference"
        UNRESOLVED = "unresolved", "Rework did not settle it"
        ABSENT = "absent", "The annotator could not rework it"
        FINAL_CHECK = "final_check", "The final check differed"
        SENT = "sent", "A manager sent it"
        REOPENED = "reopened", "A manager asked for a new ruling"

    study = models.ForeignKey(Study, models.CASCADE, related_name="referrals")
    item = models.OneToOneField(Item, models.CASCADE, related_name="referral")
    reason = models.CharField(max_length=12, choices=Reason)
    # Only an adjudication of this round or a later one answers it.
    round = models.PositiveSmallIntegerField(default=1)
    # Why it was last referred again, if it was.
    reopened = models.CharField(max_length=12, choices=Reason, blank=True)
    created = models.DateTimeField(default=timezone.now)

    @property
    def latest_reason(self) -> "Referral.Reason":
        return self.Reason(self.reopened or self.reason)


class Remark(models.Model):
    """Words added to a judgement afterwards: a reviewer's explanation, or an annotator's dispute."""

    judgement = models.OneToOneField(Judgement, models.CASCADE, related_name="remark")
    text = models.TextField()


class Feedback(models.Model):
    """A judgement that differed from its item's reference, in its author's inbox."""

    judgement = models.OneToOneField(Judgement, models.CASCADE, related_name="feedback")
    member = models.ForeignKey(Member, models.CASCADE, related_name="feedback")
    read = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)


class Sighting(models.Model):
    """A manager chose to see an item's answers, and so can no longer check it blind."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="sightings")
    item = models.ForeignKey(Item, models.CASCADE, related_name="sightings")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "item"], name="one_sighting")]
