"""Checking one person's answers against a protocol, and flattening them for tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from annotation.errors import InvalidAnswer
from annotation.protocols.schema import CONFIDENCES, Protocol, Question, Spans

# By question name. A question that was not asked is absent; a range is [lower, upper];
# a revision is the sorted list of kept token indices.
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
            answer = answers[question.name]
            rating = confidence.get(question.name) if confidence else None
            values = answer if question.kind == "range" else [answer]
            for column, value in zip(question.column_names, values, strict=True):
                yield Cell(column, question, value, rating)


def check_answers(
    protocol: Protocol,
    spans: Spans,
    answers: Mapping[str, Any],
    confidence: Mapping[str, Any],
    *,
    needs_confidence: bool = True,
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
            valid[name] = _checked(protocol, question, spans, answers.get(name))
            if (rating := _rating(question, confidence.get(name), needs_confidence)) is not None:
                ratings[name] = rating
        except ValueError as error:
            errors[name] = [str(error)]
    if errors:
        raise InvalidAnswer(errors)
    return valid, ratings


def _is_one_of(value: Any, allowed: Sequence[Any]) -> bool:
    # True and 1.0 both equal 1, but would be stored and exported differently.
    return type(value) in (int, str) and value in allowed


def _checked(protocol: Protocol, question: Question, spans: Spans, answer: Any) -> Any:
    if answer is None:
        raise ValueError("An answer is required.")
    if question.kind == "revision":
        return _revision(answer, *protocol.revised_spans(question, spans))
    values = question.values
    if question.kind != "range":
        if not _is_one_of(answer, values):
            raise ValueError(f"The answer must be one of {values}.")
        return answer
    if not (isinstance(answer, list) and len(answer) == 2 and all(_is_one_of(b, values) for b in answer)):
        raise ValueError(f"Give a lower and an upper bound, each one of {values}.")
    if values.index(answer[0]) > values.index(answer[1]):
        raise ValueError("The lower bound lies above the upper bound.")
    return list(answer)


def _revision(answer: Any, extent: Sequence[int], fixed: Sequence[int]) -> list[int]:
    if not isinstance(answer, list) or any(type(index) is not int for index in answer):
        raise ValueError("A revision is a list of the token indices that stay.")
    kept = set(answer)
    if added := kept - set(extent):
        raise ValueError(f"No word can be added: token {min(added)} is not part of the event.")
    if struck := set(fixed) - kept:
        raise ValueError(f"The predicate (token {min(struck)}) must stay.")
    return sorted(kept)


def _rating(question: Question, rating: Any, required: bool) -> int | None:
    if rating is None:
        if question.confidence and required:
            raise ValueError("A confidence from 1 to 5 is required.")
    elif not question.confidence:
        raise ValueError("This question takes no confidence.")
    elif not _is_one_of(rating, CONFIDENCES):
        raise ValueError("A confidence is a whole number from 1 to 5.")
    return rating
