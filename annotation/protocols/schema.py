"""The one description of a protocol that pages, validation, exports and statistics all read."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from annotation.protocols.places import KeyPath


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    return text


def _option_value(value: Any) -> Any:
    if type(value) is int and abs(value) < 2**53:  # Beyond that, a browser would round it.
        return value
    if type(value) is str and 0 < len(value) <= 200 and value == value.strip():
        return _storable(value)
    raise ValueError("a value is a whole number, or a short text in quotes with no space around it")


Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
Text = Annotated[str, AfterValidator(_storable)]
Required = Annotated[str, Field(min_length=1), AfterValidator(_storable)]
Value = Annotated[int | str, BeforeValidator(_option_value)]
Mistake = tuple[KeyPath, str]
Measurement = Literal["nominal", "ordinal", "interval"]
Spans = Mapping[str, Sequence[int]]

CONFIDENCES = (1, 2, 3, 4, 5)
# The page keeps f, g, h, s and u for flag, guidelines, history, skip and undo.
OPTION_KEYS = "1234567890qwertyiopadjklzxcvbnm"
# In a prompt, help or reading, the page replaces {mark_name} with the highlighted words.
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Mistakes(ValueError):
    """What is wrong with a part of a protocol, each with the path of its key below that part."""

    def __init__(self, found: list[Mistake]) -> None:
        self.found = found
        super().__init__("; ".join(message for _, message in found))


def _refuse(mistakes: Iterable[Mistake]) -> None:
    if found := list(mistakes):
        raise Mistakes(found)


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Mark(Part):
    """A named span that is highlighted in the sentence."""

    name: Name
    label: Required
    # A wider span that belongs to the mark, such as the whole event of a predicate.
    extent: Name | None = None


class Option(Part):
    value: Value
    label: Text = ""
    help: Text = ""
    key: str = ""


class Question(Part):
    name: Name
    kind: Literal["choice", "binary", "ordinal", "range", "revision"]
    prompt: Required
    help: Text = ""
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
            _refuse(self._revision_mistakes())
            return self
        if self.kind == "binary" and not self.options:
            self.options = [Option(value=1, label="Yes", key="y"), Option(value=0, label="No", key="n")]
        self.level = self.level or ("ordinal" if self.kind in ("ordinal", "range") else "nominal")
        _refuse(self._option_mistakes())
        self._assign_keys()
        return self

    def _revision_mistakes(self) -> Iterator[Mistake]:
        if self.revises is None:
            yield ("revises",), "a revision must name the mark that it revises"
        if self.options:
            yield ("options",), "a revision takes no options"

    def _option_mistakes(self) -> Iterator[Mistake]:
        for key in ("revises", "suggest"):
            if getattr(self, key):
                yield (key,), "only a revision takes this key"
        if not 2 <= len(self.options) <= len(OPTION_KEYS):
            yield ("options",), f"this kind of question needs 2 to {len(OPTION_KEYS)} options"
            return
        if self.kind == "binary" and set(self.values) != {0, 1}:
            yield ("options",), 'a binary question has the values 1 and 0; for others, use kind = "choice"'
        if self.level == "interval" and not all(isinstance(value, int) for value in self.values):
            yield ("level",), "the interval level needs whole numbers as option values"
        for index, option in enumerate(self.options):
            earlier = self.options[:index]
            if any(str(other.value).casefold() == str(option.value).casefold() for other in earlier):
                yield ("options", index, "value"), "an earlier option has the same value"
            if option.key and option.key not in set(OPTION_KEYS):
                yield ("options", index, "key"), "a key is a digit or a small letter but f, g, h, s and u"
            elif option.key and any(other.key == option.key for other in earlier):
                yield ("options", index, "key"), "an earlier option has the same key"

    def _assign_keys(self) -> None:
        chosen = {option.key for option in self.options}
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
    text: Required


@dataclass(frozen=True)
class Column:
    """One value of a question in a flat table: a range has two, its bounds."""

    name: str
    question: Question


class Protocol(Part):
    # Of the file format.
    version: Literal[1] = 1
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$", max_length=60)]
    title: Required
    summary: Text = ""
    guidelines: Text = ""
    marks: list[Mark] = Field(default=[], max_length=4)
    questions: list[Question] = Field(min_length=1, max_length=50)
    readings: list[Reading] = []

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        _refuse([*self._name_mistakes(), *self._reference_mistakes(), *self._placeholder_mistakes()])
        return self

    def _name_mistakes(self) -> Iterator[Mistake]:
        spans: set[str] = set()
        for index, mark in enumerate(self.marks):
            for key, name in (("name", mark.name), ("extent", mark.extent)):
                if name in spans:
                    yield ("marks", index, key), f"another mark or extent is named {name!r}"
                if name:
                    spans.add(name)
        taken: set[str] = set()
        for index, question in enumerate(self.questions):
            names = {question.name, *question.column_names}
            if names & taken:
                yield (
                    ("questions", index, "name"),
                    f"an earlier question uses the name {min(names & taken)!r}",
                )
            taken |= names

    def _reference_mistakes(self) -> Iterator[Mistake]:
        earlier: dict[str, Question] = {}
        for index, question in enumerate(self.questions):
            yield from _condition_mistakes(("questions", index, "show_if"), question.show_if, earlier)
            if question.revises and not any(m.name == question.revises and m.extent for m in self.marks):
                yield ("questions", index, "revises"), "this must name a mark that has an extent"
            earlier[question.name] = question
        for index, reading in enumerate(self.readings):
            condition = {name: [value] for name, value in reading.when.items()}
            yield from _condition_mistakes(("readings", index, "when"), condition, earlier)

    def _placeholder_mistakes(self) -> Iterator[Mistake]:
        texts: dict[KeyPath, str] = {("readings", i, "text"): r.text for i, r in enumerate(self.readings)}
        for index, question in enumerate(self.questions):
            texts["questions", index, "prompt"] = question.prompt
            texts["questions", index, "help"] = question.help
            for number, option in enumerate(question.options):
                texts["questions", index, "options", number, "help"] = option.help
        marks = [mark.name for mark in self.marks]
        for path, text in texts.items():
            for name in sorted(set(PLACEHOLDER.findall(text)) - set(marks)):
                yield path, f"{{{name}}} names no mark. The marks are: {', '.join(marks) or 'none'}"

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


def _condition_mistakes(
    path: KeyPath, condition: Mapping[str, list[Any]], earlier: Mapping[str, Question]
) -> Iterator[Mistake]:
    for name, values in condition.items():
        parent = earlier.get(name)
        if parent is None or parent.kind in ("range", "revision"):
            yield (*path, name), f"{name!r} is no earlier choice, binary or ordinal question"
        elif not values or any(value not in parent.values for value in values):
            yield (*path, name), f"the values of {name!r} are {parent.values}, not {values}"
