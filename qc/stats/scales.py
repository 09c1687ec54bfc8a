"""What a question's values are, and how far apart they lie."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, cast

from annotation.errors import InputError
from annotation.protocols import Protocol, Question

Level = Literal["nominal", "ordinal", "interval", "ratio", "masi", "revision", "spans", "text"]
# The levels at which values must be numbers, and those at which they have no order.
NUMERIC = ("interval", "ratio")
UNORDERED = ("nominal", "masi")
# Answers that lie on no scale, whatever level is asked for.
UNSCALED = ("revision", "spans", "text")

# Figures that grow with the square of the scale, such as confusion matrices, stop here.
MAX_CATEGORIES = 40

_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII)
_WHOLE = re.compile(r"(?<=\d)\.0+$")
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
    # Where answers are sets of labels: the set that each value stands for.
    sets: tuple[frozenset[str], ...] = ()
    # The place of each value as it was written, where that was settled for a whole table.
    spellings: Mapping[Any, int | None] = field(default_factory=dict, compare=False, repr=False)
    # Where each option or span of an answer is voted on by itself: the options, with their labels.
    options: "Scale | None" = None

    @property
    def names(self) -> list[str]:
        return list(self.labels or map(str, self.values))

    @property
    def of_tokens(self) -> bool:
        """Whether its values are sets of tokens, which have no alpha."""
        return self.level == "revision"

    @property
    def categorical(self) -> bool:
        return self.level not in UNSCALED and not self.options and len(self.values) <= MAX_CATEGORIES

    @property
    def has_parts(self) -> bool:
        """Whether answers are compared span by span or option by option, and not as a few categories."""
        return self.level == "spans" or bool((self.sets or self.options) and not self.categorical)

    @property
    def positions(self) -> list[float]:
        """Where each value lies when means are taken."""
        return [float(v) for v in (self.values if self.level in NUMERIC else range(len(self.values)))]

    def code(self, value: Hashable) -> int | None:
        """The place of a value or its label on the scale, however it is spelled."""
        if value in self.spellings:
            return self.spellings[value]
        return self._codes.get(str(value), self._codes.get(meaning(value)))

    def at_level(self, level: Level | None) -> "Scale":
        if level is None or self.level in UNSCALED:
            return self
        of_sets = self.sets or self.options
        if of_sets and level not in UNORDERED:
            raise InputError(f"The values of {self.name!r} are sets, whose level is masi or nominal.")
        if level == "masi" and not of_sets:
            # Between single labels, MASI is the nominal distance.
            level = "nominal"
        if level in NUMERIC and any(isinstance(value, str) for value in self.values):
            raise InputError(f"The {level} level needs numbers, but the values of {self.name!r} are words.")
        if level == "ratio" and (least := min(self.values, default=0)) < 0:
            raise InputError(f"The ratio level takes no negative numbers, but {self.name!r} has {least}.")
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


def code_of(value: Hashable, whole: bool = True) -> Any:
    """As `meaning`, but a number keeps its digits: 1.10 is not 1.1, and 01 is not 1.

    With `whole`, 1.0 is still 1, as pandas and spreadsheets write it.
    """
    meant = meaning(value)
    if not isinstance(value, str) or isinstance(meant, str):
        return meant
    digits = folded(value).replace("\u2212", "-").replace(",", ".").removeprefix("+")
    digits = _WHOLE.sub("", digits) if whole else digits
    # 1E2 may be a code, but only programs write 1E+2.
    return meant if digits == str(meant) or "e+" in digits or "e-" in digits else digits


def codes_of(values: Iterable[Hashable]) -> dict[Hashable, Any]:
    """`code_of` for one question's values. Where 1.10 stands beside 1.1, 1.0 is not 1 either."""
    codes = {value: code_of(value) for value in values}
    numbers = {value: m for value in codes if not isinstance(m := meaning(value), str)}
    if any(isinstance(number, float) for number in numbers.values()):
        exact = {value: code_of(value, whole=False) for value in numbers}
        decimals = {value for value, code in exact.items() if "." in str(code)}
        if len({exact[value] for value in decimals}) > len({numbers[value] for value in decimals}):
            return codes | exact
    return codes


def observed_scale(name: str, values: Iterable[Hashable], level: Level = "nominal") -> Scale:
    """The scale of the values that occur: numbers in their order, then words in the alphabet's.

    Where values have no order, those that look like numbers are codes.
    """
    values = sorted(set(values), key=str, reverse=True)
    keys = codes_of(values) if level in UNORDERED else {value: meaning(value) for value in values}
    spellings = {key: value for value, key in keys.items()}
    ordered = sorted(spellings, key=lambda key: (isinstance(m := meaning(key), str), m, str(key)))
    shown = tuple(spellings[key] if isinstance(key, str) else key for key in ordered)
    if level not in UNORDERED:
        return Scale(name, shown, level)
    places = {key: code for code, key in enumerate(ordered)}
    return Scale(name, shown, level, spellings={value: places[key] for value, key in keys.items()})


def listed(values: Iterable[Any], most: int = 8) -> str:
    """The first few values, quoted, for a message."""
    shown = [f"{value!r:.60}" for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def protocol_scales(protocol: Protocol) -> list[Scale]:
    """One for each column. Sets and spans get their values once the answers are known."""
    return [
        Scale(
            name,
            tuple(question.values),
            cast(Level, question.rules.measurement),
            tuple(question.rules.labels.values()) if question.values else (),
            tuple(question.show_if),
            lower=question.column_names[0] if number else "",
            options=_options(question) if question.rules.has_parts else None,
        )
        for question in protocol.questions
        for number, name in enumerate(question.column_names)
    ]


def _options(question: Question) -> Scale:
    labels = question.rules.labels
    return Scale(question.name, tuple(labels), labels=tuple(labels.values()))
