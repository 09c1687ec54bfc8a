"""The report as flat tables, for CSV files and the terminal."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from annotation.formats.table.rows import defuse

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

Json = dict[str, Any]
# The first row is the header.
Rows = Iterator[Sequence[Any]]
Sheet = Callable[[Json], Rows]

_ALPHA = ("alpha", "low", "high", "agreement", "items")
F1_KEYS = ("f1", "f1_low", "f1_high", "overlap_f1", "overlap_f1_low", "overlap_f1_high")


def questions(report: Json) -> list[Json]:
    return report["questions"] + report["mereology"]


def plotted(report: Json) -> dict[str, list[Json]]:
    """The plots that have something to show, with the entry behind each panel."""
    panels = {
        "thresholds": [q for q in questions(report) if any(p["alpha"] is not None for p in q["thresholds"])],
        "experts": [
            q
            for q in questions(report)
            if q["experts"] and any(p["alpha"] is not None for p in q["experts"]["people"])
        ],
        "durations": report["durations"],
        "confusion": [q for q in questions(report) if q["confusion"]],
    }
    return {name: entries for name, entries in panels.items() if entries}


def write_csv(rows: Iterable[Sequence[Any]], out: "SupportsWrite[str]") -> None:
    csv.writer(out).writerows(
        [defuse(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )


def _picked(entries: Callable[[Json], Iterable[Json]], *keys: str, within: str = "") -> Sheet:
    """A row of these keys for each question or, with `within`, for each entry in that list of a question."""

    def rows(report: Json) -> Rows:
        yield "question", *keys
        for question in entries(report):
            for entry in question[within] if within else [question]:
                yield question["name"], *(entry.get(key) for key in keys)

    return rows


def _cells(rows: Sequence[str], columns: Sequence[str], matrix: Sequence[Sequence[float]]) -> Rows:
    for row, numbers in zip(rows, matrix, strict=False):
        yield from ((row, column, number) for column, number in zip(columns, numbers, strict=True))


def with_parts(report: Json) -> list[Json]:
    """The questions whose answers are compared span by span or option by option."""
    return [question for question in report["questions"] if "by_label" in question]


def _f1(report: Json) -> Rows:
    yield "question", "label", "given", *F1_KEYS
    for question in (question for question in with_parts(report) if question["by_label"]):
        overall = question | {"label": "(all)", "given": sum(row["given"] for row in question["by_label"])}
        for row in (overall, *question["by_label"]):
            yield question["name"], *(row[key] for key in ("label", "given", *F1_KEYS))


def _own_f1(report: Json) -> tuple[str, ...]:
    return ("f1", "overlap_f1") if with_parts(report) else ()


def _people(report: Json) -> Rows:
    keys = ("annotator", "items", "agreement", "alpha_without", "accuracy", *_own_f1(report))
    return _picked(questions, *keys, within="people")(report)


def _experts(report: Json) -> Rows:
    keys = ("annotator", *_ALPHA, *_own_f1(report))
    yield "question", *keys
    for question in questions(report):
        if experts := question["experts"]:
            for entry in ({"annotator": "(the experts alone)", **experts}, *experts["people"]):
                yield question["name"], *(entry.get(key) for key in keys)


def _summary(report: Json) -> Rows:
    yield "question", "answer", "items", "share"
    for question in questions(report):
        if summary := question["majorities"]:
            counts = [*zip(question["labels"], summary["counts"], strict=True), ("(tied)", summary["ties"])]
            yield from ((question["name"], label, count, count / summary["total"]) for label, count in counts)


def _durations(report: Json) -> Rows:
    yield "question", "lower", "upper", "answers"
    for duration in report["durations"]:
        for cell in _cells(duration["lower"], duration["upper"], duration["counts"]):
            yield duration["name"], *cell


def _confusion(report: Json) -> Rows:
    yield "question", "answer", "other_answer", "coincidences"
    for question in questions(report):
        for cell in _cells(question["labels"], question["labels"], question["confusion"]):
            yield question["name"], *cell


def _models(report: Json) -> Rows:
    yield "question", "annotator", "true_answer", "given_answer", "probability"
    for question in questions(report):
        for person in question["people"]:
            for cell in _cells(question["labels"], question["labels"], person["confusion"]):
                yield question["name"], person["annotator"], *cell


def _comparison(report: Json) -> Rows:
    keys = ("micro_f1", "baseline", "alpha", "low", "high", "items", "unmatched")
    yield keys
    if comparison := report.get("comparison"):
        yield [comparison[key] for key in keys]


def _replacement(report: Json) -> Rows:
    """A row for each epsilon."""
    own = ("items", "agreement", "people_agreement", "gold_accuracy", "gold_items", "advantage")
    tested = ("epsilon", "winning_rate", "passed", "verdict")
    yield "machine", "question", *own, *tested
    for machine, question in _machine_questions(report):
        outcomes = {one["epsilon"]: one for one in (*question["against"].values(), question)}
        for _, outcome in sorted(outcomes.items()):
            yield machine, question["name"], *map(question.get, own), *map(outcome.get, tested)


def _machine_confusion(report: Json) -> Rows:
    yield "machine", "question", "person_gave", "machine_gave", "count"
    for machine, question in _machine_questions(report):
        for row in question["confusions"]:
            yield machine, question["name"], row["person"], row["machine"], row["count"]


def _machine_questions(report: Json) -> Iterator[tuple[str, Json]]:
    # Figures that an earlier release stored have no such key.
    for machine in report.get("replacement", ()):
        yield from ((machine["name"], question) for question in machine["questions"])


SHEETS: dict[str, Sheet] = {
    "alpha": _picked(questions, "level", *_ALPHA, "reason"),
    "f1": _f1,
    "revisions": _picked(lambda report: report["revisions"], "exact_match", "token_f1", "items"),
    "thresholds": _picked(questions, "threshold", *_ALPHA, within="thresholds"),
    "experts": _experts,
    "summary": _summary,
    "durations": _durations,
    "confusion": _confusion,
    "people": _people,
    "models": _models,
    "aggregation": _picked(questions, "method", "ties", "overruled", "probability", within="aggregation"),
    "comparison": _comparison,
    "replacement": _replacement,
    "machine-confusion": _machine_confusion,
}
