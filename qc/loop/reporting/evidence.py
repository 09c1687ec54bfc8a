"""What independent checks say about the final labels. Imports no Django.

A mistake that an inspector shares looks like agreement. So inspection only sorts labels into kinds, and each
kind is judged by the expert's random sample and the final check, whose authors may be wrong too.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from qc.loop.reporting.estimator import Estimate, Stratum, pooled
from qc.loop.review.bounds import close_interval

T = TypeVar("T")


class Basis(Enum):
    """What a label rested on before the expert's sample and the final check."""

    # One annotation, and nothing else.
    ALONE = auto()
    # The inspectors, or an audit, agreed with the annotators.
    CONFIRMED = auto()
    # The inspectors overruled an annotator.
    CORRECTED = auto()
    # Anything else, such as one reviewer's word against the annotator's, or several annotations.
    OTHER = auto()


class Finding(Enum):
    RIGHT = auto()
    # The checker differed, and a third person ruled against the label.
    WRONG = auto()
    # The checker differed, and no third person has ruled. It may be the checker's own slip.
    DISSENT = auto()
    # The checker differed, and the label was upheld by its own author.
    STANDOFF = auto()


class Check(NamedTuple):
    finding: Finding
    # One over the item's chance of being drawn.
    weight: float


class Label(NamedTuple):
    basis: Basis
    # Of a label that stands alone.
    lot: int = 0
    review: Check | None = None
    final: Check | None = None
    # Its final check differs, and waits for a ruling.
    in_doubt: bool = False
    # Of a corrected label: the last word on the item is the annotator's answer after all.
    restored: bool = False


class Rate(NamedTuple):
    share: float
    low: float
    high: float


# Checks by the sample that they come from.
Samples = dict[str, list[Check]]


