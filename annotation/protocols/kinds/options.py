"""Questions that are answered from a list of options."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

from annotation.protocols import typed
from annotation.protocols.kinds.base import Kind, Subject, Tolerance, enum_schema
from annotation.protocols.parts import MAX_OPTIONS, OPTION_KEYS, Mistake, Option

_BETWEEN_BOUNDS = re.compile(r"\sto\s|\.\.|[–,;]|(?<=\w)\s?-")


def complete_options(options: list[Option], fewest: int = 2) -> Iterator[Mistake]:
    """Give each a label and, unless there are so many that they are found by typing, a key."""
    if not fewest <= len(options) <= MAX_OPTIONS:
        yield ("options",), f"this kind of question needs {fewest} to {MAX_OPTIONS} options"
        return
    values, chosen = set(), set()
    for index, option in enumerate(options):
        if (value := str(option.value).casefold()) in values:
            yield ("options", index, "value"), "an earlier option has the same value"
        if option.key and option.key not in set(OPTION_KEYS):
            yield ("options", index, "key"), "a key is a digit or a small letter but f, g, h, s and u"
        elif option.key and option.key in chosen:
            yield ("options", index, "key"), "an earlier option has the same key"
        values.add(value)
        chosen.add(option.key)
    free = (key for key in OPTION_KEYS if key not in chosen and len(options) <= len(OPTION_KEYS))
    for option in options:
        option.key = option.key or next(free, "")
        option.label = option.label or str(option.value)


class Choice(Kind):
    name = "choice"

    def complete(self) -> Iterator[Mistake]:
        yield from super().complete()
        yield from complete_options(self.question.options)
        if self.question.level == "interval" and not all(isinstance(value, int) for value in self.values):
            yield ("level",), "the interval level needs whole numbers as option values"


class Binary(Choice):
    name = "binary"
    yes = 1

    def complete(self) -> Iterator[Mistake]:
        usual = [Option(value=1, label="Yes", key="y"), Option(value=0, label="No", key="n")]
        self.question.options = self.question.options or usual
        yield from super().complete()
        if len(self.values) > 1 and set(self.values) != {0, 1}:
            yield ("options",), 'a binary question has the values 1 and 0; for others, use kind = "choice"'


class Ordinal(Choice):
    name = "ordinal"
    tolerances = ("tolerance",)

    def complete(self) -> Iterator[Mistake]:
        self.question.level = self.question.level or "ordinal"
        yield from super().complete()
        if len(OPTION_KEYS) < len(self.question.options) <= MAX_OPTIONS:
            yield ("options",), f"a scale has {len(OPTION_KEYS)} steps at most"

    def same(self, one: Any, other: Any, tolerance: Tolerance) -> bool:
        pairs = zip(self.places(one), self.places(other), strict=True)
        return all(abs(a - b) <= tolerance.tolerance for a, b in pairs)


class Range(Ordinal):
    """A lower and an upper bound."""

    name = "range"

    def check(self, answer: Any, subject: Subject) -> Any:
        is_pair = isinstance(answer, list) and len(answer) == 2
        if not (is_pair and all(typed.is_one_of(bound, self.values) for bound in answer)):
            raise ValueError(f"Give a lower and an upper bound, each one of {self.values}.")
        if (places := self.places(answer)) != sorted(places):
            raise ValueError("The lower bound lies above the upper bound.")
        return list(answer)

    def check_imported(self, answer: Any, subject: Subject) -> None:
        """Bounds may cross, as some do in the UDS release."""
        if not (isinstance(answer, list) and len(answer) == 2):
            raise ValueError(f"the answer to {self.question.name!r} is no pair of bounds")
        super().check_imported(answer, subject)

    def possible(self, subject: Subject) -> list[Any]:
        return list(map(list, combinations_with_replacement(self.values, 2)))

    def answer_form(self) -> str:
        return "[lower, upper]: two of these values, of which the first is not listed after the second"

    def answer_schema(self) -> dict[str, Any]:
        return {"type": "array", "items": enum_schema(self.values), "minItems": 2, "maxItems": 2}

    @cached_property
    def column_names(self) -> list[str]:
        return [f"{self.question.name}_lbound", f"{self.question.name}_ubound"]

    def flatten(self, answer: Any) -> list[Any]:
        return list(answer)

    def unflatten(self, values: list[Any]) -> Any:
        return values

    def parse(self, cells: Mapping[str, str], subject: Subject) -> Any:
        bounds = [cells.get(column, "") for column in self.column_names]
        if not any(bounds):
            cell = cells.get(self.question.name, "")
            whole = typed.matches(cell, self.labels)
            bounds = [cell] if whole else _BETWEEN_BOUNDS.split(cell.strip("[]"), maxsplit=1)
        values = [self.parse_value(bound.strip(' "')) for bound in (bounds[0], bounds[-1])]
        return None if values == [None, None] else values
