"""Sums of MASI distances over all pairs of answers, without a matrix of every two sets.

The similarity of two sets depends only on their sizes and on how many labels they share. It can therefore
be written as a sum of weights over the subsets that they have in common, and the sum over all pairs needs
only how often each subset occurs. Sets with too many subsets are compared one by one.
"""

from collections.abc import Callable, Sequence
from itertools import chain, combinations
from math import comb

import numpy as np
from scipy.sparse import csr_array

from qc.stats import distances
from qc.stats.sparse import classes, incidence
from qc.stats.table import Floats, Ints, Mask

# Up to this many sets, comparing each two is quicker.
FEW_SETS = 300
MAX_SUBSETS = 2_000_000
# For the sets that are compared one by one: 200 MB.
MAX_CELLS = 25_000_000
# The weights alternate in sign, and beyond this size they would cost digits.
MAX_SIZE = 10
TOO_MANY = (
    "There are too many different large sets of labels for MASI. With --level nominal, sets are equal or not."
)
_BLOCK_CELLS = 1_000_000

Sets = Sequence[frozenset[str]]
# Takes rows of value counts, and sums the distances between all pairs of answers in each.
PairSums = Callable[[Floats | csr_array], Floats]


def is_feasible(sets: Sets) -> bool:
    return int(np.count_nonzero(~_small(_sizes(sets)))) * len(sets) <= MAX_CELLS


def pair_sums(sets: Sets) -> PairSums:
    sizes = _sizes(sets)
    small = _small(sizes)
    large = np.flatnonzero(~small)
    subsets, weights = _by_subsets(sets, small)
    holds, similar = incidence(sets)[0], np.empty((len(sets), len(large)))
    step = max(1, _BLOCK_CELLS // max(len(large), 1))
    for rows in (slice(start, start + step) for start in range(0, len(sets), step)):
        shared = (holds[rows] @ holds[large].T).toarray()
        # A small set meets a large one in two orders, of which the matrix has one.
        similar[rows] = distances.masi_similarity(shared, sizes[rows, None], sizes[large])
        similar[rows] *= 1 + small[rows, None]

    def sums(counts: Floats | csr_array) -> Floats:
        found = counts @ subsets
        alike = ((found @ weights) * found).sum(axis=1) + (counts[:, large] * (counts @ similar)).sum(axis=1)
        return counts.sum(axis=1) ** 2 - alike

    return sums


def _sizes(sets: Sets) -> Ints:
    return np.array([len(labels) for labels in sets], int)


def _small(sizes: Ints) -> Mask:
    if len(sizes) <= FEW_SETS:
        return np.zeros(len(sizes), bool)
    subsets = np.bincount(sizes, minlength=MAX_SIZE + 1)[: MAX_SIZE + 1] * 2 ** np.arange(MAX_SIZE + 1)
    return sizes < np.count_nonzero(subsets.cumsum() <= MAX_SUBSETS)


def _by_subsets(sets: Sets, small: Mask) -> tuple[csr_array, csr_array]:
    """A column for each subset and size of the set that holds it, and the weight of each two columns."""

    def within(labels: list[str]) -> list[tuple[tuple[str, ...], int]]:
        found = chain.from_iterable(combinations(labels, size) for size in range(len(labels) + 1))
        return [(subset, len(labels)) for subset in found]

    holds, columns = incidence(
        within(sorted(s)) if taken else () for s, taken in zip(sets, small, strict=True)
    )
    subset_of = classes([subset for subset, _ in columns])[0]
    one, other = (subset_of @ subset_of.T).tocoo().coords
    size, outer = np.array([(len(subset), outer) for subset, outer in columns], int).reshape(-1, 2).T
    # Sets that share k labels share comb(k, j) subsets of size j. This is the inverse of that matrix.
    steps = range(MAX_SIZE + 1)
    inverse = np.array([[(-1) ** (j + k) * comb(j, k) for j in steps] for k in steps])
    first, second, shared = np.indices((len(steps),) * 3)
    weight = distances.masi_similarity(shared, first, second) @ inverse
    cells = weight[outer[one], outer[other], size[one]], (one, other)
    return holds, csr_array(cells, shape=(len(columns),) * 2)
