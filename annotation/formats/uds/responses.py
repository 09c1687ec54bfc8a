"""Turning a raw UDS entry into judgements, with every oddity counted and none repaired."""

from collections.abc import Iterator
from typing import Any

from annotation.formats.records import JudgementRecord, Report
from annotation.protocols import Protocol, Question

SUBSPACE = "event_structure"
# The files count confidence from 0, and Vendler from 1.
RATINGS = range(5)
RELEASE_ANNOTATOR = "natural-parts-annotator-"


class Responses:
    """Reads the entries of one file. `finish` completes the confidences, which depend on all of them."""

    def __init__(self, protocol: Protocol, report: Report) -> None:
        self.protocol = protocol
        self.report = report
        self._ranges: dict[str, list[tuple[JudgementRecord, list[Any], str]]] = {}

    def judgements(self, properties: dict[str, Any], where: str) -> list[JudgementRecord]:
        """Raises ValueError for what no judgement can hold."""
        given = {
            c.name: _sides(c.name, properties[c.name]) for c in self.protocol.columns if c.name in properties
        }
        people = dict.fromkeys(person for values, _ in given.values() for person in values)
        return [
            judgement for person in people if (judgement := self._judgement(person, given, where)).answers
        ]

    def _judgement(self, person: str, given: dict[str, tuple[Any, Any]], where: str) -> JudgementRecord:
        if not person.strip() or not person.isprintable():
            raise ValueError(f"{person[:40]!r} cannot be an annotator's name.")
        judgement = JudgementRecord(person, {}, pseudonymous=True)
        for question in self.protocol.questions:
            sides = [given.get(column, ({}, {})) for column in question.column_names]
            values = [by.get(person) for by, _ in sides]
            ratings = [by.get(person) for _, by in sides]
            for oddity in _oddities(question, values, question.is_asked(judgement.answers)):
                self.report.warn(oddity, where)
            if values[0] is None:
                continue
            judgement.answers[question.name] = question.rules.unflatten(values)
            if len(values) > 1:
                self._ranges.setdefault(question.name, []).append((judgement, ratings, where))
            else:
                self._rate(judgement, question.name, ratings, where)
        if person.startswith(RELEASE_ANNOTATOR):
            self.report.warn(
                "judgements are from the UDS 2.0 subevent file, whose answers barely track their predicates; "
                "do not use them as gold"
            )
        return judgement

    def finish(self) -> None:
        for name, responses in self._ranges.items():
            rated = [(j, ratings, where) for j, ratings, where in responses if ratings != [None, None]]
            # The UDS-E release has a copy of each duration in place of its confidence. A true rating
            # can equal its answer by chance, so only the whole file shows this.
            copied = all(ratings == j.answers[name] for j, ratings, _ in rated)
            copied = copied and not all(_is_rating(ratings) for _, ratings, _ in rated)
            for judgement, ratings, where in responses:
                if copied and ratings != [None, None]:
                    self.report.warn(
                        f"confidences of {name} are copies of the value and count as missing", where
                    )
                else:
                    self._rate(judgement, name, ratings, where)

    def _rate(self, judgement: JudgementRecord, name: str, ratings: list[Any], where: str) -> None:
        if _is_rating(ratings):
            judgement.confidence[name] = int(ratings[0]) + 1
        elif all(rating is None for rating in ratings):
            self.report.warn(f"answers to {name} have no confidence", where)
        else:
            self.report.warn(
                f"confidences of {name} are not one rating from 0 to 4 and count as missing", where
            )


def _is_rating(ratings: list[Any]) -> bool:
    return ratings[0] in RATINGS and ratings[0] == ratings[-1]


def _sides(name: str, annotation: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    if isinstance(annotation, dict):
        values, ratings = annotation.get("value"), annotation.get("confidence", {})
        if isinstance(values, dict) and isinstance(ratings, dict):
            return {person: _whole(value) for person, value in values.items()}, ratings
    raise ValueError(
        f"{name} has no values by annotator. Only raw UDS files can be imported, not normalized ones."
    )


def _whole(value: Any) -> Any:
    """pandas writes 1.0 for 1 in a column that has gaps."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _oddities(question: Question, values: list[Any], asked: bool) -> Iterator[str]:
    if all(value is None for value in values):
        skipped = "skipped questions are null and count as not asked"
        yield f"answers to {question.name} are missing" if asked else skipped
        return
    scale = question.values
    for column, value in zip(question.column_names, values, strict=True):
        if isinstance(value, bool) or value not in scale:
            raise ValueError(f"{column} is {value!r:.40}, but must be one of {scale}.")
    if not asked:
        yield f"answers to {question.name} stand where it is not asked, and were kept"
    if scale.index(values[0]) > scale.index(values[-1]):
        yield f"answers to {question.name} have the lower bound above the upper, and were kept"
