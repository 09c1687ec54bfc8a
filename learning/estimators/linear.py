"""Logistic regression for each question, with a model for each fold beside the one that saw everything.

Keeping the fold models lets a version predict any item out of fold, even one labelled after it was trained.
"""

import json
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from annotation.formats.records import ItemRecord
from annotation.protocols import Protocol
from learning.estimators.calibration import calibrate
from learning.estimators.examples import UNANSWERED, Examples, Probabilities, Progress
from learning.estimators.features import Features, features
from learning.estimators.settings import targets
from learning.estimators.splits import FOLDS, Unit, folds_of

MOST_FEATURES = 20_000
# scikit-learn's C: one for noisy labels and one for clean. Calibration covers the ground between.
STRENGTHS = (0.05, 0.5)
# Above this many labels, one inner fold is enough to choose by.
PLENTY = 2_500
CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)


@dataclass
class Linear:
    protocol: Protocol
    unit: Unit
    vocabulary: list[str]
    # By target, of shape (FOLDS + 1, features + 1, options): the last model saw all; the last row is bias.
    weights: dict[str, np.ndarray]

    def probabilities(self, items: Sequence[ItemRecord]) -> Probabilities:
        return self._predict(items, np.full(len(items), FOLDS))

    def held_out(self, items: Sequence[ItemRecord]) -> Probabilities:
        """Each item by the model that never saw its document."""
        return self._predict(items, folds_of(items, self.unit))

    def _predict(self, items: Sequence[ItemRecord], models: np.ndarray) -> Probabilities:
        matrix = _matrix(features(self.protocol, items), self.vocabulary)
        predicted = {name: np.zeros((len(items), w.shape[2])) for name, w in self.weights.items()}
        for model in np.unique(models):
            rows = models == model
            for name, weights in self.weights.items():
                predicted[name][rows] = softmax(_logits(matrix[rows], weights[model]), axis=1)
        return predicted

    def save(self, folder: Path) -> None:
        stored = {"unit": self.unit, "vocabulary": self.vocabulary, "targets": list(self.weights)}
        (folder / "linear.json").write_text(json.dumps(stored))
        np.savez_compressed(folder / "linear.npz", *self.weights.values())

    @classmethod
    def load(cls, folder: Path, protocol: Protocol) -> Self:
        stored = json.loads((folder / "linear.json").read_text())
        with np.load(folder / "linear.npz", allow_pickle=False) as arrays:
            weights = {name: arrays[f"arr_{number}"] for number, name in enumerate(stored["targets"])}
        return cls(protocol, stored["unit"], stored["vocabulary"], weights)


class Fitter:
    """Fits linear models to one set of examples."""

    def __init__(self, examples: Examples) -> None:
        rows = features(examples.protocol, examples.items)
        counts = Counter(name for row in rows for name in row)
        self.examples = examples
        self.vocabulary = [name for name, _ in counts.most_common(MOST_FEATURES)]
        matrix = _matrix(rows, self.vocabulary)
        self._targets = {
            column.name: _Target(matrix, examples.labels[column.name], examples.folds, column.question.values)
            for column in targets(examples.protocol)
        }

    def fit(self, progress: Progress = lambda share, step: None, *, tuned: bool = True) -> Linear:
        """Without tuning it is five times as quick, and ranks items nearly as well."""
        weights = {}
        # At this size, more threads only get in each other's way.
        with threadpool_limits(1):
            for number, (name, target) in enumerate(self._targets.items()):
                progress(number / len(self._targets), f"Fitting {name}")
                fit = target.tuned if tuned else target.plain
                weights[name] = np.array([fit(frozenset({fold})) for fold in range(FOLDS + 1)], np.float32)
        return Linear(self.examples.protocol, self.examples.unit, self.vocabulary, weights)

    def curves(self) -> dict[str, list[dict[str, Any]]]:
        """By target: the out-of-fold accuracy of models that saw only a share of the training groups."""
        order = np.random.default_rng(0).random(self.examples.groups.max() + 1)[self.examples.groups]
        with threadpool_limits(1):
            return {
                name: [point for share in CURVE_SHARES if (point := target.trial(order < share))]
                for name, target in self._targets.items()
            }


