"""The keys of a protocol's marks, options and questions."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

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


def _is_unset(value: Any) -> bool:
    return value is None


Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
Text = Annotated[str, AfterValidator(_storable)]
Required = Annotated[str, Field(min_length=1), AfterValidator(_storable)]
Value = Annotated[int | str, BeforeValidator(_option_value)]
Mistake = tuple[KeyPath, str]
Measurement = Literal["nominal", "ordinal", "interval"]
Spans = Mapping[str, Sequence[int]]

# The page keeps f, g, h, s and u for flag, guidelines, history, skip and undo.
OPTION_KEYS = "1234567890qwertyiopadjklzxcvbnm"
MAX_OPTIONS = 500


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


class QuestionKeys(Part):
    name: Name
    kind: str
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
    # Of the options chosen, the spans marked or the characters typed. Left out of a dump while unset.
    least: int | None = Field(default=None, ge=0, strict=True, exclude_if=_is_unset)
    most: int | None = Field(default=None, ge=1, strict=True, exclude_if=_is_unset)


def revised_spans(
    marks: Sequence[Mark], question: QuestionKeys, spans: Spans
) -> tuple[Sequence[int], Sequence[int]]:
    """The tokens that a revision chooses from, and those that it must keep."""
    mark = next(mark for mark in marks if mark.name == question.revises)
    return spans[mark.extent or mark.name], spans[mark.name]
