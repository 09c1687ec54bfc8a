"""The labelled spans of an event, as EDeR items keep them in their meta."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

# The key under which an item from a tree has the start and end of the subtree that holds Event 2.
SUBTREE = "subtree"
PREDICATE_LABELS = ("V", "C-V")
UNLABELLED = "ARG"
# Modifiers that name a place, which stays when a clause about it is cut.
PLACES = ("ARGM-LOC", "ARGM-DIR", "ARGM-GOL")


class Role(NamedTuple):
    label: str
    start: int
    end: int  # Exclusive.

    @property
    def indices(self) -> range:
        return range(self.start, self.end)


def roles_in(meta: Mapping[str, Any], name: str, length: int) -> list[Role]:
    """The roles under `name`, or none where the item's source put something else there."""
    given = meta.get(name)
    if isinstance(given, list) and all(_is_role(role, length) for role in given):
        return [Role(*role) for role in given]
    return []


def subtree_in(meta: Mapping[str, Any], verb: int) -> range | None:
    """None where the item has no tree, or its source put something else there."""
    match meta.get(SUBTREE):
        case [int(start), int(end)] if start <= verb < end:
            return range(start, end)
    return None


def runs(indices: Iterable[int]) -> list[range]:
    """The unbroken stretches among these numbers, in order."""
    groups = groupby(enumerate(sorted(indices)), lambda pair: pair[1] - pair[0])
    return [range(run[0][1], run[-1][1] + 1) for run in (list(group) for _, group in groups)]


def stretches(event: Sequence[int], predicate: Sequence[int]) -> list[Role]:
    """Stand-in roles for an item that came without any: V, and ARG for each other stretch of words."""
    verb = Role("V", predicate[0], predicate[-1] + 1)
    others = runs(index for index in event if index not in verb.indices)
    return sorted(
        [verb, *(Role(UNLABELLED, run.start, run.stop) for run in others)], key=lambda role: role.start
    )


def _is_role(value: Any, length: int) -> bool:
    match value:
        case [str(), int(start), int(end)]:
            return 0 <= start < end <= length
    return False
