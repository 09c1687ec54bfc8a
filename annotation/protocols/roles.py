"""The labelled spans of an event, as EDeR items keep them in their meta."""

from collections.abc import Mapping
from typing import Any, NamedTuple

PREDICATE_LABELS = ("V", "C-V")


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


def _is_role(value: Any, length: int) -> bool:
    match value:
        case [str(), int(start), int(end)]:
            return 0 <= start < end <= length
    return False
