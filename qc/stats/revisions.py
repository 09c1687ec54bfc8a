"""Agreement on revisions, which are sets of kept tokens and so have no scale."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from qc.stats.table import Responses


@dataclass(frozen=True)
class RevisionAgreement:
    # How many items have at least two revisions. Each weighs the same in the two means.
    items: int
    exact_match: float | None
    token_f1: float | None
    # The codes of the items whose revisions differ, the lowest F1 first.
    disputed: list[int]


def token_f1(first: frozenset[Hashable], second: frozenset[Hashable]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0


def revision_agreement(responses: Responses) -> RevisionAgreement:
    responses = responses.shared()
    by_item: defaultdict[int, Counter[frozenset[int]]] = defaultdict(Counter)
    for item, value in zip(responses.item.tolist(), responses.value.tolist(), strict=True):
        by_item[item][responses.scale.values[value]] += 1
    if not by_item:
        return RevisionAgreement(0, None, None, [])
    exact, f1 = {}, {}
    for item, counts in by_item.items():
        pairs = counts.total() * (counts.total() - 1) / 2
        equal = sum(count * (count - 1) / 2 for count in counts.values())
        overlap = sum(counts[a] * counts[b] * token_f1(a, b) for a, b in combinations(counts, 2))
        exact[item], f1[item] = equal / pairs, (equal + overlap) / pairs
    disputed = sorted((item for item in f1 if exact[item] < 1), key=lambda item: (f1[item], item))
    return RevisionAgreement(len(by_item), fmean(exact.values()), fmean(f1.values()), disputed)
