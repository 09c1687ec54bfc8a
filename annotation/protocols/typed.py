"""Values as people type them into cells."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from annotation.words import column_key

# What R and pandas write for an empty cell.
BLANK = ("", "na", "n/a", "nan", "null")
_YES_NO = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
_INDICES = re.compile(r"\[\s*[0-9]{1,6}(\s*,\s*[0-9]{1,6})*\s*\]")

Labels = Mapping[int | str, str]


def is_one_of(value: Any, allowed: Sequence[Any]) -> bool:
    # True and 1.0 both equal 1, but would be stored and exported differently.
    return type(value) in (int, str) and value in allowed


def token_indices(cell: str) -> list[int] | None:
    """The numbers of a cell such as "[0, 2]"."""
    return sorted({int(n) for n in re.findall("[0-9]+", cell)}) if _INDICES.fullmatch(cell) else None


@lru_cache(maxsize=1024)
def plain(cell: str) -> str:
    """Spreadsheets and pandas write 3 as 3.0, 3,0 or 3.00E+00."""
    whole = re.sub(r"^([+-]?[0-9]+)([.,]0+)?(e\+0+)?$", r"\1", cell.strip().casefold())
    return whole.replace("−", "-").removeprefix("+")


def matches(cell: str, labels: Labels, yes_no: bool = False) -> list[int | str]:
    """The values that the cell may mean, by the strictest reading that finds any."""
    text, named = plain(cell), labels.items()
    return (
        [value for value in labels if str(value).casefold() == cell.casefold()]
        or [value for value, label in named if text in (plain(str(value)), plain(label))]
        or [
            v
            for v, label in named
            if text[:1].isalpha() and column_key(text) in map(column_key, (str(v), label))
        ]
        or ([_YES_NO[text]] if yes_no and text in _YES_NO else [])
    )


def read_value(name: str, cell: str, labels: Labels, yes_no: bool = False) -> int | str | None:
    found = matches(cell, labels, yes_no) if cell else []
    if len(found) == 1:
        return found[0]
    if not found and cell.casefold() in BLANK:
        return None
    choices = (
        text if text.casefold() == str(v).casefold() else f"{v} ({text})" for v, text in labels.items()
    )
    raise ValueError(f"{name}: {cell[:60]!r} must be one of {', '.join(choices)}.")
