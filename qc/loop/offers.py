"""The ways of spending on quality that the planner compares. Imports no Django."""

from typing import Any, NamedTuple

from qc.loop.plan import PAPERS, RECOMMENDED
from qc.stats.stopping import Rule


class Offer(NamedTuple):
    title: str
    # Annotations an item. A certainty of 0 stands for a fixed quota.
    quota: Rule
    # What it sets of the `eder` plan, or None if nobody reviews the annotations.
    review: dict[str, Any] | None = None

    def is_like(self, other: "Offer") -> bool:
        return (self.quota, self.review) == (other.quota, other.review)


def fixed(replicas: int) -> Rule:
    return Rule(replicas, replicas, 0)


# The name of a study's own settings, where they are like none of these.
OWN = "own"
OFFERS = {
    "once": Offer("No checks", fixed(1)),
    "three": Offer("Three annotations an item", fixed(3)),
    "five": Offer("Five annotations an item", fixed(5)),
    "adaptive": Offer("Two to five annotations, until 95% certain", Rule(2, 5, 0.95)),
    "eder": Offer("The EDeR paper’s inspection of 40%", fixed(1), PAPERS),
    "sequential": Offer("Sequential inspection of 50%", fixed(1), RECOMMENDED),
    "sequential-all": Offer("Sequential inspection of 100%", fixed(1), RECOMMENDED | {"inspect": 1}),
}
