"""The long table that every statistic reads, held as integer codes."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qc.stats.ridit import UNRATED
from qc.stats.scales import Scale

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Responses:
    """The answers to one question: parallel arrays, with at most one entry for an item and annotator."""

    scale: Scale
    item: Ints
    annotator: Ints
    value: Ints
    # NaN where there is no rating.
    ridit: Floats

    def __len__(self) -> int:
        return len(self.item)

    def where(self, chosen: Mask | Ints) -> "Responses":
        arrays = (self.item, self.annotator, self.value, self.ridit)
        return Responses(self.scale, *(array[chosen] for array in arrays))  # type: ignore[arg-type]

    def shared(self) -> "Responses":
        """The answers to items that have at least two."""
        return self.where(np.bincount(self.item)[self.item] > 1)

    def counts(self, weights: Floats | None = None, items: int = 0) -> csr_array:
        """Value counts: a row for each item code, `items` of them at least, and a column for each value."""
        data = np.ones(len(self), np.int64) if weights is None else weights
        rows = max(items, int(self.item.max(initial=-1)) + 1)
        return csr_array((data, (self.item, self.value)), shape=(rows, len(self.scale.values)))

    @property
    def weights(self) -> Floats:
        return np.nan_to_num(self.ridit, nan=UNRATED)

    def by_annotator(self) -> dict[int, "Responses"]:
        order = np.argsort(self.annotator, kind="stable")
        codes, starts = np.unique(self.annotator[order], return_index=True)
        return {int(a): self.where(rows) for a, rows in zip(codes, np.split(order, starts[1:]), strict=False)}

    def beside(self, other: "Responses") -> tuple["Responses", "Responses"]:
        """Both questions' answers, row by row, where one person gave both for one item."""
        mine, theirs = ((r.item.astype(np.int64) << 32) | r.annotator for r in (self, other))
        _, left, right = np.intersect1d(mine, theirs, assume_unique=True, return_indices=True)
        return self.where(left), other.where(right)


@dataclass(frozen=True)
class Sides:
    """One question's answers by people, machines and gold, on one scale that holds all their values."""

    # Without those given with a machine's suggestion in view.
    people: Responses
    # Their annotator codes are places in `Machines.names`. Items that no person answered have codes too.
    machines: Responses
    gold: Responses
    # Where values have an order: the number that each stands for.
    numbers: Floats | None = None


@dataclass(frozen=True)
class Machines:
    """What the machines answered. No figure about people reads it."""

    names: list[str]
    questions: dict[str, Sides]
    # The judgements that were left out: people's that had a suggestion, and each machine's own examples.
    suggested: int = 0
    examples: Mapping[str, int] = field(default_factory=dict)


@dataclass
class Table:
    # What the item and annotator codes stand for.
    items: list[Hashable]
    annotators: list[Hashable]
    # By question: the answers that count.
    questions: dict[str, Responses]
    # By question: the experts' answers, and everybody else's blind ones, tests included.
    experts: dict[str, tuple[Responses, Responses]] = field(default_factory=dict)
    # The event pairs in which Event 2's time contains Event 1's.
    second_is_longer: set[Hashable] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    # How many answers were asked for because their item was still open. They would pull agreement down, since
    # hard items get them, so only labels rest on them.
    further: int = 0
    with_further: dict[str, Responses] = field(default_factory=dict)
    # By item code: its number of words, or 0 where that is not known.
    lengths: Ints = field(default_factory=lambda: np.zeros(0, int))
    machines: Machines | None = None

    def votes(self, question: Responses) -> Responses:
        """All the answers that go into a label."""
        return self.with_further.get(question.scale.name, question)
