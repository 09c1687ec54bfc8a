"""What every kind of question can do. The defaults suit an answer that is one of a few values."""

import typing
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from annotation.protocols import typed, voting
from annotation.protocols.parts import Mark, Mistake, QuestionKeys, Spans

# "int", "float", "bool", "text", "json" or an option's "value"; a list of one shape; or shapes by key.
Shape = str | list[Any] | dict[str, Any]

KINDS: dict[str, type["Kind"]] = {}


class Subject(NamedTuple):
    """What is asked about: a protocol's marks, and one item's spans and words."""

    marks: Sequence[Mark]
    spans: Spans
    tokens: Sequence[str] = ()


class Excerpt(NamedTuple):
    """An answer that is shown as some of the item's tokens, with some of them crossed out."""

    indices: Sequence[int]
    struck: set[int]


class Highlight(NamedTuple):
    """A part of an answer that lies in the item's text."""

    tokens: tuple[int, ...]
    label: str
    # The label's place among the question's options.
    rank: int


class Tolerance(typing.Protocol):
    """The settings of a quality plan that say how near two answers must be to agree."""

    tolerance: int
    compare_revisions: bool
    revision_tolerance: int
    span_overlap: float
    set_overlap: float


def enum_schema(values: Sequence[int | str]) -> dict[str, Any]:
    """The JSON Schema of one of these values. Some servers take only one type in a list of them."""
    by_type = {"integer": int, "string": str}
    schemas = [
        {"type": name, "enum": listed}
        for name, wanted in by_type.items()
        if (listed := [value for value in values if isinstance(value, wanted)])
    ]
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def object_schema(keys: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": keys, "required": list(keys), "additionalProperties": False}


def indices_schema() -> dict[str, Any]:
    return {"type": "array", "items": {"type": "integer", "minimum": 0}, "minItems": 1}


class Kind:
    """The rules of one question, as `Question.rules`. Methods raise ValueError for a bad answer."""

    name: ClassVar[str]
    # The settings of `Tolerance` that `same` reads.
    tolerances: ClassVar[tuple[str, ...]] = ()
    # It only adds detail to another question's answer, so an imported label may come without it.
    is_detail: ClassVar[bool] = False
    # False where answers cannot be compared, so that they always agree and the first one stands.
    is_voted: ClassVar[bool] = True
    # An answer is a set of `parts`, each of which is voted on by itself.
    has_parts: ClassVar[bool] = False
    # It takes the keys `least` and `most`.
    is_bounded: ClassVar[bool] = False
    # Of a yes-or-no question: the value that means yes.
    yes: ClassVar[int | None] = None

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):  # A class without one only holds what several kinds share.
            KINDS[cls.name] = cls

    def __init__(self, question: QuestionKeys) -> None:
        self.question = question

    def complete(self) -> Iterator[Mistake]:
        """Fill in the question's defaults, and yield what is wrong with its keys."""
        self.question.level = self.question.level or "nominal"
        for key in ("revises", "suggest"):
            if getattr(self.question, key):
                yield (key,), "only a revision takes this key"
        yield from self._bound_mistakes()

    def _bound_mistakes(self) -> Iterator[Mistake]:
        least, most = self.question.least, self.question.most
        if not self.is_bounded and (least, most) != (None, None):
            yield ("most" if least is None else "least",), "only multi, spans and text take this key"
        elif most is not None and (least or 0) > most:
            yield ("least",), f"this is more than the most, {most}"

    @property
    def measurement(self) -> str:
        """What statistics take its columns for: a level of measurement, or else the kind's name."""
        return self.question.level if self.values and self.question.level else self.name

    @cached_property
    def values(self) -> list[int | str]:
        """What each column may hold, in scale order. Empty if the answers lie on no scale."""
        return [option.value for option in self.question.options]

    @property
    def is_single(self) -> bool:
        """Whether an answer is one of the values, so that it can be counted and can open a branch."""
        return bool(self.values) and len(self.column_names) == 1

    # Checking

    def check(self, answer: Any, subject: Subject) -> Any:
        """A person's answer in the form that is stored."""
        if not typed.is_one_of(answer, self.values):
            raise ValueError(f"The answer must be one of {self.values}.")
        return answer

    def check_imported(self, answer: Any, subject: Subject) -> None:
        """For an answer that was stored before, and so is taken as it is or not at all."""
        for value in self.flatten(answer):
            if not typed.is_one_of(value, self.values):
                raise ValueError(
                    f"{value!r:.40} is no answer to {self.question.name!r}, which has {self.values}"
                )

    def possible(self, subject: Subject) -> list[Any]:
        """The answers that a simulated person chooses among."""
        return self.values

    def slips(self, right: Any, subject: Subject) -> list[tuple[Any, int]]:
        """Answers that a simulated person may give by mistake, each with how far it is from the right one."""
        places = self.places(right) if self.values else []
        return [
            (one, sum(abs(a - b) for a, b in zip(self.places(one), places, strict=True)) if places else 1)
            for one in self.possible(subject)
        ]

    # Comparing and combining

    def same(self, one: Any, other: Any, tolerance: Tolerance) -> bool:
        return bool(one == other)

    def difference(self, given: Any, right: Any, subject: Subject) -> str:
        """What to tell someone in training whose answer is not the right one."""
        return "That is not the right answer yet."

    def combine(self, answers: Sequence[Any], weights: Sequence[float] | None = None) -> voting.Scores:
        return voting.shares(answers, weights)

    def parts(self, answer: Any) -> list[Hashable]:
        return [answer]

    def aligned(self, answers: Sequence[Any], tolerance: Tolerance) -> Sequence[Any]:
        """The answers, with parts that are near enough to count as one written alike."""
        return answers

    def places(self, answer: Any) -> list[int]:
        """Where on the scale each of the answer's columns lies."""
        return [self.values.index(value) for value in self.flatten(answer)]

    def options_in(self, value: Any) -> list[Any]:
        """The values that one column of an answer names, each as often as it does."""
        return [value] if self.values else []

    # In a typed file

    @property
    def shape(self) -> Shape:
        """The type of an answer. Without one of its own, it is written as JSON text."""
        return "json" if not self.values else "value" if self.is_single else ["value"]

    # In a flat table

    @cached_property
    def column_names(self) -> list[str]:
        return [self.question.name]

    def flatten(self, answer: Any) -> list[Any]:
        return [answer]

    def unflatten(self, values: list[Any]) -> Any:
        return values[0]

    def parse_value(self, cell: str) -> Any:
        """One column's value as it is typed or exported, or None for a blank."""
        return typed.read_value(self.question.name, cell, self.labels, self.yes is not None)

    def parse(self, cells: Mapping[str, str], subject: Subject) -> Any:
        """The answer in a row's cells, which are named for the question or its columns, or None."""
        return self.parse_value(cells.get(self.question.name, ""))

    # For a language model

    def answer_form(self) -> str:
        """What an answer is in JSON, in words. The prompt lists the options, or else the values, after it."""
        return "one of these values" if self.is_single else "a JSON value"

    def answer_schema(self) -> dict[str, Any]:
        """The JSON Schema of an answer, or {} for none. It may allow more than `check` does.

        It must keep to what servers enforce: an object requires all its keys, and takes no others.
        """
        return enum_schema(self.values) if self.is_single else {}

    # In words

    @cached_property
    def labels(self) -> dict[int | str, str]:
        return {value: str(value) for value in self.values} | {
            o.value: o.label for o in self.question.options
        }

    def describe(self, answer: Any, subject: Subject) -> str | Excerpt:
        return " to ".join(
            self.labels.get(value, str(value)) for value in dict.fromkeys(self.flatten(answer))
        )

    def highlights(self, answer: Any) -> list[Highlight]:
        """What a page can show in the text, in place of `describe`."""
        return []
