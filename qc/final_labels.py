"""What an item's judgements come to. Derived on each use, never stored."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from annotation.formats.records import FinalLabel, ItemRecord, JudgementRecord
from annotation.models import Level, Study
from annotation.protocols import Protocol, Question, voting
from annotation.protocols.kinds import Tolerance
from annotation.protocols.voting import Scores
from annotation.suggesting import SUGGESTED, UNSUGGESTED
from qc.machine_part import MachinePart
from qc.weighing import Weigher, by_majority, weigher

# Gold settles an item; else the first of these levels that has answered it; else its annotators.
REVIEWS = (Level.ADJUDICATION, Level.EXPERT, Level.INSPECTION, Level.AUDIT)


# Gives a study's tolerance. The quality loop, which keeps the plans, adds it in `AppConfig.ready()`.
tolerances: list[Callable[[Study], Tolerance]] = []


def by_agreement(plan: Tolerance) -> Weigher:
    """A majority in which answers within the plan's tolerance back each other."""

    def weigh(item: ItemRecord, question: Question, judgements: Sequence[JudgementRecord]) -> Scores:
        exact = by_majority(item, question, judgements)
        backing = [
            (answer, sum(share for other, share in exact if question.rules.same(answer, other, plan)), own)
            for answer, own in exact
        ]
        leaders: Scores = []
        for answer, share, _ in sorted(backing, key=lambda row: (-round(row[1], 9), -row[2])):
            if not any(question.rules.same(answer, leader, plan) for leader, _ in leaders):
                leaders.append((answer, share))
        return leaders

    return weigh


def settler(study: Study, *, people_only: bool = False) -> Callable[[ItemRecord], FinalLabel | None]:
    """The function that gives this study's final labels. With `people_only`, no machine has a part."""
    protocol, weigh, plan = study.protocol, weigher(study, people_only), tolerances[-1](study)
    machines = None if people_only else MachinePart(study)
    return lambda item: final_label(protocol, item, weigh, plan, machines)


def final_label(
    protocol: Protocol,
    item: ItemRecord,
    weigh: Weigher = by_majority,
    plan: Tolerance | None = None,
    machines: MachinePart | None = None,
) -> FinalLabel | None:
    if label := reference(protocol, item, plan):
        return label
    if judgements := _latest(item, Level.ANNOTATION, Level.REWORK):
        reworked = any(judgement.level == Level.REWORK for judgement in judgements)
        level, vote = Level.REWORK if reworked else Level.ANNOTATION, machines and machines.vote(item)
        label = _combine(protocol, item, [*judgements, vote] if vote else judgements, level, weigh, plan)
        if vote:
            label.notes["machine"] = vote.annotator
        return label
    return machines.label(item) if machines else None


def reference(protocol: Protocol, item: ItemRecord, plan: Tolerance | None = None) -> FinalLabel | None:
    """The label that gold or the reviewers give the item, against which annotators are measured."""
    if item.gold:
        return FinalLabel(item.gold.answers, "gold")
    present = {judgement.level for judgement in item.judgements}
    for level in REVIEWS:
        if level in present and (judgements := _latest(item, level)):
            # A later ruling replaces an earlier one.
            voters = judgements[-1:] if level == Level.ADJUDICATION else judgements
            return _combine(protocol, item, voters, level, by_agreement(plan) if plan else by_majority, plan)
    return None


def _latest(item: ItemRecord, *levels: str) -> list[JudgementRecord]:
    """Each person's last word. Judgements come oldest first."""
    current = (j for j in item.judgements if j.standing == "current" and j.level in levels)
    return list({judgement.annotator: judgement for judgement in current}.values())


def _combine(
    protocol: Protocol,
    item: ItemRecord,
    judgements: list[JudgementRecord],
    level: str,
    weigh: Weigher,
    plan: Tolerance | None,
) -> FinalLabel:
    """Question by question, so that the result never holds an answer from an abandoned branch."""
    final = FinalLabel({}, str(level))
    for question in protocol.questions:
        if not question.is_asked(final.answers):
            continue
        voters = [
            judgement
            for judgement in judgements
            if question.name in judgement.answers
            and all(judgement.answers.get(parent) == final.answers[parent] for parent in question.show_if)
        ]
        if plan and question.rules.has_parts and len(voters) > 1:
            near = question.rules.aligned([voter.answers[question.name] for voter in voters], plan)
            voters = [replace(j, answers={question.name: one}) for j, one in zip(voters, near, strict=True)]
        if scores := voters and weigh(item, question, voters):
            if len(best := voting.leaders(scores)) == 1:
                [(final.answers[question.name], final.probability[question.name])] = best
            else:
                final.ties[question.name] = [answer for answer, _ in best]
    notes = next((j.notes for j in judgements if j.answers == final.answers and not j.is_machines), {})
    final.notes = {name: note for name, note in notes.items() if name not in ("further", UNSUGGESTED)}
    for mark in (SUGGESTED, "machine"):  # A machine's part in any of the votes is a part in the label.
        if led := next((j for j in judgements if mark in j.notes), None):
            final.notes[mark] = led.notes[mark]
    return final
