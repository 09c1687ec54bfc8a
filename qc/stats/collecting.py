"""Building a table from rows: checks, ridit scores, and the choice of the answers that count."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from msgspec.json import encode

from annotation.errors import InputError
from qc.stats.missing import Marks, is_blank
from qc.stats.ridit import ridit_scale
from qc.stats.scales import UNSCALED, Level, Scale, observed_scale
from qc.stats.sets import with_sets
from qc.stats.spans import marking_of
from qc.stats.table import Floats, Ints, Mask, Responses, Table

MAX_QUESTIONS = 200
BLIND_LEVELS = ("annotation", "screening", "check")
EXPERT_LEVELS = ("expert", "gold")

_TOKENS = re.compile(r"\[?[\d\s,]*\]?", re.ASCII)
_FIELDS = ("item", "annotator", "question", "value", "stage", "expert", "line")


def table_of(
    rows: Iterable[Sequence[Any]],
    scales: Iterable[Scale] = (),
    level: Level = "nominal",
    lengths: Mapping[Any, int] | None = None,
) -> Table:
    """A table from (item, annotator, question, value, confidence) rows. The confidence may be left out.

    A question without a scale gets that of the values which occur, at `level`. Alpha on spans needs
    `lengths`, each item's number of words.
    """
    collector = Collector()
    collector.lengths.update(lengths or {})
    for row in rows:
        collector.add(*row)
    known = {scale.name: scale for scale in scales}
    for name, values in collector.values.items():
        if name not in known:
            known[name] = observed_scale(name, values.keys() - collector.marks.among(values), level)
    return collector.table(list(known.values()))


def numbering() -> defaultdict[Any, int]:
    """Numbers its keys in the order in which they are first looked up."""
    return defaultdict(count().__next__)


class Collector:
    """Takes current answers one by one, in a few dozen bytes each."""

    def __init__(self, source: str | None = None, marks: Marks | None = None) -> None:
        self.source = source
        self.marks = marks or Marks()
        # Advice for the error that one person answered a question twice.
        self.repeat_advice = "Keep one of the two rows."
        # By question: the code of each value as it was written.
        self.values: dict[str, defaultdict[Any, int]] = {}
        # By item: its number of words.
        self.lengths: dict[Hashable, int] = {}
        # Once the table is made: the rows that turned out to hold no answer.
        self.blank = 0
        self._left_out: Counter[Hashable] = Counter()
        self._items, self._annotators, self._questions, self._stages = (numbering() for _ in range(4))
        self._further: set[tuple[Hashable, Hashable]] = set()
        self._codes = array("i")
        self._ratings = array("d")

    def add(
        self,
        item: Hashable,
        annotator: Hashable,
        question: str,
        value: Any,
        confidence: float | None = None,
        level: str = "annotation",
        round: int = 1,
        expert: bool = False,
        line: int = 0,
    ) -> None:
        if question not in self.values:
            if len(self.values) == MAX_QUESTIONS:
                raise InputError(f"a table may have {MAX_QUESTIONS} questions at most.", self.source, line)
            self.values[question] = numbering()
        if isinstance(value, list):  # As an export writes it.
            value = encode(value).decode()
        self._codes.extend(
            (
                self._items[item],
                self._annotators[annotator],
                self._questions[question],
                self.values[question][value],
                self._stages[level, round],
                expert or level in EXPERT_LEVELS,
                line,
            )
        )
        self._ratings.append(np.nan if confidence is None else confidence)

    @property
    def annotators(self) -> list[Hashable]:
        return list(self._annotators)

    def mark_further(self, item: Hashable, annotator: Hashable) -> None:
        """This person was asked only because the item was still open, so agreement leaves them out there."""
        self._further.add((item, annotator))

    def rename(self, names: dict[str, str]) -> None:
        """Give every question a new name, once all rows are in."""
        self.values = {names[name]: values for name, values in self.values.items()}
        self._questions = defaultdict(int, {names[name]: code for name, code in self._questions.items()})

    def frequencies(self, question: str) -> dict[Any, int]:
        """How often each value was written."""
        rows = self._rows()
        counts = np.bincount(rows["value"][rows["question"] == self._questions[question]])
        return dict(zip(self.values[question], counts.tolist(), strict=True))

    def table(self, scales: Sequence[Scale], *, rework: bool = False, advice: str = "") -> Table:
        """Blind first-round answers count or, with `rework`, each annotator's last word.

        `advice` ends the message about a value that is off its scale.
        """
        rows = self._rows()
        pair = rows["item"].astype(np.int64) * len(self._annotators) + rows["annotator"]
        further = np.isin(pair, self._further_pairs())
        pair = np.unique(pair, return_inverse=True)[1]
        judgement = np.unique(pair * len(self._stages) + rows["stage"], return_inverse=True)[1]
        self._refuse_repeats(rows, judgement)

        table = Table(list(self._items), list(self._annotators), {})
        table.lengths = np.array([self.lengths.get(item, 0) for item in table.items], int)
        places, values = {}, np.full(len(pair), -1, np.int32)
        scales = list(scales)
        for number, scale in enumerate(scales):
            own = np.flatnonzero(rows["question"] == self._questions.get(scale.name, -1))
            scales[number], values[own] = self._coded(scale, rows["value"][own], rows["line"][own], advice)
            places[scale.name] = own[values[own] >= 0]
        self.blank = int((values < 0).sum())
        if self.blank:
            table.warnings.append(self.marks.left_out(self._left_out))

        ridits = _ridits(scales, places, rows["annotator"], np.frombuffer(self._ratings), judgement)
        counted, experts, others = self._uses(rows, pair, rework)
        left_out = counted & further & (values >= 0)
        if left_out.any():
            table.further = int(left_out.sum())
            table.warnings.append(
                f"Left out of agreement, as asked for only because their item was still open: "
                f"{table.further:,} of the answers. Final labels use them."
            )
        for scale in scales:
            own = places[scale.name]
            responses = Responses(scale, rows["item"][own], rows["annotator"][own], values[own], ridits[own])
            table.questions[scale.name] = responses.where(counted[own] & ~further[own])
            if left_out[own].any():
                table.with_further[scale.name] = responses.where(counted[own])
            if experts[own].any():
                blind = responses.where(others[own] & ~left_out[own])
                table.experts[scale.name] = responses.where(experts[own]), blind
        return table

    def _further_pairs(self) -> list[int]:
        items, people = self._items, self._annotators
        return [items[i] * len(people) + people[a] for i, a in self._further if i in items and a in people]

    def _rows(self) -> dict[str, Ints]:
        columns = np.frombuffer(self._codes, np.intc).reshape(-1, len(_FIELDS)).T
        return dict(zip(_FIELDS, columns, strict=True))

    def _refuse_repeats(self, rows: dict[str, Ints], judgement: Ints) -> None:
        keys = judgement * len(self._questions) + rows["question"]
        order = np.argsort(keys, kind="stable")
        repeats = order[1:][keys[order[1:]] == keys[order[:-1]]]
        if repeats.size:
            row = repeats.min()
            names = {"item": self._items, "annotator": self._annotators, "question": self._questions}
            item, annotator, question = (list(names[field])[rows[field][row]] for field in names)
            first = rows["line"][np.argmax(keys == keys[row])]
            raise InputError(
                f"this repeats item {item!r}, annotator {annotator!r} and question {question!r}"
                + (f" from line {first}. {self.repeat_advice}" if first else "."),
                self.source,
                int(rows["line"][row]),
            )

    def _coded(self, scale: Scale, written: Ints, lines: Ints, advice: str) -> tuple[Scale, Ints]:
        """Each row's place on the scale; -1 for no answer."""
        spellings = list(self.values.get(scale.name, ()))
        if scale.level == "text":
            return replace(scale, values=("",)), np.zeros(len(written), np.int32)
        if scale.level in UNSCALED:
            sets, read = numbering(), kept_tokens if scale.of_tokens else marking_of
            codes = [None if (found := read(value)) is None else sets[found] for value in spellings]
            scale = replace(scale, values=tuple(sets))
        else:
            scale = with_sets(scale, spellings) if scale.options and not scale.sets else scale
            codes = [scale.code(value) for value in spellings]
        # A value that the user named with --missing is no answer, even if the scale lists it.
        doubted = (v for v, code in zip(spellings, codes, strict=True) if code is None or self.marks.named)
        blanks, counts = self.marks.off_scale(doubted), np.bincount(written)
        for number, value in enumerate(spellings):
            if value in blanks:
                codes[number] = None
                self._left_out[value] += int(counts[number])
            elif codes[number] is None:
                message = f"{value!r:.80} is off the scale of {scale.name!r}, {described(scale)}."
                raise InputError(
                    f"{message} {advice}".strip(), self.source, int(lines[np.argmax(written == number)])
                )
        return scale, np.array([-1 if code is None else code for code in codes], np.int32)[written]

    def _uses(self, rows: dict[str, Ints], pair: Ints, rework: bool) -> tuple[Mask, Mask, Mask]:
        """The rows that count, those of experts, and those that are compared with the experts."""
        stages = list(self._stages)
        by_time = sorted(
            stages, key=lambda stage: (stage[0] == "rework", stage[1], stage[0] != "annotation", stage)
        )
        rank = {stage: number for number, stage in enumerate(by_time)}
        time = np.array([rank[stage] for stage in stages], np.int32)[rows["stage"]]

        def among(levels: Sequence[str], first_round: bool) -> Mask:
            fits = [level in levels and (round == 1 or not first_round) for level, round in stages]
            return np.array(fits, bool)[rows["stage"]]

        def latest(chosen: Mask) -> Mask:
            # Whole judgements, so that rework drops the answers of a branch which it abandons.
            last = np.full(len(pair), -1, np.int32)
            np.maximum.at(last, pair[chosen], time[chosen])
            return chosen & (time == last[pair])

        expert = rows["expert"] > 0
        counted = among(("annotation", "rework") if rework else ("annotation",), first_round=not rework)
        return latest(counted), latest(expert), latest(among(BLIND_LEVELS, first_round=True) & ~expert)


