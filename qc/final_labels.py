"""What an item's judgements come to. Derived on each use, never stored."""

from collections.abc import Callable, Sequence
from typing import Any

from annotation.formats.records import FinalLabel, ItemRecord, JudgementRecord
from annotation.models import Level, Study
from annotation.protocols import Protocol, Question

# The first of these that has a verdict settles the item; then gold, then the annotators.
REVIEWS = (Level.ADJUDICATION, Level.EXPERT, Level.AUDIT, Level.INSPECTION)

# Scores the answers that an item's annotators gave to a question, as (answer, probability) pairs.
Weigher = Callable[[ItemRecord, Question, Sequence[JudgementRecord]], list[tuple[Any, float]]]


def by_majority(
    item: ItemRecord, question: Question, judgements: Sequence[JudgementRecord]
) -> list[tuple[Any, float]]:
    answers = [judgement.answers[question.name] for judgement in judgements]
    distinct = [answer for number, answer in enumerate(answers) if answers.index(answer) == number]
    return [(answer, answers.count(answer) / len(answers)) for answer in distinct]


def settler(study: Study) -> Callable[[ItemRecord], FinalLabel | None]:
    """The function that gives this study's final labels."""
    protocol = study.protocol
    return lambda item: final_label(protocol, item)


def final_label(protocol: Protocol, item: ItemRecord, weigh: Weigher = by_majority) -> FinalLabel | None:
    current = [judgement for judgement in item.judgements if judgement.standing == "current"]
    for level in REVIEWS:
        if judgements := _latest(current, level):
            return _combine(protocol, item, judgements, level, by_majority)
    if item.gold:
        return FinalLabel(item.gold.answers, "gold")
    if judgements := _latest(current, Level.ANNOTATION, Level.REWORK):
        reworked = any(judgement.level == Level.REWORK for judgement in judgements)
        return _combine(protocol, item, judgements, Level.REWORK if reworked else Level.ANNOTATION, weigh)
    return None


def _latest(judgements: Sequence[JudgementRecord], *levels: str) -> list[JudgementRecord]:
    """Each person's last word. Judgements come oldest first."""
    return list({j.annotator: j for j in judgements if j.level in levels}.values())


def _combine(
    protocol: Protocol, item: ItemRecord, judgements: list[JudgementRecord], level: str, weigh: Weigher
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
        if scores := voters and weigh(item, question, voters):
            top = max(score for _, score in scores)
            best = [answer for answer, score in scores if score > top - 1e-9]
            if len(best) == 1:
                final.answers[question.name], final.probability[question.name] = best[0], top
            else:
                final.ties[question.name] = best
    final.notes = next((j.notes for j in judgements if j.answers == final.answers), {})
    return final
