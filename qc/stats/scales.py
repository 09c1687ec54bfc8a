"""What a question's values are, and how far apart they lie."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from annotation.errors import InputError
from annotation.protocols import Protocol

Level = Literal["nominal", "ordinal", "interval", "revision"]

# Figures that grow with the square of the scale, such as confusion matrices, stop here.
MAX_CATEGORIES = 40

_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Scale:
    """One column of answers. A range question has two, and a revision's values are sets of tokens."""

    name: str
    values: tuple[Any, ...]
    level: Level = "nominal"
    labels: tuple[str, ...] = ()
    # The questions whose answers decide whether this one is asked.
    parents: tuple[str, ...] = ()
    # For an upper bound: the column of the lower one, whose confidence rating it shares.
    lower: str = ""

    @property
    def names(self) -> list[str]:
        return list(self.labels or map(str, self.values))

    @property
    def categorical(self) -> bool:
        return self.level != "revision" and len(self.values) <= MAX_CATEGORIES

    @property
    def positions(self) -> list[float]:
        """Where each value lies when means are taken."""
        return [float(v) for v in (self.values if self.level == "interval" else range(len(self.values)))]

    def code(self, value: Hashable) -> int | None:
        """The place of a value or its label on the scale, however it is spelled."""
        return self._codes.get(str(value), self._codes.get(meaning(value)))

    def at_level(self, level: Level | None) -> "Scale":
        if level is None or self.level == "revision":
            return self
        if level == "interval" and any(isinstance(value, str) for value in self.values):
            raise InputError(f"The interval level needs numbers, but the values of {self.name!r} are words.")
        return replace(self, level=level)

    @cached_property
    def _codes(self) -> dict[Hashable, int]:
        # Later entries win, so a value as written comes before any other reading.
        return {
            spell(entry): code
            for spell, entries in ((meaning, self.labels), (meaning, self.values), (str, self.values))
            for code, entry in enumerate(entries)
        }


def folded(text: str) -> str:
    """Without the differences that nobody means: case, spacing, Unicode form and a closing full stop."""
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_INVISIBLE).casefold().split())
    return text.removesuffix(".") or text


def meaning(value: Hashable) -> Any:
    """A number, or text without its case and spacing: "1.0" means 1 and " Yes" means "yes"."""
    if not isinstance(value, str):
        return value
    text = folded(value).replace("\u2212", "-")
    # "1,500" could be either of two numbers, so it stays text.
    if not _NUMBER.fullmatch(text) or _THOUSANDS.fullmatch(text):
        return text
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number


def observed_scale(name: str, values: Iterable[Hashable], level: Level = "nominal") -> Scale:
    """The scale of the values that occur: numbers in their order, then words in the alphabet's."""
    spellings = {meaning(value): value for value in sorted(values, key=str, reverse=True)}
    ordered = sorted(spellings, key=lambda meant: (isinstance(meant, str), meant))
    return Scale(name, tuple(spellings[m] if isinstance(m, str) else m for m in ordered), level)


def protocol_scales(protocol: Protocol) -> list[Scale]:
    return [
        Scale(
            name,
            tuple(question.values),
            question.level if question.level and question.kind != "revision" else "revision",
            tuple(option.label for option in question.options),
            tuple(question.show_if),
            lower=question.column_names[0] if number else "",
        )
        for question in protocol.questions
        for number, name in enumerate(question.column_names)
    ]
