"""How certain an item's label is, given who answered what and each person's record.

It reads the stored form of a Dawid-Skene fit and needs no numpy, so that a request can afford it.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

from annotation.protocols import Protocol
from annotation.protocols.kinds import Kind, Tolerance

# By column: logarithms of the `prior`, and of the matrices of the `people` and of the `average` person.
Models = Mapping[str, Mapping[str, Any]]
# Each person with their answer.
Votes = Sequence[tuple[str, Any]]

# How often someone is taken to be right while nothing is known of anyone.
START_ACCURACY = 0.8


def certainty(protocol: Protocol, tolerance: Tolerance, models: Models, judgements: Votes) -> float:
    """That of the least certain among the questions that the likeliest answers lead to."""
    label: dict[str, Any] = {}
    least = 1.0
    for question in protocol.questions:
        name, rules = question.name, question.rules
        if not (rules.is_voted and question.is_asked(label)):
            continue
        votes = [
            (person, answers[name])
            for person, answers in judgements
            if name in answers and all(answers.get(parent) == label[parent] for parent in question.show_if)
        ]
        if votes:
            judge = _on_scale if rules.values else _by_parts if rules.has_parts else _as_wholes
            label[name], sure = judge(rules, tolerance, models, votes)
            least = min(least, sure)
    return least


def posterior(model: Mapping[str, Any], given: Sequence[tuple[str, int]]) -> list[float]:
    """The probability of each value. A person's matrix has a row for each value given."""
    rows = (model["people"].get(person, model["average"])[code] for person, code in given)
    joint = [sum(terms) for terms in zip(model["prior"], *rows, strict=True)]
    top = max(joint)
    odds = [math.exp(value - top) for value in joint]
    total = sum(odds)
    return [value / total for value in odds]


@cache
def start_model(values: int) -> Mapping[str, Any]:
    right, wrong = math.log(START_ACCURACY), math.log((1 - START_ACCURACY) / (values - 1))
    average = [[right if given == true else wrong for true in range(values)] for given in range(values)]
    return {"prior": [0.0] * values, "people": {}, "average": average}


def _on_scale(rules: Kind, tolerance: Tolerance, models: Models, votes: Votes) -> tuple[Any, float]:
    """The likeliest answer given, and the probability that the truth agrees with it."""
    places = [(person, rules.places(answer)) for person, answer in votes]
    columns = [
        posterior(models.get(name) or start_model(len(rules.values)), [(p, at[n]) for p, at in places])
        for n, name in enumerate(rules.column_names)
    ]

    def probability(codes: Sequence[int]) -> float:
        return math.prod(column[code] for column, code in zip(columns, codes, strict=True))

    best = max((answer for _, answer in votes), key=lambda answer: probability(rules.places(answer)))
    if not rules.tolerances:
        return best, probability(rules.places(best))
    truths = product(range(len(rules.values)), repeat=len(columns))
    near = (t for t in truths if rules.same(best, rules.unflatten([rules.values[c] for c in t]), tolerance))
    return best, sum(map(probability, near))


def _by_parts(rules: Kind, tolerance: Tolerance, models: Models, votes: Votes) -> tuple[Any, float]:
    """Each part that anyone gave is a yes-or-no vote of its own, and so is "nothing more"."""
    answers = rules.aligned([answer for _, answer in votes], tolerance)
    given = [(person, set(rules.parts(answer))) for (person, _), answer in zip(votes, answers, strict=True)]
    model = models.get(rules.question.name) or start_model(2)
    proposed = {None}.union(*(parts for _, parts in given))
    return None, min(max(posterior(model, [(p, part in parts) for p, parts in given])) for part in proposed)


def _as_wholes(rules: Kind, tolerance: Tolerance, models: Models, votes: Votes) -> tuple[Any, float]:
    """Answers that agree are one value, and one more stands for those that nobody gave."""
    answers = [answer for _, answer in votes]
    firsts = [
        next(n for n, other in enumerate(answers) if rules.same(one, other, tolerance)) for one in answers
    ]
    codes = {first: code for code, first in enumerate(dict.fromkeys(firsts))}
    return None, max(posterior(start_model(len(codes) + 1), [("", codes[first]) for first in firsts]))
