"""Asking until sure: the one rule by which studies, `simulate` and `replay` stop asking about an item."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Rule(NamedTuple):
    least: int
    most: int
    certainty: float


def wanted(rule: Rule, given: int, certainty: float) -> int:
    """How many answers an item should have in all, when those that it has leave its label this certain."""
    if given < min(rule.least, rule.most):
        return min(rule.least, rule.most)
    return given + 1 if certainty < rule.certainty and given < rule.most else given


def is_disputed(rule: Rule, given: int, certainty: float) -> bool:
    return given >= rule.most and certainty < rule.certainty


def inspections_wanted(
    annotations: Sequence[T], inspections: Sequence[T], most: int, same: Callable[[T, T], bool]
) -> int:
    """One inspector who agrees settles an item. After a disagreement it takes a majority of `most`."""
    undisputed = all(same(own, theirs) for own in annotations for theirs in inspections)
    backing = (sum(same(one, other) for other in inspections) for one in inspections)
    settled = undisputed or max(backing) > most // 2
    return wanted(Rule(1, most, 1), len(inspections), settled)
