"""The values that readers yield and writers take."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from annotation.protocols import Answers, Confidence


@dataclass(slots=True)
class SentenceRecord:
    """A sentence, identified within a study by `document` and `position`."""

    document: str
    position: int
    tokens: list[str]
    # Indices of tokens that no space follows.
    glued: list[int] = field(default_factory=list)
    # The source's own id, such as "ewt-dev-12".
    name: str = ""
    split: str = ""
    genre: str = ""
    # Whatever a writer or a model needs of the source, such as its columns. JSON values only.
    source: dict[str, Any] = field(default_factory=dict)
    # On import: the source gives no position. The study knows the sentence by its words, or appends it.
    unplaced: bool = field(default=False, compare=False)


@dataclass(slots=True)
class JudgementRecord:
    annotator: str
    answers: Answers
    confidence: Confidence = field(default_factory=dict)
    # Facts beside the answers: `typed_revision`, `suggestion_changed`, `revised_by_rule`, `explanation`,
    # `restated` for another study's final label, `further` for one asked because the item was open, and
    # `suggested` or `unsuggested`, with a machine's name, for one made with or without its answer in view.
    notes: dict[str, Any] = field(default_factory=dict)
    level: str = "annotation"
    round: int = 1
    # "current", "superseded", "surplus", "pending", "excluded", "withdrawn" or "machine".
    # Only current ones count.
    standing: str = "current"
    # Its author's role, or "machine".
    role: str = "annotator"
    seconds: float | None = None
    created: str | None = None  # ISO 8601
    guidelines: int | None = None
    # On import: `annotator` already is a pseudonym, so exports keep it.
    pseudonymous: bool = False
    # On export, where the writer asks for them: ridit-scored confidences by question.
    ridits: dict[str, float] = field(default_factory=dict)

    @property
    def is_machines(self) -> bool:
        return "machine" in (self.role, self.standing)


@dataclass(slots=True)
class GoldRecord:
    answers: Answers
    explanation: str = ""


@dataclass(slots=True)
class FlagRecord:
    annotator: str
    comment: str
    resolved: bool = False
    created: str | None = None
    pseudonymous: bool = False


@dataclass(slots=True)
class FinalLabel:
    """What an item's judgements come to."""

    # Tied questions, and those that depend on them, are absent.
    answers: Answers
    # The level that settled it.
    level: str
    # By question: the answers that are tied for first place.
    ties: dict[str, list[Any]] = field(default_factory=dict)
    # By question, where the aggregation gives one.
    probability: dict[str, float] = field(default_factory=dict)
    # The notes of a judgement that gave these answers, and under `machine` the one that made it or voted.
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class ItemRecord:
    # Stable for the same source, so that importing twice adds nothing. At most 400 characters.
    key: str
    # One sentence or two.
    sentences: list[SentenceRecord]
    # Sorted indices into `tokens`.
    spans: dict[str, list[int]]
    # What the source says of the item, such as roles or UDS ids. Never sent to annotators. JSON values only.
    meta: dict[str, Any] = field(default_factory=dict)
    judgements: list[JudgementRecord] = field(default_factory=list)
    gold: GoldRecord | None = None
    flags: list[FlagRecord] = field(default_factory=list)
    final: FinalLabel | None = None
    # On import: it comes from one of Vendler's exports, with the judgements that a study held.
    exported: bool = field(default=False, compare=False)
    # On import: its label is the final label of the item that had this key in the exporting study.
    restates: str = field(default="", compare=False)
    # "faulty", "manager" or "import" for an item that is out of its study. Only the JSONL export keeps these.
    withdrawn: str = ""
    # On export: the manager has left it to the study's labelling machine.
    handed_over: bool = field(default=False, compare=False)

    @property
    def tokens(self) -> list[str]:
        return [token for sentence in self.sentences for token in sentence.tokens]


# Readers yield items, and may yield sentences that have none so that the corpus can be written back.
# Writers get every sentence in corpus order, each followed by the items that begin in it.
Record = SentenceRecord | ItemRecord


@dataclass
class Report:
    """What a reader or writer tells the user beside its result."""

    # Figures in the order of their first mention, such as the pairs that each filter removed.
    counts: Counter[str] = field(default_factory=Counter)
    oddities: Counter[str] = field(default_factory=Counter)
    _first: dict[str, str] = field(default_factory=dict)

    def warn(self, what: str, where: str = "", count: int = 1) -> None:
        """Count an oddity. `what` reads on from a number: "rows repeat an earlier pair"."""
        self.oddities[what] += count
        self._first.setdefault(what, where)

    @property
    def warnings(self) -> list[str]:
        return [_worded(what, count, self._first[what]) for what, count in self.oddities.items()]


def _worded(what: str, count: int, where: str) -> str:
    if count == 1:
        return f"1 case: {what}" + (f" ({where})" if where else "")
    return f"{count:,} {what}" + (f" (first: {where})" if where else "")
