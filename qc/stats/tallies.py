"""Agreement on one column, from items that pass by one at a time and are not kept.

Items with the same answers are counted together, so memory follows the number of such patterns.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain, combinations
from statistics import fmean

import numpy as np
from scipy.sparse import csr_array

from qc.stats.alpha import DRAWS, alpha
from qc.stats.kappa import cohen, fleiss
from qc.stats.scales import Scale
from qc.stats.sheets import Json
from qc.stats.table import Ints

# Cohen's kappa is about two people. A small team has a mean over its pairs, but a crowd has too many.
MOST_PEOPLE = 12
# A pair with fewer items in common would add only noise to that mean.
FEWEST_SHARED = 10


class Tally:
    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        self._patterns = Counter[tuple[int, ...]]()
        self._people: set[int] = set()
        self._pairs: dict[tuple[int, int], Counter[tuple[int, int]]] = defaultdict(Counter)

    def add(self, answers: Sequence[tuple[int, int]]) -> None:
        """One item's answers, each a person and a place on the scale."""
        if len(answers) < 2:
            return
        self._patterns[tuple(sorted([code for _, code in answers]))] += 1
        if len(self._people) <= MOST_PEOPLE:
            self._people.update([person for person, _ in answers])
        if len(self._people) <= MOST_PEOPLE:
            for (one, own), (other, theirs) in combinations(sorted(answers), 2):
                self._pairs[one, other][own, theirs] += 1

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def alpha(self) -> Json:
        counts, items = self._counts()
        return asdict(alpha(counts, self.scale, DRAWS, copies=items))

    def fleiss(self) -> Json | None:
        """On the items with the commonest number of answers. None for a scale, whose order it ignores."""
        if self.scale.level != "nominal":
            return None
        counts, items = self._counts()
        sizes = counts.sum(axis=1)
        answers = int(np.bincount(sizes, items).argmax())
        chosen = np.flatnonzero(sizes == answers)
        kappa = fleiss(counts[chosen], items[chosen])
        return {"kappa": kappa, "answers": answers, "items": int(items[chosen].sum())}

    def cohen(self) -> Json | None:
        """The mean over pairs of people, with its range. None where no pair qualifies."""
        fewest = FEWEST_SHARED if len(self._pairs) > 1 else 1
        pairs = [pair for pair in self._pairs.values() if pair.total() >= fewest]
        if len(self._people) > MOST_PEOPLE or not pairs:
            return None
        positions = None if self.scale.level == "nominal" else np.array(self.scale.positions)
        found = (cohen(self._square(pair), positions) for pair in pairs)
        kappas = [kappa for kappa in found if kappa is not None]
        return {
            "kappa": fmean(kappas) if kappas else None,
            "low": min(kappas, default=None),
            "high": max(kappas, default=None),
            "pairs": len(kappas or pairs),
            "weighted": positions is not None,
        }

    def confusion(self) -> list[list[float]]:
        """Krippendorff's coincidences: for the answers with each value, the item's other answers."""
        counts, items = self._counts()
        weighted = counts.multiply((items / (counts.sum(axis=1) - 1))[:, None])
        found = (weighted.T @ counts).toarray() - np.diag(weighted.sum(axis=0))
        return (found.round(2) + 0.0).tolist()

    def _counts(self) -> tuple[csr_array, Ints]:
        """A row of value counts for each pattern, and how many items have it."""
        patterns = self._patterns
        rows = np.repeat(np.arange(len(patterns)), [len(pattern) for pattern in patterns])
        codes = np.fromiter(chain.from_iterable(patterns), np.int64)
        counts = csr_array(
            (np.ones(len(codes), np.int64), (rows, codes)), (len(patterns), len(self.scale.values))
        )
        return counts, np.array(list(patterns.values()))

    def _square(self, pair: Counter[tuple[int, int]]) -> Ints:
        square = np.zeros((len(self.scale.values),) * 2, np.int64)
        for cell, times in pair.items():
            square[cell] = times
        return square
