"""Answers and confidences as people type them into cells."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from annotation.errors import InvalidAnswer
from annotation.formats.table.marking import split_words
from annotation.formats.table.rows import column_key
from annotation.protocols import Answers, Confidence, Protocol, Question, Spans, check_answers

# The cell of a box that was left empty: no where its question is asked, and otherwise no answer.
UNTICKED = "\0unticked"

# What R and pandas write for an empty cell.
_BLANK = ("", "na", "n/a", "nan", "null")
_BINARY = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
_INDICES = re.compile(r"\[\s*[0-9]{1,6}(\s*,\s*[0-9]{1,6})*\s*\]")
_BOUNDS = re.compile(r"\sto\s|\.\.|[–,;]|(?<=\w)\s?-")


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
    answers: dict[str, Any] = {}
    ratings: dict[str, Any] = {}
    for question in protocol.questions:
        if cells.get(question.name) == UNTICKED:
            cells = {**cells, question.name: "false" if question.is_asked(answers) else ""}
        if (answer := _answer(protocol, question, cells, tokens, spans)) is not None:
            answers[question.name] = answer
        rating = _plain(cells.get(f"{question.name}_confidence", "")) if question.confidence else ""
        if rating not in _BLANK:
            ratings[question.name] = int(rating) if re.fullmatch("[0-9]", rating) else rating
    if not answers and not ratings:
        return {}, {}
    # A label is of use without its revision, which is tedious to type.
    untyped = {
        q.name: list(protocol.revised_spans(q, spans)[0])
        for q in protocol.questions
        if q.kind == "revision" and q.name not in answers and q.is_asked(answers) and q.name not in ratings
    }
    try:
        answers, ratings = check_answers(protocol, spans, answers | untyped, ratings, needs_confidence=False)
    except InvalidAnswer as error:
        raise ValueError(str(error)) from error
    return {name: answer for name, answer in answers.items() if name not in untyped}, ratings


def token_indices(cell: str) -> list[int] | None:
    """The numbers of a cell such as "[0, 2]"."""
    return sorted({int(n) for n in re.findall("[0-9]+", cell)}) if _INDICES.fullmatch(cell) else None


def _answer(
    protocol: Protocol, question: Question, cells: Mapping[str, str], tokens: Sequence[str], spans: Spans
) -> Any:
    cell = cells.get(question.name, "")
    if question.kind == "revision":
        if cell.casefold() in _BLANK:
            return None
        return token_indices(cell) or _kept(
            question, cell, tokens, protocol.revised_spans(question, spans)[0]
        )
    if question.kind != "range":
        return read_value(question, cell)
    bounds = [cells.get(column, "") for column in question.column_names]
    if not any(bounds):
        bounds = [cell] if _matches(question, cell) else _BOUNDS.split(cell.strip("[]"), maxsplit=1)
    values = [read_value(question, bound.strip(' "')) for bound in (bounds[0], bounds[-1])]
    return None if values == [None, None] else values


@lru_cache(maxsize=1024)
def _plain(cell: str) -> str:
    """Spreadsheets and pandas write 3 as 3.0, 3,0 or 3.00E+00."""
    return (
        re.sub(r"^([+-]?[0-9]+)([.,]0+)?(e\+0+)?$", r"\1", cell.strip().casefold())
        .replace("−", "-")
        .removeprefix("+")
    )


def _matches(question: Question, cell: str) -> list[int | str]:
    text = _plain(cell)
    options = question.options
    return (
        [o.value for o in options if str(o.value).casefold() == cell.casefold()]
        or [o.value for o in options if text in (_plain(str(o.value)), _plain(o.label))]
        or [
            o.value
            for o in options
            if text[:1].isalpha() and column_key(text) in _spellings(o.value, o.label)
        ]
        or ([_BINARY[text]] if question.kind == "binary" and text in _BINARY else [])
    )


def _spellings(value: int | str, label: str) -> tuple[str, str]:
    return column_key(str(value)), column_key(label)


def read_value(question: Question, cell: str) -> int | str | None:
    found = _matches(question, cell) if cell else []
    if len(found) == 1:
        return found[0]
    if not found and cell.casefold() in _BLANK:
        return None
    choices = ", ".join(
        o.label if o.label.casefold() == str(o.value).casefold() else f"{o.value} ({o.label})"
        for o in question.options
    )
    raise ValueError(f"{question.name}: {cell[:60]!r} must be one of {choices}.")


def _kept(question: Question, cell: str, tokens: Sequence[str], extent: Sequence[int]) -> list[int]:
    words = [word.casefold() for word in split_words(cell)]

    def place(words: Sequence[str], indices: Sequence[int]) -> list[int]:
        rest = iter(indices)
        return [next((i for i in rest if tokens[i].casefold() == word), -1) for word in words]

    kept = place(words, extent)
    if -1 in kept:
        word = words[kept.index(-1)][:40]
        raise ValueError(
            f"{question.name}: words can only be struck, and {word!r} is not in the event there."
        )
    if kept != place(words[::-1], extent[::-1])[::-1]:
        raise ValueError(
            f"{question.name}: these words fit in several ways. Give their indices, as in {kept}."
        )
    return kept
