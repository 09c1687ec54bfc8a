"""Made-up crowds, and a question of each kind for them to answer."""

import random

from tests.support.marking import SENSES, SPANS, protocol_of, span


def _options(count):
    return [{"value": value} for value in range(count)]


_VERB = {"name": "predicate1", "label": "Verb", "extent": "event1"}
# By kind: the question's keys, and answers that all differ by more than a plan's usual tolerance.
KINDS = {
    "binary": ({"kind": "binary"}, [0, 1]),
    "choice": ({"kind": "choice", "options": _options(4)}, [0, 1, 2, 3]),
    "500 options": ({"kind": "choice", "options": _options(500)}, [0, 7, 250, 499]),
    "ordinal": ({"kind": "ordinal", "options": _options(7)}, [0, 3, 6]),
    "range": ({"kind": "range", "options": _options(7)}, [[0, 0], [0, 3], [3, 6]]),
    "revision": ({"kind": "revision", "revises": "predicate1"}, [[5], [0, 1, 5], [5, 6, 7]]),
    "multi": (SENSES, [[], ["cause"], ["cause", "prevent"], ["enable"]]),
    "spans": (SPANS, [[], [span("who", 0, 1)], [span("who", 1), span("where", 6)]]),
}


def asking(kind):
    """A protocol whose one question is `q`, and some answers to it."""
    keys, answers = KINDS[kind]
    return protocol_of({"prompt": "Which?", **keys, "name": "q"}, marks=[_VERB]), answers


def crowd(accuracies, values=(0, 1), items=200, per_item=10, shares=None, seed=0):
    """By item, the answers and the truth. A person whose accuracy is None always gives the first value."""
    chance, answers, gold = random.Random(seed), {}, {}

    def answer(accuracy, truth):
        if accuracy is None:
            return values[0]
        return truth if chance.random() < accuracy else chance.choice([v for v in values if v != truth])

    for item in range(items):
        [gold[item]] = chance.choices(values, shares)
        people = chance.sample(range(len(accuracies)), min(per_item, len(accuracies)))
        answers[item] = [(f"p{person}", answer(accuracies[person], gold[item])) for person in people]
    return answers, gold
