"""Sparse matrices that say what belongs to what."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from qc.stats.table import Ints


def incidence(rows: Iterable[Iterable[Hashable]]) -> tuple[csr_array, list[Any]]:
    """A 1 for each thing that a row holds, and the thing of each column."""
    codes: defaultdict[Hashable, int] = defaultdict(count().__next__)
    columns, starts = array("q"), array("q", [0])
    for row in rows:
        columns.extend(map(codes.__getitem__, row))
        starts.append(len(columns))
    cells = np.ones(len(columns)), np.array(columns), np.array(starts)
    return csr_array(cells, shape=(len(starts) - 1, len(codes))).sorted_indices(), list(codes)


def one_hot(codes: Ints, width: int | None = None) -> csr_array:
    """A row for each code, with a 1 in that column."""
    shape = len(codes), int(codes.max(initial=-1)) + 1 if width is None else width
    return csr_array((np.ones(len(codes)), codes.copy(), np.arange(len(codes) + 1)), shape=shape)


def classes(keys: Sequence[Any]) -> tuple[csr_array, list[Any]]:
    """`one_hot` with a column for each different key, and those keys in sorted order."""
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    return one_hot(np.array([places[key] for key in keys], int), len(places)), list(places)


def scaled(rows: csr_array, factors: Any) -> csr_array:
    """Each row times its factor."""
    return csr_array(rows * np.asarray(factors, float)[:, None])
