"""Agreement on answers that are made of parts: F1 between people, and alpha over words or sets.

Each answer is compared with the others to its item, equal answers once. Every figure is then a ratio of
sums over items, so resampling items, or leaving a person out, only adds those sums up in another way.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack, triu

from qc.stats.alpha import NO_PAIRS, NO_VARIATION, Alpha, alpha
from qc.stats.disagreement import ranked
from qc.stats.parts import Parts
from qc.stats.sheets import F1_KEYS, Json
from qc.stats.sparse import one_hot, scaled
from qc.stats.table import Floats, Ints, Responses

_BATCH_CELLS = 1_000_000


class Pairs:
    """The answers to items that have several. Arrays have a row for each answer, about it and the others.

    `lengths` has the number of words for each item code, or 0.
    """

    def __init__(self, responses: Responses, parts: Parts, lengths: Ints) -> None:
        self.responses = responses = responses.shared()
        self.parts, self._lengths = parts, lengths[responses.item]
        self.items, self.item_of, answers = np.unique(responses.item, return_inverse=True, return_counts=True)
        # Times this, rows are summed by item.
        self.by_item = one_hot(self.item_of).T.tocsr()
        self.others = answers[self.item_of] - 1

        keys = self.item_of.astype(np.int64) << 32 | responses.value
        keys, self._group, copies = np.unique(keys, return_inverse=True, return_counts=True)
        self.equal = copies[self._group] - 1
        item, value = one_hot(keys >> 32), keys & 0xFFFFFFFF
        left, right = triu(item @ item.T, 1, format="coo").coords
        self._values = value[left], value[right]
        # Times this, a figure for each pair of different answers is summed for each of the two.
        meet = scaled(one_hot(left, len(keys)), copies[right]) + scaled(
            one_hot(right, len(keys)), copies[left]
        )
        self._meet = meet.T.tocsr()

    @cached_property
    def given(self) -> csr_array:
        return self.parts.given(self.responses.value)

    @cached_property
    def matches(self) -> list[csr_array]:
        """By label, how often another answer has one of its parts: exactly, and by overlap."""
        return [
            (self._meet @ match(*self._values))[self._group] + scaled(self.given, self.equal)
            for match in (self.parts.exact, self.parts.overlapping)
        ]

    @cached_property
    def compared(self) -> Floats:
        """The parts on both sides, summed over the answer's pairs."""
        own = self.given.sum(axis=1)
        return own * (self.others - 1) + (self.by_item @ own)[self.item_of]

    @cached_property
    def unmatched(self) -> Floats:
        """The parts that only one side of a pair has, on average. One that overlaps counts half."""
        return (self.compared - sum(found.sum(axis=1) for found in self.matches)) / self.others

    @cached_property
    def units(self) -> csr_array:
        return self.parts.units(self.responses.value, self._lengths)

    @cached_property
    def distance(self) -> Floats:
        return (self._meet @ self.parts.distance(*self._values))[self._group]

    @cached_property
    def observed(self) -> Floats:
        """Each item's share of the observed disagreement."""
        return self.by_item @ self.distance / (self.by_item.sum(axis=1) - 1)

    @cached_property
    def obstacle(self) -> str | None:
        return self.parts.obstacle(self.responses.value, self._lengths)

    def alphas(self, totals: Floats, observed: Floats) -> Floats:
        """From rows of summed units and disagreement; NaN where all units are equal."""
        if self.obstacle:
            return np.full(len(totals), np.nan)
        expected = np.where(np.count_nonzero(totals, axis=1) > 1, self.parts.pair_sums(totals), 0)
        return 1 - ratio(observed * (totals.sum(axis=1) - 1), expected)

    def alpha(self, draws: int = 0, seed: int = 0) -> Alpha:
        """Raw agreement is that of whole answers. Among words, most are unmarked and would swamp it."""
        if self.responses.scale.sets:
            return alpha(self.responses.counts(), self.responses.scale, draws, seed)
        if not len(self.items):
            return Alpha(None, None, None, 0, None, NO_PAIRS)
        agreement = round(float((self.equal / self.others).mean()), 12)
        if self.obstacle:
            return Alpha(None, None, None, len(self.items), agreement, self.obstacle)
        rows = hstack([self.by_item @ self.units, csr_array(self.observed[:, None])], format="csr")
        [found] = estimates(rows, lambda sums: self.alphas(sums[:, :-1], sums[:, -1])[:, None], draws, seed)
        return Alpha(*found, len(self.items), agreement, NO_VARIATION if found[0] is None else None)

    def f1(self, draws: int = 0, seed: int = 0) -> Json:
        """Overall, and under `by_label` for each label that occurs, the commonest first."""
        if not self.given.nnz:
            return dict.fromkeys(F1_KEYS) | {"by_label": []}

        def figures(sums: Floats) -> Floats:
            blocks = sums.reshape(len(sums), 3, -1)
            blocks = np.concatenate([blocks.sum(axis=2, keepdims=True), blocks], axis=2)
            return ratio(blocks[:, 1:], blocks[:, :1]).transpose(0, 2, 1).reshape(len(sums), -1)

        rows = self.by_item @ hstack([scaled(self.given, self.others), *self.matches], format="csr")
        found = estimates(rows, figures, draws, seed)
        overall, *labels = (
            dict(zip(F1_KEYS, exact + near, strict=True))
            for exact, near in zip(found[::2], found[1::2], strict=True)
        )
        counts = self.given.sum(axis=0).astype(int).tolist()
        by_label = [
            {"label": label, "given": count, **own}
            for label, count, own in zip(self.parts.labels, counts, labels, strict=True)
            if count
        ]
        return overall | {"by_label": sorted(by_label, key=lambda row: -row["given"])}

    def disputed(self) -> Ints:
        """The codes of the items whose answers differ, those with the most unmatched parts first."""
        return ranked(self.items, self.by_item @ self.unmatched / self.by_item.sum(axis=1))


def ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def estimates(
    rows: csr_array, figures: Callable[[Floats], Floats], draws: int, seed: int
) -> list[tuple[float | None, float | None, float | None]]:
    """Each figure with its 95% interval. `figures` takes sums of the rows, one for each resample of them."""
    # As in `alpha.Patterns`: equal rows are drawn together, in an order that is not that of the items.
    used, salts = np.flatnonzero(rows.sum(axis=0)), np.zeros(rows.shape[1], np.uint64)
    salts[used] = np.random.default_rng(0).integers(2**64, size=len(used), dtype=np.uint64)
    keys = (rows * 1e6).rint().astype(np.uint64) @ salts
    _, first, copies = np.unique(keys, return_index=True, return_counts=True)
    rows, rng = rows[first], np.random.default_rng(seed)
    points = figures(copies[None] @ rows)[0]
    bounds = np.full((2, len(points)), np.nan)
    if draws and len(keys) > 1:
        batch = max(1, _BATCH_CELLS // max(rows.shape))
        sizes = (min(batch, draws - done) for done in range(0, draws, batch))
        drawn = np.vstack([figures(rng.multinomial(len(keys), copies / len(keys), n) @ rows) for n in sizes])
        usable = np.isnan(drawn).mean(axis=0) < 0.5
        bounds[:, usable] = np.nanquantile(drawn[:, usable], [0.025, 0.975], axis=0)
    return [(number(a), number(b), number(c)) for a, b, c in zip(points, *bounds, strict=True)]
