"""Answers that are sets, of options or of spans, and are voted on part by part."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import msgspec

from annotation.protocols import typed, voting
from annotation.protocols.kinds.base import Kind, Subject, Tolerance, enum_schema
from annotation.protocols.kinds.options import complete_options
from annotation.protocols.parts import Mistake


def overlap(one: Iterable[Hashable], other: Iterable[Hashable]) -> float:
    """The share of what is in either that is in both. Two empty sets are the same."""
    one, other = set(one), set(other)
    return len(one & other) / len(one | other) if one or other else 1.0


class SetKind(Kind):
    has_parts = True
    is_bounded = True
    # The fewest options that the question needs, and what a part is called in messages.
    fewest_options: int
    noun: str

    def complete(self) -> Iterator[Mistake]:
        if self.question.level not in (None, "nominal"):
            yield ("level",), "the options of this kind of question have no order"
        yield from super().complete()
        yield from complete_options(self.question.options, self.fewest_options)

    @cached_property
    def values(self) -> list[int | str]:
        return []

    @cached_property
    def ranks(self) -> dict[int | str, int]:
        """Each option's value with its place in the protocol."""
        return {option.value: rank for rank, option in enumerate(self.question.options)}

    def is_option(self, value: Any) -> bool:
        return type(value) in (int, str) and value in self.ranks

    def read(self, answer: Any, subject: Subject) -> list[Any]:
        """An answer in the form that is stored, whatever its size."""
        raise NotImplementedError

    def whole(self, parts: Iterable[Any]) -> list[Any]:
        """The answer that has these parts."""
        raise NotImplementedError

    def check(self, answer: Any, subject: Subject) -> Any:
        answer, least, most = self.read(answer, subject), self.question.least or 0, self.question.most
        if len(answer) < least:
            raise ValueError(f"Give at least {least} {self.noun}{'s' * (least > 1)}.")
        if most is not None and len(answer) > most:
            raise ValueError(f"Give at most {most} {self.noun}{'s' * (most > 1)}.")
        return answer

    def check_imported(self, answer: Any, subject: Subject) -> None:
        """A vote on each part can end outside the least and the most, so these are not checked."""
        try:
            stored = self.read(answer, subject)
        except ValueError as error:
            raise ValueError(f"{self.question.name!r}: {str(error).rstrip('.')}") from error
        if stored != answer:
            raise ValueError(f"{self.question.name!r} must list its {self.noun}s in order, each once")

    def strays(self, right: Any, subject: Subject) -> Iterator[tuple[Any, Any, int]]:
        """Single mistakes: a part that is left out or None, one that is added or None, and how far off."""
        raise NotImplementedError

    def slips(self, right: Any, subject: Subject) -> list[tuple[Any, int]]:
        parts, least, most = set(self.parts(right)), self.question.least or 0, self.question.most
        found = (((parts - {lost} | {new}) - {None}, gap) for lost, new, gap in self.strays(right, subject))
        return [(self.whole(one), gap) for one, gap in found if least <= len(one) <= (most or len(one))]

    def same(self, one: Any, other: Any, tolerance: Tolerance) -> bool:
        if one == other:
            return True
        near = map(self.parts, self.aligned([one, other], tolerance))
        return overlap(*near) > tolerance.set_overlap - voting.TIE

    def difference(self, given: Any, right: Any, subject: Subject) -> str:
        own, wanted = set(self.parts(given)), set(self.parts(right))
        found = (("Missing", wanted - own), ("Too much", own - wanted))
        told = [f"{what}: {self.describe(self.whole(parts), subject)}." for what, parts in found if parts]
        return " ".join(told) or super().difference(given, right, subject)

    def combine(self, answers: Sequence[Any], weights: Sequence[float] | None = None) -> voting.Scores:
        """The parts that most people gave, scored by the closest vote.

        Where a part has half the votes, the answers without and with all such parts are tied, in that order.
        """
        if len(answers) == 1:
            return [(answers[0], 1.0)]
        weights, votes = weights or [1] * len(answers), Counter[Hashable]()
        for answer, weight in zip(answers, weights, strict=True):
            for part in self.parts(answer):
                votes[part] += weight  # type: ignore[assignment]
        shares = {part: count / sum(weights) for part, count in votes.items()}
        won = self.whole(part for part, share in shares.items() if share > 0.5 + voting.TIE)
        not_lost = self.whole(part for part, share in shares.items() if share > 0.5 - voting.TIE)
        closest = min((max(share, 1 - share) for share in shares.values()), default=1.0)
        return [(won, closest)] if won == not_lost else [(won, 0.5), (not_lost, 0.5)]

    def list_form(self) -> str:
        least, most = self.question.least, self.question.most
        bounds = [f"at {end} {count}" for end, count in (("least", least), ("most", most)) if count]
        size = " and ".join(bounds) or "any number"
        return f"a list of {self.noun}s ({size}{'' if least else '; [] for none'})"

    def list_schema(self, part: dict[str, Any]) -> dict[str, Any]:
        bounds = {"minItems": self.question.least, "maxItems": self.question.most}
        return {"type": "array", "items": part} | {key: count for key, count in bounds.items() if count}

    def decoded(self, cell: str) -> Any:
        try:
            return msgspec.json.decode(cell, type=list[Any])
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{self.question.name}: {cell[:60]!r} is no JSON list.") from error


