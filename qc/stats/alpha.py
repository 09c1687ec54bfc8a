"""Krippendorff's alpha from value counts, and its bootstrap over items.

Alpha depends on an item only through how often it got each value. Items with the same counts are one
pattern, and resampling items comes to drawing how often each pattern occurs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import krippendorff
import numpy as np
from scipy.sparse import csr_array

from qc.stats import distances, masi
from qc.stats.scales import Level, Scale
from qc.stats.table import Floats, Ints

DRAWS = 1000
# `krippendorff` holds several arrays of items by values by values. Past this many cells they would take
# tens of megabytes, and the bootstrap's formula gives the same number from the patterns.
PACKAGE_CELLS = 500_000
_BATCH_CELLS = 1_000_000

NO_PAIRS = "No item has two answers."
TYPED = "Typed answers have no agreement, since people can mean the same in different words."
NO_VARIATION = "The items with two answers all got the same value, so chance agreement is already perfect."


@dataclass(frozen=True)
class Alpha:
    alpha: float | None
    # The 95% interval. None without draws, or when most draws have no alpha.
    low: float | None
    high: float | None
    # How many items have at least two answers.
    items: int
    # The share of pairs of answers to one item that are equal, weighted as in alpha.
    agreement: float | None
    reason: str | None = None


@dataclass(frozen=True)
class Patterns:
    level: Level
    # Where each value that occurs lies on the scale.
    positions: Floats
    # A row for each pattern, and a column for each value.
    counts: csr_array
    # How many items have each pattern.
    items: Ints
    # For MASI: the sets that occur.
    sets: tuple[frozenset[str], ...] = ()

    @classmethod
    def of(cls, counts: csr_array, scale: Scale, copies: Ints | None = None) -> "Patterns":
        shared = counts.sum(axis=1) > 1
        counts = counts[shared]
        used = np.flatnonzero(counts.sum(axis=0))
        counts = counts[:, used]
        # Equal 64-bit sums stand for equal rows, and their order does not depend on that of the items.
        salts = np.random.default_rng(0).integers(2**64, size=len(used), dtype=np.uint64)
        _, first, same = np.unique(counts.astype(np.uint64) @ salts, return_index=True, return_inverse=True)
        items = np.bincount(same, None if copies is None else copies[shared]).astype(np.int64)
        sets = tuple(scale.sets[code] for code in used) if scale.sets else ()
        return cls(scale.level, np.array(scale.positions)[used], counts[first], items, sets)

    def alphas(self, items: Ints) -> Floats:
        """Alpha for each row of pattern frequencies; NaN where all answers are equal."""
        weights = items.astype(float)
        answers = self.counts.sum(axis=1)
        totals = weights @ self.counts
        n = totals.sum(axis=1)
        if self.level == "nominal":
            observed = weights @ ((answers**2 - self.counts.power(2).sum(axis=1)) / (answers - 1))
            expected = (n**2 - (totals**2).sum(axis=1)) / (n - 1)
        elif self.level in ("ratio", "masi"):
            observed, expected = weights @ (self._within / (answers - 1)), self._pair_sums(totals) / (n - 1)
        else:
            # Squared differences over all pairs, by the variance identity.
            x = spacing(self.level, self.positions, totals)
            x = x - (totals * x).sum(axis=1, keepdims=True) / n[:, None]
            spread = answers * (x**2 @ self.counts.T) - (x @ self.counts.T) ** 2
            observed = (weights * spread / (answers - 1)).sum(axis=1)
            expected = n * (totals * x**2).sum(axis=1) / (n - 1)
        defined = np.count_nonzero(totals, axis=1) > 1
        return 1 - np.divide(observed, expected, out=np.full(len(n), np.nan), where=defined)

    @cached_property
    def _pair_sums(self) -> Callable[[Floats | csr_array], Floats]:
        """Takes rows of value counts, and sums the distances between all pairs of answers in each."""
        if self.level == "masi":
            return masi.pair_sums(self.sets)
        points = distances.ratio_points(self.positions)
        # Centred, so that the difference below loses no digits when values are close together.
        points -= points[len(points) // 2].copy()
        lengths = np.einsum("vk,vk->v", points, points)
        return lambda counts: counts.sum(axis=1) * (counts @ lengths) - ((counts @ points) ** 2).sum(axis=1)

    @cached_property
    def _within(self) -> Floats:
        step = max(_BATCH_CELLS // (len(self.sets) or 100), 1000)
        starts = range(0, len(self.items), step)
        return np.concatenate([self._pair_sums(self.counts[start : start + step]) for start in starts])

    def bootstrap(self, draws: int, seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        total = self.items.sum()
        batch = max(1, _BATCH_CELLS // max(self.counts.shape))
        sizes = [min(batch, draws - done) for done in range(0, draws, batch)]
        return np.concatenate(
            [self.alphas(rng.multinomial(total, self.items / total, size)) for size in sizes]
        )


def spacing(level: Level, positions: Floats, totals: Floats) -> Floats:
    """Where the values lie. Ordinal distance is interval distance between mid-ranks."""
    return totals.cumsum(axis=-1) - totals / 2 if level == "ordinal" else positions


def alpha(
    counts: csr_array, scale: Scale, draws: int = 0, seed: int = 0, copies: Ints | None = None
) -> Alpha:
    """Alpha from an item by value matrix of counts, with an interval from `draws` resamples.

    With `copies`, each row stands for that many items.
    """
    patterns = Patterns.of(counts, scale, copies)
    items = int(patterns.items.sum())
    if not items:
        return Alpha(None, None, None, 0, None, NO_PAIRS)
    if len(patterns.positions) < 2:
        return Alpha(None, None, None, items, 1.0, NO_VARIATION)
    answers = patterns.counts.sum(axis=1)
    equal = (patterns.counts.power(2).sum(axis=1) - answers) / (answers - 1)
    agreement = float(patterns.items @ equal / (patterns.items @ answers))
    if patterns.level == "masi" and not masi.is_feasible(patterns.sets):
        return Alpha(None, None, None, items, agreement, masi.TOO_MANY)
    low = high = None
    if draws:
        resampled = patterns.bootstrap(draws, seed)
        if np.isnan(resampled).mean() < 0.5:
            low, high = np.nanquantile(resampled, [0.025, 0.975]).tolist()
    return Alpha(_estimate(patterns), low, high, items, agreement)


def _estimate(patterns: Patterns) -> float:
    cells = int(patterns.items.sum()) * len(patterns.positions) ** 2
    if cells > PACKAGE_CELLS or patterns.level == "masi":
        return float(patterns.alphas(patterns.items[None])[0])
    value = krippendorff.alpha(
        value_counts=np.repeat(patterns.counts.toarray(), patterns.items, axis=0),
        value_domain=patterns.positions,
        level_of_measurement=patterns.level,  # type: ignore[arg-type]
    )
    return float(value)
