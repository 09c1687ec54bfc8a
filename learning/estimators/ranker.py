"""How likely an answer is to be wrong, from the model, the other answers, and the person who gave it.

Each person is taken to be right with a probability of their own, and otherwise to pick any other option.
The model's out-of-fold prediction is the prior, so it never simply echoes the answer under test.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, softmax
from scipy.stats import entropy

from annotation.formats.records import ItemRecord, JudgementRecord
from annotation.protocols import Protocol
from learning.estimators.examples import UNANSWERED, Probabilities, encode
from learning.estimators.settings import targets

# Before any evidence, a person counts as having got 17 of 20 right.
USUAL_ACCURACY, USUAL_WEIGHT = 0.85, 20
REVIEWER_ACCURACY = 0.95
# What one step of confidence above a person's own mean adds to the log odds of being right.
CONFIDENCE_STEP = 0.5
ROUNDS = 8
FIRST_HAND = ("annotation", "rework")


@dataclass
class _Answers:
    """One target's answers, with an entry for each."""

    items: np.ndarray
    people: np.ndarray
    options: np.ndarray
    sureness: np.ndarray
    reviews: np.ndarray


def chances_wrong(
    protocol: Protocol, items: Sequence[ItemRecord], predicted: Probabilities
) -> list[tuple[ItemRecord, JudgementRecord, float]]:
    """For each current judgement, the chance that one of its answers is wrong. Gold is never read."""
    given = [(row, j) for row, item in enumerate(items) for j in item.judgements if j.standing == "current"]
    if not given:
        return []
    rows, judgements = np.array([row for row, _ in given]), [judgement for _, judgement in given]
    _, people = np.unique([judgement.annotator for judgement in judgements], return_inverse=True)
    reviews = np.array([judgement.level not in FIRST_HAND for judgement in judgements])
    labels = encode(protocol, [judgement.answers for judgement in judgements])
    right = np.ones(len(judgements))
    for column in targets(protocol):
        asked = np.flatnonzero(labels[column.name] != UNANSWERED)
        ratings = np.array([judgements[j].confidence.get(column.question.name, np.nan) for j in asked], float)
        sureness = _centred(ratings, people[asked])
        answers = _Answers(rows[asked], people[asked], labels[column.name][asked], sureness, reviews[asked])
        right[asked] *= _chances_right(answers, predicted[column.name])
    return [(items[row], j, float(1 - chance)) for (row, j), chance in zip(given, right, strict=True)]


def _centred(ratings: np.ndarray, people: np.ndarray) -> np.ndarray:
    """People use the scale differently, so only the distance from their own mean tells."""
    rated = ~np.isnan(ratings)
    means = np.bincount(people, np.nan_to_num(ratings)) / np.maximum(np.bincount(people, rated), 1)
    return np.where(rated, ratings - means[people], 0)


def _chances_right(answers: _Answers, prior: np.ndarray) -> np.ndarray:
    """Expectation maximisation, in which reviews and peers' answers make up each person's record."""
    right = np.full(len(answers.items), USUAL_ACCURACY)
    counts = np.bincount(answers.people) + USUAL_WEIGHT
    for _ in range(ROUNDS):
        record = (np.bincount(answers.people, right) + USUAL_ACCURACY * USUAL_WEIGHT) / counts
        accuracy = np.where(answers.reviews, REVIEWER_ACCURACY, record[answers.people])
        evidence = logit(accuracy) + CONFIDENCE_STEP * answers.sureness + np.log(prior.shape[1] - 1)
        scores = np.log(np.maximum(prior, 1e-4))
        np.add.at(scores, (answers.items, answers.options), evidence)
        right = softmax(scores, axis=1)[answers.items, answers.options]
    return right


def doubts(labels: dict[str, np.ndarray], predicted: Probabilities) -> list[tuple[float, str]]:
    """For each item, its most doubtful target, and by how much the model prefers another answer."""
    names = list(predicted)
    margins = np.zeros((len(labels[names[0]]), len(names)))
    for number, name in enumerate(names):
        rows = np.flatnonzero(labels[name] != UNANSWERED)
        margins[rows, number] = predicted[name][rows].max(1) - predicted[name][rows, labels[name][rows]]
    return [(float(row.max()), names[row.argmax()]) for row in margins]


def uncertainty(predicted: Probabilities) -> np.ndarray:
    """Each item's entropy from 0 to 1, averaged over the targets."""
    return np.mean([entropy(p, axis=1) / np.log(p.shape[1]) for p in predicted.values()], axis=0)
