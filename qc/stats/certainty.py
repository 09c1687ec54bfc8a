"""How certain an item's label is, given who answered what and each person's record.

It reads the stored form of a fit from `qc.stats.track_records` and needs no numpy, so that a request can
afford it.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from annotation.protocols import Protocol, voting
from annotation.protocols.kinds import Kind, Tolerance
from qc.stats import stopping
from qc.stats.scales import MAX_CATEGORIES

# The records of the `people`, and that of the `average` person, who stands for anyone else.
# On a short scale a record is a matrix of logarithms, with a row for each value given, beside a `prior`.
# Otherwise it is the log odds of being right, and `spread` says how seldom two mistakes are the same.
Model = Mapping[str, Any]
# By column.
Models = Mapping[str, Model]
# Each person with their answer.
Votes = Sequence[tuple[str, Any]]

# While nothing is known: how often someone is right, and the odds against two mistakes being the same.
START_ACCURACY, START_SPREAD = 0.8, 2.0


def posterior(model: Model, given: Sequence[tuple[str, int]]) -> list[float]:
    """The probability of each value of a short scale."""
    rows = (model["people"].get(person, model["average"])[code] for person, code in given)
    return _normalised([sum(terms) for terms in zip(model["prior"], *rows, strict=True)])


def chances(model: Model, given: Sequence[tuple[str, int]]) -> dict[int, float]:
    """For each value that somebody gave, the probability that it is the true one."""
    if "prior" in model:
        every = posterior(model, given)
        return {code: every[code] for _, code in given}
    backers = defaultdict(list)
    for person, code in given:
        backers[code].append(model["people"].get(person, model["average"]))
    odds = [sum(own) + coincidence(len(own), len(given), model["spread"]) for own in backers.values()]
    # The last case is that nobody was right.
    return dict(zip(backers, _normalised([*odds, 0]), strict=False))


def coincidence(alike: Any, total: Any, spread: float, lgamma: Callable[[Any], Any] = math.lgamma) -> Any:
    """The logarithm of how unlikely it is that so many of an item's answers are one and the same mistake.

    Mistakes follow a Chinese restaurant process: the more people have made one, the likelier it is to recur.
    """
    return lgamma(spread + total) - lgamma(spread + total - alike) - lgamma(alike) - math.log(spread)


def _normalised(logarithms: list[float]) -> list[float]:
    top = max(logarithms)
    odds = [math.exp(value - top) for value in logarithms]
    total = sum(odds)
    return [value / total for value in odds]


@cache
def start_model(values: int | None) -> Model:
    """For a scale of so many values or, with None, for answers that lie on no short scale."""
    if values is None:
        odds = math.log(START_ACCURACY / (1 - START_ACCURACY))
        return {"people": {}, "average": odds, "spread": START_SPREAD}
    right, wrong = math.log(START_ACCURACY), math.log((1 - START_ACCURACY) / (values - 1))
    average = [[right if given == true else wrong for true in range(values)] for given in range(values)]
    return {"prior": [0.0] * values, "people": {}, "average": average}


def expected_answers(rule: stopping.Rule) -> float:
    """An item's mean number of answers, for one yes-or-no question and people as good as at the start."""
    odds, total = START_ACCURACY / (1 - START_ACCURACY), 0.0
    # The share of items that are still open, by how far the right answer is ahead.
    leads = {0: 1.0}
    for given in range(rule.most):
        after: defaultdict[int, float] = defaultdict(float)
        for lead, share in leads.items():
            if stopping.wanted(rule, given, 1 / (1 + odds ** -abs(lead))) > given:
                total += share
                after[lead + 1] += share * START_ACCURACY
                after[lead - 1] += share * (1 - START_ACCURACY)
        leads = after
    return total


def is_compared(rules: Kind, tolerance: Tolerance) -> bool:
    return rules.is_voted and (tolerance.compare_revisions or "compare_revisions" not in rules.tolerances)


def has_short_scale(rules: Kind) -> bool:
    return 1 < len(rules.values) <= MAX_CATEGORIES


