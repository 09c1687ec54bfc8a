"""The loop in miniature, for when a simulation is too slow: labels are numbers, and there is no database.

It shares the stopping rule, the samples' sizes, the audit's rule and the estimator with real studies. It has
no screening, guidance or fresh samples, and removes nobody. Imports no Django.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import eq
from typing import Any, NamedTuple

from qc.loop.plan import Plan, share_of
from qc.loop.reporting.estimator import Estimate
from qc.loop.reporting.evidence import Basis, Check, Evidence, Finding, Label
from qc.loop.review.bounds import audit_outcome
from qc.loop.simulation.people import DISPUTING, EASY, HARD, appeal
from qc.stats.certainty import posterior
from qc.stats.stopping import Rule, inspections_wanted, is_disputed, wanted

HARD_SHARE = (1 - EASY) / (HARD - EASY)


@dataclass(frozen=True)
class Setting:
    # How many items truly have each label, in the order of the options.
    counts: Sequence[int]
    annotators: int
    # How often each is right. Managers are as good as the expert.
    annotator: float
    inspector: float
    expert: float
    confusable: bool = False


class Result(NamedTuple):
    # By level.
    judgements: Counter[str]
    first_pass: float
    final: float
    estimate: Estimate | None


@dataclass(slots=True, eq=False)
class _Item:
    truth: int
    hard: bool
    # By annotator: their annotation, and their last word.
    first: dict[int, int] = field(default_factory=dict)
    last: dict[int, int] = field(default_factory=dict)
    inspections: list[int] = field(default_factory=list)
    # The expert's answer, which is the same whenever they are asked.
    ruling: int | None = None
    referred: bool = False
    review_weight: float = 0
    audit: int | None = None
    lot: int = 0

    def reference(self) -> int | None:
        if self.ruling is not None:
            return self.ruling
        return _majority(self.inspections) if self.inspections else self.audit


def _majority(answers: Sequence[int]) -> int | None:
    """None for a tie."""
    if 2 * answers.count(answers[0]) > len(answers):
        return answers[0]
    (best, most), (_, next_most) = Counter(answers).most_common(2)
    return best if most > next_most else None


def run(setting: Setting, plan: Plan | None, quota: Rule, seed: int) -> Result:
    """One study. Without a plan, nobody checks the annotations."""
    return _Model(setting, quota, seed).run(plan)


class _Model:
    def __init__(self, setting: Setting, quota: Rule, seed: int) -> None:
        self.setting, self.quota, self.chance = setting, quota, random.Random(seed)
        self.spent, self.evidence = Counter[str](), Evidence()
        labels = range(len(setting.counts))
        # By true label: how much each label appeals to someone who errs.
        self.slips = [
            [
                0 if n == true else appeal(setting.counts[n], abs(n - true)) if setting.confusable else 1
                for n in labels
            ]
            for true in labels
        ]
        self.record = self._record()
        truths = [label for label, count in enumerate(setting.counts) for _ in range(count)]
        self.chance.shuffle(truths)
        self.items = [_Item(truth, self.chance.random() < HARD_SHARE) for truth in truths]

    def run(self, plan: Plan | None) -> Result:
        work = self._annotate(plan.stages if plan else 1)
        first_pass = self._share_right(next(iter(item.first.values())) for item in self.items)
        estimate = self._review(plan, work) if plan else None
        return Result(self.spent, first_pass, self._share_right(map(self._label, self.items)), estimate)

    def _share_right(self, labels: Iterable[int | None]) -> float:
        return sum(map(eq, labels, (item.truth for item in self.items))) / len(self.items)

    def _answer(self, item: _Item, accuracy: float) -> int:
        errors = 1 - accuracy
        if self.setting.confusable:
            on_hard = min(errors * HARD, 1)
            errors = on_hard if item.hard else (errors - HARD_SHARE * on_hard) / (1 - HARD_SHARE)
        if self.chance.random() >= errors:
            return item.truth
        return self.chance.choices(range(len(self.slips)), self.slips[item.truth])[0]

    # Annotation

    def _record(self) -> dict[str, Any]:
        """What Dawid-Skene would learn of the average annotator, in the form that `posterior` reads."""
        right = min(max(self.setting.annotator, 0.001), 0.999)
        by_truth = [[(1 - right) * slip / sum(row) or right for slip in row] for row in self.slips]
        return {
            "prior": [math.log(count + 1) for count in self.setting.counts],
            "people": {},
            "average": [list(map(math.log, given)) for given in zip(*by_truth, strict=True)],
        }

    def _odds(self, answers: Iterable[int]) -> list[float]:
        return posterior(self.record, [("", answer) for answer in answers])

    def _annotate(self, stages: int) -> dict[tuple[int, int], list[_Item]]:
        """Annotators take turns. Return the items by stage and annotator."""
        quota, people = self.quota, max(self.setting.annotators, self.quota.most)
        work, turn, sure = defaultdict(list), 0, 1.0
        for number, item in enumerate(self.items):
            while len(item.first) < wanted(quota, len(item.first), sure):
                turn = (turn + 1) % people
                item.first[turn] = item.last[turn] = self._answer(item, self.setting.annotator)
                work[number * stages // len(self.items), turn].append(item)
                if quota.certainty and len(item.first) >= quota.least:
                    sure = max(self._odds(item.first.values()))
            self.spent["annotation"] += len(item.first)
            if is_disputed(quota, len(item.first), sure):
                self._refer(item)
        return work

    def _label(self, item: _Item) -> int | None:
        if (reference := item.reference()) is not None:
            return reference
        answers = list(item.last.values())
        return (
            max(answers, key=self._odds(answers).__getitem__) if self.quota.certainty else _majority(answers)
        )

    # Review

    def _review(self, plan: Plan, work: dict[tuple[int, int], list[_Item]]) -> Estimate | None:
        passed: dict[int, list[bool]] = {}
        for (_, annotator), items in work.items():
            for start in range(0, len(items), plan.lot_size):
                lot = items[start : start + plan.lot_size]
                for item in lot:
                    item.lot = len(passed)
                sample = self._inspect(plan, lot)
                passed[len(passed)] = [item.first[annotator] == _inspected_as(item) for item in sample]
                self._gate(plan, annotator, sample)
                self._audit(plan, annotator, [item for item in lot if item.reference() is None])
        for item in self.items:
            if self._label(item) is None:
                self._refer(item)
        checked = set(self._draw(self.items, plan.final_check))
        for item in self.items:
            label = _describe(item)
            self.evidence.add(self._check(item, label) if item in checked else label)
            if item.inspections:
                self.evidence.add_inspections(list(item.first.values()), item.inspections, eq)
        return self.evidence.estimate(passed) if checked else None

    def _draw(self, items: list[_Item], share: float) -> list[_Item]:
        return self.chance.sample(items, share_of(len(items), share))

    def _ask_expert(self, item: _Item, level: str) -> None:
        self.spent[level] += 1
        if item.ruling is None:
            item.ruling = self._answer(item, self.setting.expert)

    def _refer(self, item: _Item) -> None:
        if not item.referred:
            item.referred = True
            self._ask_expert(item, "adjudication")

    def _inspect(self, plan: Plan, lot: list[_Item]) -> list[_Item]:
        sample = self._draw(lot, plan.inspect)
        for item in sample:
            own, theirs, most = list(item.last.values()), item.inspections, plan.inspectors
            while len(theirs) < (inspections_wanted(own, theirs, most, eq) if plan.sequential else most):
                theirs.append(self._answer(item, self.setting.inspector))
                self.spent["inspection"] += 1
        reviewed = self._draw(sample, plan.expert)
        for item in reviewed:
            if not item.review_weight:
                item.review_weight = len(sample) / len(reviewed)
                self._ask_expert(item, "expert")
        for item in sample:
            if item.reference() is None:
                self._refer(item)
        return sample

    def _gate(self, plan: Plan, annotator: int, sample: list[_Item]) -> None:
        for round_ in range(plan.rounds + 1):
            differing = [item for item in sample if item.last[annotator] != item.reference()]
            if not differing or (len(sample) - len(differing)) / len(sample) >= plan.gate:
                return
            for item in (item for item in differing if not item.referred):
                was_right, reference = item.last[annotator] == item.truth, item.reference()
                if round_ == plan.rounds or (was_right and self.chance.random() < DISPUTING):
                    self._refer(item)
                    continue
                self.spent["rework"] += 1
                if reference is not None and self.chance.random() < self.setting.annotator:
                    item.last[annotator] = reference

    def _audit(self, plan: Plan, annotator: int, rest: list[_Item]) -> None:
        self.chance.shuffle(rest)
        size, agreed, checked = plan.audit_size(len(rest)), 0, 0
        for _ in range(plan.audit_draws):
            for item in rest[checked : checked + size]:
                item.audit = self._answer(item, self.setting.expert)
                agreed += item.audit == item.first[annotator]
                checked += 1
            record, size = (agreed, checked), checked
            if audit_outcome(record, record, plan.audit_mark, strict=plan.strict_audit) != "flagged":
                break
        self.spent["audit"] += checked

    def _check(self, item: _Item, label: Label) -> Label:
        """The final check. It falls to the expert if the manager has audited the item."""
        by_expert, stood, ruled_before = item.audit is not None, self._label(item), item.ruling is not None
        if by_expert and ruled_before:
            return label
        self.spent["final_check"] += 1
        last_word: int | None = self._answer(item, self.setting.expert)
        finding = Finding.RIGHT
        if last_word != stood:
            item.ruling = last_word if by_expert else item.ruling
            self._ask_expert(item, "adjudication")
            last_word = item.ruling
            if last_word != stood:
                finding = Finding.DISSENT if by_expert else Finding.WRONG
            elif ruled_before:
                finding = Finding.STANDOFF
        return label._replace(final=Check(finding, 1), restored=last_word in _overruled(item))


def _inspected_as(item: _Item) -> int | None:
    majority = _majority(item.inspections)
    return item.ruling if majority is None else majority


def _overruled(item: _Item) -> set[int]:
    return set(item.first.values()) - {_majority(item.inspections)} if item.inspections else set()


def _describe(item: _Item) -> Label:
    if item.reference() is None:
        return Label(Basis.ALONE if len(item.first) == 1 else Basis.OTHER, item.lot)
    first = _majority(item.inspections) if item.inspections else item.audit
    if first is None or (item.ruling is not None and not item.review_weight):
        return Label(Basis.OTHER)
    finding = Finding.RIGHT if item.ruling == first else Finding.DISSENT
    review = Check(finding, item.review_weight) if item.review_weight else None
    if set(item.first.values()) == {first}:
        return Label(Basis.CONFIRMED, review=review)
    if not item.inspections:
        return Label(Basis.OTHER)
    return Label(Basis.CORRECTED, review=review, restored=item.ruling in _overruled(item))
