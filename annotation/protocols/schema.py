"""The one description of a protocol that pages, validation, exports and statistics all read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, model_validator

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
Value = StrictInt | StrictStr
Measurement = Literal["nominal", "ordinal", "interval"]
Spans = Mapping[str, Sequence[int]]

CONFIDENCES = (1, 2, 3, 4, 5)
# The page keeps f, g, h, s and u for flag, guidelines, history, skip and undo.
OPTION_KEYS = "1234567890qwertyiopadjklzxcvbnm"


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Mark(Part):
    """A named span that is highlighted in the sentence."""

    name: Name
    label: str
    # A wider span that belongs to the mark, such as the whole event of a predicate.
    extent: Name | None = None


class Option(Part):
    value: Value
    label: str = ""
    help: str = ""
    key: str = ""


class Question(Part):
    name: Name
    kind: Literal["choice", "binary", "ordinal", "range", "revision"]
    prompt: str
    help: str = ""
    options: list[Option] = []
    confidence: bool = False
    level: Measurement | None = None
    # Asked only when each named, earlier question has one of the listed values.
    show_if: dict[Name, list[Value]] = {}
    # A revision strikes words from this mark's extent; the mark's own words always stay.
    revises: Name | None = None
    suggest: Literal["eder"] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind == "revision":
            if self.revises is None or self.options:
                raise ValueError("a revision needs `revises` and takes no options")
            return self
        if self.kind == "binary" and not self.options:
            self.options = [Option(value=1, label="Yes", key="y"), Option(value=0, label="No", key="n")]
        if not 2 <= len(self.options) <= len(OPTION_KEYS):
            raise ValueError(f"a {self.kind} question needs 2 to {len(OPTION_KEYS)} options")
        if len({str(value).casefold() for value in self.values}) < len(self.options):
            raise ValueError("two options have the same value")
        if self.kind == "binary" and set(self.values) != {0, 1}:
            raise ValueError("the options of a binary question have the values 1 and 0")
        self.level = self.level or ("ordinal" if self.kind in ("ordinal", "range") else "nominal")
        if self.level == "interval" and not all(isinstance(value, int) for value in self.values):
            raise ValueError("the interval level needs whole numbers as option values")
        self._assign_keys()
        return self

    def _assign_keys(self) -> None:
        chosen = [option.key for option in self.options if option.key]
        if len(set(chosen)) < len(chosen) or not set(chosen) <= set(OPTION_KEYS):
            raise ValueError("option keys are distinct digits or small letters other than f, g, h, s and u")
        free = (key for key in OPTION_KEYS if key not in chosen)
        for option in self.options:
            option.key = option.key or next(free)
            option.label = option.label or str(option.value)

    @property
    def values(self) -> list[int | str]:
        """Option values in scale order."""
        return [option.value for option in self.options]

    @property
    def column_names(self) -> list[str]:
        return [f"{self.name}_lbound", f"{self.name}_ubound"] if self.kind == "range" else [self.name]

    def is_asked(self, answers: Mapping[str, Any]) -> bool:
        return all(answers.get(parent) in values for parent, values in self.show_if.items())

    def label_of(self, value: Any) -> str:
        return next((option.label for option in self.options if option.value == value), str(value))


class Reading(Part):
    """What several answers mean together, in words."""

    when: dict[Name, Value]
    text: str


@dataclass(frozen=True)
class Column:
    """One value of a question in a flat table: a range has two, its bounds."""

    name: str
    question: Question


class Protocol(Part):
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$", max_length=60)]
    title: str
    summary: str = ""
    guidelines: str = ""
    marks: list[Mark] = Field(default=[], max_length=4)
    questions: list[Question] = Field(min_length=1, max_length=50)
    readings: list[Reading] = []

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if len(set(self.span_names)) < len(self.span_names):
            raise ValueError("two marks or extents have the same name")
        earlier: dict[str, Question] = {}
        taken: set[str] = set()
        for question in self.questions:
            names = {question.name, *question.column_names}
            if names & taken:
                raise ValueError(f"question {question.name!r}: its name is already used")
            _check_condition(f"question {question.name!r}: show_if", question.show_if, earlier)
            if question.revises and not any(m.name == question.revises and m.extent for m in self.marks):
                raise ValueError(f"question {question.name!r}: `revises` must name a mark with an extent")
            earlier[question.name] = question
            taken |= names
        for number, reading in enumerate(self.readings, 1):
            _check_condition(f"reading {number}: when", {k: [v] for k, v in reading.when.items()}, earlier)
        return self

    @property
    def span_names(self) -> list[str]:
        """The spans that every item must have."""
        return [name for mark in self.marks for name in (mark.name, mark.extent) if name]

    @cached_property
    def columns(self) -> list[Column]:
        return [Column(name, question) for question in self.questions for name in question.column_names]

    def question(self, name: str) -> Question:
        return next(question for question in self.questions if question.name == name)

    def revised_spans(self, question: Question, spans: Spans) -> tuple[Sequence[int], Sequence[int]]:
        """The tokens that a revision chooses from, and those that it must keep."""
        mark = next(mark for mark in self.marks if mark.name == question.revises)
        return spans[mark.extent or mark.name], spans[mark.name]


def _check_condition(place: str, condition: Mapping[str, list[Any]], earlier: Mapping[str, Question]) -> None:
    for name, values in condition.items():
        parent = earlier.get(name)
        if parent is None or parent.kind in ("range", "revision"):
            raise ValueError(
                f"{place} names {name!r}, which is no earlier choice, binary or ordinal question"
            )
        if not values or any(value not in parent.values for value in values):
            raise ValueError(
                f"{place} gives {name!r} the values {values}, but its options are {parent.values}"
            )
