"""What was answered: items by their majority (UDS-E, Table 1) and duration bounds (Figure 3)."""

from dataclasses import dataclass

import numpy as np

from qc.stats.table import Ints, Responses, Table


@dataclass(frozen=True)
class Majorities:
    # By value: how many items have it as their most frequent answer, and the code of the clearest one.
    counts: list[int]
    examples: list[int | None]
    ties: int
    # The items on which the question, or the one that it depends on, was answered.
    total: int


def majorities(table: Table, responses: Responses) -> Majorities:
    """Not being asked counts as an answer, so a branch that most people did not take adds nothing."""
    size = len(table.items)
    votes = responses.counts(items=size).toarray()
    people = votes.sum(axis=1)
    for parent in responses.scale.parents:
        people = np.maximum(people, np.bincount(table.questions[parent].item, minlength=size))
    votes = np.column_stack([votes, people - votes.sum(axis=1)])
    tied = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1
    winner = np.where(tied, -1, votes.argmax(axis=1))
    support = responses.counts(responses.weights, size).toarray()
    lead = 2 * support - support.sum(axis=1, keepdims=True)
    won = [np.flatnonzero(winner == value) for value in range(len(responses.scale.values))]
    return Majorities(
        [len(items) for items in won],
        [int(items[lead[items, value].argmax()]) if items.size else None for value, items in enumerate(won)],
        int((tied & (people > 0)).sum()),
        int((people > 0).sum()),
    )


def bounds(lower: Responses, upper: Responses) -> Ints:
    """How often each lower bound (row) came with each upper bound (column)."""
    lower, upper = lower.beside(upper)
    counts = np.zeros((len(lower.scale.values), len(upper.scale.values)), np.int64)
    np.add.at(counts, (lower.value, upper.value), 1)
    return counts
