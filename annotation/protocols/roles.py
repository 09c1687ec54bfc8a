"""The labelled spans of an event, as EDeR items keep them in their meta."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

PREDICATE_LABELS = ("V", "C-V")
UNLABELLED = "ARG"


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


def stretches(event: Sequence[int], predicate: Sequence[int]) -> list[Role]:
    """Stand-in roles for an item that came without any: V, and ARG for each other stretch of words."""
    verb = Role("V", predicate[0], predicate[-1] + 1)
    others = enumerate(index for index in event if index not in verb.indices)
    runs = ([index for _, index in run] for _, run in groupby(others, lambda pair: pair[1] - pair[0]))
    return sorted(
        [verb, *(Role(UNLABELLED, run[0], run[-1] + 1) for run in runs)], key=lambda role: role.start
    )


def _is_role(value: Any, length: int) -> bool:
    match value:
        case [str(), int(start), int(end)]:
            return 0 <= start < end <= length
    return False