class Multi(SetKind):
    """Any number of options. The answer lists their values in the protocol's order."""

    name = "multi"
    tolerances = ("set_overlap",)
    fewest_options, noun = 2, "option"
    shape = ["value"]

    def complete(self) -> Iterator[Mistake]:
        yield from super().complete()
        if (self.question.least or 0) > len(self.question.options):
            yield ("least",), "this is more than there are options"

    @property
    def measurement(self) -> str:
        return "masi"

    def read(self, answer: Any, subject: Subject) -> list[Any]:
        if not isinstance(answer, list):
            raise ValueError("The answer is a list of the options chosen, or [] for none.")
        for value in answer:
            if not self.is_option(value):
                raise ValueError(f"{value!r:.40} is none of the options.")
        return self.whole(answer)

    def parts(self, answer: Any) -> list[Hashable]:
        return list(answer)

    def options_in(self, value: Any) -> list[Any]:
        return value

    def whole(self, parts: Iterable[Any]) -> list[Any]:
        return sorted(set(parts), key=self.ranks.__getitem__)

    def possible(self, subject: Subject) -> list[Any]:
        """Each run of as few neighbouring options as may be chosen."""
        values, size = list(self.ranks), self.question.least or 1
        return [values[start : start + size] for start in range(len(values) - size + 1)]

    def strays(self, right: Any, subject: Subject) -> Iterator[tuple[Any, Any, int]]:
        yield from ((value, None, 1) for value in right)
        for value in (value for value in self.ranks if value not in right):
            gap, near = min(
                ((abs(self.ranks[value] - self.ranks[v]), v) for v in right),
                default=(1, None),
                key=itemgetter(0),
            )
            yield from ((lost, value, gap) for lost in dict.fromkeys([None, near]))

    def parse_value(self, cell: str) -> Any:
        """A list as JSON or Python writes it, or options with ; | or , between them."""
        if whole := typed.matches(cell, self.labels) if cell else []:
            return whole[:1]
        if cell.casefold() in typed.BLANK:
            return None
        try:
            named = [str(value) for value in self.decoded(cell)]
        except ValueError:
            separator = next((mark for mark in ";|\n" if mark in cell), ",")
            named = [part.strip(" '\"\r") for part in re.sub(r"^[\[{]|[\]}]$", "", cell).split(separator)]
        values = (typed.read_value(self.question.name, name, self.labels) for name in named)
        return self.whole(value for value in values if value is not None)

    def answer_form(self) -> str:
        return f"{self.list_form()}, each one of these values"

    def answer_schema(self) -> dict[str, Any]:
        return {"maxItems": len(self.ranks)} | self.list_schema(enum_schema(list(self.ranks)))

    def describe(self, answer: Any, subject: Subject) -> str:
        return ", ".join(self.labels.get(value, str(value)) for value in answer) or "None of these"