class _Target:
    def __init__(
        self, matrix: csr_array, labels: np.ndarray, folds: np.ndarray, options: Sequence[Any]
    ) -> None:
        self.answered = labels != UNANSWERED
        self.matrix, self.labels = matrix[self.answered], labels[self.answered]
        self.folds, self.options = folds[self.answered], len(options)
        self._fitted: dict[tuple[frozenset[int], float], np.ndarray] = {}
        self._strengths = dict.fromkeys(range(FOLDS + 1), STRENGTHS[0])

    def plain(self, without: frozenset[int], strength: float = STRENGTHS[0]) -> np.ndarray:
        without &= frozenset(range(FOLDS))
        if (without, strength) not in self._fitted:
            self._fitted[without, strength] = self._regress(~np.isin(self.folds, list(without)), strength)
        return self._fitted[without, strength]

    def tuned(self, without: frozenset[int]) -> np.ndarray:
        """Strength and temperature come from an inner cross-validation, blind to the folds left out."""
        others = [fold for fold in range(FOLDS) if fold not in without]
        inner = others[:1] if len(self.labels) > PLENTY else others
        prior = self._prior(self.labels[~np.isin(self.folds, list(without))])
        labels = np.concatenate([self.labels[self.folds == fold] for fold in inner])
        trials = {}
        for strength in STRENGTHS:
            logits = [
                _logits(self.matrix[self.folds == f], self.plain(without | {f}, strength)) for f in inner
            ]
            # Only the departure from the prior is scaled, so useless features leave the majority answer.
            trials[strength] = calibrate(np.concatenate(logits) - prior, labels, prior)
        strength = min(trials, key=lambda strength: trials[strength][1])
        self._strengths[min(without)] = strength
        factor = trials[strength][0]
        weights = factor * self.plain(without, strength)
        weights[-1] += (1 - factor) * prior
        return weights

    def trial(self, usable: np.ndarray) -> dict[str, Any] | None:
        usable, right = usable[self.answered], 0
        if not usable.any():
            return None
        for fold in range(FOLDS):
            held = self.folds == fold
            weights = self._regress(usable & ~held, self._strengths[fold])
            right += int((_logits(self.matrix[held], weights).argmax(1) == self.labels[held]).sum())
        labels = round(int(usable.sum()) * (FOLDS - 1) / FOLDS)
        return {"labels": labels, "accuracy": right / len(self.labels)}

    def _prior(self, labels: np.ndarray) -> np.ndarray:
        counts = np.bincount(labels, minlength=self.options) + 0.5
        return np.log(counts / counts.sum())

    def _regress(self, rows: np.ndarray, strength: float) -> np.ndarray:
        labels = self.labels[rows]
        weights = np.zeros((self.matrix.shape[1] + 1, self.options), np.float32)
        weights[-1] = self._prior(labels)
        seen = np.unique(labels)
        if len(seen) < 2:
            return weights
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            # Few labels on a long scale look like a regression problem to scikit-learn.
            warnings.filterwarnings("ignore", "The number of unique classes")
            # The same as `C=strength`, a parameter that scikit-learn 1.10 deprecates.
            weight = np.full(len(labels), strength)
            fitted = LogisticRegression(tol=1e-3).fit(self.matrix[rows], labels, sample_weight=weight)
        found = np.vstack([fitted.coef_.T, fitted.intercept_])
        if len(seen) == 2:
            found = np.hstack([-found, found]) / 2
        # An option that nobody has chosen yet keeps its small prior.
        found[-1] += weights[-1, seen].mean() - found[-1].mean()
        weights[:, seen] = found
        return weights


def _logits(matrix: csr_array, weights: np.ndarray) -> np.ndarray:
    return matrix @ weights[:-1] + weights[-1]


def _matrix(rows: Sequence[Features], vocabulary: Sequence[str]) -> csr_array:
    places = {name: place for place, name in enumerate(vocabulary)}
    values, columns, starts = [], [], [0]
    for row in rows:
        known = [name for name in row if name in places]
        columns += [places[name] for name in known]
        values += [row[name] for name in known]
        starts.append(len(columns))
    return csr_array((values, columns, starts), shape=(len(rows), len(vocabulary)), dtype=float)
