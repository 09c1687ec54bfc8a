import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from annotation.errors import InputError
from annotation.formats.records import Report
from learning.induction.graphs import DEV, TEST
from learning.induction.induce import induce
from learning.induction.selection import Evidence, bootstrap, smallest_sufficient
from tests.learning.induction.planted import AGENTIVE, SIZES, Planted, graphs_of, layer_of


@pytest.fixture(scope="module")
def planted():
    return Planted(400)


@pytest.fixture(scope="module")
def swept(planted):
    return induce(planted.graphs(), {}, Report(), restarts=2)


def truth(planted, induction, kind):
    return np.array([planted.types[place.id] for place in induction.graphs.items[kind].places])


@pytest.mark.parametrize("kind", SIZES)
def test_planted_types_return_with_their_number(planted, swept, kind):
    posterior = swept.fit.posteriors[kind]
    assert [point.types for point in swept.evidence[kind]] == list(range(1, 11))
    assert posterior.shape[1] == SIZES[kind]
    assert adjusted_rand_score(truth(planted, swept, kind), posterior.argmax(1)) >= 0.9


def test_the_planted_dependence_of_roles_on_entities_returns(planted, swept):
    def found(kind):
        """Which induced type each planted one became."""
        return (np.eye(SIZES[kind])[truth(planted, swept, kind)].T @ swept.fit.posteriors[kind]).argmax(1)

    table = swept.fit.model.tables["role|event,entity"].mean(0)
    assert table[found("entity"), found("role")[0]] == pytest.approx(AGENTIVE, abs=0.08)
    assert max(swept.fit.history) > swept.fit.history[0] + 0.05


def test_an_argument_without_answers_is_typed_through_its_role(planted):
    graphs = planted.graphs(lambda uds_id: "%%" in uds_id or not uds_id.endswith("arg-3"))
    induction = induce(graphs, SIZES, Report(), restarts=2)
    agentive = truth(planted, induction, "entity") < 2
    posterior, answered = induction.fit.posteriors["entity"], graphs.items["entity"].answered
    agentive_types = agentive[answered] @ posterior[answered] > posterior[answered].sum(0) / 2
    guessed = posterior[~answered] @ agentive_types > 0.5
    assert (guessed == agentive[~answered]).mean() > 0.8


def test_edges_are_typed_without_any_layer_for_their_ends(planted):
    induction = induce(planted.graphs(lambda uds_id: "%%" in uds_id), SIZES, report := Report(), restarts=2)
    assert induction.kinds == ["role", "relation"]
    assert "3 event types were asked for, but none could be fitted" in report.warnings
    labels = induction.fit.posteriors["relation"].argmax(1)
    assert adjusted_rand_score(truth(planted, induction, "relation"), labels) >= 0.9


def test_answers_of_the_test_split_do_not_reach_the_parameters():
    def fitted(flip):
        graphs = Planted(100).graphs(lambda uds_id: "arg" not in uds_id)
        events = graphs.items["event"]
        events.split[np.flatnonzero(events.split == DEV)[:10]] = TEST
        binary = np.array([variable.family == "binary" for variable in events.variables])
        given = events.responses
        given.value[(events.split[given.item] == TEST) & binary[given.variable]] ^= flip
        return induce(graphs, {"event": 3, "relation": 3}, Report(), restarts=1).fit

    plain, flipped = fitted(0), fitted(1)
    assert sorted(plain.model.priors["event"]) == sorted(flipped.model.priors["event"])
    assert not np.allclose(plain.posteriors["event"], flipped.posteriors["event"], atol=0.1)


def test_identical_answers_give_a_warning_and_no_failure():
    graphs = graphs_of(layer_of({f"a-{n}-semantics-pred-1": {"telic": {"p": (1, 4)}} for n in range(1, 51)}))
    induction = induce(graphs, {}, report := Report(), restarts=1)
    assert np.isfinite(induction.fit.posteriors["event"]).all()
    assert report.warnings == ["2 event types explain the dev items no more reliably than a single type"]
    with pytest.raises(
        InputError, match="Too little data: 6 event types need 60 answered items, and there are 50"
    ):
        induce(graphs, {"event": 6}, Report())


def test_the_choice_looks_past_a_plateau():
    curve = [Evidence(n, median, median - 1, median + 1) for n, median in enumerate([0, 0.5, 5, 5.9, 4], 2)]
    assert smallest_sufficient(curve) == 4


def test_the_bootstrap_interval_is_that_of_a_mean():
    items = np.random.default_rng(0).normal(-5, 2, 400)
    (point,) = bootstrap({2: items}, seed=0)
    assert point.median == pytest.approx(items.mean(), abs=0.02)
    assert point.high - point.low == pytest.approx(2 * 1.96 * items.std() / 20, rel=0.1)
