"""Joining the answers of any number of raw UDS layers into document graphs."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from annotation.errors import InputError
from annotation.formats.records import Report
from learning.induction.graphs import SPLITS, Edges, Graphs, Items, Responses, ensure_dev_split
from learning.induction.places import Place
from learning.induction.settings import FEWEST_ITEMS
from learning.induction.variables import (
    KINDS,
    PROTOROLES,
    TIME_POINTS,
    VARIABLES,
    Variable,
    applies,
    temporal_codes,
)
from qc.stats.collecting import numbering
from qc.stats.ridit import ridit_scale

# Answers or confidences, by annotator.
Given = Mapping[str, Any]

UNRATED = SKIPPED = -1
# The wordsense layer gives every answer the confidence -1, which counts as unrated.
RATINGS: dict[Any, int] = {None: UNRATED} | {rating: rating for rating in range(-1, 101)}


class _Column:
    """One file's answers to one variable."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.codes: dict[Any, int] = {None: SKIPPED}
        for code, label in enumerate(variable.labels):
            self.codes |= {code: code, label: code}
        self.items, self.annotators, self.values, self.ratings = (array("i") for _ in range(4))

    def add(self, item: int, people: list[int], values: Iterable[Any], ratings: Iterable[Any]) -> None:
        self.items.extend([item] * len(people))
        self.annotators.extend(people)
        self.values.extend(map(self.codes.__getitem__, values))
        self.ratings.extend(map(RATINGS.__getitem__, ratings))

    def table(self, index: int) -> np.ndarray:
        """Rows of item, variable, annotator, value and rating, with a column per answer."""
        variables = np.full(len(self.items), index, np.int32)
        table = np.stack([self.items, variables, self.annotators, self.values, self.ratings])
        table = table[:, (table[0] != SKIPPED) & (table[3] != SKIPPED)]
        if self.variable.name.startswith("situation_duration") and np.array_equal(table[3], table[4]):
            table[4] = UNRATED  # The UDS-E release holds a copy of the value here.
        return table