def kept_tokens(value: Any) -> frozenset[int] | None:
    if not isinstance(value, str):
        return None if is_blank(value) else frozenset(value)
    return frozenset(map(int, re.findall(r"\d{1,9}", value))) if value and _TOKENS.fullmatch(value) else None


def described(scale: Scale) -> str:
    if scale.of_tokens:
        return "which takes the indices of the kept tokens"
    if scale.level == "spans":
        return 'which takes spans, as in [{"label": "EVENT", "tokens": [2]}]'
    if scale.sets or scale.options:
        return "which lacks one of its labels"
    shown = ", ".join(map(str, scale.values[:20])) + (", …" if len(scale.values) > 20 else "")
    return f"which has {shown}" if shown else "which takes numbers"


def _ridits(
    scales: Sequence[Scale], places: Mapping[str, Ints], annotator: Ints, ratings: Floats, judgement: Ints
) -> Floats:
    """`ridit.judgement_ridits` for every row at once."""
    rated = np.flatnonzero(~np.isnan(ratings))
    pooled = np.zeros(len(ratings), bool)
    for scale in scales:
        pooled[places[scale.name]] = not scale.lower
    levels, rating = np.unique(ratings[rated], return_inverse=True)
    cells, cell = np.unique(annotator[rated].astype(np.int64) * len(levels) + rating, return_inverse=True)
    counts: defaultdict[int, dict[float, int]] = defaultdict(dict)
    for code, times in zip(cells.tolist(), np.bincount(cell, pooled[rated]).tolist(), strict=True):
        counts[code // len(levels)][code] = times
    own = np.full(len(ratings), np.nan)
    scores = [
        score
        for used in counts.values()
        for score in (ridit_scale(used).values() if any(used.values()) else [np.nan] * len(used))
    ]
    own[rated] = np.array(scores)[cell]

    ridits = own.copy()
    for scale in (scale for scale in scales if scale.parents):
        rows = places[scale.name][~np.isnan(own[places[scale.name]])]
        parts = [own[rows]]
        for parent in scale.parents:
            by_judgement = np.full(len(ratings), np.nan)
            by_judgement[judgement[places[parent]]] = own[places[parent]]
            parts.append(by_judgement[judgement[rows]])
        ridits[rows] = np.nanmean(parts, axis=0)
    return ridits
