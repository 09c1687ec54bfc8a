"""Anybody's table of answers, or of outside labels, read from a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import cast, get_args

from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.table.annotators import Annotators
from annotation.formats.table.rows import Row, read_rows
from annotation.protocols import Protocol, builtin_names, load_protocol
from qc.stats.collecting import Collector, is_blank
from qc.stats.scales import Level, Scale, folded, meaning, observed_scale, protocol_scales
from qc.stats.table import Table

LEVELS = (
    *("screening", "annotation", "check", "inspection", "expert"),
    *("rework", "adjudication", "audit", "final_check", "gold"),
)
MAX_ROWS = 10_000_000
MAX_LABELS = 200_000
MAX_ROUND = 1000

_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_REQUIRED = ("item", "annotator", "value")
_OPTIONAL = ("question", "confidence", "level", "round", "current", "role", "measurement", "rank")
_CURRENT = dict.fromkeys((1, "true", "t", "yes", "y"), True) | dict.fromkeys(
    (0, "false", "f", "no", "n"), False
)


def read_table(
    source: Source,
    *,
    protocol: Protocol | None = None,
    level: Level | None = None,
    values: Sequence[str] = (),
    rework: bool = False,
    headers: dict[str, str] | None = None,
) -> Table:
    """Scales come from the first of these that there is: `values`, `protocol`, the built-in protocol
    that the table fits, its `measurement` and `rank` columns, and the values that occur."""
    reader = _Reader(source.name)
    for line, row in read_rows(source, _REQUIRED, _OPTIONAL, headers):
        try:
            reader.add(line, row)
        except ValueError as error:
            raise InputError(str(error), source.name, line) from error
    if not reader.collector.values:
        raise InputError("there are no current answers below the header.", source.name)

    scales, advice = reader.scales(protocol, level, values)
    table = reader.collector.table([s.at_level(level) for s in scales], rework=rework, advice=advice)
    reader.add_warnings(table)
    return table


def read_labels(source: Source) -> dict[Hashable, str]:
    """The `label` of each `item`."""
    labels: dict[Hashable, str] = {}
    for line, row in read_rows(source, ("item", "label")):
        if len(labels) > MAX_LABELS:
            raise InputError(f"a table of labels may have {MAX_LABELS:,} items at most.", source.name, line)
        if not row["item"]:
            raise InputError("the item is empty.", source.name, line)
        if not is_blank(label := row["label"]) and meaning(labels.setdefault(row["item"], label)) != meaning(
            label
        ):
            raise InputError(f"item {row['item']!r} already has another label.", source.name, line)
    return labels


@dataclass
class _Declared:
    """What an export says of one question."""

    level: Level | None = None
    # The first line of each (rank, value).
    ranks: dict[tuple[str, str], int] = field(default_factory=dict)


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.collector = Collector(source)
        self.declared: defaultdict[str, _Declared] = defaultdict(_Declared)
        self.rows = 0
        self.warnings: list[str] = []
        self._report = Report()
        self._annotators = Annotators(self._report)
        self._questions: dict[str, str] = {}
        self._first_lines: dict[str, int] = {}

    def add(self, line: int, row: Row) -> None:
        self.rows += 1
        if self.rows > MAX_ROWS:
            raise ValueError(f"a table may have {MAX_ROWS:,} rows at most.")
        for column in ("item", "annotator", "question"):
            if row.get(column) == "":
                raise ValueError(f"the {column} is empty. Every row names its own.")
        current, level, round = _standing(
            row.get("current", "1"), row.get("level", "annotation"), row.get("round", "1")
        )
        if not current:
            return
        question = _spelling(self._questions, row.get("question", "value"))
        self._first_lines.setdefault(question, line)
        if measurement := row.get("measurement"):
            self._declare(self.declared[question], measurement.casefold())
            if rank := row.get("rank"):
                self.declared[question].ranks.setdefault((rank, row["value"]), line)
        annotator = self._annotators.name(row["annotator"], self.source, line)
        expert = row.get("role", "").casefold() == "expert"
        confidence = _confidence(row.get("confidence", ""))
        self.collector.add(
            row["item"], annotator, question, row["value"], confidence, level, round, expert, line
        )

    def _declare(self, declared: _Declared, measurement: str) -> None:
        if measurement != declared.level:
            if measurement not in get_args(Level):
                raise ValueError(f"the measurement {measurement!r} is none of {', '.join(get_args(Level))}.")
            if declared.level:
                raise ValueError(f"this question's measurement is {declared.level} in the rows above.")
            declared.level = cast(Level, measurement)

    def scales(
        self, protocol: Protocol | None, level: Level | None, values: Sequence[str]
    ) -> tuple[list[Scale], str]:
        """The scale of each question, and what to tell the user about a value that is off it."""
        names = list(self.collector.values)
        if values:
            meant = [meaning(value) for value in values]
            if len(set(meant)) < max(len(meant), 2):
                raise InputError("A scale lists two or more values, each of them once.")
            listed = tuple(v.strip() if isinstance(m, str) else m for v, m in zip(values, meant, strict=True))
            return _with_bounds([Scale(name, listed, self._level(name)) for name in names]), ""
        if protocol:
            if strangers := [name for name in names if folded(name) not in _columns(protocol)]:
                message = f"the protocol {protocol.name} has no question {strangers[0]!r}."
                raise InputError(message, self.source, self._first_lines[strangers[0]])
            return self._scales_of(protocol), ""
        if builtin := next(filter(self._fits, map(load_protocol, builtin_names())), None):
            advice = (
                f"That is the scale of the {builtin.name} protocol; give another with --scale or --protocol."
            )
            return self._scales_of(builtin), advice
        advice = (
            "Ordered values are numbers without a thousands separator, "
            "or words whose order is given, as in --scale low,middle,high."
        )
        return _with_bounds([self._own_scale(name, level) for name in names]), advice

    def _level(self, name: str) -> Level:
        return self.declared[name].level or "nominal"

    def _scales_of(self, protocol: Protocol) -> list[Scale]:
        self.collector.rename({name: folded(name) for name in self.collector.values})
        return protocol_scales(protocol)

    def _fits(self, protocol: Protocol) -> bool:
        """Whether it has these questions, and all but a few stray values are on its scales."""
        scales = _columns(protocol)
        for name in self.collector.values:
            scale = scales.get(folded(name))
            if scale is None or self.declared[name].level not in (None, scale.level):
                return False
            if scale.level != "revision":
                fits: Counter[bool] = Counter()
                for value, count in self.collector.frequencies(name).items():
                    fits[scale.code(value) is not None] += 0 if is_blank(value) else count
                if fits[False] > min(fits[True], max(1, fits.total() // 20)):
                    return False
        return True

    def _own_scale(self, name: str, level: Level | None) -> Scale:
        own = self._level(name)
        if own == "revision":
            return Scale(name, (), own)
        if self.declared[name].ranks:
            return Scale(name, self._ranked(name), own)
        values = [value for value in self.collector.values[name] if not is_blank(value)]
        if (level or own) != "nominal":
            # Words have no order of their own; left off the scale, the first is reported with its line.
            values = [value for value in values if not isinstance(meaning(value), str)]
            if any("," in value for value in values):
                # Beside decimal commas, 1.200 is hardly 1.2.
                values = [value for value in values if not _GROUPED.fullmatch(value)]
            elif (dotted := [v for v in values if "." in v]) and all(map(_GROUPED.fullmatch, dotted)):
                self.warnings.append(f"{dotted[0]} was read as a decimal, not as thousands.")
        return observed_scale(name, values, own)

    def _ranked(self, name: str) -> tuple[Hashable, ...]:
        written = self.collector.frequencies(name)
        by_rank: dict[int, Hashable] = {}
        seen = set()
        # The usual value of a rank comes first, so that the stray one is the one reported.
        for (rank, value), line in sorted(self.declared[name].ranks.items(), key=lambda e: -written[e[0][1]]):
            place, meant = meaning(rank), meaning(value)
            if not isinstance(place, int):
                raise InputError(f"the rank {rank!r} is no whole number.", self.source, line)
            if not value or (place in by_rank and meaning(by_rank[place]) == meant):
                continue
            if place in by_rank or meant in seen:
                message = f"{value!r} is off the scale of {name!r}: other rows do not give it rank {place}."
                raise InputError(message, self.source, line)
            by_rank[place] = value if isinstance(meant, str) else meant
            seen.add(meant)
        return tuple(by_rank[place] for place in sorted(by_rank))

    def add_warnings(self, table: Table) -> None:
        table.warnings += self.warnings + self._report.warnings
        counted = sum(map(len, table.questions.values()))
        if others := self.rows - counted - self.collector.blank:
            table.warnings.append(
                f"Left out of alpha, as not current or from another level or round: {others:,} of the rows."
            )
        kinds: list[tuple[str, Iterable[Hashable]]] = [
            ("items", table.items),
            ("annotators", table.annotators),
            ("questions", table.questions),
            *(("values", r.scale.values) for r in table.questions.values() if r.scale.level != "revision"),
        ]
        for kind, names in kinds:
            if pair := _lookalikes(names):
                table.warnings.append(f"{pair[0]!r} and {pair[1]!r} were taken for different {kind}.")


def _lookalikes(names: Iterable[Hashable]) -> tuple[Hashable, Hashable] | None:
    """Two names that may be one with a slip of the pen, which only their author can tell."""
    seen: dict[Hashable, Hashable] = {}
    for name in names:
        first = seen.setdefault(meaning(str(name).rstrip(".,;: ").strip("*\"'")), name)
        if first != name:
            return first, name
    return None


def _columns(protocol: Protocol) -> dict[str, Scale]:
    return {scale.name: scale for scale in protocol_scales(protocol)}


def _with_bounds(scales: list[Scale]) -> list[Scale]:
    lowers = {
        s.name.removesuffix("_lbound") + "_ubound": s.name for s in scales if s.name.endswith("_lbound")
    }
    return [replace(scale, lower=lowers.get(scale.name, "")) for scale in scales]


def _spelling(known: dict[str, str], name: str) -> str:
    """The first spelling of a name, whatever its case and spacing."""
    if name not in known:
        known[name] = known.setdefault(folded(name), name)
    return known[name]


@lru_cache(maxsize=256)
def _standing(current: str, level: str, round: str) -> tuple[bool, str, int]:
    name, number = folded(level).replace(" ", "_"), meaning(round)
    if meaning(current) not in _CURRENT:
        raise ValueError(f"`current` is {current!r}, but must be 1 or 0, or true or false.")
    if name not in LEVELS:
        raise ValueError(
            f"the level {level!r} is none of {', '.join(LEVELS)}. Rename a column that means another thing."
        )
    if not isinstance(number, int) or not 1 <= number <= MAX_ROUND:
        raise ValueError(f"the round {round!r} is no whole number from 1 to {MAX_ROUND:,}.")
    return _CURRENT[meaning(current)], name, number


@lru_cache(maxsize=4096)
def _confidence(cell: str) -> float | None:
    if is_blank(cell):
        return None
    if isinstance(number := meaning(cell.removesuffix("%")), str):
        raise ValueError(f"the confidence {cell!r} is no number.")
    return number / 100 if cell.endswith("%") else number
