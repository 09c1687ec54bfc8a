"""Scores of predictions against labels, as JSON values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import t
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_auc_score

from annotation.protocols import Column
from learning.estimators.examples import Examples, Probabilities, scorable
from learning.estimators.settings import CONDITION, RELATION, is_eder, targets

Json = dict[str, Any]

# The upper ends of the ranges, after the EDeR paper's Figure 5.
LENGTHS = (10, 20, 30, 40, 50)
DISTANCES = (1, 4, 9, 14, 19)
# The share of the majority answer's mistakes that a model must surely avoid. A handful of items is no gain.
LEAST_GAIN = 0.01


def interval(values: np.ndarray, groups: np.ndarray, floor: float = 0) -> tuple[float, float, float]:
    """A mean with its 95% interval, which allows for errors that cluster in a group."""
    mean = float(values.mean())
    _, numbers = np.unique(groups, return_inverse=True)
    residuals = np.bincount(numbers, values - mean)
    if (count := len(residuals)) < 2:
        return mean, floor, 1.0
    error = np.sqrt((residuals**2).sum() * count / (count - 1)) / len(values)
    margin = float(t.ppf(0.975, count - 1) * error)
    return mean, max(mean - margin, floor), min(mean + margin, 1.0)


def paired_gain(right: np.ndarray, other: np.ndarray, groups: np.ndarray) -> Json:
    gain, low, high = interval(right.astype(float) - other, groups, floor=-1.0)
    return {"gain": gain, "low": low, "high": high}


def collapse(probabilities: np.ndarray, labels: np.ndarray, ways: int) -> tuple[np.ndarray, np.ndarray]:
    """EDeR's four labels as three (required, optional, neither) or two (non-argument, argument)."""
    merged = np.array({2: [1, 1, 0, 0], 3: [0, 1, 2, 2], 4: [0, 1, 2, 3]}[ways])
    return probabilities @ np.eye(ways)[merged], merged[labels]


def evaluate(examples: Examples, predicted: Probabilities) -> Json:
    scores: Json = {"questions": []}
    for column in targets(examples.protocol):
        rows = scorable(predicted[column.name], examples.labels[column.name])
        if rows.any():
            scores["questions"].append(_question(examples, column, predicted[column.name][rows], rows))
    if is_eder(examples.protocol) and scores["questions"]:
        rows = scorable(predicted[RELATION], examples.labels[RELATION])
        for name, ways in (("binary", 2), ("three_way", 3), ("four_way", 4)):
            probabilities, labels = collapse(predicted[RELATION][rows], examples.labels[RELATION][rows], ways)
            scores[name] = _measures(probabilities, labels, examples.groups[rows], ways == 2)
    return scores


def compare(examples: Examples, new: Probabilities, old: Probabilities) -> Json:
    """The share of answers that each gets right, on the items that both held out."""
    items = np.zeros(len(examples), bool)
    answers = new_right = old_right = 0
    for name, labels in examples.labels.items():
        rows = scorable(new[name], labels) & scorable(old[name], labels)
        items |= rows
        answers += int(rows.sum())
        new_right += int((new[name][rows].argmax(1) == labels[rows]).sum())
        old_right += int((old[name][rows].argmax(1) == labels[rows]).sum())
    return {"items": int(items.sum()), "new": new_right / (answers or 1), "old": old_right / (answers or 1)}


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    confidence = probabilities.max(1)
    gaps = np.bincount(
        np.minimum(confidence * 10, 9).astype(int), confidence - (probabilities.argmax(1) == labels)
    )
    return float(np.abs(gaps).sum() / len(labels))


def _measures(
    probabilities: np.ndarray, labels: np.ndarray, groups: np.ndarray, is_binary: bool = False
) -> Json:
    """Precision, recall and F1 are macro-averages, or in the binary task those of "argument"."""
    guesses = probabilities.argmax(1)
    accuracy, low, high = interval(guesses == labels, groups)
    precision, recall, f1, _ = precision_recall_fscore_support(
        labels, guesses, average="binary" if is_binary else "macro", zero_division=0
    )
    majority = labels == np.bincount(labels).argmax()
    gain = paired_gain(guesses == labels, majority, groups)
    scores = {
        "items": len(labels),
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "precision": float(precision),
        "recall": float(recall),
        "f1" if is_binary else "macro_f1": float(f1),
        "majority": float(majority.mean()),
        "beats_majority": gain["low"] > LEAST_GAIN * float((~majority).mean()),
        "calibration_error": calibration_error(probabilities, labels),
    }
    if is_binary:
        scores["roc_auc"] = None if majority.all() else float(roc_auc_score(labels, probabilities[:, 1]))
    return scores


def _question(examples: Examples, column: Column, probabilities: np.ndarray, rows: np.ndarray) -> Json:
    labels, options = examples.labels[column.name][rows], column.question.options
    items = [examples.items[row] for row in np.flatnonzero(rows)]
    guesses = probabilities.argmax(1)
    scores = _measures(probabilities, labels, examples.groups[rows])
    right = guesses == labels
    if is_eder(examples.protocol):  # The paper's Figure 5 scores only "argument or not".
        right = (probabilities[:, CONDITION:].sum(1) >= 0.5) == (labels >= CONDITION)
    scores |= {
        "name": column.name,
        "options": [option.label for option in options],
        "confusion": confusion_matrix(labels, guesses, labels=range(len(options))).tolist(),
        "by_length": _by_range([len(item.tokens) for item in items], right, LENGTHS, 1),
        "by_distance": [],
    }
    if len(marks := examples.protocol.marks) > 1:
        spans = (sorted([item.spans[marks[0].name], item.spans[marks[1].name]]) for item in items)
        between = [max(later[0] - earlier[-1] - 1, 0) for earlier, later in spans]
        scores["by_distance"] = _by_range(between, right, DISTANCES, 0)
    return scores


def _by_range(sizes: Sequence[int], right: np.ndarray, ends: Sequence[int], least: int) -> list[Json]:
    starts = [least, *(end + 1 for end in ends)]
    names = [*(f"{start}–{end}" for start, end in zip(starts, ends, strict=False)), f"{starts[-1]}+"]
    bins = np.searchsorted(ends, sizes)
    return [
        {"range": name, "items": len(inside), "accuracy": float(inside.mean())}
        for number, name in enumerate(names)
        if len(inside := right[bins == number])
    ]
