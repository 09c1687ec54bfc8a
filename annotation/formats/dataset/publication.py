"""What a dataset's authors choose and say, and what Vendler adds of its own knowledge."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from annotation.errors import InputError

SPLITS = ("train", "dev", "test")
LONGEST = {"splits": 100, "licence": 200, "authors": 2000, "citation": 10_000, "homepage": 500}

_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")
_ADDRESS = re.compile(r"https?://[^\s<>\"`/?#]+[^\s<>\"`]*")


@dataclass(frozen=True)
class Publication:
    # The shares of train, dev and test, as in "80,10,10". Empty keeps the source's own splits.
    splits: str = ""
    no_text: bool = False
    # Whatever people typed: answers to text questions, explanations and flags.
    comments: bool = False
    licence: str = ""
    # With semicolons or line breaks between them.
    authors: str = ""
    citation: str = ""
    homepage: str = ""

    @classmethod
    def checked(cls, options: Mapping[str, Any]) -> Self:
        """From a user's values. None leaves one unset, and `splits` and `authors` may be lists."""
        defaults = asdict(cls())
        if unknown := options.keys() - defaults.keys():
            raise InputError(
                f"{min(unknown)!r:.60} is no option of an export. There are: {', '.join(defaults)}."
            )
        given = {name: value for name, value in options.items() if value is not None}
        made = cls(**{name: _checked(name, value) for name, value in given.items()})
        if made.splits:
            shares_of(made.splits)
        if made.homepage and not _ADDRESS.fullmatch(made.homepage):
            raise InputError("The homepage is an address that begins with https:// or http://.")
        if made.no_text and made.comments:
            raise InputError(
                "Comments and typed answers may quote the text. Leave them out too, or keep the text."
            )
        return made

    def chosen(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @property
    def author_names(self) -> list[str]:
        return [name for part in re.split("[;\n]", self.authors) if (name := " ".join(part.split()))]


def _checked(name: str, value: Any) -> Any:
    if name not in LONGEST:
        if not isinstance(value, bool):
            raise InputError(f"{name} is true or false.")
        return value
    if isinstance(value, list | tuple) and name == "splits":
        value = ",".join(map(str, value))
    if isinstance(value, list | tuple) and name == "authors" and all(isinstance(one, str) for one in value):
        value = "; ".join(value)
    if not isinstance(value, str) or _CONTROL.search(value):
        raise InputError(f"Give the {name} as text, without control characters.")
    if len(value) > LONGEST[name]:
        raise InputError(f"The {name} may have {LONGEST[name]:,} characters at most.")
    return value.replace("\r\n", "\n").strip()


def shares_of(splits: str) -> dict[str, float]:
    """By split, as fractions. Two numbers are train and test."""
    try:
        numbers = [float(part) for part in re.split("[,/]", splits.replace("%", ""))]
    except ValueError:
        numbers = []
    total = sum(numbers)
    is_whole = math.isclose(total, 100, abs_tol=1e-6) or math.isclose(total, 1, abs_tol=1e-8)
    if not (is_whole and len(numbers) <= len(SPLITS) and min(numbers) >= 0):
        raise InputError(
            f"The splits are the shares of train, dev and test, which add up to 100, as in 80,10,10. "
            f"{splits!r:.60} is not."
        )
    names = ("train", "test") if len(numbers) == 2 else SPLITS
    return {name: number / total for name, number in zip(names, numbers, strict=False) if number}


@dataclass(frozen=True)
class About:
    seed: int = 0
    # ISO 8601.
    date: str = ""
    # Plain text.
    methods: str = ""
    # Markdown, each with its heading.
    sections: list[str] = field(default_factory=list)
    # The names of the imported files, without those that name a member.
    files: list[str] = field(default_factory=list)
    names_in_guidelines: list[str] = field(default_factory=list)