def part_votes(rules: Kind, votes: Votes) -> dict[Hashable, list[tuple[str, int]]]:
    """Each part that anyone gave is a yes-or-no vote of its own. None stands for those that nobody gave."""
    given = [(person, dict.fromkeys(rules.parts(answer))) for person, answer in votes]
    proposed = dict.fromkeys([None, *(part for _, parts in given for part in parts)])
    return {part: [(person, int(part in parts)) for person, parts in given] for part in proposed}


def aligned_votes(rules: Kind, tolerance: Tolerance, votes: Votes) -> Votes:
    answers = rules.aligned([answer for _, answer in votes], tolerance)
    return [(person, answer) for (person, _), answer in zip(votes, answers, strict=True)]


def whole_votes(rules: Kind, tolerance: Tolerance, votes: Votes) -> list[tuple[str, int]]:
    """Answers that agree get one code: the place of the one among them that was given most, or first."""
    answers = [answer for _, answer in votes]
    order = sorted(range(len(answers)), key=lambda place: -answers.count(answers[place]))
    codes: dict[int, int] = {}
    for place in order:
        near = (code for code in codes.values() if rules.same(answers[place], answers[code], tolerance))
        codes[place] = next(near, place)
    return [(person, codes[place]) for place, (person, _) in enumerate(votes)]


class Certainty:
    """Called with an item's judgements, it gives the certainty of their label."""

    def __init__(self, protocol: Protocol, tolerance: Tolerance, models: Models) -> None:
        self.questions = [q for q in protocol.questions if is_compared(q.rules, tolerance)]
        self.tolerance, self.models = tolerance, models
        self._neighbours: dict[tuple[str, tuple[int, ...]], list[tuple[int, ...]]] = {}

    def __call__(self, judgements: Votes) -> float:
        """That of the least certain among the questions that the likeliest answers lead to."""
        label: dict[str, Any] = {}
        least = 1.0
        for question in self.questions:
            name, rules = question.name, question.rules
            votes = question.is_asked(label) and [
                (person, answers[name])
                for person, answers in judgements
                if name in answers
                and all(answers.get(parent) == label[parent] for parent in question.show_if)
            ]
            if votes:
                otherwise = self._by_parts if rules.has_parts else self._as_wholes
                label[name], sure = (self._on_scale if has_short_scale(rules) else otherwise)(rules, votes)
                least = min(least, sure)
        return least

    def _model(self, column: str, values: int | None) -> Model:
        return self.models.get(column) or start_model(values)

    def _on_scale(self, rules: Kind, votes: Votes) -> tuple[Any, float]:
        """The likeliest answer given, and the probability that the truth agrees with it."""
        places = [(person, rules.places(answer)) for person, answer in votes]
        columns = [
            posterior(self._model(name, len(rules.values)), [(person, at[n]) for person, at in places])
            for n, name in enumerate(rules.column_names)
        ]

        def probability(codes: Sequence[int]) -> float:
            return math.prod(column[code] for column, code in zip(columns, codes, strict=True))

        given = {tuple(at): answer for (_, at), (_, answer) in zip(places, votes, strict=True)}
        (best, chance), *tied = voting.leaders([(answer, probability(at)) for at, answer in given.items()])
        # A tie gives no final label, however near its answers lie.
        return best, chance if tied else sum(map(probability, self._near(rules, best)))

    def _near(self, rules: Kind, answer: Any) -> list[tuple[int, ...]]:
        """The places on the scale that agree with an answer. Kept, since a range has hundreds to try."""
        key = rules.question.name, tuple(rules.places(answer))
        if key not in self._neighbours:
            self._neighbours[key] = [
                codes
                for codes in product(range(len(rules.values)), repeat=len(rules.column_names))
                if rules.same(answer, rules.unflatten([rules.values[c] for c in codes]), self.tolerance)
            ]
        return self._neighbours[key]

    def _by_parts(self, rules: Kind, votes: Votes) -> tuple[Any, float]:
        model = self._model(rules.question.name, 2)
        parts = part_votes(rules, aligned_votes(rules, self.tolerance, votes))
        return None, min(max(posterior(model, given)) for given in parts.values())

    def _as_wholes(self, rules: Kind, votes: Votes) -> tuple[Any, float]:
        found = chances(self._model(rules.question.name, None), whole_votes(rules, self.tolerance, votes))
        best = max(found, key=found.__getitem__)
        return votes[best][1], found[best]
