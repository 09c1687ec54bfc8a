"""Each annotator against the experts (UDS-E, Figure 2)."""

import numpy as np
from scipy.sparse import csr_array

from qc.stats.alpha import Alpha, alpha
from qc.stats.table import Responses


def against_experts(experts: Responses, others: Responses) -> dict[int, Alpha]:
    """By annotator: alpha among the experts and that person alone, on the items that both answered."""
    counts = experts.counts()
    results = {}
    for annotator, own in others.where(np.isin(others.item, experts.item)).by_annotator().items():
        rows = np.arange(len(own))
        added = csr_array((np.ones_like(rows), (rows, own.value)), shape=(len(own), counts.shape[1]))
        results[annotator] = alpha(counts[own.item] + added, experts.scale)
    return results
