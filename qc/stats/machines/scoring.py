"""How close an answer is to a group of people's."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import fsum
from typing import Any

import numpy as np

from qc.stats.distances import masi_similarity
from qc.stats.revisions import token_f1
from qc.stats.table import Floats, Ints, Responses, Sides

# Scores that differ by no more than rounding are a tie: 0.1 and 0.3 are equally far from 0.2.
_ROUNDING = 16 * np.finfo(float).eps


@dataclass(frozen=True)
class Scores:
    """A row for each person's answer to an item that the machine answered."""

    # Mean closeness of the machine to all the item's people, and of the person to the rest (NaN if alone).
    machine: Floats
    person: Floats
    # Against the rest: 1 where the person is closer than the machine, -1 where it is, and 0 for a tie.
    lead: Ints


class Scorer:
    """For one question's people. By the share of equal answers, unless a subclass knows better."""

    measure = "equal answers"

    def __init__(self, people: Responses) -> None:
        self.people = people
        self.rest = np.bincount(people.item)[people.item] - 1

    def scores(self, rows: Ints, given: Ints) -> Scores:
        """`rows` are places in `people`, whole items of them, and `given` the machine's value for each."""
        own = self._similar(given, self.people.value[rows])
        machine, person, rest = self._by_item(rows, own), self._to_rest[rows], self.rest[rows]
        lead = _sign(person - (machine - own), _ROUNDING * (rest + 1) ** 2)
        return Scores(machine / (rest + 1), _mean(person, rest), lead)

    def _by_item(self, rows: Ints, figures: Floats) -> Floats:
        """For each row, the sum over its item."""
        item = self.people.item[rows]
        return np.bincount(item, figures).astype(float)[item]

    def _similar(self, left: Ints, right: Ints) -> Floats:
        return (left == right).astype(float)

    @cached_property
    def _to_rest(self) -> Floats:
        """For each answer, its summed similarity to the others on its item."""
        keys = self.people.item.astype(np.int64) << 32 | self.people.value
        _, group, copies = np.unique(keys, return_inverse=True, return_counts=True)
        return copies[group] - 1.0


class _Overlap(Scorer):
    """By the mean similarity of sets: of labels, spans or kept words."""

    def __init__(self, people: Responses, measure: str, similarity: Callable[[Any, Any], float]) -> None:
        super().__init__(people)
        self.measure, self._similarity, self._sets = measure, similarity, people.scale.values

    @cached_property
    def _to_rest(self) -> Floats:
        answers = list(zip(self.people.item.tolist(), self.people.value.tolist(), strict=True))
        by_item: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for item, value in answers:
            by_item[item][value] += 1
        sums = {
            (item, value): fsum(copies * self._pair(value, other) for other, copies in counts.items()) - 1
            for item, counts in by_item.items()
            for value in counts
        }
        return np.array([sums[answer] for answer in answers])

    def _pair(self, left: int, right: int) -> float:
        return 1.0 if left == right else self._similarity(self._sets[left], self._sets[right])

    def _similar(self, left: Ints, right: Ints) -> Floats:
        return np.fromiter(map(self._pair, left.tolist(), right.tolist()), float, len(left))


class _Distance(Scorer):
    """By the root mean squared difference, which is small where the others are large."""

    measure = "root mean squared difference"

    def __init__(self, people: Responses, numbers: Floats) -> None:
        super().__init__(people)
        self._numbers = numbers

    def scores(self, rows: Ints, given: Ints) -> Scores:
        person, machine, rest = self._numbers[self.people.value[rows]], self._numbers[given], self.rest[rows]
        # Measured from the machine's answer, so that large numbers cost no digits.
        own = person - machine
        total, squares = self._by_item(rows, own), self._by_item(rows, own**2)
        # Whoever is nearer to the mean of the rest has the smaller squared differences from them.
        ahead = np.abs(total - own) - np.abs(rest * own - (total - own))
        size = self._by_item(rows, np.abs(person)) + rest * (np.abs(person) + np.abs(machine))
        to_rest = np.maximum(squares - 2 * own * total + (rest + 1) * own**2, 0)
        lead = _sign(ahead, _ROUNDING * size)
        return Scores(np.sqrt(squares / (rest + 1)), np.sqrt(_mean(to_rest, rest)), lead)


def scorer_for(sides: Sides) -> Scorer:
    people, level = sides.people, sides.people.scale.level
    if sides.numbers is not None:
        return _Distance(people, sides.numbers)
    if level == "masi":
        return _Overlap(people, "MASI similarity", lambda a, b: _masi(len(a & b), len(a), len(b)))
    if level in ("spans", "revision"):
        return _Overlap(people, "span F1" if level == "spans" else "token F1", token_f1)
    return Scorer(people)


@lru_cache(maxsize=4096)
def _masi(shared: int, first: int, second: int) -> float:
    return float(masi_similarity(shared, first, second))


def _sign(difference: Floats, rounding: Floats) -> Ints:
    return np.where(np.abs(difference) <= rounding, 0, np.sign(difference)).astype(int)


def _mean(sums: Floats, counts: Ints) -> Floats:
    return sums / np.where(counts, counts, np.nan)
