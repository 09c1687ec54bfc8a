"""Training a version, and deciding whether it serves."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
from django.core.files import locks
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from annotation import jobs
from annotation.errors import Conflict, InputError, NotFound, VendlerError
from annotation.models import Job, Study
from learning.classifiers import ordering
from learning.classifiers.labels import MOST_LABELS, labelled_ids, latest_ids, read_items, read_labelled
from learning.classifiers.mistakes import find_mistakes
from learning.classifiers.models import Prediction, Schedule, Version, models_folder
from learning.classifiers.schedule import check_offered, schedule_of
from learning.estimators import training
from learning.estimators.examples import Examples, Progress
from learning.estimators.linear import Fitter, Linear
from learning.estimators.measures import compare, evaluate
from learning.estimators.ranker import uncertainty
from learning.estimators.rules import gaps
from learning.estimators.settings import RULES, Tuning, targets

# Of the automatic versions that no longer serve, the newest keep their files.
KEPT = 3
# Beyond a few seconds, a run earns a rest nine times as long, so retraining takes a tenth of a core at most.
FREE_SECONDS, REST = 5, 9
# The most that an automatic run learns from: its items, times the options of all questions.
AUTOMATIC_WORK = 112_000


class Busy(Conflict):
    pass


def read_examples(study: Study, most: int = MOST_LABELS) -> Examples:
    chunks = read_labelled(study, latest_ids(study, most))
    return Examples.of(study.protocol, [item for chunk in chunks for item in chunk.values()])


def train_version(
    study: Study,
    model: str,
    *,
    tuning: Tuning | None = None,
    most: int = MOST_LABELS,
    automatic: bool = False,
    progress: Progress = lambda share, step: None,
) -> Version:
    """Nothing is stored until all is computed, so a failed run leaves the study as it was."""
    with _alone(study):
        started = time.monotonic()
        progress(0, "Reading labels")
        examples = read_examples(study, most)
        trained = training.train(
            model, examples, tuning, lambda share, step: progress(0.05 + 0.8 * share, step)
        )
        version = Version(
            study=study,
            number=(study.versions.aggregate(last=Max("number"))["last"] or 0) + 1,
            model=model,
            automatic=automatic,
            data=_description(examples),
            settings=trained.settings,
            scores=trained.scores,
            notes=trained.notes,
        )
        if len(examples) == most:
            version.notes.append(f"Only the {most:,} most recently labelled items were used.")
        _challenge(version, examples, trained)
        progress(0.9, "Looking for likely mistakes")
        # Only a linear model can predict every item out of fold.
        adviser = trained.model if isinstance(trained.model, Linear) else Fitter(examples).fit()
        predictions = find_mistakes(
            study, adviser, latest_ids(study, most) if automatic else labelled_ids(study)
        )
        version.seconds = time.monotonic() - started
        _store(version, trained.model, predictions)
        if schedule_of(study).uncertain_first:
            _put_uncertain_first(version, adviser)
    return version


def train_in_job(job: Job) -> dict[str, Any]:
    assert job.study
    check_offered(job.study, job.arguments["model"])
    started = time.monotonic()
    try:
        version = train_version(
            job.study,
            job.arguments["model"],
            # A transformer tries one input form instead of four, since all studies share the training queue.
            tuning=Tuning(forms=("marked",)),
            most=MOST_LABELS if job.by_id else affordable_labels(job.study),
            automatic=job.by_id is None,
            progress=partial(jobs.report_progress, job),
        )
    except Busy as error:
        raise jobs.RetryLater(30, str(error)) from error
    finally:
        rest = timedelta(seconds=REST * max(time.monotonic() - started - FREE_SECONDS, 0))
        Schedule.objects.filter(study=job.study).update(rests_until=timezone.now() + rest)
    return {"version": version.number}


def affordable_labels(study: Study) -> int:
    """How many items a run that nobody asked for learns from. Its cost grows with the protocol's options."""
    options = sum(len(column.question.options) for column in targets(study.protocol))
    return min(max(AUTOMATIC_WORK // max(options, 1), 1_000), MOST_LABELS)


def find_version(study: Study, number: int | None = None) -> Version:
    """The version with this number, or the one that serves."""
    version = study.versions.filter(**({"serving": True} if number is None else {"number": number})).first()
    if version is None and number is None:
        raise NotFound(f"The study has no model yet. Run `vendler train {study.slug}` first.")
    if version is None:
        raise NotFound(f"The study has no version {number}.")
    return version


def load_model(version: Version) -> training.Model:
    if not version.has_files:
        raise NotFound(f"Version {version.number} was replaced, and its files are no longer kept.")
    return training.load(version.folder, version.study.protocol)


def read_test(study: Study, test: Study) -> Examples:
    def shape(one: Study) -> object:
        columns = [(column.name, column.question.values) for column in targets(one.protocol)]
        return columns, one.protocol.span_names

    if test == study:
        raise InputError("A model cannot be tested on the study that it learns from. Leave out --test.")
    if shape(test) != shape(study):
        raise InputError(f"{test.slug} asks other questions than {study.slug}, so it cannot test its model.")
    chunks = read_labelled(test, labelled_ids(test))
    examples = Examples.of(study.protocol, [item for chunk in chunks for item in chunk.values()])
    if not examples:
        raise InputError(f"{test.slug} has no final labels to test on.")
    return examples


def score_on(version: Version, test: Examples) -> tuple[dict[str, Any], list[str]]:
    """A version's scores on another study's labels, and what to bear in mind about them."""
    notes = gaps(test.items) if version.model == RULES else []
    chunks = read_items(version.study, labelled_ids(version.study))
    known = {tuple(item.tokens) for chunk in chunks for item in chunk.values()}
    if version.model != RULES and (shared := sum(tuple(item.tokens) in known for item in test.items)):
        notes.append(f"{shared:,} test items have a sentence that the training study has too.")
    return evaluate(test, load_model(version).probabilities(test.items)), notes


@contextmanager
def _alone(study: Study) -> Iterator[None]:
    """Jobs exclude each other by their key; this also keeps the command line and a job apart."""
    folder = models_folder(study.pk)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        if not locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
            raise Busy("A model of this study is being trained. Try again when that has ended.")
        yield


def _description(examples: Examples) -> dict[str, Any]:
    rows = np.column_stack(list(examples.labels.values())).tolist()
    labels = sorted(zip((item.key for item in examples.items), rows, strict=True))
    return {
        "labels": len(examples),
        "unit": examples.unit,
        "groups": len(set(examples.groups)),
        "digest": hashlib.sha256(json.dumps(labels).encode()).hexdigest(),
    }


def _challenge(version: Version, examples: Examples, trained: training.Trained) -> None:
    """Score the new and the serving version against today's labels, on items that neither has seen."""
    version.serving = True
    if current := version.study.versions.filter(serving=True).first():
        try:
            predicted = load_model(current).held_out(examples.items)
        except VendlerError:
            version.notes.append(f"Version {current.number} could not be opened, so it was not compared.")
            return
        version.comparison = {"version": current.number, **compare(examples, trained.held_out, predicted)}
        version.serving = version.comparison["new"] >= version.comparison["old"]


def _store(version: Version, model: training.Model, predictions: list[Prediction]) -> None:
    study = version.study
    shutil.rmtree(version.folder, ignore_errors=True)  # Left by a run that died.
    version.folder.mkdir()
    training.save(model, version.folder)
    with transaction.atomic():
        if version.serving:
            study.versions.filter(serving=True).update(serving=False)
        version.save()
        Prediction.objects.filter(version__study=study).delete()
        for prediction in predictions:
            prediction.version = version
        Prediction.objects.bulk_create(predictions)
    retired = study.versions.filter(automatic=True, serving=False, has_files=True).order_by("-number")
    for old in retired[KEPT:]:
        study.versions.filter(pk=old.pk).update(has_files=False)
        shutil.rmtree(old.folder, ignore_errors=True)


def _put_uncertain_first(version: Version, model: Linear) -> None:
    entropies: dict[int, float] = {}
    for items in read_items(version.study, ordering.candidates(version.study, version.number)):
        entropies.update(zip(items, uncertainty(model.held_out(list(items.values()))), strict=True))
    ordering.put_first(version.study, sorted(entropies, key=lambda item: -entropies[item]))