class GraphBuilder:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.annotators = numbering()
        self.places = {kind: numbering() for kind in KINDS}
        self.variables = {kind: {variable.name: variable for variable in VARIABLES[kind]} for kind in KINDS}
        # By kind and file, then by variable.
        self.columns: dict[str, dict[str, dict[str, _Column]]] = {kind: defaultdict(dict) for kind in KINDS}

    def add(self, source: str, place: Place, properties: Mapping[str, Any]) -> None:
        """`properties` maps each name to its `value` and `confidence`, both by annotator."""
        kind = place.kind
        item, known = self.places[kind][place], self.variables[kind]
        name = ""
        try:
            for name, answers in properties.items():
                if name in known:
                    self._add(source, kind, item, name, answers["value"], answers.get("confidence") or {})
                elif kind == "relation" and name in TIME_POINTS:
                    if name == next(point for point in TIME_POINTS if point in properties):
                        self._add_times(source, item, properties)
                else:
                    self.report.warn("annotations of properties that the model lacks were left out", name)
        except (KeyError, TypeError, AttributeError) as error:
            fault = _fault(name, known.get(name), properties[name])
            raise InputError(f"{place.id}: {fault}", source) from error

    def _add(self, source: str, kind: str, item: int, name: str, values: Given, ratings: Given) -> None:
        columns = self.columns[kind][source]
        column = columns.get(name) or columns.setdefault(name, _Column(self.variables[kind][name]))
        if kind == "role" and name in PROTOROLES:
            # In the proto-role layer, "confidence" is 1 or 0 and says whether the property applies.
            hurdles = {person: ratings.get(person) for person in values}
            self._add(source, kind, item, applies(name), hurdles, {})
            values, ratings = {person: values[person] for person in values if hurdles[person] != 0}, {}
        people = [self.annotators[person] for person in values]
        column.add(item, people, values.values(), map(ratings.get, values))

    def _add_times(self, source: str, item: int, properties: Mapping[str, Any]) -> None:
        points = [properties[name]["value"] for name in TIME_POINTS]
        choices: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for person in points[0]:
            times = [point.get(person) for point in points]
            if None not in times:
                for name, code in temporal_codes(*times).items():
                    choices[name][person] = code
        ratings = properties[TIME_POINTS[0]].get("confidence") or {}
        for name, values in choices.items():
            self._add(source, "relation", item, name, values, ratings)

    def all_places(self) -> Iterator[Place]:
        return (place for places in self.places.values() for place in places)

    def keep(self, wanted: Callable[[Place], bool]) -> None:
        """Leave out the other items that have been added so far."""
        for kind, old in self.places.items():
            new = numbering()
            numbers = [new[place] if wanted(place) else SKIPPED for place in old]
            self.places[kind] = new
            for column in (column for file in self.columns[kind].values() for column in file.values()):
                column.items = array("i", map(numbers.__getitem__, column.items))

    def build(self, seed: int = 0) -> Graphs:
        tables = self._sufficient({kind: self._table(kind) for kind in KINDS})
        edges = [group for kind in ("role", "relation") if kind in tables for group in self._edges(kind)]
        weights = _weights(tables, len(self.annotators))
        items = {}
        for kind in KINDS:
            if kind in tables or any(kind in group.ends for group in edges):
                table = tables.get(kind, np.empty((5, 0), np.int32))
                places: list[Place] = list(self.places[kind])
                split = np.array([SPLITS.index(place.split) for place in places])
                responses = Responses(table[0], table[1], table[2], table[3], weights[table[2], table[4] + 1])
                items[kind] = Items(places, split, VARIABLES[kind], responses)
                named = split.any()
                if kind in tables and (held := ensure_dev_split(items[kind], seed)) and named:
                    self.report.warn(
                        f"{kind} items serve as dev and the rest as train, since the ids give too few of one",
                        count=held,
                    )
        return Graphs(items, edges, list(self.annotators))

    def _table(self, kind: str) -> np.ndarray:
        names = list(self.variables[kind])
        parts = [
            own.table(names.index(name)) for file in self.columns[kind].values() for name, own in file.items()
        ]
        table = np.hstack([np.empty((5, 0), np.int32), *parts])
        keys = (table[0].astype(np.int64) * len(names) + table[1]) * len(self.annotators) + table[2]
        _, first = np.unique(keys, return_index=True)
        if repeats := len(keys) - len(first):
            self.report.warn("answers repeat an annotator's earlier one and were left out", count=repeats)
        return table[:, first]

    def _sufficient(self, tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        sizes = {kind: len(np.unique(table[0])) for kind, table in tables.items()}
        if max(sizes.values()) < FEWEST_ITEMS:
            found = ", ".join(f"{size} for {kind} types" for kind, size in sizes.items() if size) or "none"
            raise InputError(
                f"Too little data: types need at least {FEWEST_ITEMS} answered items of one kind. "
                f"Found: {found}." + "".join(f" {warning}." for warning in self.report.warnings)
            )
        for kind, size in sizes.items():
            if 0 < size < FEWEST_ITEMS:
                self.report.warn(
                    f"{kind} items are too few for types ({FEWEST_ITEMS} are needed)", count=size
                )
        return {kind: table for kind, table in tables.items() if sizes[kind] >= FEWEST_ITEMS}

    def _edges(self, kind: str) -> list[Edges]:
        groups = defaultdict(list)
        for place, item in self.places[kind].items():
            first, second = place.ends
            ends = self.places[first.kind][first], self.places[second.kind][second]
            groups[first.kind, second.kind].append((item, *ends))
        return [Edges(kind, ends, *np.array(rows).T.copy()) for ends, rows in sorted(groups.items())]


def _weights(tables: Mapping[str, np.ndarray], people: int) -> np.ndarray:
    """By annotator and rating + 1: twice the ridit, so that everyone's answers weigh 1 on average."""
    width = max(RATINGS.values()) + 2
    counts = sum(
        np.bincount(table[2] * width + table[4] + 1, minlength=people * width) for table in tables.values()
    )
    weights = np.ones((people, width))
    for own, row in zip(weights, np.reshape(counts, weights.shape), strict=True):
        scale = ridit_scale({int(rating): int(row[rating]) for rating in np.flatnonzero(row) if rating})
        own[[int(rating) for rating in scale]] = 2 * np.array(list(scale.values()))
    return weights


def _fault(name: str, variable: Variable | None, answers: Any) -> str:
    values = answers.get("value") if isinstance(answers, dict) else None
    if not isinstance(values, dict):
        return f"{name} has no values by annotator. Types need raw annotations, not normalized ones."
    if variable is None:
        return f"a temporal relation needs a number for each of {', '.join(TIME_POINTS)}."
    allowed = list(_Column(variable).codes)
    for value in values.values():
        if value not in allowed:
            return f"{name} must be a whole number from 0 to {len(variable.labels) - 1}, not {value!r:.40}."
    scale = "0 or 1" if name in PROTOROLES else "a whole number from 0 to 100"
    return f"each confidence of {name} must be {scale}, or null."
