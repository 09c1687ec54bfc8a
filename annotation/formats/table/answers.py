"""Answers and confidences as people type them into cells."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from annotation.errors import InvalidAnswer
from annotation.protocols import Answers, Confidence, Protocol, Spans, Subject, check_answers, typed

# The cell of a box that was left empty: no where its question is asked, and otherwise no answer.
UNTICKED = "\0unticked"


def answer_columns(protocol: Protocol) -> list[str]:
    return list(dict.fromkeys(name for q in protocol.questions for name in (q.name, *q.column_names)))


def read_answers(
    protocol: Protocol, cells: Mapping[str, str], tokens: Sequence[str], spans: Spans
) -> tuple[Answers, Confidence]:
    """Checked answers from the cells named NAME, NAME_lbound, NAME_ubound and NAME_confidence.

    Both are empty if the cells are. Raises ValueError.
    """
    if not cells:
        return {}, {}
    subject = Subject(protocol.marks, spans, tokens)
    answers: dict[str, Any] = {}
    ratings: dict[str, Any] = {}
    for question in protocol.questions:
        if cells.get(question.name) == UNTICKED:
            cells = {**cells, question.name: "false" if question.is_asked(answers) else ""}
        if (answer := question.rules.parse(cells, subject)) is not None:
            answers[question.name] = answer
        rating = typed.plain(cells.get(f"{question.name}_confidence", "")) if question.confidence else ""
        if rating not in typed.BLANK:
            ratings[question.name] = int(rating) if re.fullmatch("[0-9]", rating) else rating
    if not answers and not ratings:
        return {}, {}
    # A label is of use without its revision, which is tedious to type.
    untyped = {
        q.name: q.rules.possible(subject)[0]
        for q in protocol.questions
        if q.rules.is_detail and q.name not in answers and q.is_asked(answers) and q.name not in ratings
    }
    try:
        answers, ratings = check_answers(
            protocol, spans, answers | untyped, ratings, needs_confidence=False, tokens=tokens
        )
    except InvalidAnswer as error:
        raise ValueError(str(error)) from error
    return {name: answer for name, answer in answers.items() if name not in untyped}, ratings
