"""Items' current judgements, without their text, and how they compare with the reference."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from msgspec.json import decode

from annotation.formats.records import FinalLabel, GoldRecord, ItemRecord, JudgementRecord
from annotation.models import Gold, Judgement, Level
from annotation.models.work import CURRENT
from annotation.protocols import Answers, Protocol
from annotation.sql import bulk
from qc.final_labels import REVIEWS, reference
from qc.loop.plan import Plan

OWN_WORK = (Level.ANNOTATION, Level.REWORK)


@dataclass(slots=True)
class Given(JudgementRecord):
    id: int = 0
    member: int = 0
    # The answers as they are stored.
    text: str = ""


@dataclass(slots=True)
class Case:
    protocol: Protocol
    plan: Plan
    # Oldest first.
    judgements: list[Given]
    gold: GoldRecord | None = None
    # What `agrees` has found. The cases of one load share it, since most have the same answers as another.
    known: dict[Any, bool | None] = field(default_factory=dict, compare=False, repr=False)

    def at(self, *levels: str) -> list[Given]:
        return [given for given in self.judgements if given.level in levels]

    def only(self, *levels: str) -> "Case":
        """The item as it would be with these levels alone."""
        return Case(self.protocol, self.plan, self.at(*levels), self.gold, self.known)

    def work_of(self, member_id: int) -> list[Given]:
        """The member's annotation, then each rework of it."""
        return [given for given in self.at(*OWN_WORK) if given.member == member_id]

    def reference(self, member_id: int | None = None) -> FinalLabel | None:
        """What the reviewers hold to be right. A member is never measured against their own word."""
        others: list[JudgementRecord] = [given for given in self.judgements if given.member != member_id]
        return reference(self.protocol, ItemRecord("", [], {}, {}, others, self.gold), self.plan)

    def agrees(self, given: Given) -> bool | None:
        """None while there is no reference, or the reviewers are split."""
        if self.gold or not given.text:
            return self._agrees(given)
        reviews = [(j.member, j.level, j.text) for j in self.at(*REVIEWS) if j.member != given.member]
        if (key := (given.text, *reviews)) not in self.known:
            self.known[key] = self._agrees(given)
        return self.known[key]

    def _agrees(self, given: Given) -> bool | None:
        label = self.reference(given.member)
        return None if label is None or label.ties else self.same(given.answers, label.answers)

    def same(self, answers: Answers, others: Answers) -> bool:
        return self.plan.agree(self.protocol, answers, others)


def load_cases(protocol: Protocol, plan: Plan, item_ids: Iterable[int]) -> dict[int, Case]:
    known: dict[Any, bool | None] = {}
    cases = {item: Case(protocol, plan, [], None, known) for item in item_ids}
    for chunk in bulk.chunks(cases, 2000):
        current = Judgement.objects.filter(item__in=bulk.ids(chunk), standing=CURRENT)
        rows = current.order_by("pk").values_list("pk", "item", "member", "level", "round", "answers")
        for pk, item, member, level, round_, answers in bulk.fetch(rows):
            given = Given(
                str(member), decode(answers), level=level, round=round_, id=pk, member=member, text=answers
            )
            cases[item].judgements.append(given)
        for item, answers in Gold.objects.filter(item__in=bulk.ids(chunk)).values_list("item", "answers"):
            cases[item].gold = GoldRecord(answers)
    return cases
