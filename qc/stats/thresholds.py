"""Alpha among the more confident answers (UDS-E, Figure 1)."""

from collections.abc import Callable

import numpy as np

from annotation.protocols.voting import TIE
from qc.stats.alpha import Alpha, alpha
from qc.stats.table import Responses

THRESHOLDS = tuple(step / 10 for step in range(10))


def plain_alpha(responses: Responses, draws: int, seed: int) -> Alpha:
    return alpha(responses.counts(), responses.scale, draws, seed)


def alpha_by_threshold(
    responses: Responses,
    draws: int = 0,
    seed: int = 0,
    measure: Callable[[Responses, int, int], Alpha] = plain_alpha,
) -> dict[float, Alpha]:
    """Alpha over the answers whose ridit lies above each threshold; 0 keeps all, unrated ones too.

    A point is dropped when under a third of the items that had two answers still have two.
    """
    responses = responses.shared()
    if np.isnan(responses.ridit).all():
        return {}
    items = len(np.unique(responses.item))
    points = {}
    for threshold in THRESHOLDS:
        # The margin keeps a mean of 0.2 and 0.4 from counting as above 0.3.
        kept = responses.where(responses.ridit > threshold + TIE) if threshold else responses
        if 3 * np.count_nonzero(np.bincount(kept.item) > 1) < items:
            break
        points[threshold] = measure(kept, draws, seed)
    return points
