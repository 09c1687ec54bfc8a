"""How simulated people answer. Imports no Django."""

import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from annotation.formats.records import ItemRecord
from annotation.protocols import Answers, Protocol, Question, Subject
from annotation.protocols.revision import suggest_revisions
from qc.loop.plan import Plan

# Under confusable errors the longest fifth of the items draws three fifths of the mistakes.
HARD, EASY = 3.0, 0.5
# Reviewers' rates of error, as shares of an annotator's.
INSPECTOR_ERRORS, EXPERT_ERRORS = 0.4, 0.2
# The share of those who were right after all that dispute the reference.
DISPUTING = 0.5


def reviewers(accuracy: float) -> tuple[float, float]:
    """How often an inspector and the expert are right, beside annotators who are right this often."""
    return 1 - (1 - accuracy) * INSPECTOR_ERRORS, 1 - (1 - accuracy) * EXPERT_ERRORS


def appeal(count: float, gap: int) -> float:
    """Of a wrong label. Similar ones stand close together among the options, and common ones come to mind."""
    return (count + 1) / max(gap, 1) ** 2


@dataclass(frozen=True)
class Person:
    name: str
    role: str
    # None for someone who answers at random.
    accuracy: float | None


class World:
    """The truth, which only simulated people and the final scoring may see."""

    def __init__(
        self, protocol: Protocol, plan: Plan, items: list[ItemRecord], *, confusable: bool, seed: int
    ) -> None:
        self.protocol, self.plan, self.confusable, self.seed = protocol, plan, confusable, seed
        self.items = {item.key: item for item in items}
        self.truth = {item.key: self._label(item) for item in items}
        self._frequency = Counter(
            (name, str(v)) for label in self.truth.values() for name, v in label.items()
        )
        by_length = sorted(items, key=lambda item: len(item.tokens))
        self._hard = {item.key for item in by_length[len(items) - len(items) // 5 :]}

    def is_right(self, key: str, answers: Mapping[str, Any]) -> bool:
        return self.plan.agree(self.protocol, answers, self.truth[key])

    def answer(self, person: Person, key: str) -> Answers:
        """Asked about the same item again, a person makes the same mistake."""
        chance = random.Random(f"{self.seed}:{person.name}:{key}")
        truth = self.truth[key]
        if person.accuracy is None:
            details = {q.name for q in self.protocol.questions if q.rules.is_detail}
            return self._complete(key, {name: truth[name] for name in details & truth.keys()}, chance)
        difficulty = (HARD if key in self._hard else EASY) if self.confusable else 1
        if chance.random() >= (1 - person.accuracy) * difficulty:
            return truth
        question = chance.choice(
            [q for q in self.protocol.questions if q.name in truth and not q.rules.is_detail] or [None]
        )
        slip = {question.name: self._mistake(key, question, chance)} if question else {}
        return self._complete(key, truth | slip, chance)

    def rework(
        self, person: Person, key: str, own: Answers, reference: Answers, round_: int
    ) -> Answers | None:
        """Mostly the reference. None is a dispute."""
        chance = random.Random(f"{self.seed}:{person.name}:{key}:{round_}")
        if person.accuracy is None:
            return self._complete(key, {}, chance)
        if self.is_right(key, own) and chance.random() < DISPUTING:
            return None
        return reference if chance.random() < person.accuracy else own

    def _mistake(self, key: str, question: Question, chance: random.Random) -> Any:
        right = self.truth[key][question.name]
        slips = question.rules.slips(right, self._subject(key))
        found = [(one, gap) for one, gap in slips if not self.plan.same(question, one, right)]
        wrong, gaps = zip(*found or [(right, 0)], strict=True)
        if not self.confusable:
            return chance.choice(wrong)
        counts = [self._frequency[question.name, str(one)] for one in wrong]
        return chance.choices(wrong, list(map(appeal, counts, gaps)))[0]

    def _label(self, item: ItemRecord) -> Answers:
        """The final label, with a tie broken and a gap filled, so that it is a valid answer."""
        assert item.final
        known = {name: value for given in item.judgements for name, value in given.answers.items()}
        known |= {name: tied[0] for name, tied in item.final.ties.items()} | item.final.answers
        return self._complete(item.key, known, random.Random(item.key))

    def _complete(self, key: str, known: Answers, chance: random.Random) -> Answers:
        """Answer each question that is asked: as known, or else at random."""
        answers: Answers = {}
        for question in self.protocol.questions:
            if not question.is_asked(answers):
                continue
            if question.name in known:
                answers[question.name] = known[question.name]
            elif question.rules.is_detail:
                answers[question.name] = self._detail(self.items[key], question, answers)
            else:
                answers[question.name] = chance.choice(self._possible(key, question))
        return answers

    def _detail(self, item: ItemRecord, question: Question, answers: Answers) -> Any:
        cuts = suggest_revisions(item.tokens, item.spans, item.meta) if question.suggest else {}
        offered = [cuts[answers[parent]].kept for parent in question.show_if if answers[parent] in cuts]
        return offered[0] if offered else self._possible(item.key, question)[0]

    def _possible(self, key: str, question: Question) -> list[Any]:
        return question.rules.possible(self._subject(key))

    def _subject(self, key: str) -> Subject:
        item = self.items[key]
        return Subject(self.protocol.marks, item.spans, item.tokens)
