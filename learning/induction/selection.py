"""Choosing the number of types by the evidence of held-out items."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

RESAMPLES = 999


class Evidence(NamedTuple):
    """Mean log evidence per dev item: its bootstrap median and 95% interval."""

    types: int
    median: float
    low: float
    high: float


def bootstrap(by_types: Mapping[int, np.ndarray], seed: int) -> list[Evidence]:
    """`by_types` holds the log evidence of each dev item under each number of types."""
    sizes = sorted(by_types)
    table = np.stack([by_types[size] for size in sizes])
    items = table.shape[1]
    random = np.random.default_rng(seed)
    means = [
        table @ np.bincount(random.integers(items, size=items), minlength=items) for _ in range(RESAMPLES)
    ]
    quantiles = np.quantile(np.array(means) / items, [0.5, 0.025, 0.975], axis=0)
    return [Evidence(size, *row) for size, row in zip(sizes, quantiles.T.tolist(), strict=True)]


def smallest_sufficient(curve: list[Evidence]) -> int:
    """The fewest types whose median reaches the interval of every larger number."""
    return next(
        point.types
        for index, point in enumerate(curve)
        if all(point.median >= larger.low for larger in curve[index + 1 :])
    )
