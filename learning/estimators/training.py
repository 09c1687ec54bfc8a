"""Training any kind of model by its name, and keeping it as plain files."""

import json
import typing
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from annotation.errors import InputError, NotFound, VendlerError
from annotation.formats.records import ItemRecord
from annotation.protocols import Protocol
from learning.estimators.examples import Examples, Probabilities, Progress
from learning.estimators.linear import STRENGTHS, Fitter, Linear
from learning.estimators.measures import Json, evaluate
from learning.estimators.rules import Rules, gaps
from learning.estimators.settings import (
    FEWEST_LABELS,
    LABELS,
    LINEAR,
    NOTHING_TO_PREDICT,
    RELATION,
    RULES,
    Tuning,
    is_eder,
    targets,
)
from learning.estimators.splits import FOLDS

# The format version of a stored model's folder.
FORMAT = 1


class Model(typing.Protocol):
    def probabilities(self, items: Sequence[ItemRecord]) -> Probabilities:
        """The best that the model can do, for items that it was not trained on."""

    def held_out(self, items: Sequence[ItemRecord]) -> Probabilities:
        """Predictions that owe nothing to the labels of an item's own document."""

    def save(self, folder: Path) -> None: ...


@dataclass
class Trained:
    model: Model
    held_out: Probabilities
    scores: Json
    settings: Json = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class FineTuned:
    """A transformer with its held-out predictions, so that comparing with it needs no PyTorch."""

    def __init__(self, predictions: dict[str, list[float]], source: Any) -> None:
        self._predictions, self._source = predictions, source

    @cached_property
    def _transformer(self) -> Any:
        return _extra().Transformer.load(self._source) if isinstance(self._source, Path) else self._source

    def probabilities(self, items: Sequence[ItemRecord]) -> Probabilities:
        return {RELATION: self._transformer.probabilities(items)}

    def held_out(self, items: Sequence[ItemRecord]) -> Probabilities:
        unknown = [np.nan] * len(LABELS)
        return {RELATION: np.array([self._predictions.get(item.key, unknown) for item in items])}

    def save(self, folder: Path) -> None:
        self._transformer.save(folder)
        (folder / "held_out.json").write_text(json.dumps(self._predictions))


def train(
    name: str, examples: Examples, tuning: Tuning | None = None, progress: Progress = lambda share, step: None
) -> Trained:
    """`name` is "linear", "rules", or a Hugging Face model's name or folder."""
    _check(name, examples)
    if name == LINEAR:
        return _train_linear(examples, progress)
    if name == RULES:
        predicted = Rules().held_out(examples.items)
        return Trained(Rules(), predicted, evaluate(examples, predicted), notes=gaps(examples.items))
    return _train_transformer(name, examples, tuning or Tuning(), progress)


def _check(name: str, examples: Examples) -> None:
    if not targets(examples.protocol):
        raise InputError(NOTHING_TO_PREDICT)
    if name != LINEAR and not is_eder(examples.protocol):
        raise InputError(f"Only the eder protocol can use {name!r}. Every other has the linear model.")
    if len(examples) < (fewest := 1 if name == RULES else FEWEST_LABELS):
        raise InputError(
            f"This model needs {fewest} or more final labels, and the study has {len(examples)}."
        )
    if name != RULES and len(set(examples.folds)) < 3:
        raise InputError("The labels come from too few sentences to hold any out. Label more sentences.")


def _train_linear(examples: Examples, progress: Progress) -> Trained:
    fitter = Fitter(examples)
    model = fitter.fit(progress)
    predicted = model.held_out(examples.items)
    scores, curves = evaluate(examples, predicted), fitter.curves()
    for question in scores["questions"]:
        whole = {"labels": round(question["items"] * (FOLDS - 1) / FOLDS), "accuracy": question["accuracy"]}
        question["curve"] = [*curves[question["name"]], whole]
    return Trained(model, predicted, scores, {"features": len(model.vocabulary), "strengths": STRENGTHS})


def _train_transformer(name: str, examples: Examples, tuning: Tuning, progress: Progress) -> Trained:
    """Five fine-tunings would cost too much, so one fold is held out."""
    held = examples.folds == examples.folds.min()
    training, scored = ([examples.items[row] for row in np.flatnonzero(rows)] for rows in (~held, held))
    labels = examples.labels[RELATION][~held]
    transformer = _extra().fine_tune(name, training, labels, examples.unit, tuning, progress)
    probabilities = transformer.probabilities(scored).tolist()
    model = FineTuned({item.key: row for item, row in zip(scored, probabilities, strict=True)}, transformer)
    predicted = model.held_out(examples.items)
    settings = asdict(tuning) | {"input": transformer.form, "trials": transformer.trials}
    return Trained(model, predicted, evaluate(examples, predicted), settings)


def _extra() -> ModuleType:
    try:
        return import_module("learning.estimators.transformer")
    except ModuleNotFoundError as error:
        raise VendlerError(
            f"A model other than linear or rules is a transformer, and {error.name} is not installed. "
            "Install Vendler with its `transformers` extra."
        ) from error


def save(model: Model, folder: Path) -> None:
    kind = LINEAR if isinstance(model, Linear) else RULES if isinstance(model, Rules) else "transformer"
    model.save(folder)
    (folder / "model.json").write_text(json.dumps({"format": FORMAT, "kind": kind}))


def load(folder: Path, protocol: Protocol) -> Model:
    try:
        stored = json.loads((folder / "model.json").read_text())
        if stored["format"] > FORMAT:
            raise VendlerError(
                "This model was stored by a later release of Vendler. Upgrade, or train again."
            )
        if stored["kind"] == LINEAR:
            return Linear.load(folder, protocol)
        if stored["kind"] == RULES:
            return Rules()
        return FineTuned(json.loads((folder / "held_out.json").read_text()), folder)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise NotFound("The files of this model are missing or damaged. Train it again.") from error
