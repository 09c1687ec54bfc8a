"""Cohen's kappa for two people, and Fleiss' for a fixed number of answers to each item."""

import numpy as np
from scipy.sparse import csr_array

from qc.stats.table import Floats, Ints


def cohen(confusion: Floats | Ints, positions: Floats | None = None) -> float | None:
    """From how often one person gave the row's value and the other the column's.

    With the values' positions on a scale, the weights are quadratic. None if both always gave the same value.
    """
    weights = (
        1 - np.eye(len(confusion)) if positions is None else np.subtract.outer(positions, positions) ** 2
    )
    chance = confusion.sum(axis=1) @ weights @ confusion.sum(axis=0)
    return float(1 - confusion.sum() * (weights * confusion).sum() / chance) if chance else None


def fleiss(counts: csr_array, items: Ints) -> float | None:
    """From rows of value counts, which have one sum, and how many items have each row.

    None if all answers are equal.
    """
    totals, answers = items @ counts, counts[[0]].sum()
    if np.count_nonzero(totals) < 2:
        return None
    observed = items @ (counts.power(2).sum(axis=1) - answers) / (items.sum() * answers * (answers - 1))
    chance = ((totals / totals.sum()) ** 2).sum()
    return float((observed - chance) / (1 - chance))
