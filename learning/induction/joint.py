"""The joint model: role and relation types depend on the types of their ends. Fitted by EM."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from learning.induction.graphs import DEV, TEST, TRAIN, Graphs
from learning.induction.likelihood import Design, Likelihood
from learning.induction.mixture import Mixture, smoothed
from learning.induction.propagation import Beliefs, propagate

MOST_STEPS = 40
# A stage ends when this many steps together gain under TOLERANCE nats per dev item.
PATIENCE, TOLERANCE = 3, 3e-4


@dataclass(frozen=True)
class Model:
    # By kind of node. A kind without answers has one type.
    priors: dict[str, np.ndarray]
    # By the name of the edges: P(edge's type | first end's type, second end's type).
    tables: dict[str, np.ndarray]
    # By kind, for those with answers.
    likelihoods: dict[str, Likelihood]


@dataclass(frozen=True)
class Fit:
    model: Model
    # By kind: items by types, given every split's answers. The commonest type comes first.
    posteriors: dict[str, np.ndarray]
    # Log evidence per dev item at each step. The model is the one at its highest.
    history: list[float]
    converged: bool


def fit_joint(
    graphs: Graphs,
    designs: Mapping[str, Design],
    mixtures: Mapping[str, Mixture],
    on_step: Callable[[float], None] = lambda share: None,
) -> Fit:
    """Start from the mixtures, as if the kinds were independent, and stop on dev evidence.

    The priors and tables are fitted first, then each kind's likelihood in turn along with them.
    In a single stage, one kind that overfits from its first step would stop EM for all.
    """
    model = _independent(graphs, mixtures)
    history: list[float] = []
    stages = [None, *mixtures]
    for stage, free in enumerate(stages):
        scores: list[float] = []
        for candidate, score in islice(_steps(graphs, designs, model, free), MOST_STEPS):
            on_step((stage + len(scores) / MOST_STEPS) / len(stages))
            scores.append(score)
            if score == max(scores):
                model = candidate
            if len(scores) > PATIENCE and max(scores) < max(scores[:-PATIENCE]) + TOLERANCE:
                break
        history += scores
    final = _infer(graphs, model, _log_likelihoods(graphs, designs, model), None)
    return _commonest_first(graphs, Fit(model, final.posteriors, history, final.converged))


def _steps(
    graphs: Graphs, designs: Mapping[str, Design], model: Model, free: str | None
) -> Iterator[tuple[Model, float]]:
    """The model and its successors under EM, each with its log evidence per dev item."""
    train = {kind: (items.split == TRAIN)[:, None] for kind, items in graphs.items.items()}
    known = {kind: (items.split != TEST)[:, None] for kind, items in graphs.items.items()}
    dev_items = sum(graphs.items[kind].answered_in(DEV).sum() for kind in model.likelihoods)
    fitted = wider = None
    while True:
        logs = _log_likelihoods(graphs, designs, model)
        # An item whose answers are hidden is summed out, so the difference is log P(dev | train)
        # even where an edge joins the two splits.
        fitted = _infer(graphs, model, {kind: logs[kind] * train[kind] for kind in logs}, fitted)
        wider = _infer(graphs, model, {kind: logs[kind] * known[kind] for kind in logs}, wider)
        yield model, float((wider.log_evidence - fitted.log_evidence) / dev_items)
        likelihoods = dict(model.likelihoods)
        if free:
            counts = designs[free].weighted.T @ (fitted.posteriors[free] * train[free])
            likelihoods[free] = likelihoods[free].improved(counts)
        priors = {kind: smoothed(fitted.posteriors[kind].sum(0)) for kind in model.priors}
        model = Model(priors, {name: _table(counts) for name, counts in fitted.triples.items()}, likelihoods)


def _independent(graphs: Graphs, mixtures: Mapping[str, Mixture]) -> Model:
    priors: dict[str, np.ndarray] = {
        kind: mixtures[kind].prior if kind in mixtures else np.ones(1)
        for kind in ("event", "entity")
        if kind in graphs.items
    }
    tables = {
        group.name: np.tile(mixtures[group.kind].prior, (*(len(priors[end]) for end in group.ends), 1))
        for group in graphs.edges
    }
    return Model(priors, tables, {kind: mixture.likelihood for kind, mixture in mixtures.items()})


def _log_likelihoods(graphs: Graphs, designs: Mapping[str, Design], model: Model) -> dict[str, np.ndarray]:
    return {
        kind: designs[kind].weighted @ model.likelihoods[kind].table()
        if kind in model.likelihoods
        else np.zeros((len(items), 1))
        for kind, items in graphs.items.items()
    }


def _infer(graphs: Graphs, model: Model, logs: Mapping[str, np.ndarray], last: Beliefs | None) -> Beliefs:
    return propagate(graphs.edges, model.priors, model.tables, logs, last.messages if last else None)


def _table(counts: np.ndarray) -> np.ndarray:
    """A pair of types that is seldom seen falls back on the shares over all pairs."""
    counts = counts + smoothed(counts.sum((0, 1)))
    return counts / counts.sum(-1, keepdims=True)


def _commonest_first(graphs: Graphs, fit: Fit) -> Fit:
    order = {kind: np.argsort(-shares.sum(0), kind="stable") for kind, shares in fit.posteriors.items()}
    axes = {
        group.name: np.ix_(*(order[kind] for kind in (*group.ends, group.kind))) for group in graphs.edges
    }
    model = Model(
        {kind: prior[order[kind]] for kind, prior in fit.model.priors.items()},
        {name: table[axes[name]] for name, table in fit.model.tables.items()},
        {kind: likelihood.with_types(order[kind]) for kind, likelihood in fit.model.likelihoods.items()},
    )
    posteriors = {kind: shares[:, order[kind]] for kind, shares in fit.posteriors.items()}
    return replace(fit, model=model, posteriors=posteriors)
