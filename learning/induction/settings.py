"""What a user can choose. Commands and forms load this without NumPy."""

import re

from annotation.errors import InputError
from learning.induction.variables import KINDS

SWEEP = range(2, 11)
MOST_TYPES = 20
RESTARTS = 8
# Answered items of one kind, below which it gets no types.
FEWEST_ITEMS = 50


def parse_types(text: str) -> dict[str, int]:
    """Read "event=4,role=2"."""
    types: dict[str, int] = {}
    for entry in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*=\s*", "=", text.lower()))):
        kind, _, number = entry.partition("=")
        if kind not in KINDS or kind in types:
            raise InputError(
                f"--types: {entry!r} must name one of {', '.join(KINDS)}, each once: event=4,role=2."
            )
        if not (re.fullmatch("[0-9]{1,3}", number) and 1 <= int(number) <= MOST_TYPES):
            raise InputError(f"--types: {kind} needs a whole number from 1 to {MOST_TYPES}, as in {kind}=4.")
        types[kind] = int(number)
    return types
