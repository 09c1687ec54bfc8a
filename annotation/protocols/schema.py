"""The one description of a protocol that pages, validation, exports and statistics all read."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import not_
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from annotation.protocols.kinds import KINDS, Kind
from annotation.protocols.parts import (
    Mark,
    Mistake,
    Name,
    Part,
    QuestionKeys,
    Required,
    Spans,
    Text,
    Value,
    revised_spans,
)
from annotation.protocols.places import KeyPath
from annotation.protocols.selectors import BY_NAME, Selector

CONFIDENCES = (1, 2, 3, 4, 5)
MOST_CONTEXT = 5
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


class Question(QuestionKeys):
    @field_validator("kind")
    @classmethod
    def _known(cls, kind: str) -> str:
        if kind not in KINDS:
            *others, last = map(repr, KINDS)
            raise ValueError(f"this must be {', '.join(others)} or {last}")
        return kind

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _refuse(self.rules.complete())
        return self

    @cached_property
    def rules(self) -> Kind:
        """All that depends on the kind of question."""
        return KINDS[self.kind](self)

    @property
    def values(self) -> list[int | str]:
        return self.rules.values

    @property
    def column_names(self) -> list[str]:
        return self.rules.column_names

    def is_asked(self, answers: Mapping[str, Any]) -> bool:
        return all(answers.get(parent) in values for parent, values in self.show_if.items())

    def label_of(self, value: Any) -> str:
        return self.rules.labels.get(value, str(value))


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
    """Keys that release 0.1 lacks are left out of a dump while unset, so that it can read the rest."""

    version: Literal[1] = 1  # The file format's, not the protocol's.
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$", max_length=60)]
    title: Required
    summary: Text = ""
    items: Selector = "sentences"
    guidelines: Text = ""
    marks: list[Mark] = Field(default=[], max_length=4)
    questions: list[Question] = Field(min_length=1, max_length=50)
    readings: list[Reading] = []
    # How many sentences before and after an item are shown without asking.
    context: int = Field(default=0, ge=0, le=MOST_CONTEXT, strict=True, exclude_if=not_)
    # The columns of a table that are shown above an item, such as a headline.
    show: list[Required] = Field(default=[], max_length=10, exclude_if=not_)

    @model_validator(mode="before")
    @classmethod
    def _selector_by_name(cls, keys: Any) -> Any:
        return {"items": selector_of(str(keys.get("name")))} | keys if isinstance(keys, dict) else keys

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
            if twice := names & taken:
                yield ("questions", index, "name"), f"an earlier question uses the name {min(twice)!r}"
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

    @property
    def tolerances(self) -> set[str]:
        """The settings of a quality plan that bear on whether its answers agree."""
        return {name for question in self.questions for name in question.rules.tolerances}

    def question(self, name: str) -> Question:
        return next(question for question in self.questions if question.name == name)

    def questions_of(self, kind: str) -> list[Question]:
        return [question for question in self.questions if question.kind == kind]

    def revised_spans(self, question: Question, spans: Spans) -> tuple[Sequence[int], Sequence[int]]:
        return revised_spans(self.marks, question, spans)


def selector_of(protocol: Protocol | str) -> Selector:
    """Functions of release 0.1 take a protocol's name in place of the protocol."""
    return BY_NAME.get(protocol, "sentences") if isinstance(protocol, str) else protocol.items


def _condition_mistakes(
    path: KeyPath, condition: Mapping[str, list[Any]], earlier: Mapping[str, Question]
) -> Iterator[Mistake]:
    for name, values in condition.items():
        parent = earlier.get(name)
        if parent is None or not parent.rules.is_single:
            yield (*path, name), f"{name!r} is no earlier choice, binary or ordinal question"
        elif not values or any(value not in parent.values for value in values):
            yield (*path, name), f"the values of {name!r} are {parent.values}, not {values}"
