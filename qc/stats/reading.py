"""Anybody's table of answers, or of outside labels, read from a file."""

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import cast, get_args

from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.table.annotators import Annotators
from annotation.formats.table.rows import Row, read_rows
from annotation.protocols import Protocol
from qc.stats.collecting import Collector
from qc.stats.inferring import Declared, Inference
from qc.stats.layout import LEVELS, MAX_ROWS, Layout, level_name
from qc.stats.machines.answers import MachineAnswers
from qc.stats.machines.naming import NamedMachines
from qc.stats.missing import Marks, is_blank
from qc.stats.scales import UNSCALED, Level, code_of, folded, listed, meaning
from qc.stats.spans import length_of
from qc.stats.table import Table

MAX_LABELS = 200_000
MAX_ROUND = 1000

_YES, _NO = (1, "true", "t", "yes", "y"), (0, "false", "f", "no", "n")


def read_table(
    source: Source,
    *,
    protocol: Protocol | None = None,
    level: Level | None = None,
    values: Sequence[str] = (),
    rework: bool = False,
    headers: dict[str, str] | None = None,
    missing: Sequence[str] | None = None,
    sets: str | None = None,
    coders: Sequence[str] = (),
    ignore: Sequence[str] = (),
    max_rows: int = MAX_ROWS,
    machines: Sequence[str] = (),
) -> Table:
    """Scales come from the first of these that there is: `values`, `protocol`, the built-in protocol
    that the table fits, its `measurement` and `rank` columns, and the values that occur.

    `missing` replaces the customary marks for no answer, and `sets` is what separates the labels in a
    cell. `coders` are the headers of a table with a column for each, and `ignore` those not to read.
    The annotators in `machines`, and rows that a `machine` column marks, are kept apart from the people.
    """
    layout = Layout(source, headers or {}, coders, ignore, max_rows, machines)
    reader = _Reader(source.name, Marks(missing), layout.report, machines)
    for line, row in layout.rows():
        try:
            reader.add(line, row)
        except ValueError as error:
            source.fail(str(error), line)
    if not (reader.collector.values or reader.machines.names):
        source.fail("there are no current answers below the header.")
    reader.check_machines()

    inference = Inference(reader.collector, reader.declared, level, sets, layout.warnings)
    scales, advice = inference.scales(protocol, values) if reader.declared or protocol else ([], "")
    reader.collector.repeat_advice = layout.repeat_advice
    table = reader.collector.table([s.at_level(level) for s in scales], rework=rework, advice=advice)
    table.warnings += dict.fromkeys(inference.warnings)
    reader.add_warnings(table)
    reader.machines.join(table, level, sets, values)
    return table


def read_labels(source: Source) -> dict[Hashable, str]:
    """The `label` of each `item`."""
    labels: dict[Hashable, str] = {}
    for line, row in read_rows(source, ("item", "label")):
        if len(labels) > MAX_LABELS:
            source.fail(f"a table of labels may have {MAX_LABELS:,} items at most.", line)
        if not row["item"]:
            source.fail("the item is empty.", line)
        label = row["label"]
        if not is_blank(label) and code_of(labels.setdefault(row["item"], label)) != code_of(label):
            source.fail(f"item {row['item']!r} already has another label.", line)
    return labels


