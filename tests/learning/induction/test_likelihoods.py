from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from learning.induction.families import Bernoulli, Categorical, Ordinal
from learning.induction.likelihood import Design, Likelihood
from tests.learning.induction.planted import Planted, graphs_of, layer_of

FAMILIES = [Bernoulli(), Categorical(3), Ordinal(5), Ordinal(12)]
each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda f: f"{type(f).__name__}{f.values}")


def finite_differences(function, point, step=1e-5):
    slopes = []
    for index in np.ndindex(point.shape):
        nudge = np.zeros(point.shape)
        nudge[index] = step
        slopes.append((function(point + nudge) - function(point - nudge)) / (2 * step))
    return np.reshape(slopes, point.shape + np.shape(slopes[0]))


def drawn(family, rows, types):
    random = np.random.default_rng(family.values)
    means = random.normal(size=(family.mean_size, rows, types))
    effects = random.normal(-0.3, 0.5, (family.effect_size, rows))
    return means, effects, random.uniform(0, 4, (family.values, rows, types))


@each_family
def test_probabilities_sum_to_one(family):
    means, effects, _ = drawn(family, 3, 2)
    assert np.exp(family.log_probabilities(means, effects)).sum(0) == pytest.approx(np.ones((3, 2)))


@each_family
def test_gradients_match_finite_differences(family):
    means, effects, counts = drawn(family, 3, 2)
    found = family.derivatives(means, effects, counts)
    by_mean = finite_differences(lambda m: (counts * family.log_probabilities(m, effects)).sum(), means)
    by_effect = finite_differences(lambda e: (counts * family.log_probabilities(means, e)).sum(), effects)
    assert found.by_mean == pytest.approx(by_mean, abs=1e-6)
    assert found.by_effect == pytest.approx(by_effect, abs=1e-6)


@each_family
def test_information_is_the_curvature_at_the_expected_counts(family):
    means, effects, _ = drawn(family, 1, 1)
    counts = 7 * np.exp(family.log_probabilities(means, effects))
    found = family.derivatives(means, effects, counts)
    in_means = finite_differences(lambda m: family.derivatives(m, effects, counts).by_mean, means)
    in_effects = finite_differences(lambda e: family.derivatives(means, e, counts).by_effect, effects)
    assert found.mean_information.ravel() == pytest.approx(-in_means.ravel(), abs=1e-6)
    assert found.effect_information.ravel() == pytest.approx(-in_effects.ravel(), abs=1e-6)


def test_a_higher_ordinal_mean_gives_higher_answers():
    # Gaps of 1 and 2 centre on cutpoints -4/3, -1/3 and 5/3.
    shares = np.exp(Ordinal(4).log_probabilities(np.full((1, 1, 1), 2.0), np.log([[1.0], [1], [2]])))
    assert shares.ravel().cumsum()[:-1] == pytest.approx(expit(np.array([-4, -1, 5]) / 3 - 2))


def converged(design, posterior, steps):
    likelihood = Likelihood.flat(design.blocks).with_types(np.zeros(posterior.shape[1], int))
    counts = design.plain.T @ posterior
    for _ in range(steps):
        likelihood = likelihood.improved(counts)
    return likelihood, counts


@pytest.mark.parametrize("kind", ["role", "relation"])
def test_the_m_step_ends_where_the_penalised_likelihood_is_flat(kind):
    items = Planted(70).graphs().items[kind]
    posterior = np.random.default_rng(0).dirichlet([0.3, 0.3], len(items))
    likelihood, counts = converged(Design(items), posterior, 60)
    for part in likelihood.parts:
        for name in ("means", "centre", "deviations"):

            def objective(values, part=part, name=name):
                moved = replace(part, **{name: values})
                return (
                    part.block.counts(counts) * part.block.family.log_probabilities(*moved.rows())
                ).sum() + (moved.log_prior())

            assert np.abs(finite_differences(objective, getattr(part, name))).max() < 0.005


def fitted_annotators(answers):
    """`answers` has each annotator's list of ones and zeros."""
    entries = {}
    for person, values in enumerate(answers):
        for value in values:
            entries[f"a-train-{len(entries) + 1}-semantics-pred-1"] = {
                "telic": {f"p{person}": (int(value), 1)}
            }
    items = graphs_of(layer_of(entries)).items["event"]
    return converged(Design(items), np.ones((len(items), 1)), 60)[0].parts[0]


@pytest.mark.parametrize(("spread", "least", "most"), [(0, 0, 0.06), (1, 0.7, 1.3)])
def test_the_variance_between_annotators_is_estimated(spread, least, most):
    random = np.random.default_rng(1)
    habits = random.normal(size=200)
    habits *= spread / habits.std()
    part = fitted_annotators(random.random((200, 30)) < expit(habits)[:, None])
    assert least < part.variance.item() < most


def test_an_annotator_with_few_answers_is_shrunk_more():
    part = fitted_annotators([[1, 1, 1, 0], [1, 1, 1, 0] * 50, *[[1, 0] * 25] * 10])
    few, many = part.deviations[:2, 0]
    assert 0 < few < many / 3 < many < np.log(3)
