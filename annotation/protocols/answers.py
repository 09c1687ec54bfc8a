"""Checking one person's answers against a protocol, and flattening them for tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from annotation.errors import InvalidAnswer
from annotation.protocols.kinds import Subject
from annotation.protocols.parts import Spans
from annotation.protocols.schema import CONFIDENCES, Protocol, Question
from annotation.protocols.typed import is_one_of

# By question name. A question that was not asked is absent.
Answers = dict[str, Any]
# By question name, from 1 to 5. A missing rating is absent.
Confidence = dict[str, int]


class Cell(NamedTuple):
    column: str
    question: Question
    value: Any
    confidence: int | None


def cells(
    protocol: Protocol, answers: Mapping[str, Any], confidence: Mapping[str, int] | None = None
) -> Iterator[Cell]:
    """One cell per answered column, in protocol order."""
    for question in protocol.questions:
        if question.name in answers:
            rating = confidence.get(question.name) if confidence else None
            rules = question.rules
            for column, value in zip(rules.column_names, rules.flatten(answers[question.name]), strict=True):
                yield Cell(column, question, value, rating)


def check_answers(
    protocol: Protocol,
    spans: Spans,
    answers: Mapping[str, Any],
    confidence: Mapping[str, Any],
    *,
    needs_confidence: bool = True,
    tokens: Sequence[str] = (),
) -> tuple[Answers, Confidence]:
    """Return the answers and confidences in canonical form, or raise InvalidAnswer."""
    known = {question.name for question in protocol.questions}
    errors = {name: ["There is no such question."] for name in {*answers, *confidence} - known}
    valid: Answers = {}
    ratings: Confidence = {}
    for question in protocol.questions:
        name = question.name
        if errors.keys() & question.show_if.keys():
            continue  # Whether it is asked is unknown until its parent is put right.
        try:
            if not question.is_asked(valid):
                if answers.get(name) is not None or confidence.get(name) is not None:
                    raise ValueError("This question is not asked, given the other answers.")
                continue
            if answers.get(name) is None:
                raise ValueError("An answer is required.")
            valid[name] = question.rules.check(answers[name], Subject(protocol.marks, spans, tokens))
            if (rating := _rating(question, confidence.get(name), needs_confidence)) is not None:
                ratings[name] = rating
        except ValueError as error:
            errors[name] = [str(error)]
    if errors:
        raise InvalidAnswer(errors)
    return valid, ratings


def _rating(question: Question, rating: Any, required: bool) -> int | None:
    if rating is None:
        if question.confidence and required:
            raise ValueError("A confidence from 1 to 5 is required.")
    elif not question.confidence:
        raise ValueError("This question takes no confidence.")
    elif not is_one_of(rating, CONFIDENCES):
        raise ValueError("A confidence is a whole number from 1 to 5.")
    return rating
