"""Dawid and Skene's model of annotators, fitted by EM with two sparse products a step."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from qc.stats.table import Floats, Responses

# Each row of a person's matrix starts from this many answers of the average annotator, so that
# a few answers cannot make anyone look perfect or hopeless.
SMOOTHING = 4.0
MAX_STEPS = 200
# The least gain in log-likelihood per answer for which another step is taken.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class DawidSkene:
    prior: Floats
    # Annotator by true value by given value. Each row sums to 1.
    confusion: Floats
    # True value by given value, for somebody who was not in the table.
    average: Floats
    steps: int = 0

    @property
    def accuracy(self) -> Floats:
        """How often each annotator is expected to give the true value."""
        return np.einsum("akk,k->a", self.confusion, self.prior)

    def probabilities(self, responses: Responses) -> Floats:
        """A row for each item, with the probability that each value is the true one."""
        return self._expect(_design(responses, len(self.confusion)))[0].T

    def _expect(self, design: csr_array) -> tuple[Floats, float]:
        # Value by item, since numpy reduces over a short first axis far faster than over a short last one.
        by_answer = np.log(self.confusion).transpose(0, 2, 1).reshape(-1, len(self.prior))
        joint = np.ascontiguousarray((design @ by_answer).T)
        joint += np.log(self.prior)[:, None]
        top = joint.max(axis=0)
        joint -= top
        np.exp(joint, out=joint)
        evidence = joint.sum(axis=0)
        joint /= evidence
        return joint, float(top.sum() + np.log(evidence).sum())


def dawid_skene(responses: Responses, smoothing: float = SMOOTHING) -> DawidSkene:
    """Fit on the items with two or more answers: a lone answer says nothing about who errs."""
    annotators = int(responses.annotator.max(initial=-1)) + 1
    shared = responses.shared()
    shared = replace(shared, item=np.unique(shared.item, return_inverse=True)[1])
    design = _design(shared, annotators)
    votes = shared.counts().toarray().T
    model = _maximise(design, votes / votes.sum(axis=0), smoothing)
    last = -np.inf
    for step in range(1, MAX_STEPS + 1):
        truth, likelihood = model._expect(design)
        model = replace(_maximise(design, truth, smoothing), steps=step)
        if abs(likelihood - last) <= TOLERANCE * len(shared):
            break
        last = likelihood
    return model


def _design(responses: Responses, annotators: int) -> csr_array:
    """A row for each item, and a column for each pair of an annotator and a value that they may give."""
    values = len(responses.scale.values)
    cells = responses.item, responses.annotator.astype(np.int64) * values + responses.value
    shape = int(responses.item.max(initial=-1)) + 1, annotators * values
    return csr_array((np.ones(len(responses)), cells), shape=shape)


def _maximise(design: csr_array, truth: Floats, smoothing: float) -> DawidSkene:
    values = len(truth)
    counts = (design.T @ truth.T).reshape(-1, values, values).transpose(0, 2, 1)
    # With no evidence at all, people are right more often than not.
    average = _shares(counts.sum(axis=0) + np.eye(values) + 1 / values)
    return DawidSkene(_shares(truth.sum(axis=1) + 1), _shares(counts + smoothing * average), average)


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
