"""Deciding when a study retrains. This runs in web workers and on every tick, so it imports nothing heavy."""

from importlib.util import find_spec
from typing import Any

from django.db import transaction
from django.db.models import BigIntegerField, Exists, Max, OuterRef, Q, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation import jobs
from annotation.errors import InputError
from annotation.models import Intake, Job, Judgement, Member, Study
from annotation.models.work import CURRENT
from learning.classifiers.models import EVERY, Schedule
from learning.classifiers.ordering import restore_order
from learning.estimators.settings import LINEAR, RULES, is_eder, targets

JOB = "train"
# The only downloads that a page can set off. Any other name or folder takes the server's command line.
HUB_MODELS = (
    "distilbert/distilbert-base-uncased",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "openai-community/gpt2",
)


def offered_models(study: Study) -> list[str]:
    if not is_eder(study.protocol):
        return [LINEAR]
    return [LINEAR, RULES, *(HUB_MODELS if find_spec("transformers") else ())]


def check_offered(study: Study, model: str) -> None:
    if model not in offered_models(study):
        raise InputError(f"Choose one of these models: {', '.join(offered_models(study))}.")


def schedule_of(study: Study) -> Schedule:
    return Schedule.objects.filter(study=study).first() or Schedule(study=study)


def update_schedule(study: Study, **settings: Any) -> None:
    """Change `model`, `every` or `uncertain_first`."""
    check_offered(study, settings.get("model", LINEAR))
    before = schedule_of(study)
    Schedule.objects.update_or_create(study=study, defaults=settings)
    if settings.get("uncertain_first", before.uncertain_first) != before.uncertain_first:
        if before.uncertain_first:
            restore_order(study)
        elif study.versions.exists():
            start_training(study, LINEAR)


@transaction.atomic
def start_training(study: Study, model: str, by: Member | None = None) -> Job:
    check_offered(study, model)
    mark_counted(study)
    job = jobs.enqueue(JOB, study, {"model": model}, key=f"{JOB}:{study.pk}", by=by)
    if by:  # A person's choice takes the place of a run that still waits.
        Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(arguments={"model": model}, by=by)
    return job


def mark_counted(study: Study) -> None:
    last = Judgement.objects.filter(study=study).aggregate(last=Max("pk"))["last"] or 0
    Schedule.objects.update_or_create(study=study, defaults={"counted": last})


def retrain_due() -> None:
    """Start a run in each study where enough items have been judged since the last."""
    studies = Study.objects.annotate(
        counted=Coalesce("schedule__counted", Value(0), output_field=BigIntegerField()),
        every=Coalesce("schedule__every", Value(EVERY), output_field=BigIntegerField()),
    ).filter(
        Q(schedule=None) | Q(schedule__rests_until__lte=timezone.now()),
        Exists(Judgement.stored.filter(study=OuterRef("pk"), pk__gt=OuterRef("counted"))),
        ~Exists(Intake.objects.filter(study=OuterRef("pk"), done=False)),
        ~Exists(Job.objects.filter(study=OuterRef("pk"), kind=JOB, state__in=["queued", "running"])),
        every__gt=0,
        archived=None,
    )
    for study in studies:
        new = Judgement.stored.filter(study=study, pk__gt=study.counted, standing=CURRENT)
        enough = new.values("item").distinct()[: study.every].count() >= study.every
        if enough and targets(study.protocol):
            model = schedule_of(study).model
            start_training(study, model if model in offered_models(study) else LINEAR)