class Evidence:
    def __init__(self) -> None:
        self._unchecked, self._alone = Counter[Basis](), Counter[int]()
        self._checks: dict[Basis, Samples] = defaultdict(lambda: defaultdict(list))
        self._checks_in_lot: dict[int, list[Check]] = defaultdict(list)
        # Of the annotations that inspectors overruled.
        self._overruled: Samples = defaultdict(list)
        self.labels = self._in_doubt = self._known = self._inspections = self._unbacked = 0

    def add_unchecked(self, basis: Basis, count: int, lot: int = 0) -> None:
        self.labels += count
        if basis is Basis.ALONE:
            self._alone[lot] += count
        else:
            self._unchecked[basis] += count

    def add(self, label: Label) -> None:
        basis, review, final = label.basis, label.review, label.final
        if basis not in (Basis.CONFIRMED, Basis.CORRECTED):
            review = None
        if basis is Basis.CORRECTED and (check := review or final):
            finding = Finding.RIGHT if label.restored else Finding.WRONG
            self._overruled["review" if review else "final"].append(Check(finding, check.weight))
        if review and review.finding is Finding.RIGHT:
            self._checks[basis]["review"].append(Check((final or review).finding, review.weight))
        else:
            if review:  # The label that was checked is gone, and the expert's word has taken its place.
                self._checks[basis]["review"].append(review)
                basis = Basis.OTHER
            if not final:
                self.add_unchecked(basis, 1, label.lot)
                return
            alone = basis is Basis.ALONE
            (self._checks_in_lot[label.lot] if alone else self._checks[basis]["final"]).append(final)
        self.labels += 1
        self._in_doubt += label.in_doubt
        self._known += not label.in_doubt

    def add_inspections(
        self, annotations: Sequence[T], inspections: Sequence[T], same: Callable[[T, T], bool]
    ) -> None:
        """A checker is taken to slip no more often than an inspector gives an answer that nobody backs."""
        everyone = [*annotations, *inspections]
        self._inspections += len(inspections)
        self._unbacked += sum(sum(same(one, other) for other in everyone) < 2 for one in inspections)

    def estimate(self, passed: Mapping[int, Sequence[bool]]) -> Estimate | None:
        """`passed` has, by lot, whether the inspectors confirmed each annotation of its random sample."""
        sizes: dict[Basis, float] = defaultdict(float, self._unchecked)
        checks = {basis: self._checks[basis] for basis in Basis if basis is not Basis.ALONE}
        # A lot's sample says how many of its other labels would be confirmed, which is of use only if the
        # confirmed ones have been checked.
        sampled = {lot for lot, found in passed.items() if found and checks[Basis.CONFIRMED]}
        lots = []
        for lot in sorted(sampled):
            found = [*passed[lot], *(check.finding is Finding.RIGHT for check in self._checks_in_lot[lot])]
            lots.append(Stratum(self._alone[lot], len(found), sum(found)))
        alone = sum(lot.unchecked for lot in lots)
        sizes[Basis.OTHER] += self._alone.total() - alone
        loose = [check for lot, found in self._checks_in_lot.items() if lot not in sampled for check in found]
        checks[Basis.OTHER] = {"final": [*checks[Basis.OTHER].get("final", []), *loose]}
        every = [check for samples in checks.values() for sample in samples.values() for check in sample]
        if not every:
            return None

        share, size = pooled(lots) if alone else (1, 1)
        passing = Rate(share, *close_interval(share * size, size))
        sizes[Basis.CONFIRMED] += alone * share
        overruled = self._rate(self._overruled, alone * (1 - share), 0, 0)

        def accuracy(benefit: float) -> Rate:
            usual = self._rate({"": every}, self.labels, benefit, 0).share
            rates = {
                basis: self._rate(found, sizes[basis], benefit, usual) for basis, found in checks.items()
            }
            parts = [(sizes[basis], rate) for basis, rate in rates.items()]
            parts += [(alone * (1 - share), overruled)]
            right = self._known + sum(count * rate.share for count, rate in parts)
            # A label that would be confirmed, in place of overruled, adds the difference.
            below, above = _margins(
                [*parts, (alone * (rates[Basis.CONFIRMED].share - overruled.share), passing)]
            )
            counts = right, right - below, right + above + self._in_doubt
            return Rate(*(min(max(count / self.labels, 0), 1) for count in counts))

        checked = len(every) + sum(len(self._checks_in_lot[lot]) for lot in sampled)
        return Estimate(accuracy(0.5).share, accuracy(0).low, accuracy(1).high, checked)

    def _rate(self, samples: Samples, labels: float, benefit: float, guess: float) -> Rate:
        """How many of these labels are right. Without checks it is the guess, and could be anything.

        `benefit` is the share of the findings that may be a checker's slip which are taken to be one.
        """
        weights: dict[Finding, float] = defaultdict(float)
        squares = 0.0
        for sample in samples.values():  # Every sample counts by its number of checks.
            total = sum(check.weight for check in sample)
            for check in sample:
                weight = check.weight * len(sample) / total
                weights[check.finding] += weight
                squares += weight**2
        if not (checked := sum(weights.values())):
            return Rate(guess, 0, 1)
        slips = self._unbacked / self._inspections if self._inspections else 0
        doubtful = min(weights[Finding.DISSENT], slips * checked) + weights[Finding.STANDOFF]
        share = (weights[Finding.RIGHT] + benefit * doubtful) / checked
        # Kish's effective size. Even at a known rate the number of mistakes varies, hence `1 / labels`.
        size = 1 / (squares / checked**2 + 1 / max(labels, 1))
        return Rate(share, *close_interval(share * size, size))


def _margins(parts: Iterable[tuple[float, Rate]]) -> tuple[float, float]:
    """Below and above a weighted sum of independent rates: each one's own margins, squared and added."""
    ends = [sorted((n * (rate.low - rate.share), n * (rate.high - rate.share))) for n, rate in parts]
    return math.hypot(*(low for low, _ in ends)), math.hypot(*(high for _, high in ends))