class _Reader:
    def __init__(self, source: str, marks: Marks, report: Report, machines: Sequence[str]) -> None:
        self.source = source
        self.collector = Collector(source, marks)
        self.declared: dict[str, Declared] = {}
        self.machines = MachineAnswers(source, marks)
        self.rows = 0
        self._missing = tuple(marks.named or ())
        self._report = report
        self._annotators = Annotators(self._report)
        self._questions: dict[str, str] = {}
        self._named = NamedMachines(machines)

    def add(self, line: int, row: Row) -> None:
        for column in ("item", "annotator", "question"):
            if row.get(column) == "":
                raise ValueError(f"the {column} is empty. Every row names its own.")
        current, level, round = _standing(
            row.get("current", "1"), row.get("level", "annotation"), row.get("round", "1")
        )
        # An export has the layout in an item's first row, whether or not that row counts.
        layout, words = row.get("layout", ""), row.get("words", "")
        if (layout or words) and (length := length_of(layout, words)):
            self.collector.lengths[row["item"]] = length
        is_marked = _is_true(row.get("machine", ""))
        if not (current or is_marked):
            self.rows += 1
            return
        question = _spelling(self._questions, row.get("question", "value"))
        annotator = self._annotators.name(row["annotator"], self.source, line)
        self._add_reference(line, row, question)
        if (machine := self._named.match(annotator)) or is_marked:
            self._add_machine(line, row, machine or annotator, question, (level, round) == ("annotation", 1))
            return
        self.rows += 1
        if _is_set(row.get("suggested", "")):
            self.machines.mark_suggested(row["item"], annotator)
        if question not in self.declared:
            self.declared[question] = Declared(line)
        if measurement := row.get("measurement"):
            self._declare(self.declared[question], measurement.casefold())
            if rank := row.get("rank"):
                self.declared[question].ranks.setdefault((rank, row["value"]), line)
        if _is_further(row.get("further", "")):
            self.collector.mark_further(row["item"], annotator)
        expert = row.get("role", "").casefold() == "expert"
        confidence = _confidence(row.get("confidence", ""), self._missing)
        value = "" if self.declared[question].level == "text" else row["value"]
        self.collector.add(row["item"], annotator, question, value, confidence, level, round, expert, line)

    def _add_reference(self, line: int, row: Row, question: str) -> None:
        """What a row says that machines are measured by. An export's gold is a final label."""
        if gold := row.get("gold") or (row.get("final_level") == "gold" and row.get("final_value")):
            self.machines.add_gold(row["item"], question, gold, line)
        if measurement := row.get("measurement"):
            self.machines.declare(question, measurement.casefold(), row["value"], row.get("rank", ""), line)

    def _add_machine(self, line: int, row: Row, machine: str, question: str, is_first: bool) -> None:
        self.machines.enrol(machine)
        # An export also has what a machine has since replaced.
        if not is_first or row.get("standing", "") not in ("", "current", "machine"):
            return
        if _is_true(row.get("example", "")):
            self.machines.mark_example(row["item"], machine)
        else:
            self.machines.add(row["item"], machine, question, row["value"], line)

    def check_machines(self) -> None:
        self._named.check(self.collector.annotators + self.machines.names, self.source)

    def _declare(self, declared: Declared, measurement: str) -> None:
        if measurement != declared.level:
            if measurement not in get_args(Level):
                raise ValueError(f"the measurement {measurement!r} is none of {', '.join(get_args(Level))}.")
            if declared.level:
                raise ValueError(f"this question's measurement is {declared.level} in the rows above.")
            declared.level = cast(Level, measurement)

    def add_warnings(self, table: Table) -> None:
        table.warnings += self._report.warnings
        counted = sum(map(len, table.questions.values()))
        if others := self.rows - counted - table.further - self.collector.blank:
            table.warnings.append(
                f"Left out of alpha, as not current or from another level or round: {others:,} of the rows."
            )
        if both := [name for name in table.annotators if name in self.machines.names]:
            table.warnings.append(
                f"The column `machine` marks only some rows of {listed(both)}, whose others count as a "
                "person's. If the column means another thing, give --ignore machine."
            )
        kinds: list[tuple[str, Iterable[Hashable]]] = [
            ("items", table.items),
            ("annotators", table.annotators),
            ("questions", table.questions),
            *(
                ("values", sorted(set().union(*r.scale.sets)) or r.scale.values)
                for r in table.questions.values()
                if r.scale.level not in UNSCALED
            ),
        ]
        for kind, names in kinds:
            if pair := _lookalikes(names):
                first, second = map(str, pair)
                table.warnings.append(f"{first!r} and {second!r} were taken for different {kind}.")


def _lookalikes(names: Iterable[Hashable]) -> tuple[Hashable, Hashable] | None:
    """Two names that may be one with a slip of the pen, which only their author can tell."""
    seen: dict[Hashable, Hashable] = {}
    for name in names:
        first = seen.setdefault(meaning(str(name).rstrip(".,;: ").strip("*\"'") or str(name)), name)
        if first != name:
            return first, name
    return None


def _spelling(known: dict[str, str], name: str) -> str:
    """The first spelling of a name, whatever its case and spacing."""
    if name not in known:
        known[name] = known.setdefault(folded(name), name)
    return known[name]


@lru_cache(maxsize=256)
def _standing(current: str, level: str, round: str) -> tuple[bool, str, int]:
    name, number = level_name(level), meaning(round)
    if meaning(current) not in _YES + _NO:
        raise ValueError(f"`current` is {current!r}, but must be 1 or 0, or true or false.")
    if name not in LEVELS:
        raise ValueError(
            f"the level {level!r} is none of {', '.join(LEVELS)}. "
            "If the column means another thing, give --ignore level."
        )
    if not isinstance(number, int) or not 1 <= number <= MAX_ROUND:
        raise ValueError(f"the round {round!r} is no whole number from 1 to {MAX_ROUND:,}.")
    return meaning(current) in _YES, name, number


@lru_cache(maxsize=256)
def _is_further(cell: str) -> bool:
    if not is_blank(cell) and meaning(cell) not in _YES + _NO:
        raise ValueError(f"`further` is {cell!r}, but must be 1 or 0, or true or false.")
    return meaning(cell) in _YES


@lru_cache(maxsize=256)
def _is_true(cell: str) -> bool:
    return meaning(cell) in _YES


@lru_cache(maxsize=256)
def _is_set(cell: str) -> bool:
    """True, or a name."""
    return not is_blank(cell) and meaning(cell) not in _NO


@lru_cache(maxsize=4096)
def _confidence(cell: str, missing: tuple[str, ...]) -> float | None:
    if Marks().off_scale([cell]) or Marks(missing).off_scale([cell]):
        return None
    if isinstance(number := meaning(cell.removesuffix("%")), str):
        raise ValueError(f"the confidence {cell!r} is no number. To do without, give --ignore confidence.")
    return number / 100 if cell.endswith("%") else number
