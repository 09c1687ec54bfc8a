"""What each line of a JSONL export may hold."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from annotation.protocols import Protocol, Question, Spans
from annotation.protocols.schema import CONFIDENCES

Level = Literal[
    "screening",
    "annotation",
    "check",
    "inspection",
    "expert",
    "rework",
    "adjudication",
    "audit",
    "final_check",
]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Person = Annotated[str, Field(min_length=1, max_length=150)]


def _moment(text: str) -> str:
    if not 1900 < datetime.fromisoformat(text).year < 3000:
        raise ValueError("the year is out of range")
    return text


Moment = Annotated[str, AfterValidator(_moment)]


class Line(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


def _empty(kind: type) -> Any:
    # A plain default would be deep-copied for every line.
    return Field(default_factory=kind)


class Header(Line):
    format: Literal["vendler"]
    version: int
    protocol: Protocol = Field(strict=False)
    study: dict[str, Any] = _empty(dict)


class Sentence(Line):
    document: str = Field(min_length=1, max_length=400)
    position: Count
    tokens: list[str] = Field(min_length=1)
    glued: list[Count] = _empty(list)
    name: str = ""
    split: str = ""
    genre: str = ""
    source: dict[str, Any] = _empty(dict)


class Judgement(Line):
    annotator: Person
    answers: dict[str, Any]
    confidence: dict[str, int] = _empty(dict)
    notes: dict[str, Any] = _empty(dict)
    level: Level = "annotation"
    round: int = Field(default=1, ge=0, lt=2**15)
    standing: Literal["current", "superseded", "surplus", "pending", "excluded"] = "current"
    role: Literal["annotator", "inspector", "expert", "manager"] = "annotator"
    seconds: float | None = None
    created: Moment | None = None
    guidelines: Count | None = None
    pseudonymous: bool = False
    ridits: dict[str, float] = _empty(dict)


class Gold(Line):
    answers: dict[str, Any]
    explanation: str = ""


class Flag(Line):
    annotator: Person
    comment: str
    resolved: bool = False
    created: Moment | None = None


class Final(Line):
    answers: dict[str, Any]
    level: str
    ties: dict[str, list[Any]] = _empty(dict)
    probability: dict[str, float] = _empty(dict)
    notes: dict[str, Any] = _empty(dict)


class Item(Line):
    key: str = Field(min_length=1, max_length=400)
    # Of its first sentence, which is the nearest sentence line above.
    document: str
    position: int
    second_sentence: Sentence | None = None
    spans: dict[str, list[int]]
    meta: dict[str, Any] = _empty(dict)
    judgements: list[Judgement] = _empty(list)
    gold: Gold | None = None
    flags: list[Flag] = _empty(list)
    final: Final | None = None


class End(Line):
    sentences: int
    items: int


class Checker:
    """Checks spans and answers as imports do: an answer or rating may be missing, and bounds may cross."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.span_names = protocol.span_names
        self.questions = {question.name: (question, set(question.values)) for question in protocol.questions}

    def spans(self, spans: Spans, length: int) -> None:
        for name in self.span_names:
            if name not in spans:
                raise ValueError(f"the span {name!r} is missing")
        for name, indices in spans.items():
            if not indices:
                raise ValueError(f"the span {name!r} is empty")
            if list(indices) != sorted(set(indices)):
                raise ValueError(f"the span {name!r} must list its tokens in order, each once")
            if indices[0] < 0 or indices[-1] >= length:
                raise ValueError(f"the span {name!r} lies outside the item's tokens, 0 to {length - 1}")
        for mark in self.protocol.marks:
            if mark.extent and not set(spans[mark.name]) <= set(spans[mark.extent]):
                raise ValueError(f"the span {mark.name!r} lies outside {mark.extent!r}")

    def answers(self, answers: Mapping[str, Any], spans: Spans) -> None:
        for name, answer in answers.items():
            if name not in self.questions:
                raise ValueError(f"the protocol has no question {name!r}")
            question, values = self.questions[name]
            if question.kind == "revision":
                self._revision(question, answer, spans)
                continue
            if question.kind == "range" and not (isinstance(answer, list) and len(answer) == 2):
                raise ValueError(f"the answer to {name!r} is no pair of bounds")
            for value in answer if question.kind == "range" else (answer,):
                if type(value) not in (int, str) or value not in values:
                    raise ValueError(f"{value!r:.40} is no answer to {name!r}, which has {question.values}")

    def confidence(self, confidence: Mapping[str, int]) -> None:
        for name, rating in confidence.items():
            if name not in self.questions:
                raise ValueError(f"the protocol has no question {name!r}")
            if rating not in CONFIDENCES:
                raise ValueError(f"the confidence in {name!r} is not from 1 to 5")

    def _revision(self, question: Question, kept: Sequence[Any], spans: Spans) -> None:
        if not isinstance(kept, list) or set(map(type, kept)) != {int} or kept != sorted(set(kept)):
            raise ValueError(f"{question.name!r} must list the kept token indices in order")
        extent, fixed = self.protocol.revised_spans(question, spans)
        if not set(fixed) <= set(kept) <= set(extent):
            raise ValueError(f"{question.name!r} adds a word or strikes the predicate")
