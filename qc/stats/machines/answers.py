"""Collecting what machines answered, and gold, apart from the people's table."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, cast, get_args

import numpy as np
from msgspec.json import encode

from annotation.errors import InputError
from qc.stats.collecting import MAX_QUESTIONS, numbering
from qc.stats.machines.placing import Widening
from qc.stats.missing import Marks
from qc.stats.scales import UNSCALED, Level, Scale, folded, meaning
from qc.stats.table import Ints, Machines, Responses, Sides, Table

MAX_MACHINES = 100

_GOLD = -1
_ADVICE = "Correct it, or name it with --missing if it means no answer."


@dataclass
class _Question:
    name: str
    # Item, machine, value and line, for each answer.
    rows: "array[int]" = field(default_factory=lambda: array("i"))
    spellings: defaultdict[Any, int] = field(default_factory=numbering)
    # What a table declares.
    level: str = ""
    ranks: dict[str, str] = field(default_factory=dict)


class MachineAnswers:
    """Takes answers one by one, and then joins them to the finished table of the people's."""

    def __init__(self, source: str | None = None, marks: Marks | None = None) -> None:
        self._source, self._marks = source, marks or Marks()
        self._items, self._machines = numbering(), numbering()
        self._questions: dict[str, _Question] = {}
        self._suggested: set[tuple[Hashable, Hashable]] = set()
        self._examples: defaultdict[str, set[Hashable]] = defaultdict(set)

    @property
    def names(self) -> list[str]:
        return list(self._machines)

    def enrol(self, machine: str) -> int:
        """It is reported on, even if none of its answers counts."""
        if machine not in self._machines and len(self._machines) == MAX_MACHINES:
            raise InputError(f"{MAX_MACHINES} machines at most can be tested at once.", self._source)
        return self._machines[machine]

    def add(self, item: Hashable, machine: str, question: str, value: Any, line: int = 0) -> None:
        self._add(item, self.enrol(machine), question, value, line)

    def add_gold(self, item: Hashable, question: str, value: Any, line: int = 0) -> None:
        """An item's gold may come many times."""
        self._add(item, _GOLD, question, value, line)

    def mark_example(self, item: Hashable, machine: str) -> None:
        """In place of `add`, for an item whose answer stood in the machine's own prompt."""
        self.enrol(machine)
        self._examples[machine].add(item)

    def mark_suggested(self, item: Hashable, person: Hashable) -> None:
        """The person had a machine's answer in view, so theirs is no independent measure of any machine."""
        self._suggested.add((item, person))

    def declare(self, question: str, level: str, value: str, rank: str, line: int) -> None:
        own = self._question(question, line)
        own.level = level
        if rank:
            own.ranks[value] = rank

    def _question(self, name: str, line: int) -> _Question:
        if name not in self._questions:
            if len(self._questions) == MAX_QUESTIONS:
                raise InputError(f"a table may have {MAX_QUESTIONS} questions at most.", self._source, line)
            self._questions[name] = _Question(name)
        return self._questions[name]

    def _add(self, item: Hashable, who: int, question: str, value: Any, line: int) -> None:
        own = self._question(question, line)
        if isinstance(value, list):  # As an export writes it.
            value = encode(value).decode()
        own.rows.extend((self._items[item], who, own.spellings["" if own.level == "text" else value], line))

    def join(
        self,
        table: Table,
        level: Level | None = None,
        separator: str | None = None,
        values: Sequence[str] = (),
    ) -> None:
        """Set `table.machines`, if there are any. The other arguments are the user's options for a table."""
        if not self._machines:
            return
        codes = numbering()
        for item in chain(table.items, self._items):
            codes[item]
        items = np.array([codes[item] for item in self._items], np.int32)
        people = {name: code for code, name in enumerate(table.annotators)}
        known = ((codes.get(item), people.get(person)) for item, person in self._suggested)
        suggested = [item << 32 | person for item, person in known if item is not None and person is not None]

        # A protocol spells its questions in its own way.
        mine = {folded(name): question for name, question in self._questions.items()}
        theirs = {folded(name): responses for name, responses in table.questions.items()}
        questions = {}
        for key in theirs | mine:
            question = mine.get(key) or _Question(key)
            answers = theirs[key] if key in theirs else _responses(_unanswered(question, level, values), [])
            is_suggested = np.isin(answers.item.astype(np.int64) << 32 | answers.annotator, suggested)
            sides = self._sides(question, answers.where(~is_suggested), items, separator, table.warnings)
            if len(answers) or len(sides.machines):
                questions[answers.scale.name] = sides
        examples = {machine: len(own) for machine, own in self._examples.items()}
        table.machines = Machines(self.names, questions, len(suggested), examples)

    def _sides(
        self, question: _Question, people: Responses, items: Ints, separator: str | None, warnings: list[str]
    ) -> Sides:
        item, who, written, lines = np.array(question.rows, np.int32).reshape(-1, 4).T
        steps = ((meaning(value), meaning(rank)) for value, rank in question.ranks.items())
        ranks = {value: rank for value, rank in steps if isinstance(rank, int)}
        widening, codes = Widening(people.scale, self._marks, ranks, separator), []
        for number, spelling in enumerate(question.spellings):
            try:
                codes.append(-1 if (code := widening.code(spelling)) is None else code)
            except ValueError as error:
                line = int(lines[np.argmax(written == number)])
                raise InputError(f"{error} {_ADVICE}", self._source, line) from None
        value = np.array(codes, np.int32)[written]
        if blank := np.count_nonzero((value < 0) & (who != _GOLD)):
            warnings.append(
                f"Left out, as empty or marked missing: {blank:,} of the machines' values for "
                f"{people.scale.name!r:.60}. A machine is not scored where it gave no answer."
            )
        rows = np.column_stack([item, who, value, lines])[value >= 0]
        rows = rows[self._firsts(rows, people.scale.name)]
        rows[:, 0] = items[rows[:, 0]]
        scale, is_gold = widening.scale(), rows[:, 1] == _GOLD
        machines, gold = _responses(scale, rows[~is_gold]), _responses(scale, rows[is_gold])
        return Sides(replace(people, scale=scale), machines, gold, widening.numbers())

    def _firsts(self, rows: Ints, question: str) -> Ints:
        """The first row of each item and machine. Only gold may be repeated, and then not changed."""
        item, who, value, lines = rows.T
        keys = item.astype(np.int64) * (MAX_MACHINES + 1) + who
        _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
        first = firsts[group]
        wrong = np.where(who == _GOLD, value != value[first], first != np.arange(len(rows)))
        for row in np.flatnonzero(wrong)[:1]:
            where = f"item {list(self._items)[item[row]]!r:.80} and question {question!r:.60}"
            if who[row] == _GOLD:
                message = f"{where} have another gold on line {lines[first[row]]}."
            else:
                message = (
                    f"the machine {self.names[who[row]]!r:.80} has answered {where} before, "
                    f"on line {lines[first[row]]}. Keep one of the two rows."
                )
            raise InputError(message, self._source, int(lines[row]))
        return firsts


def _unanswered(question: _Question, level: Level | None, values: Sequence[str]) -> Scale:
    """The scale of a question that no person has answered."""
    declared = cast(Level, question.level if question.level in get_args(Level) else "nominal")
    if declared in UNSCALED:
        return Scale(question.name, (), declared)
    return Scale(question.name, tuple(map(meaning, values)), level or declared)


def _responses(scale: Scale, rows: Iterable[Any]) -> Responses:
    item, who, value, _ = np.array(rows, np.int32).reshape(-1, 4).T
    return Responses(scale, item, who, value, np.full(len(item), np.nan))
