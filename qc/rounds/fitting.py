"""Which answers still hold under a changed protocol. Imports no Django."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.formats.jsonl_schema import Checker
from annotation.formats.records import ItemRecord, Record, Report
from annotation.protocols import Answers, Protocol, Question
from annotation.protocols.editing import differences, moved_labels

# The standings of the judgements that a copy takes. The others are history, or crowd work that is unsettled.
CARRIED = ("current", "withdrawn", "machine")


@dataclass
class Carrier:
    old: Protocol
    new: Protocol
    # "judgements" carries gold too, and "ignore" neither.
    labels: str
    report: Report
    # The gold that does not fit, each with its item's key and the reason.
    unfit_gold: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._is_same = all(one.is_wording for one in differences(self.old, self.new))
        self._check, self._earlier = Checker(self.new), {q.name: q for q in self.old.questions}

    def records(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            yield self._item(record) if isinstance(record, ItemRecord) else record

    def _item(self, item: ItemRecord) -> ItemRecord:
        carried = replace(item, judgements=[], gold=None, flags=[], exported=True)
        # Nobody in the new study has reported it, so nobody there is asked to decide on it.
        carried.withdrawn = item.withdrawn and "manager"
        if item.gold and self.labels != "ignore":
            try:
                carried.gold = replace(item.gold, answers=self._fitted(item.gold.answers, item))
            except ValueError as error:
                gold = {"answers": item.gold.answers, "explanation": item.gold.explanation}
                self.unfit_gold.append({"key": item.key, "reason": str(error), **gold})
        for judgement in item.judgements if self.labels == "judgements" else ():
            if judgement.standing not in CARRIED:
                self.report.counts["Judgements left out, as they do not count"] += 1
                continue
            try:
                answers = self._fitted(judgement.answers, item)
            except ValueError:
                self.report.warn("judgements do not fit the new protocol, and were left out", item.key)
                continue
            rated = {name: rating for name, rating in judgement.confidence.items() if name in answers}
            carried.judgements.append(replace(judgement, answers=answers, confidence=rated, guidelines=None))
        return carried

    def _fitted(self, answers: Answers, item: ItemRecord) -> Answers:
        """Without the answers to questions that are no longer asked. Raises ValueError if others fail."""
        if self._is_same:
            return answers
        kept: Answers = {}
        for question in (question for question in self.new.questions if question.is_asked(kept)):
            name, earlier = question.name, self._earlier.get(question.name)
            if name in answers:
                if earlier and _shape(earlier) != _shape(question):
                    raise ValueError(f"{name!r} is now another kind of question")
                if earlier and any(moved_labels(earlier, question)):
                    raise ValueError(f"an option of {name!r} now has the label that another had")
                self._check.answers({name: answers[name]}, item.spans, item.tokens)
                kept[name] = answers[name]
            elif not (earlier and earlier.is_asked(answers)):  # An imported label may have had this gap.
                raise ValueError(f"it has no answer to the question {name!r}")
        if not kept:
            raise ValueError("it answers none of the questions")
        return kept


def _shape(question: Question) -> str:
    """A choice can become a scale, and keep its answers."""
    return "" if question.rules.is_single else question.kind
