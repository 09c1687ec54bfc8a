"""The answers' likelihood under each type, and the M-step for its parameters.

Answers are discrete, so they form a sparse matrix of items by cells, a cell being one
(variable, annotator, value). The E-step multiplies it by a table of cells by types, and the
M-step needs only the expected count of each cell under each type.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from learning.induction.families import FAMILIES, Derivatives, Family
from learning.induction.graphs import Items
from learning.induction.variables import Variable

# Weak normal priors, which keep a type that never says yes at a finite logit.
MEAN_PRECISION = 1 / 3**2
CENTRE_PRECISION = 1 / 5**2
# The annotators' variance is estimated as if two more of them had shown this one.
PRIOR_ANNOTATORS, PRIOR_VARIANCE = 2, 0.25
# Newton's method overshoots on the flat ends of the logistic curve.
LONGEST_STEP = 1.5


@dataclass(frozen=True)
class Block:
    """Variables of one family and size, which are computed together. Rows are sorted by variable."""

    family: Family
    variables: list[Variable]
    row_variable: np.ndarray
    row_annotator: np.ndarray
    first_rows: np.ndarray
    cells: slice

    def by_variable(self, array: np.ndarray, axis: int = 0) -> np.ndarray:
        return np.add.reduceat(array, self.first_rows, axis=axis)

    def counts(self, counts: np.ndarray) -> np.ndarray:
        return counts[self.cells].reshape(self.family.values, len(self.row_variable), -1)


@dataclass(frozen=True)
class Parameters:
    """One block's parameters. An annotator's effects are drawn from N(centre, variance)."""

    block: Block
    means: np.ndarray  # (mean size, variables, types)
    centre: np.ndarray  # (variables, effect size)
    variance: np.ndarray  # (variables, effect size)
    deviations: np.ndarray  # (rows, effect size)

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        variable = self.block.row_variable
        return self.means.take(variable, axis=1), (self.centre.take(variable, axis=0) + self.deviations).T

    def derivatives(self, counts: np.ndarray) -> Derivatives:
        return self.block.family.derivatives(*self.rows(), counts)

    def log_prior(self) -> float:
        """Of the means and effects, given the variances and up to a constant."""
        return -0.5 * float(
            MEAN_PRECISION * (self.means**2).sum()
            + CENTRE_PRECISION * (self.centre**2).sum()
            + (self.block.by_variable(self.deviations**2) / self.variance).sum()
        )


@dataclass(frozen=True)
class Likelihood:
    parts: tuple[Parameters, ...]

    @classmethod
    def flat(cls, blocks: list[Block]) -> "Likelihood":
        """One type, and annotators who are all alike."""
        parts = []
        for block in blocks:
            shape = len(block.variables), block.family.effect_size
            means = np.zeros((block.family.mean_size, shape[0], 1))
            deviations = np.zeros((len(block.row_variable), shape[1]))
            parts.append(Parameters(block, means, np.zeros(shape), np.ones(shape), deviations))
        return cls(tuple(parts))

    def with_types(self, types: np.ndarray) -> "Likelihood":
        """The given types, reordered or repeated."""
        return Likelihood(tuple(replace(part, means=part.means[..., types]) for part in self.parts))

    def table(self) -> np.ndarray:
        """log P(value | variable, annotator, type), as cells by types."""
        tables = [part.block.family.log_probabilities(*part.rows()) for part in self.parts]
        return np.concatenate([table.reshape(-1, table.shape[-1]) for table in tables])

    def improved(self, counts: np.ndarray) -> "Likelihood":
        """One Fisher scoring step on the means, then one on the annotators."""
        parts = []
        for part in self.parts:
            own = part.block.counts(counts)
            parts.append(_recentred(_step_annotators(_step_means(part, own), own)))
        return Likelihood(tuple(parts))

    def distributions(self) -> Iterator[tuple[Variable, np.ndarray]]:
        """Each variable's answers from the average annotator, as values by types."""
        for part in self.parts:
            shares = np.exp(part.block.family.log_probabilities(part.means, part.centre.T))
            yield from zip(part.block.variables, shares.swapaxes(0, 1), strict=True)


