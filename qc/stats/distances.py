"""The ratio and MASI distances, which are no squared differences along a line."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from annotation.errors import InputError
from qc.stats.table import Floats

# The distances between this many sets take 200 MB.
MAX_SETS = 5000
MAX_COORDINATES = 50_000_000
_BLOCK = 200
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


def masi(sets: Sequence[frozenset[str]]) -> Floats:
    """Passonneau's distance between every two sets: 1 - Jaccard's index times a weight.

    The weight is 1 for equal sets, 2/3 where one holds the other, and 1/3 otherwise.
    """
    if len(sets) > MAX_SETS:
        raise InputError(
            f"MASI takes {MAX_SETS:,} different sets of labels at most, and a question has {len(sets):,}. "
            "With --level nominal, sets are equal or not."
        )
    sizes = np.array([len(labels) for labels in sets], int)
    codes = {label: code for code, label in enumerate(set(chain(*sets)))}
    cells = np.repeat(np.arange(len(sets)), sizes), np.array([codes[label] for label in chain(*sets)], int)
    holds = csr_array((np.ones(sizes.sum()), cells), shape=(len(sets), len(codes)))
    distances = np.empty((len(sets), len(sets)))
    for start in range(0, len(sets), _BLOCK):
        rows = slice(start, start + _BLOCK)
        shared = (holds[rows] @ holds.T).toarray()
        weights = np.where(shared == np.minimum.outer(sizes[rows], sizes), 2 / 3, 1 / 3)
        distances[rows] = 1 - weights * shared / np.maximum(np.add.outer(sizes[rows], sizes) - shared, 1)
    np.fill_diagonal(distances, 0)
    return distances
