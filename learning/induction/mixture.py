"""One kind of item on its own: a mixture of types, fitted by EM from several starts."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster.vq import kmeans2, vq

from learning.induction.graphs import DEV, TRAIN, Items
from learning.induction.likelihood import Design, Likelihood
from learning.induction.settings import RESTARTS

# Every start gets a short trial, and only the best goes on.
TRIAL_STEPS, MOST_STEPS = 10, 150
# In nats per item and step.
TOLERANCE = 2e-4
CLUSTERED_ITEMS = 4000


@dataclass(frozen=True)
class Mixture:
    prior: np.ndarray
    likelihood: Likelihood
    # Mean log evidence of the training items, less the parameters' penalty.
    score: float = -np.inf

    def infer(self, answers: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Each item's posterior over types, and its log evidence."""
        return normalised(answers @ self.likelihood.table() + np.log(self.prior))


def normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's softmax and log-sum-exp."""
    columns = np.ascontiguousarray(logs.T)  # NumPy reduces a short last axis slowly.
    top = columns.max(0)
    shares = np.exp(columns - top)
    total = shares.sum(0)
    return np.ascontiguousarray((shares / total).T), top + np.log(total)


def smoothed(counts: np.ndarray) -> np.ndarray:
    """Shares along the last axis, with one item's worth of doubt so that none is ever zero."""
    counts = counts + 1 / counts.shape[-1]
    return counts / counts.sum(-1, keepdims=True)


class Mixtures:
    """Fits any number of types to one kind of item.

    Answers are unweighted here: weighted evidence is no probability, and would reward extra types.
    """

    def __init__(self, items: Items, design: Design, seed: int = 0, restarts: int = RESTARTS) -> None:
        self.train, self.dev = (design.plain[items.answered_in(split)] for split in (TRAIN, DEV))
        self.seed, self.restarts = seed, restarts
        self.single = self._run(Mixture(np.ones(1), Likelihood.flat(design.blocks)), 2 * TRIAL_STEPS)
        self._residuals = _residuals(self.train, self.single.likelihood)

    def fit(self, types: int, smaller: Mixture | None = None) -> Mixture:
        """`smaller`, a fit with one type less, adds starts in which one of its types is split."""
        if types == 1:
            return self.single
        random = np.random.default_rng([self.seed, types])
        alike = self.single.likelihood.with_types(np.zeros(types, int))
        starts = [self._start(alike, _clusters(self._residuals, types, random)) for _ in range(self.restarts)]
        if smaller and types > 2:
            parents = random.choice(types - 1, 2, replace=False, p=smaller.prior)
            starts += [self._split(smaller, parent, random) for parent in parents]
        trials = [self._run(start, TRIAL_STEPS) for start in starts]
        return self._run(max(trials, key=lambda trial: trial.score), MOST_STEPS)

    def _split(self, smaller: Mixture, parent: int, random: np.random.Generator) -> Mixture:
        types = len(smaller.prior)
        labels = smaller.infer(self.train)[0].argmax(1)
        members = np.flatnonzero(labels == parent)
        labels[members[_clusters(self._residuals[members], 2, random) == 1]] = types
        return self._start(smaller.likelihood.with_types(np.append(np.arange(types), parent)), labels)

    def _start(self, likelihood: Likelihood, labels: np.ndarray) -> Mixture:
        types = likelihood.parts[0].means.shape[-1]
        # EM is slow to leave a start that rules an answer out, so the labels are softened.
        posterior = 0.95 * np.eye(types)[labels] + 0.05 / types
        counts = self.train.T @ posterior
        return Mixture(smoothed(posterior.sum(0)), likelihood.improved(counts).improved(counts))

    def _run(self, mixture: Mixture, steps: int) -> Mixture:
        previous = -np.inf
        for step in range(steps + 1):
            posterior, evidence = mixture.infer(self.train)
            if step == steps or abs(evidence.mean() - previous) < TOLERANCE:
                break
            previous = evidence.mean()
            improved = mixture.likelihood.improved(self.train.T @ posterior)
            mixture = Mixture(smoothed(posterior.sum(0)), improved)
        penalty = sum(part.log_prior() for part in mixture.likelihood.parts)
        return Mixture(mixture.prior, mixture.likelihood, (evidence.sum() + penalty) / len(evidence))


def _residuals(answers: sparse.csr_array, single: Likelihood) -> np.ndarray:
    """How each item's answers depart, on average, from what their annotators usually say."""
    columns = []
    for part in single.parts:
        block = part.block
        values, rows = block.family.values, len(block.row_variable)
        each_value = np.broadcast_to(np.eye(values)[..., None, None], (values, values, rows, 1))
        scores = np.concatenate([part.derivatives(counts).by_mean[..., 0].T for counts in each_value])
        membership = sparse.eye_array(len(block.variables), format="csr")[np.tile(block.row_variable, values)]
        own = answers[:, block.cells]
        given = np.maximum((own @ membership).toarray(), 1)
        columns += [(own @ (membership * score[:, None])).toarray() / given for score in scores.T]
    return np.hstack(columns)


def _clusters(points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    if len(points) < count:
        return np.arange(len(points))
    sample = points[random.permutation(len(points))[:CLUSTERED_ITEMS]]
    # The noise parts identical points, of which k-means++ could not choose several.
    sample = sample + random.normal(0, 1e-3, sample.shape)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # An empty cluster is a poor start.
        centres, _ = kmeans2(sample, count, minit="++", seed=random)
    return vq(points, centres)[0]
