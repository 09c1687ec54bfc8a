"""Candidate event pairs, by the three filters of the EDeR paper's section 3.1."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from annotation.formats.events import Event

CONTAINED = "Pairs with Event 2's verb in an argument of Event 1"
NO_ARGUMENT = "Removed because Event 2 has no argument"
NOT_VERBS = "Removed because a predicate is not a verb"
TRANSITIVE = "Removed because a third event lies between"
CANDIDATES = "Candidate pairs"


def candidate_pairs(
    events: Sequence[Event], tags: Sequence[str], counts: Counter[str]
) -> list[tuple[Event, Event]]:
    """The pairs that pass every filter. What each filter removed is added to `counts`."""
    covered = [{index for role in event.arguments for index in role.indices} for event in events]
    contained = [
        (i, j)
        for i, inside in enumerate(covered)
        for j, e in enumerate(events)
        if i != j and e.verb in inside
    ]
    with_argument = [(i, j) for i, j in contained if covered[j]]
    verbal = [pair for pair in with_argument if all(tags[events[k].verb].startswith("VB") for k in pair)]
    below, above = defaultdict(set), defaultdict(set)
    for i, j in verbal:
        below[i].add(j)
        above[j].add(i)
    direct = [(i, j) for i, j in verbal if below[i].isdisjoint(above[j])]
    counts[CONTAINED] += len(contained)
    counts[NO_ARGUMENT] += len(contained) - len(with_argument)
    counts[NOT_VERBS] += len(with_argument) - len(verbal)
    counts[TRANSITIVE] += len(verbal) - len(direct)
    counts[CANDIDATES] += len(direct)
    return [(events[i], events[j]) for i, j in direct]
