"""Labelled items, as every model takes them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from annotation.formats.records import ItemRecord
from annotation.protocols import Protocol, cells
from learning.estimators.settings import targets
from learning.estimators.splits import Unit, folds_of, group_of, unit_for

UNANSWERED = -1

# By target, a row for each item and a column for each option. A row of NaN stands for no prediction.
Probabilities = dict[str, np.ndarray]
# Takes the share that is done and the name of the step.
Progress = Callable[[float, str], None]


@dataclass
class Examples:
    protocol: Protocol
    items: list[ItemRecord]
    # By target: the number of each item's option.
    labels: dict[str, np.ndarray]
    unit: Unit
    folds: np.ndarray
    # Items with the same number are not independent of each other.
    groups: np.ndarray

    @classmethod
    def of(cls, protocol: Protocol, items: Sequence[ItemRecord]) -> Self:
        """From those of the items that have a final label."""
        names = {column.question.name for column in targets(protocol)}
        labelled = [item for item in items if item.final and not names.isdisjoint(item.final.answers)]
        labels = encode(protocol, [item.final.answers for item in labelled if item.final])
        unit = unit_for(labelled)
        numbers: dict[str, int] = {}
        groups = np.array([numbers.setdefault(group_of(item, unit), len(numbers)) for item in labelled], int)
        return cls(protocol, labelled, labels, unit, folds_of(labelled, unit), groups)

    def __len__(self) -> int:
        return len(self.items)


def encode(protocol: Protocol, answers: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    labels = {column.name: np.full(len(answers), UNANSWERED) for column in targets(protocol)}
    for row, given in enumerate(answers):
        for cell in cells(protocol, given):
            if cell.column in labels:
                labels[cell.column][row] = cell.question.values.index(cell.value)
    return labels


def scorable(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Which items have both a label and a prediction."""
    return (labels != UNANSWERED) & ~np.isnan(probabilities[:, 0])
