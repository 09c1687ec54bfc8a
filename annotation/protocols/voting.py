"""Majority voting."""

from collections.abc import Sequence
from typing import Any

# Each distinct answer with its share of the vote, or its probability.
Scores = list[tuple[Any, float]]

# Scores that differ by less than this are equal.
TIE = 1e-9


def shares(answers: Sequence[Any], weights: Sequence[float] | None = None) -> Scores:
    """Each answer's share, in the order of first votes. An answer may be a list, so its index is its key."""
    weights = weights or [1] * len(answers)
    sums = dict.fromkeys(map(answers.index, answers), 0.0)
    for answer, weight in zip(answers, weights, strict=True):
        sums[answers.index(answer)] += weight
    total = sum(weights)
    return [(answers[first], weight / total) for first, weight in sums.items()]


def leaders(scores: Scores) -> Scores:
    """The answers with the top score. More than one is a tie."""
    top = max(score for _, score in scores)
    return [(answer, score) for answer, score in scores if score > top - TIE]
