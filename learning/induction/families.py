"""How a type's mean and an annotator's effects give a distribution over answers.

A row is one annotator on one variable. Arrays put the short axes first, where NumPy is fastest:
means are (mean size, rows, types), effects (effect size, rows) and counts (values, rows, types).
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, softmax

SMALLEST = 1e-10


class Derivatives(NamedTuple):
    """Gradients of Σ counts · log p, each with its Fisher information on two leading axes."""

    by_mean: np.ndarray
    mean_information: np.ndarray
    by_effect: np.ndarray
    effect_information: np.ndarray


class Family(ABC):
    def __init__(self, values: int, mean_size: int, effect_size: int) -> None:
        self.values, self.mean_size, self.effect_size = values, mean_size, effect_size

    @abstractmethod
    def log_probabilities(self, means: np.ndarray, effects: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def derivatives(self, means: np.ndarray, effects: np.ndarray, counts: np.ndarray) -> Derivatives: ...


class Bernoulli(Family):
    """P(yes) = logistic(mean + effect)."""

    def __init__(self, values: int = 2) -> None:
        super().__init__(values, 1, 1)

    def log_probabilities(self, means: np.ndarray, effects: np.ndarray) -> np.ndarray:
        logits = means[0] + effects[0, :, None]
        no = -np.log1p(np.exp(logits))
        return np.stack([no, no + logits])

    def derivatives(self, means: np.ndarray, effects: np.ndarray, counts: np.ndarray) -> Derivatives:
        yes = 1 / (1 + np.exp(-means - effects[..., None]))
        expected = (counts[0] + counts[1]) * yes
        return _additive(counts[1] - expected, (expected * (1 - yes))[None])


class Categorical(Family):
    """P = softmax(mean + effect)."""

    def __init__(self, values: int) -> None:
        super().__init__(values, values, values)

    def log_probabilities(self, means: np.ndarray, effects: np.ndarray) -> np.ndarray:
        return log_softmax(means + effects[..., None], axis=0)

    def derivatives(self, means: np.ndarray, effects: np.ndarray, counts: np.ndarray) -> Derivatives:
        shares = softmax(means + effects[..., None], axis=0)
        expected = counts.sum(0) * shares
        identity = np.eye(self.values)[..., None, None]
        return _additive(counts - expected, expected[:, None] * (identity - shares))


class Ordinal(Family):
    """P(answer ≤ j) = logistic(cutpoint j - mean).

    An annotator's first effect shifts their answers up the scale; the others are the logarithms of
    the gaps between their cutpoints, which therefore never cross.
    """

    def __init__(self, values: int) -> None:
        super().__init__(values, 1, values - 1)
        sums = np.tri(values - 1, values - 2, -1)
        self._layout = np.column_stack([-np.ones(values - 1), sums - sums.mean(0)])

    def cutpoints(self, effects: np.ndarray) -> np.ndarray:
        return self._layout @ np.vstack([effects[:1], np.exp(effects[1:])])

    def log_probabilities(self, means: np.ndarray, effects: np.ndarray) -> np.ndarray:
        return np.log(self._distribution(means, effects)[1])

    def derivatives(self, means: np.ndarray, effects: np.ndarray, counts: np.ndarray) -> Derivatives:
        below, shares = self._distribution(means, effects)
        density = below * (1 - below)
        by_cutpoint = -density * np.diff(counts / shares, axis=0)
        # A cutpoint touches only the answers on either side, so its information is tridiagonal.
        inverse = counts.sum(0) / shares
        diagonal = density**2 * (inverse[:-1] + inverse[1:])
        beside = -density[:-1] * density[1:] * inverse[1:-1]
        cut = np.arange(self.effect_size)
        information = np.zeros((effects.shape[1], len(cut), len(cut)))
        information[:, cut, cut] = _over_types(diagonal).T
        information[:, cut[:-1], cut[1:]] = information[:, cut[1:], cut[:-1]] = _over_types(beside).T
        slopes = np.vstack([np.ones_like(effects[:1]), np.exp(effects[1:])])
        jacobian = self._layout * slopes.T[:, None]
        return Derivatives(
            -by_cutpoint.sum(0)[None],
            (diagonal.sum(0) + 2 * beside.sum(0))[None, None],
            slopes * (self._layout.T @ _over_types(by_cutpoint)),
            np.moveaxis(jacobian.mT @ information @ jacobian, 0, -1),
        )

    def _distribution(self, means: np.ndarray, effects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        below = expit(self.cutpoints(effects)[..., None] - means)
        return below, np.maximum(np.diff(below, axis=0, prepend=0, append=1), SMALLEST)


def _additive(gradient: np.ndarray, information: np.ndarray) -> Derivatives:
    return Derivatives(gradient, information, _over_types(gradient), _over_types(information))


def _over_types(array: np.ndarray) -> np.ndarray:
    # Several times faster than sum() over a short last axis.
    return array @ np.ones(array.shape[-1])


FAMILIES: dict[str, type[Bernoulli | Categorical | Ordinal]] = {
    "binary": Bernoulli,
    "categorical": Categorical,
    "ordinal": Ordinal,
}
