"""One label for each item of a question, in three ways."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.protocols import voting
from annotation.protocols.voting import TIE
from qc.stats.dawid_skene import dawid_skene
from qc.stats.scales import UNORDERED
from qc.stats.table import Floats, Ints, Mask, Responses, Table


@dataclass(frozen=True)
class Labels:
    """Parallel arrays over the items that have an answer."""

    item: Ints
    # Of tied values, the first on the scale.
    value: Ints
    # The value's share of the votes or the weight, or its posterior probability.
    probability: Floats
    tied: Mask


def by_majority(responses: Responses) -> Labels:
    """Each distinct pattern of votes is counted once, since a large table has few."""
    items = np.unique(responses.item)
    patterns, pattern_of = np.unique(responses.counts()[items].toarray(), axis=0, return_inverse=True)
    best = [voting.leaders(voting.shares(range(len(counts)), counts)) for counts in patterns.tolist()]
    found = np.array([(*first, len(tied)) for first, *tied in best]).reshape(-1, 3)[pattern_of]
    return Labels(items, found[:, 0].astype(np.int64), found[:, 1], found[:, 2] > 0)


def by_ridit(responses: Responses) -> Labels:
    """The value nearest to the ridit-weighted mean or, where values have no order, with the most weight."""
    items, shares = _shares(responses, responses.weights)
    if responses.scale.level in UNORDERED:
        return _best(items, shares, shares)
    positions = np.array(responses.scale.positions)
    return _best(items, -abs(np.subtract.outer(shares @ positions, positions)), shares)


def by_dawid_skene(responses: Responses) -> Labels:
    """The most probable of the values that somebody gave."""
    items, shares = _shares(responses)
    probabilities = dawid_skene(responses).probabilities(responses)[items]
    return _best(items, np.where(shares > 0, probabilities, -1), probabilities)


METHODS: dict[str, Callable[[Responses], Labels]] = {
    "majority": by_majority,
    "ridit": by_ridit,
    "dawid-skene": by_dawid_skene,
}


def _shares(responses: Responses, weights: Floats | None = None) -> tuple[Ints, Floats]:
    items = np.unique(responses.item)
    counts = responses.counts(weights)[items].toarray()
    return items, counts / counts.sum(axis=1, keepdims=True)


def _best(items: Ints, scores: Floats, probabilities: Floats) -> Labels:
    best = scores > scores.max(axis=1, keepdims=True) - TIE
    value = best.argmax(axis=1)
    return Labels(items, value, probabilities[np.arange(len(items)), value], best.sum(axis=1) > 1)


def label_rows(table: Table) -> Iterator[tuple[Any, ...]]:
    """A header, then each item's label by each method. A tie has no value."""
    yield "item", "question", "method", "value", "probability", "tied"
    for name, responses in table.questions.items():
        if not (responses.scale.categorical and len(responses)):
            continue
        for method, aggregate in METHODS.items():
            columns = (array.tolist() for array in vars(aggregate(table.votes(responses))).values())
            for item, code, probability, tied in zip(*columns, strict=True):
                value = None if tied else responses.scale.values[code]
                yield table.items[item], name, method, value, round(probability, 6), int(tied)
