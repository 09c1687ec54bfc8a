"""The alternative annotator test (Calderon, Reichart and Dror, ACL 2025), once each item has its winners."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from qc.stats.machines.margins import FALSE_DISCOVERY_RATE, LEAST_ITEMS, PASS_MARK
from qc.stats.table import Floats, Ints, Mask


@dataclass(frozen=True)
class Outcome:
    # For each person who was tested.
    p_values: Floats
    replaceable: Mask

    @property
    def winning_rate(self) -> float:
        return float(self.replaceable.mean())

    @property
    def passed(self) -> bool:
        return self.winning_rate >= PASS_MARK


class Contest:
    """One machine against each person. `lead` is (person wins - machine wins) for each of their items."""

    def __init__(self, person: Ints, lead: Ints) -> None:
        items = np.bincount(person)
        self.most_items = int(items.max(initial=0))
        # Those with too few items are not tested, though their answers are among the others'.
        self.untested = int(np.count_nonzero((items > 0) & (items < LEAST_ITEMS)))
        self.people = np.flatnonzero(items >= LEAST_ITEMS)
        self.items = items[self.people]
        self._ahead, self._behind = (np.bincount(person, lead == side)[self.people] for side in (1, -1))

    @property
    def advantages(self) -> Floats:
        """The share of each person's items that the machine wins. A tie is a win for both."""
        return 1 - self._ahead / self.items

    @property
    def leads(self) -> Floats:
        return (self._ahead - self._behind) / self.items

    def outcome(self, epsilon: float) -> Outcome:
        """There must be people to test."""
        items, lead = self.items, self.leads
        variance = (self._ahead + self._behind - items * lead**2) / (items - 1)
        # With one result on every item there is no t, and no doubt on which side of epsilon the mean lies.
        p_values, varies = (lead >= epsilon).astype(float), variance > 0
        t = (lead[varies] - epsilon) / np.sqrt(variance[varies] / items[varies])
        p_values[varies] = stats.t.cdf(t, items[varies] - 1)
        corrected = np.atleast_1d(stats.false_discovery_control(p_values, method="by"))
        return Outcome(p_values, corrected <= FALSE_DISCOVERY_RATE)
