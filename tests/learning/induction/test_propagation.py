from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning.induction.graphs import Edges
from learning.induction.propagation import propagate

TYPES = {"event": 3, "entity": 2, "role": 2, "relation": 3}


def drawn(kinds, links, seed, strength=1.5):
    """A model on nodes of these kinds, with `links` as pairs of their indices."""
    random = np.random.default_rng(seed)
    number = [kinds[:index].count(kind) for index, kind in enumerate(kinds)]
    sizes = {kind: kinds.count(kind) for kind in TYPES}
    rows = {}
    for a, b in links:
        kind = "role" if (kinds[a], kinds[b]) == ("event", "entity") else "relation"
        rows.setdefault((kind, (kinds[a], kinds[b])), []).append((sizes[kind], number[a], number[b]))
        sizes[kind] += 1
    edges = [Edges(kind, ends, *np.array(own).T) for (kind, ends), own in rows.items()]
    priors = {kind: random.dirichlet(np.ones(TYPES[kind])) for kind in ("event", "entity")}
    tables = {g.name: random.dirichlet(np.ones(TYPES[g.kind]), [TYPES[end] for end in g.ends]) for g in edges}
    logs = {kind: random.normal(-3, strength, (sizes[kind], TYPES[kind])) for kind in TYPES}
    return edges, priors, tables, logs


def enumerated(edges, priors, tables, logs):
    """Every assignment of a type to every node and edge."""
    variables = [(kind, index) for kind in logs for index in range(len(logs[kind]))]
    grid = np.array(list(product(*(range(TYPES[kind]) for kind, _ in variables))))
    state = dict(zip(variables, grid.T, strict=True))
    mass = np.ones(len(grid))
    for (kind, index), types in state.items():
        mass *= np.exp(logs[kind][index, types]) * (priors[kind][types] if kind in priors else 1)
    factors = [
        (g.name, (state[g.ends[0], a], state[g.ends[1], b], state[g.kind, item]))
        for g in edges
        for item, a, b in zip(g.items, g.first, g.second, strict=True)
    ]
    for name, triple in factors:
        mass *= tables[name][triple]
    triples = {name: np.zeros(table.shape) for name, table in tables.items()}
    for name, triple in factors:
        np.add.at(triples[name], triple, mass / mass.sum())
    return (
        {key: np.bincount(types, mass / mass.sum()) for key, types in state.items()},
        triples,
        np.log(mass.sum()),
    )


@st.composite
def trees(draw):
    kinds = draw(st.lists(st.sampled_from(["event", "entity"]), min_size=1, max_size=5))
    links = [draw(st.permutations([draw(st.integers(0, node - 1)), node])) for node in range(1, len(kinds))]
    return drawn(kinds, links, draw(st.integers(0, 1000)))


@given(trees())
def test_beliefs_on_trees_equal_exact_enumeration(model):
    marginals, triples, log_evidence = enumerated(*model)
    beliefs = propagate(*model, tolerance=1e-10)
    assert beliefs.converged
    assert beliefs.log_evidence == pytest.approx(log_evidence)
    for (kind, index), marginal in marginals.items():
        assert beliefs.posteriors[kind][index] == pytest.approx(marginal, abs=1e-8)
    for name, counts in triples.items():
        assert beliefs.triples[name] == pytest.approx(counts, abs=1e-8)


def test_beliefs_on_loops_come_close():
    model = drawn(["event", "event", "event", "entity"], [(0, 1), (1, 2), (0, 2), (0, 3), (1, 3)], 0)
    marginals, _, log_evidence = enumerated(*model)
    beliefs = propagate(*model)
    assert beliefs.log_evidence == pytest.approx(log_evidence, abs=0.02)
    for (kind, index), marginal in marginals.items():
        assert beliefs.posteriors[kind][index] == pytest.approx(marginal, abs=0.02)


def test_a_node_with_thousands_of_edges_does_not_underflow():
    beliefs = propagate(
        *drawn(["event"] + ["entity"] * 2000, [(0, n) for n in range(1, 2001)], 0, strength=300)
    )
    assert np.isfinite(beliefs.log_evidence)
    assert beliefs.posteriors["role"].sum(1) == pytest.approx(np.ones(2000))
