"""What each line of a JSONL export may hold."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct

from annotation.formats.records import SentenceRecord
from annotation.protocols import Protocol, Spans, Subject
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
Count = Annotated[int, Meta(ge=0, lt=2**31)]
# Release 0.1 stored a hash as the position of a table's sentence.
Position = Annotated[int, Meta(ge=0, lt=2**62)]
Aggregation = Literal["majority", "ridit", "dawid-skene"]
Person = Annotated[str, Meta(min_length=1, max_length=150)]
Name = Annotated[str, Meta(min_length=1, max_length=400)]


def _check_moment(text: str | None) -> None:
    try:
        if text is not None and not 1900 < datetime.fromisoformat(text).year < 3000:
            raise ValueError
    except ValueError:
        raise ValueError("`created` is no ISO 8601 time between the years 1900 and 3000") from None


class Part(Struct, forbid_unknown_fields=True):
    """Fields stand in the order of the matching record's. msgspec copies an empty default for each use."""


class Header(Part, tag="header"):
    format: Literal["vendler"]
    version: int
    protocol: dict[str, Any]
    study: dict[str, Any] = {}


class Stopping(Struct):
    """The rule of a study that asks until sure, by the names of its settings."""

    certainty: Annotated[float, Meta(gt=0, le=1)]
    least_replicas: Annotated[int, Meta(ge=1)]
    replicas: Annotated[int, Meta(ge=2)]


class Settings(Struct):
    """What a copy takes from the header's `study`. Release 0.1 wrote only the current guidelines."""

    guidelines: str | None = None
    earlier_guidelines: Annotated[list[str], Meta(max_length=10_000)] = []
    aggregation: Aggregation | None = None
    stopping: Stopping | None = None


class Sentence(Part):
    document: Annotated[str, Meta(min_length=1)]
    position: Position
    tokens: Annotated[list[str], Meta(min_length=1)]
    glued: list[Count] = []
    name: str = ""
    split: str = ""
    genre: str = ""
    source: dict[str, Any] = {}


class SentenceLine(Sentence, tag="sentence"):
    pass


class Judgement(Part):
    annotator: Person
    answers: dict[str, Any]
    confidence: dict[str, int] = {}
    notes: dict[str, Any] = {}
    level: Level = "annotation"
    round: Annotated[int, Meta(ge=0, lt=2**15)] = 1
    standing: Literal["current", "superseded", "surplus", "pending", "excluded", "withdrawn", "machine"] = (
        "current"
    )
    role: Literal["annotator", "inspector", "expert", "manager", "machine"] = "annotator"
    seconds: float | None = None
    created: str | None = None
    guidelines: Count | None = None
    pseudonymous: bool = False
    ridits: dict[str, float] = {}

    def __post_init__(self) -> None:
        _check_moment(self.created)


class Gold(Part):
    answers: dict[str, Any]
    explanation: str = ""


class Flag(Part):
    annotator: Person
    comment: str
    resolved: bool = False
    created: str | None = None

    def __post_init__(self) -> None:
        _check_moment(self.created)


class Final(Part):
    answers: dict[str, Any]
    level: str
    ties: dict[str, list[Any]] = {}
    probability: dict[str, float] = {}
    notes: dict[str, Any] = {}


class Item(Part, tag="item"):
    key: Name
    # The place of its first sentence, which must be the nearest sentence line above.
    document: str
    position: int
    spans: dict[str, list[int]]
    second_sentence: Sentence | None = None
    meta: dict[str, Any] = {}
    judgements: list[Judgement] = []
    gold: Gold | None = None
    flags: list[Flag] = []
    final: Final | None = None
    withdrawn: Literal["", "faulty", "manager", "import"] = ""
    # They follow from the tokens, so an import passes over them.
    offsets: Raw = Raw()


class End(Part, tag="end"):
    sentences: int
    items: int


def check_glued(sentence: Sentence | SentenceRecord) -> None:
    if sentence.glued and max(sentence.glued) >= len(sentence.tokens):
        raise ValueError("`glued` names a token that the sentence does not have")


class Checker:
    """Checks spans and answers as imports do: an answer or rating may be missing, and bounds may cross."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.span_names = protocol.span_names
        self.extents = [(mark.name, mark.extent) for mark in protocol.marks if mark.extent]
        self.questions = {question.name: question.rules for question in protocol.questions}

    def spans(self, spans: Spans, length: int) -> None:
        for name in self.span_names:
            if name not in spans:
                raise ValueError(f"the span {name!r} is missing")
        for name, indices in spans.items():
            if not indices:
                raise ValueError(f"the span {name!r} is empty")
            if len(indices) > 1 and indices != sorted(set(indices)):
                raise ValueError(f"the span {name!r} must list its tokens in order, each once")
            if indices[0] < 0 or indices[-1] >= length:
                raise ValueError(f"the span {name!r} lies outside the item's tokens, 0 to {length - 1}")
        for name, extent in self.extents:
            if set(spans[name]).difference(spans[extent]):
                raise ValueError(f"the span {name!r} lies outside {extent!r}")

    def answers(self, answers: Mapping[str, Any], spans: Spans, tokens: Sequence[str] = ()) -> None:
        subject = Subject(self.protocol.marks, spans, tokens)
        for name, answer in answers.items():
            if name not in self.questions:
                raise ValueError(f"the protocol has no question {name!r}")
            self.questions[name].check_imported(answer, subject)

    def confidence(self, confidence: Mapping[str, int]) -> None:
        for name, rating in confidence.items():
            if name not in self.questions:
                raise ValueError(f"the protocol has no question {name!r}")
            if rating not in CONFIDENCES:
                raise ValueError(f"the confidence in {name!r} is not from 1 to 5")
