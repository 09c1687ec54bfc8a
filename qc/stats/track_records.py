"""Fitting each annotator's record, as `qc.stats.certainty` reads it.

It is Dawid and Skene's model, made cautious: its word ends the asking, and it often has two answers an item
to go by. The crowd starts from a guess, and each person from the crowd.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, logit, softmax

from annotation.protocols import Protocol
from annotation.protocols.kinds import Tolerance
from qc.stats import certainty
from qc.stats.certainty import START_ACCURACY, START_SPREAD, Model, Votes
from qc.stats.collecting import numbering
from qc.stats.table import Floats, Ints

# For how many answers each start counts: the crowd's rate, a person's, a true value's share, a value's share
# in a person's habit and, for each value that can be given in error, a row of the crowd's or a person's
# matrix.
CROWD_START, PERSON_START, PRIOR_START, HABIT_START, CROWD_ROW_START, ROW_START = 40, 10, 5, 1, 10, 4
# The share of careful answers that are taken to be random, before there is data.
SLIPS = 0.1
# Steps of EM: first with everybody alike, then with each person's own matrix. Run to its end, EM would let
# whoever is slightly ahead win every disagreement, and take that for proof of their skill.
CROWD_STEPS, PERSON_STEPS = 3, 2
# Someone with fewer shared answers has no record: it would only repeat the items that it is to judge.
SHORTEST_RECORD = 4
# The most numbers in one column's matrices. Beyond that, those with the fewest answers go without.
MAX_CELLS = 1_000_000


class Ballots:
    """The votes on one column, in a few bytes each."""

    def __init__(self) -> None:
        self._people = numbering()
        self._rows = array("i")
        self._items = 0

    def add(self, given: Sequence[tuple[str, int]]) -> None:
        """One item's. A lone answer says nothing about who errs."""
        if len(given) > 1:
            for person, code in given:
                self._rows.extend((self._items, self._people[person], code))
            self._items += 1

    def fit(self, values: int | None) -> Model:
        """For a scale of so many values or, with None, for answers that lie on no short scale."""
        if not self._items:
            return certainty.start_model(values)
        item, person, code = np.frombuffer(self._rows, np.intc).reshape(-1, 3).T.astype(np.int64)
        answers = np.bincount(person)
        known = np.argsort(-answers, kind="stable")[: MAX_CELLS // (values or 1) ** 2]
        known = known[answers[known] >= SHORTEST_RECORD]
        # All others share the last place, whose record is the average.
        places = np.full(len(answers), len(known))
        places[known] = np.arange(len(known))
        if values:
            prior, matrices = _matrices(item, places[person], code, len(known) + 1, values)
            shared, records = {"prior": np.log(prior).round(6).tolist()}, np.log(matrices).transpose(0, 2, 1)
        else:
            spread, accuracy = _accuracies(item, places[person], code, len(known) + 1)
            shared, records = {"spread": round(spread, 6)}, logit(accuracy)
        *own, average = records.round(6).tolist()
        names = list(self._people)
        return shared | {"average": average, "people": {names[n]: r for n, r in zip(known, own, strict=True)}}


def fit_records(protocol: Protocol, tolerance: Tolerance, items: Iterable[Votes]) -> dict[str, Model]:
    """By column, from each item's judgements."""
    questions = [q.rules for q in protocol.questions if certainty.is_compared(q.rules, tolerance)]
    ballots: defaultdict[str, Ballots] = defaultdict(Ballots)
    for judgements in items:
        for rules in questions:
            name = rules.question.name
            votes = [(person, answers[name]) for person, answers in judgements if name in answers]
            if len(votes) < 2:
                continue
            if certainty.has_short_scale(rules):
                places = [(person, rules.places(answer)) for person, answer in votes]
                for number, column in enumerate(rules.column_names):
                    ballots[column].add([(person, at[number]) for person, at in places])
            elif rules.has_parts:
                aligned = certainty.aligned_votes(rules, tolerance, votes)
                for given in certainty.part_votes(rules, aligned).values():
                    ballots[name].add(given)
            else:
                ballots[name].add(certainty.whole_votes(rules, tolerance, votes))
    models: dict[str, Any] = {}
    for rules in questions:
        name = rules.question.name
        if certainty.has_short_scale(rules):
            models |= {column: ballots[column].fit(len(rules.values)) for column in rules.column_names}
        elif rules.has_parts:
            models[name] = ballots[name].fit(2)
        else:
            # Whoever reads this model must take the same answers for one.
            settings = {setting: getattr(tolerance, setting) for setting in rules.tolerances}
            models[name] = {**ballots[name].fit(None), "tolerance": settings}
    return models


def _rates(hits: Floats, given: Floats) -> Floats:
    """Each person's share of hits. The last is the crowd's."""
    crowd = (hits.sum() + CROWD_START * START_ACCURACY) / (given.sum() + CROWD_START)
    return np.append(((hits + PERSON_START * crowd) / (given + PERSON_START))[:-1], crowd)


def _matrices(item: Ints, person: Ints, code: Ints, people: int, values: int) -> tuple[Floats, Floats]:
    """The share of each true value, and each person's matrix of true value by given value.

    A matrix starts as a mix of careful answers, which err alike for everyone, and of the person's habit,
    which ignores the item. So a few answers expose someone who guesses, or always presses one key.
    """
    shape = item[-1] + 1, people * values
    design = csr_array((np.ones(len(item)), (item, person * values + code)), shape=shape)
    even = np.full(values, 1 / values)
    start = (1 - SLIPS) * np.eye(values) + SLIPS * even
    prior, careful, care, habit = even, start, np.full(people, START_ACCURACY), np.tile(even, (people, 1))
    counts = np.zeros((people, values, values))
    for step in range(CROWD_STEPS + PERSON_STEPS):
        with_care = np.multiply.outer(care, careful)
        expected = with_care + ((1 - care)[:, None] * habit)[:, None]
        matrices = _shares(counts + ROW_START * (values - 1) * expected)
        crowd = _shares(counts.sum(axis=0) + CROWD_ROW_START * (values - 1) * expected[-1])
        matrices[0 if step < CROWD_STEPS else -1 :] = crowd
        by_answer = np.log(matrices).transpose(0, 2, 1).reshape(-1, values)
        # Value by item, since numpy reduces over a short first axis far faster than over a short last one.
        truth = softmax(np.ascontiguousarray((design @ by_answer + np.log(prior)).T), axis=0)
        counts = (design.T @ truth.T).reshape(people, values, values).transpose(0, 2, 1)
        cared = counts * with_care / expected
        prior = _shares(truth.sum(axis=1) + PRIOR_START)
        careful = _shares(cared.sum(axis=0) + CROWD_ROW_START * (values - 1) * start)
        care = _rates(cared.sum(axis=(1, 2)), counts.sum(axis=(1, 2)))
        habit = _shares((counts - cared).sum(axis=1) + HABIT_START)
    return prior, matrices


def _accuracies(item: Ints, person: Ints, code: Ints, people: int) -> tuple[float, Floats]:
    """The odds against two mistakes being the same, and how often each person is right."""
    keys, group, alike = np.unique((item << 32) | code, return_inverse=True, return_counts=True)
    owner, given = keys >> 32, np.bincount(person, minlength=people).astype(float)
    total, starts = np.bincount(item), np.flatnonzero(np.diff(owner, prepend=-1))
    spread, accuracy = START_SPREAD, np.full(people, START_ACCURACY)
    for _ in range(CROWD_STEPS + PERSON_STEPS):
        odds = np.bincount(group, logit(accuracy)[person])
        odds += certainty.coincidence(alike, total[owner], spread, gammaln)
        truth = np.exp(odds - np.logaddexp(np.logaddexp.reduceat(odds, starts), 0)[owner])
        accuracy = _rates(np.bincount(person, truth[group], people).astype(float), given)
        same = (1 - truth) @ _pairs(alike)
        wrong = _pairs(total).sum() - truth @ (_pairs(total[owner]) - _pairs(total[owner] - alike))
        begun = CROWD_START / (1 + START_SPREAD)
        spread = float((wrong - same + begun * START_SPREAD) / (same + begun))
    return spread, accuracy


def _pairs(count: Ints) -> Floats:
    return count * (count - 1) / 2


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
