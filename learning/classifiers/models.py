from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.models import Item, Study
from learning.estimators.settings import LINEAR

EVERY = 100


def models_folder(study_id: int) -> Path:
    return settings.DATA / "models" / str(study_id)


def folders_of(study: Study) -> list[Path]:
    return [models_folder(study.pk)]


class Schedule(models.Model):
    """When a study retrains by itself. A study without a row has the defaults."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="schedule")
    model = models.CharField(max_length=200, default=LINEAR)
    # New final labels between two runs; 0 for never.
    every = models.PositiveIntegerField(default=EVERY)
    uncertain_first = models.BooleanField(default=False)
    # The id of the last judgement that a run has been started for.
    counted = models.BigIntegerField(default=0)
    rests_until = models.DateTimeField(default=timezone.now)


class Version(models.Model):
    """One training run that ended well."""

    study = models.ForeignKey(Study, models.CASCADE, db_index=False, related_name="versions")
    number = models.PositiveIntegerField()
    # The name that the user gave, for showing only: it may be a path, but files are found by `folder`.
    model = models.TextField()
    serving = models.BooleanField(default=False)
    automatic = models.BooleanField(default=False)
    has_files = models.BooleanField(default=True)
    # The number of labels and groups, the unit of the split, and a digest of the labels.
    data = models.JSONField()
    settings = models.JSONField()
    scores = models.JSONField()
    # Against the version that served before: its number, the items that both held out, and both accuracies.
    comparison = models.JSONField(null=True)
    notes = models.JSONField(default=list)
    seconds = models.FloatField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_version_per_number"),
            models.UniqueConstraint(
                fields=["study"], condition=models.Q(serving=True), name="one_serving_version"
            ),
        ]

    @property
    def folder(self) -> Path:
        return models_folder(self.study_id) / str(self.number)

    @property
    def accuracy(self) -> float:
        """Over the held-out answers to all questions."""
        questions = self.scores["questions"]
        return sum(q["accuracy"] * q["items"] for q in questions) / sum(q["items"] for q in questions)


class Prediction(models.Model):
    """An out-of-fold prediction that contradicts an item's final label. Never a Judgement."""

    version = models.ForeignKey(Version, models.CASCADE, related_name="predictions")
    item = models.ForeignKey(Item, models.CASCADE, related_name="predictions")
    # The question or bound that is most in doubt, with a probability for each of its options.
    target = models.CharField(max_length=70)
    probabilities = models.JSONField()
    # The number of the option that was the final label.
    label = models.PositiveSmallIntegerField()
    # By how much the model prefers another option.
    doubt = models.FloatField()
