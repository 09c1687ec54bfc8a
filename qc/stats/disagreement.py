"""Where a low alpha comes from: which values, which items and which people."""

from dataclasses import dataclass

import numpy as np

from qc.stats.alpha import spacing
from qc.stats.distances import masi, ratio
from qc.stats.scales import Scale
from qc.stats.table import Floats, Ints, Responses


@dataclass(frozen=True)
class Person:
    # How many of their items somebody else answered too.
    items: int
    # The share of the others who gave the same answer, averaged over those items.
    agreement: float
    alpha_without: float | None
    # Item codes, the furthest from the others first.
    disputed: Ints


class Disagreement:
    """The disagreement on one question whose scale has few values."""

    def __init__(self, responses: Responses) -> None:
        self._responses = responses = responses.shared()
        self._counts = responses.counts()
        # Krippendorff's coincidences: how often each value met each other one within an item.
        self.confusion = _coincidences(self._counts[np.unique(responses.item)].toarray())
        self._distances = _distances(responses.scale, self.confusion)

    def items(self) -> Ints:
        """The codes of the items whose answers differ, by falling mean distance between them."""
        codes = np.unique(self._responses.item)
        counts = self._counts[codes].toarray()
        answers = counts.sum(axis=1)
        return ranked(codes, (counts @ self._distances * counts).sum(axis=1) / (answers * (answers - 1)))

    def people(self) -> dict[int, Person]:
        people = {}
        for annotator, own in self._responses.by_annotator().items():
            counts = self._counts[own.item].toarray()
            others = counts.copy()
            others[np.arange(len(own)), own.value] -= 1
            shares = others / others.sum(axis=1, keepdims=True)
            without = self.confusion - _coincidences(counts) + _coincidences(others)
            people[annotator] = Person(
                len(own),
                float(shares[np.arange(len(own)), own.value].mean()),
                _alpha(own.scale, without),
                ranked(own.item, (shares * self._distances[own.value]).sum(axis=1)),
            )
        return people


def ranked(items: Ints, distance: Floats) -> Ints:
    order = np.lexsort((items, -distance.round(9)))
    return items[order[distance[order] > 0]]


def _coincidences(counts: Ints) -> Floats:
    counts = counts[counts.sum(axis=1) > 1]
    weighted = counts / (counts.sum(axis=1, keepdims=True) - 1)
    return weighted.T @ counts - np.diag(weighted.sum(axis=0))


def _distances(scale: Scale, coincidences: Floats) -> Floats:
    if scale.level == "nominal":
        return 1 - np.eye(len(scale.values))
    if scale.level == "masi":
        return masi(scale.sets)
    if scale.level == "ratio":
        return ratio(np.array(scale.positions))
    x = spacing(scale.level, np.array(scale.positions), coincidences.sum(axis=0))
    return np.subtract.outer(x, x) ** 2


def _alpha(scale: Scale, coincidences: Floats) -> float | None:
    totals = coincidences.sum(axis=0).round()
    if np.count_nonzero(totals) < 2:
        return None
    distances = _distances(scale, coincidences)
    return float(1 - (coincidences * distances).sum() * (totals.sum() - 1) / (totals @ distances @ totals))
