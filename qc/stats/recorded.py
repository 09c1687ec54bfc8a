"""A table of recorded answers with their gold, read for `replay`."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.table.annotators import Annotators
from annotation.formats.table.rows import read_rows
from qc.stats.missing import Marks
from qc.stats.scales import codes_of, listed

COLUMNS = ("item", "annotator", "value", "gold")
MAX_ROWS = 2_000_000


@dataclass(frozen=True)
class Recorded:
    # By item: each person with their answer.
    answers: dict[Hashable, list[tuple[str, Hashable]]]
    gold: dict[Hashable, Hashable]
    warnings: list[str]


def read_recorded(
    source: Source, headers: Mapping[str, str] | None = None, marks: Marks | None = None
) -> Recorded:
    """Values are compared as `agreement` compares them. An item's gold may stand in any of its rows."""
    report, marks = Report(), marks or Marks()
    rows = _rows(source, headers or {}, report)
    written = {value for *_, value, _ in rows}
    blank = marks.among(written)
    truths = {truth for *_, truth in rows}
    no_gold = marks.off_scale(truths - (written - blank))
    codes = codes_of((written - blank) | (truths - no_gold))
    answers: defaultdict[Hashable, dict[str, Hashable]] = defaultdict(dict)
    gold: dict[Hashable, Hashable] = {}
    for line, item, person, value, truth in rows:
        if truth not in no_gold and gold.setdefault(item, codes[truth]) != codes[truth]:
            source.fail(f"item {item!r:.80} has another gold in an earlier row.", line)
        if value in blank:
            report.warn("rows with no answer were left out", f"line {line}")
        elif person in answers[item]:
            source.fail(f"{person!r:.80} has answered item {item!r:.80} before. Keep one of the rows.", line)
        else:
            answers[item][person] = codes[value]
    if not answers:
        source.fail("there are no answers below the header.")
    warnings = report.warnings + marks.doubts(written - blank)
    if strange := set(gold.values()) - {codes[value] for value in written - blank}:
        warnings.append(f"Nobody ever answered with these gold values: {listed(sorted(strange, key=str))}.")
    return Recorded({item: list(own.items()) for item, own in answers.items()}, gold, warnings)


def _rows(source: Source, headers: Mapping[str, str], report: Report) -> list[tuple[int, str, str, str, str]]:
    people = Annotators(report)
    rows: list[tuple[int, str, str, str, str]] = []
    for line, row in read_rows(source, COLUMNS[:3], ["gold"], headers, report):
        if len(rows) == MAX_ROWS:
            source.fail(f"a table may have {MAX_ROWS:,} rows at most.", line)
        for column in ("item", "annotator"):
            if not row[column]:
                source.fail(f"the {column} is empty. Every row names its own.", line)
        person = people.name(row["annotator"], source.name, line)
        rows.append((line, row["item"], person, row["value"], row.get("gold", "")))
    return rows
