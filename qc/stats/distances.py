"""The ratio and MASI distances, which are no squared differences along a line."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotation.errors import InputError
from qc.stats.sparse import incidence
from qc.stats.table import Floats

MAX_COORDINATES = 50_000_000
_STEP = 0.35


def ratio(values: Floats) -> Floats:
    """Krippendorff's ((a - b) / (a + b))² between every two values."""
    sums = np.add.outer(values, values)
    return (np.subtract.outer(values, values) / np.where(sums, sums, 1)) ** 2


def ratio_points(values: Floats) -> Floats:
    """A point for each value, such that squared Euclidean distances are those of `ratio` to nine places.

    Measurements may have as many values as answers, too many for a matrix. But the distance is
    1 - 4ab / (a + b)², and 1 / (a + b)² is the integral of t exp(-ta) exp(-tb) over t. Each step of
    that integral, taken over log t, is one coordinate. Zero gets an axis of its own.
    """
    positive = values[values > 0]
    steps = np.arange(-13 - np.log(positive.max()), 3.5 - np.log(positive.min()), _STEP)
    if len(values) * len(steps) > MAX_COORDINATES:
        raise InputError(f"{len(values):,} different values are too many for the ratio level. Round them.")
    points = np.zeros((len(values), len(steps) + 1))
    points[:, -1] = np.sqrt(0.5) * (values == 0)
    for axis, t in enumerate(np.exp(steps)):
        points[:, axis] = np.sqrt(2 * _STEP) * t * values * np.exp(-t * values)
    return points


def masi_similarity(shared: Any, first: Any, second: Any) -> Floats:
    """Passonneau's, from how many labels two sets share and have: Jaccard's index times a weight.

    The weight is 1 for equal sets, 2/3 where one holds the other, and 1/3 otherwise.
    """
    either = first + second - shared
    weights = np.where(shared == np.minimum(first, second), 2 / 3, 1 / 3)
    return np.where(shared == either, 1, weights * shared / np.maximum(either, 1))


def masi(sets: Sequence[frozenset[str]]) -> Floats:
    """The distance between every two of a few sets. `qc.stats.masi` sums it over many."""
    holds = incidence(sets)[0]
    sizes = holds.sum(axis=1)
    return 1 - masi_similarity((holds @ holds.T).toarray(), sizes[:, None], sizes)