class Design:
    """The answers of one kind of item as sparse matrices, with and without confidence weights."""

    def __init__(self, items: Items) -> None:
        responses = items.responses
        shapes: dict[tuple[str, int], list[int]] = {}
        for index in np.flatnonzero(np.bincount(responses.variable)):
            variable = items.variables[index]
            shapes.setdefault((variable.family, len(variable.labels)), []).append(int(index))
        self.blocks: list[Block] = []
        cell = np.empty(len(responses.item), np.int32)
        people, start = int(responses.annotator.max()) + 1, 0
        for (family, values), members in shapes.items():
            own = np.isin(responses.variable, members)
            pairs = np.searchsorted(members, responses.variable[own]) * people + responses.annotator[own]
            rows, row = np.unique(pairs, return_inverse=True)
            cell[own] = start + responses.value[own].astype(np.int64) * len(rows) + row
            variables = [items.variables[index] for index in members]
            first_rows = np.searchsorted(rows // people, np.arange(len(members)))
            cells = slice(start, start + values * len(rows))
            self.blocks.append(
                Block(FAMILIES[family](values), variables, rows // people, rows % people, first_rows, cells)
            )
            start = cells.stop
        places, shape = (responses.item, cell), (len(items), start)
        self.plain = sparse.csr_array((np.ones(len(cell)), places), shape)
        self.weighted = sparse.csr_array((responses.weight.astype(float), places), shape)


def _step_means(part: Parameters, counts: np.ndarray) -> Parameters:
    block, found = part.block, part.derivatives(counts)
    gradient = np.moveaxis(block.by_variable(found.by_mean, 1) - MEAN_PRECISION * part.means, 0, -1)
    information = np.moveaxis(block.by_variable(found.mean_information, 2), (0, 1), (-2, -1))
    step = _apply(_inverse(information + MEAN_PRECISION * np.eye(block.family.mean_size)), gradient)
    return replace(part, means=part.means + np.moveaxis(_shortened(step), -1, 0))


def _step_annotators(part: Parameters, counts: np.ndarray) -> Parameters:
    """Move the centre and the deviations together, since either can stand in for the other."""
    block, found = part.block, part.derivatives(counts)
    identity = np.eye(block.family.effect_size)
    gradient, information = found.by_effect.T, np.moveaxis(found.effect_information, -1, 0)
    precision = (1 / part.variance).take(block.row_variable, axis=0)
    covariance = _inverse(information + precision[..., None] * identity)
    shrinkage = precision[..., None] * covariance
    pull = block.by_variable(_apply(shrinkage, gradient + _apply(information, part.deviations)))
    stiffness = block.by_variable(shrinkage @ information) + CENTRE_PRECISION * identity
    shift = _shortened(_apply(_inverse(stiffness), pull - CENTRE_PRECISION * part.centre))
    left = (
        gradient - precision * part.deviations - _apply(information, shift.take(block.row_variable, axis=0))
    )
    deviations = part.deviations + _shortened(_apply(covariance, left))
    # Each effect's own uncertainty counts toward the variance (Laplace EM). The spread of the
    # estimates alone would shrink them, which would lower the spread again, down to nothing.
    squares = block.by_variable(deviations**2 + np.diagonal(covariance, axis1=1, axis2=2))
    people = np.bincount(block.row_variable)[:, None]
    variance = (squares + PRIOR_ANNOTATORS * PRIOR_VARIANCE) / (people + PRIOR_ANNOTATORS)
    return replace(part, centre=part.centre + shift, deviations=deviations, variance=variance)


def _recentred(part: Parameters) -> Parameters:
    """Answers show only the sum of a mean and the centre, so the priors decide how it is shared."""
    size, _, types = part.means.shape
    pull = MEAN_PRECISION * part.means.sum(-1) - CENTRE_PRECISION * part.centre.T[:size]
    shift = pull / (types * MEAN_PRECISION + CENTRE_PRECISION)
    centre = part.centre.copy()
    centre[:, :size] += shift.T
    return replace(part, means=part.means - shift[..., None], centre=centre)


def _inverse(matrices: np.ndarray) -> np.ndarray:
    return 1 / matrices if matrices.shape[-1] == 1 else np.linalg.inv(matrices)


def _apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", matrices, vectors)


def _shortened(steps: np.ndarray) -> np.ndarray:
    return steps / np.maximum(np.abs(steps).max(-1, keepdims=True) / LONGEST_STEP, 1)
