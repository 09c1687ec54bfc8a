"""Loopy belief propagation over all documents at once.

An edge's type depends on its two ends and on nothing else, so summing it out leaves a pairwise
model of the nodes. Arrays inside put types first and edges last, where NumPy is fastest.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from learning.induction.graphs import Edges
from learning.induction.mixture import normalised

MOST_SWEEPS = 50
# The largest change of a log message at which the sweeps stop.
TOLERANCE = 1e-3
# Messages all move at once, and would swing to and fro on short loops without this.
DAMPING = 0.2

# By the name of the edges: log messages to their first and to their second ends.
Messages = dict[str, tuple[np.ndarray, np.ndarray]]


@dataclass
class Beliefs:
    # By kind: items by types.
    posteriors: dict[str, np.ndarray]
    # By the name of the edges: expected counts of (first end's type, second end's type, edge's type).
    triples: dict[str, np.ndarray]
    # The Bethe approximation, which is exact without loops.
    log_evidence: float
    messages: Messages
    converged: bool


def propagate(
    edges: list[Edges],
    priors: Mapping[str, np.ndarray],
    tables: Mapping[str, np.ndarray],
    log_likelihoods: Mapping[str, np.ndarray],
    start: Messages | None = None,
    tolerance: float = TOLERANCE,
) -> Beliefs:
    """`priors` are by kind of node; `tables` give P(edge's type | types of its ends) by name."""
    own = {kind: np.ascontiguousarray((log_likelihoods[kind] + np.log(priors[kind])).T) for kind in priors}
    log_evidence = 0.0
    answers, potentials, messages = {}, {}, dict(start or {})
    for group in edges:
        table = tables[group.name]
        answers[group.name], scale = normalised(log_likelihoods[group.kind][group.items])
        potentials[group.name] = table @ answers[group.name].T
        log_evidence += scale.sum()
        first, second = (np.zeros((types, len(group.items))) for types in table.shape[:2])
        messages.setdefault(group.name, (first, second))

    change = 0.0
    for _ in range(MOST_SWEEPS):
        totals, change = _gather(edges, own, messages), 0.0
        for group in edges:
            first, second = _cavities(group, totals, messages)
            potential, old = potentials[group.name], messages[group.name]
            sums = np.einsum("abe,be->ae", potential, second), np.einsum("abe,ae->be", potential, first)
            steps = [np.log(total / total.sum(0)) - last for total, last in zip(sums, old, strict=True)]
            change = max(change, *(np.abs(step).max() for step in steps))
            messages[group.name] = old[0] + (1 - DAMPING) * steps[0], old[1] + (1 - DAMPING) * steps[1]
        if change < tolerance:
            break

    totals = _gather(edges, own, messages)
    posteriors = {kind: np.empty_like(logs) for kind, logs in log_likelihoods.items()}
    triples = {}
    for kind, total in totals.items():
        posteriors[kind], normalisers = normalised(total.T)
        log_evidence += normalisers.sum()
    for group in edges:
        table, likelihood = tables[group.name], answers[group.name]
        first, second = _cavities(group, totals, messages)
        pairs = (first[:, None] * second).reshape(-1, len(group.items))
        joint = pairs.T @ table.reshape(len(pairs), -1) * likelihood
        total = joint.sum(1, keepdims=True)
        posteriors[group.kind][group.items] = joint / total
        triples[group.name] = table * (pairs @ (likelihood / total)).reshape(table.shape)
        log_evidence += np.log(total).sum()
        # Both ends' normalisers have counted this edge already, through its messages.
        for cavity, message in zip((first, second), messages[group.name], strict=True):
            log_evidence -= np.log((cavity * np.exp(message)).sum(0)).sum()
    return Beliefs(posteriors, triples, float(log_evidence), messages, bool(change < tolerance))


def _gather(edges: list[Edges], own: Mapping[str, np.ndarray], messages: Messages) -> dict[str, np.ndarray]:
    """Each node's own log potential plus all messages to it."""
    totals = {kind: logs.copy() for kind, logs in own.items()}
    for group in edges:
        for (kind, nodes), message in zip(group.sides, messages[group.name], strict=True):
            for total, row in zip(totals[kind], message, strict=True):
                total += np.bincount(nodes, row, len(total))
    return totals


def _cavities(group: Edges, totals: Mapping[str, np.ndarray], messages: Messages) -> list[np.ndarray]:
    """What each end believes without this edge, up to a factor."""
    cavities = []
    for (kind, nodes), message in zip(group.sides, messages[group.name], strict=True):
        logs = totals[kind].take(nodes, axis=1) - message
        cavities.append(np.exp(logs - logs.max(0)))
    return cavities
