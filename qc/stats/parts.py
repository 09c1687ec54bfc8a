"""Answers that are made of parts, options or spans, as sparse rows that are compared many at once.

Methods take arrays of value codes, and give a row for each answer or each pair of answers.
"""

from collections import defaultdict
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.csgraph import maximum_bipartite_matching

from qc.stats import distances, masi
from qc.stats.scales import Scale
from qc.stats.spans import Marking
from qc.stats.sparse import classes, incidence, one_hot, scaled
from qc.stats.table import Floats, Ints

NO_LENGTHS = "Alpha over words needs each item's number of words, in the column `layout` or `words`."
OUTSIDE = "A span lies outside the words that its item is said to have."
_PAIRS_AT_ONCE = 20_000


def parts_of(scale: Scale) -> "Parts":
    return Spans(scale) if scale.level == "spans" else Options(scale)


class Parts:
    # Answers by parts, parts by labels, and those labels.
    holds: csr_array
    label_of: csr_array
    labels: list[str]

    def given(self, values: Ints) -> csr_array:
        """How many parts of each label."""
        return self.holds[values] @ self.label_of

    def exact(self, left: Ints, right: Ints) -> csr_array:
        """How many parts of each label both answers have."""
        return (self.holds[left] * self.holds[right]) @ self.label_of

    def overlapping(self, left: Ints, right: Ints) -> csr_array:
        return self.exact(left, right)

    # For alpha

    def units(self, values: Ints, lengths: Ints) -> csr_array:
        """How often an answer gives each of the values that alpha compares."""
        raise NotImplementedError

    def distance(self, left: Ints, right: Ints) -> Floats:
        raise NotImplementedError

    def pair_sums(self, totals: Floats) -> Floats:
        """For each row of summed `units`, the distances between all of their pairs."""
        return totals.sum(axis=1) ** 2 - (totals**2).sum(axis=1)

    def obstacle(self, values: Ints, lengths: Ints) -> str | None:
        """Why alpha cannot be computed."""
        return None


class Options(Parts):
    def __init__(self, scale: Scale) -> None:
        self.holds, options = incidence(scale.sets)
        self.label_of, self.labels = classes(options)
        self._sets, self._by_masi = scale.sets, scale.level == "masi"

    def units(self, values: Ints, lengths: Ints) -> csr_array:
        return one_hot(values, len(self._sets))

    def distance(self, left: Ints, right: Ints) -> Floats:
        if not self._by_masi:
            return (left != right).astype(float)
        sizes = self.holds.sum(axis=1)
        return 1 - distances.masi_similarity(self.exact(left, right).sum(axis=1), sizes[left], sizes[right])

    def pair_sums(self, totals: Floats) -> Floats:
        return self._masi(totals) if self._by_masi else super().pair_sums(totals)

    def obstacle(self, values: Ints, lengths: Ints) -> str | None:
        return masi.TOO_MANY if self._by_masi and not masi.is_feasible(self._sets) else None

    @cached_property
    def _masi(self) -> masi.PairSums:
        return masi.pair_sums(self._sets)


class Spans(Parts):
    """For alpha, each word is a unit. Its value is the set of the labels whose spans cover it."""

    def __init__(self, scale: Scale) -> None:
        self.holds, spans = incidence(scale.values)
        self.label_of, self.labels = classes([label for _, label in spans])
        self._covers = incidence([(token, label) for token in tokens] for tokens, label in spans)[0]
        self._words, words = incidence(map(_word_values, scale.values))
        self._value_of = classes([value for _, value in words])[0]
        self._marked = self._words @ classes([token for token, _ in words])[0]
        self._ends = np.array(
            [max((tokens[-1] for tokens, _ in one), default=0) for one in scale.values], int
        )

    def overlapping(self, left: Ints, right: Ints) -> csr_array:
        """The most spans that can be paired off, each with one that has its label and shares a word."""
        found = [np.zeros((2, 0), int)]
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            chosen = slice(start, start + _PAIRS_AT_ONCE)
            found.append(self._matched(left[chosen], right[chosen]) + np.array([[start], [0]]))
        pair, span = np.hstack(found)
        return one_hot(pair, len(left)).T.tocsr() @ self.label_of[span]

    def _matched(self, left: Ints, right: Ints) -> Ints:
        """The pair and the left span of each match. All pairs of answers are parts of one graph."""
        sides = [self.holds[values].tocoo().coords for values in (left, right)]
        pair, span = np.hstack(sides)
        node, place = self._covers[span].tocoo().coords
        met, column = np.unique(pair[node].astype(np.int64) << 32 | place, return_inverse=True)
        covers = csr_array((np.ones(len(node)), (node, column)), shape=(len(span), len(met)))
        lefts = len(sides[0][0])
        partner = maximum_bipartite_matching(covers[:lefts] @ covers[lefts:].T, perm_type="column")
        return np.array(sides[0])[:, partner >= 0]

    def units(self, values: Ints, lengths: Ints) -> csr_array:
        marked = self._words[values] @ self._value_of
        unmarked = scaled(one_hot(np.zeros(len(values), int), 1), lengths - marked.sum(axis=1))
        return hstack([unmarked, marked], format="csr")

    def distance(self, left: Ints, right: Ints) -> Floats:
        """The words that either marked, less those that both marked alike."""
        either = (self._marked[left] + self._marked[right]).sign().sum(axis=1)
        return either - (self._words[left] * self._words[right]).sum(axis=1)

    def obstacle(self, values: Ints, lengths: Ints) -> str | None:
        if not lengths.all():
            return NO_LENGTHS
        return OUTSIDE if (self._ends[values] >= lengths).any() else None


def _word_values(answer: Marking) -> list[tuple[int, tuple[str, ...]]]:
    labels: defaultdict[int, set[str]] = defaultdict(set)
    for tokens, label in answer:
        for token in tokens:
            labels[token].add(label)
    return [(token, tuple(sorted(own))) for token, own in labels.items()]
