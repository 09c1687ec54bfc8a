"""The scale of each question in a table, from what the user, a protocol or the table itself says."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from annotation.errors import InputError
from annotation.protocols import Protocol, load_protocol
from annotation.protocols.selectors import BY_NAME
from qc.stats.collecting import Collector
from qc.stats.scales import (
    NUMERIC,
    UNORDERED,
    UNSCALED,
    Level,
    Scale,
    code_of,
    folded,
    listed,
    meaning,
    observed_scale,
    protocol_scales,
)
from qc.stats.sets import NO_SETS, Members, likely_separator, members_of, scale_of_sets
from qc.stats.spans import marking_of

_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass
class Declared:
    """What a table says of one question."""

    first_line: int
    level: Level | None = None
    # The first line of each (rank, value).
    ranks: dict[tuple[str, str], int] = field(default_factory=dict)


@dataclass
class Inference:
    collector: Collector
    declared: dict[str, Declared]
    level: Level | None
    separator: str | None
    warnings: list[str]

    def scales(self, protocol: Protocol | None, values: Sequence[str]) -> tuple[list[Scale], str]:
        """The scale of each question, and what to tell the user about a value that is off it."""
        names = list(self.collector.values)
        if values:
            return _with_bounds([self._given_scale(name, values) for name in names]), ""
        if protocol:
            if strangers := [name for name in names if folded(name) not in _columns(protocol)]:
                message = f"the protocol {protocol.name} has no question {strangers[0]!r}."
                raise InputError(message, self.collector.source, self.declared[strangers[0]].first_line)
            return self._scales_of(protocol), ""
        # Only those of release 0.1: a new built-in protocol must not change how an old table is read.
        if builtin := next(filter(self._fits, map(load_protocol, BY_NAME)), None):
            whose = f"That is the scale of the {builtin.name} protocol"
            return self._scales_of(builtin), f"{whose}; give another with --scale or --protocol."
        advice = (
            "Ordered values are numbers without a thousands separator, or words whose order is given, "
            "as in --scale low,middle,high. Name marks for no answer with --missing."
        )
        return _with_bounds([self._own_scale(name) for name in names]), advice

    def _level(self, name: str) -> Level:
        return self.level or self.declared[name].level or "nominal"

    def _answers(self, name: str) -> list[str]:
        blank = self.collector.marks.among(self.collector.values[name])
        return [value for value in self.collector.values[name] if value not in blank]

    def _given_scale(self, name: str, values: Sequence[str]) -> Scale:
        if (declared := self.declared[name].level) in ("spans", "text"):
            return Scale(name, (), declared)
        level = self._level(name)
        for key in (meaning,) if level in NUMERIC else (meaning, code_of, lambda v: code_of(v, whole=False)):
            # The loosest reading that keeps the values apart.
            if len(set(keys := list(map(key, values)))) == len(values) > 1:
                break
        else:
            raise InputError("A scale lists two or more values, each of them once.")
        shown = tuple(v.strip() if isinstance(k, str) else k for v, k in zip(values, keys, strict=True))
        scale, answers = Scale(name, shown, level), self._answers(name)
        if key is not meaning:
            places = {own: code for code, own in enumerate(keys)}
            scale = replace(scale, spellings={value: places.get(key(value)) for value in answers})
        if any(scale.code(value) is None for value in answers) and (members := self._members(name, answers)):
            return scale_of_sets(name, members, scale)
        self._warn_of_merging(scale, answers)
        return scale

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
            if scale.options or scale.level == "text":
                # Their values cannot show whose they are, and such a table says enough by itself.
                return False
            if not scale.of_tokens:
                fits: Counter[bool] = Counter()
                counts = self.collector.frequencies(name)
                for value in self._answers(name):
                    fits[scale.code(value) is not None] += counts[value]
                if fits[False] > min(fits[True], max(1, fits.total() // 20)):
                    return False
        return True

    def _own_scale(self, name: str) -> Scale:
        level = self._level(name)
        if (declared := self.declared[name].level) and declared in UNSCALED:
            return Scale(name, (), declared)
        if self.declared[name].ranks:
            return Scale(name, self._ranked(name), level)
        values = self._answers(name)
        if not (declared or self.level or self.separator) and any(map(marking_of, values)):
            return Scale(name, (), "spans")
        if members := self._members(name, values):
            labels = observed_scale(name, chain(*members.values()))
            self.warnings += self.collector.marks.doubts(v for v in values if members[v] == [v])
            return replace(
                scale_of_sets(name, members, labels), options=labels if declared == "masi" else None
            )
        if level not in UNORDERED:
            # Words have no order of their own; left off the scale, the first is reported with its line.
            values = [value for value in values if not isinstance(meaning(value), str)]
            if any("," in value for value in values):
                # Beside decimal commas, 1.200 is hardly 1.2.
                values = [value for value in values if not _GROUPED.fullmatch(value)]
            elif (dotted := [v for v in values if "." in v]) and all(map(_GROUPED.fullmatch, dotted)):
                self.warnings.append(f"{dotted[0]} was read as a decimal, not as thousands.")
        elif self.separator is None and (separator := likely_separator(values)):
            self.warnings.append(
                f"Values of {name!r} that hold {separator!r} count as one label each. "
                f"If they are sets of labels, give --sets {separator!r}."
            )
        scale = observed_scale(name, values, level)
        self.warnings += self.collector.marks.doubts(values)
        self._warn_of_merging(scale, values)
        return scale

    def _members(self, name: str, values: Collection[str]) -> Members | None:
        members = members_of(values, self.separator)
        if not members and self.separator is None and self.level == "masi":
            separator = next((mark for mark in ";|," if any(mark in value for value in values)), NO_SETS)
            members = members_of(values, separator)
        if members and self.separator is None and self.declared[name].level != "masi":
            example = max(members, key=lambda value: min(len(members[value]), 2))
            self.warnings.append(
                f"Values of {name!r} such as {example!r:.60} were read as sets of labels, in which order and "
                f"repeats do not count. To compare them as written, give --sets {NO_SETS}."
            )
        return members

    def _warn_of_merging(self, scale: Scale, values: Iterable[str]) -> None:
        """Warn where numbers such as 1.1 and 1.10, which may be different codes, count as one value."""
        if scale.level in NUMERIC:
            return
        fractions = any(isinstance(meaning(value), float) for value in scale.values)
        spellings: defaultdict[int | None, dict[Hashable, str]] = defaultdict(dict)
        for value in values:
            code = code_of(value, whole=not fractions and value.endswith((".0", ",0")))
            spellings[scale.code(value)].setdefault(code, value)
        for place, own in spellings.items():
            if place is not None and len(own) > 1:
                self.warnings.append(
                    f"Read as one number: {listed(own.values())}. If they are codes, list each in --scale."
                )
                return

    def _ranked(self, name: str) -> tuple[Hashable, ...]:
        written, source = self.collector.frequencies(name), self.collector.source
        ranks = self.declared[name].ranks
        # Values that are equal as numbers are codes if each has a rank of its own.
        filled = [(meaning(rank), meaning(value)) for rank, value in ranks if value]
        apart = len({value for _, value in filled}) < len({rank for rank, _ in filled})
        by_rank: dict[int, Hashable] = {}
        seen: dict[Hashable, int] = {}
        # The usual value of a rank comes first, so that the stray one is the one reported.
        for (rank, value), line in sorted(ranks.items(), key=lambda entry: -written[entry[0][1]]):
            place, meant = meaning(rank), value if apart else meaning(value)
            if not isinstance(place, int):
                raise InputError(f"the rank {rank!r} is no whole number.", source, line)
            if not value or seen.get(meant) == place:
                continue
            if place in by_rank or meant in seen:
                message = f"{value!r} is off the scale of {name!r}: other rows do not give it rank {place}."
                raise InputError(message, source, line)
            by_rank[place] = value if isinstance(meant, str) else meant
            seen[meant] = place
        return tuple(by_rank[place] for place in sorted(by_rank))


def _columns(protocol: Protocol) -> dict[str, Scale]:
    return {scale.name: scale for scale in protocol_scales(protocol)}


def _with_bounds(scales: list[Scale]) -> list[Scale]:
    lowers = {s.name.removesuffix("lbound") + "ubound": s.name for s in scales if s.name.endswith("_lbound")}
    return [replace(scale, lower=lowers.get(scale.name, "")) for scale in scales]
