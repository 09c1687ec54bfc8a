"""The report as text."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from qc.stats.guide import GUIDE, OVER_WORDS
from qc.stats.machines import wording
from qc.stats.sheets import SHEETS, Json, Rows, plotted, questions
from qc.stats.thresholds import THRESHOLDS

SHORT = ("alpha", "f1", "revisions", "thresholds", "comparison", "replacement")


def as_text(report: Json, everything: bool = False) -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    sheets = SHEETS if everything else SHEETS | {"thresholds": _thresholds_across}
    sheets = sheets | {"alpha": lambda report: (row[:-1] for row in SHEETS["alpha"](report))}
    lines = [f"{report['answers']:,} answers by {report['annotators']:,} people on {report['items']:,} items"]
    for name in SHEETS if everything else SHORT:
        if name == "replacement":
            lines += _machines(report, width)
        elif len(rows := list(sheets[name](report))) > 1:
            lines += ["", GUIDE[name].title, *textwrap.wrap(GUIDE[name].text, width), "", *_aligned(rows)]
        if name == "alpha":
            lines += [f"  {q['name']} has no alpha. {q['reason']}" for q in questions(report) if q["reason"]]
            if any(question["level"] == "spans" for question in questions(report)):
                lines += textwrap.wrap(OVER_WORDS, width, initial_indent="  ", subsequent_indent="  ")
    lines += ["", *(f"Warning: {warning}" for warning in report["warnings"])]
    if not everything:
        lines.append("--all prints every table; -o FOLDER writes them as CSV, with the plots.")
    return "\n".join(map(_printable, lines)).rstrip()


def _machines(report: Json, width: int) -> Iterator[str]:
    if not (machines := report.get("replacement")):
        return
    yield from ("", GUIDE["replacement"].title, *textwrap.wrap(GUIDE["replacement"].text, width), "")
    header = ("machine", "question", "winning_rate", "advantage", "passed", "agreement", "on_gold", "items")
    rows = [
        (
            *(machine["name"], q["name"], q["winning_rate"], q["advantage"]),
            *({True: "yes", False: "no"}.get(q["passed"]), q["agreement"], q["gold_accuracy"], q["items"]),
        )
        for machine in machines
        for q in machine["questions"]
    ]
    yield from _aligned([header, *rows])
    for machine in machines:
        for question in machine["questions"]:
            text = " ".join([question["verdict"], *wording.findings(question)])
            yield from ("", f"  {machine['name']} on {question['name']}")
            yield from textwrap.wrap(text, width, initial_indent="    ", subsequent_indent="    ")
    notes = [wording.margin(machines[0]["epsilon"]), *wording.left_out(machines)]
    yield from ("", *textwrap.wrap(" ".join(notes), width))


def _thresholds_across(report: Json) -> Rows:
    yield "question", *(f"{threshold:.1f}" for threshold in THRESHOLDS)
    for question in plotted(report).get("thresholds", []):
        alphas = {point["threshold"]: point["alpha"] for point in question["thresholds"]}
        yield question["name"], *(None if (a := alphas.get(t)) is None else f"{a:.2f}" for t in THRESHOLDS)


def _aligned(rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    columns = []
    for name, *values in zip(*rows, strict=True):
        cells = [name.replace("_", " "), *map(_cell, values)]
        words = any(cell[:1].isalpha() for cell in cells[1:])
        width = max(map(len, cells))
        columns.append([cell.ljust(width) if words else cell.rjust(width) for cell in cells])
    return ("  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)[:60]


def _printable(line: str) -> str:
    # Names come from users' files, and must not steer the terminal.
    return "".join(character if character.isprintable() else " " for character in line)
