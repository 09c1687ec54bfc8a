"""What asking until sure would have cost and given, on answers that were recorded."""

import random
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from annotation.protocols import voting
from qc.stats import stopping
from qc.stats.certainty import chances
from qc.stats.scales import MAX_CATEGORIES
from qc.stats.track_records import Ballots

# Each person with their answer.
Answers = Sequence[tuple[str, Hashable]]

# The records are fitted anew once the answers have grown by this factor.
GROWTH = 1.01


@dataclass(frozen=True)
class Outcome:
    asked: int
    # The likeliest answers. More than one is a tie.
    labels: list[Hashable]
    certainty: float


def ask_until_sure(items: Sequence[Answers], rule: stopping.Rule) -> list[Outcome]:
    """Draw each item's answers in their order, one a round. As in a study, a new fit can reopen an item."""
    # A study knows its options beforehand. Here they are all that anybody answered.
    values = list(dict.fromkeys(value for answers in items for _, value in answers))
    codes = {value: code for code, value in enumerate(values)}
    coded = [[(person, codes[value]) for person, value in answers[: rule.most]] for answers in items]
    asked = [min(stopping.wanted(rule, 0, 0), len(answers)) for answers in coded]
    found: dict[int, dict[int, float]] = {}
    fitted, due = 0, list(range(len(items)))
    while due:
        if sum(asked) > GROWTH * fitted:
            ballots = Ballots()
            for answers, count in zip(coded, asked, strict=True):
                ballots.add(answers[:count])
            model = ballots.fit(max(len(values), 2) if len(values) <= MAX_CATEGORIES else None)
            fitted, due = sum(asked), list(range(len(items)))
        found |= {item: chances(model, coded[item][: asked[item]]) for item in due}
        wanted = {item: stopping.wanted(rule, asked[item], max(found[item].values())) for item in due}
        due = [item for item in due if asked[item] < wanted[item] <= len(coded[item])]
        for item in due:
            asked[item] = wanted[item]
    best = (voting.leaders(list(own.items())) for own in found.values())
    return [
        Outcome(count, [values[code] for code, _ in leaders], leaders[0][1])
        for count, leaders in zip(asked, best, strict=True)
    ]


def replay(
    answers: Mapping[Hashable, Answers], gold: Mapping[Hashable, Hashable], rule: stopping.Rule, seed: int = 0
) -> dict[str, Any]:
    """The figures of one run, beside those of a majority of `rule.most`. Both arguments go by item."""
    # Sorted first, so that the order of a table's rows changes nothing.
    keys, chance = sorted(answers, key=str), random.Random(seed)
    drawn = [chance.sample(sorted(answers[key], key=str), len(answers[key]))[: rule.most] for key in keys]
    outcomes = ask_until_sure(drawn, rule)

    def accuracy(labels: Sequence[Sequence[Hashable]]) -> float | None:
        """A tie scores what a random choice among its answers is expected to."""
        pairs = ((gold[key], own) for key, own in zip(keys, labels, strict=True) if key in gold)
        scores = [(right in own) / len(own) for right, own in pairs]
        return fmean(scores) if scores else None

    counts = (list(Counter(value for _, value in own).items()) for own in drawn)
    majorities = [[value for value, _ in voting.leaders([(v, float(n)) for v, n in own])] for own in counts]
    return {
        "items": len(keys),
        "scored": sum(key in gold for key in keys),
        "judgements_per_item": fmean(outcome.asked for outcome in outcomes),
        "accuracy": accuracy([outcome.labels for outcome in outcomes]),
        "majority_judgements_per_item": fmean(map(len, drawn)),
        "majority_accuracy": accuracy(majorities),
        "mean_certainty": fmean(outcome.certainty for outcome in outcomes),
        "uncertain": sum(outcome.certainty < rule.certainty for outcome in outcomes),
    }
