"""Telling the coders' columns from the others, in a table that has no row for each answer."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import median

from annotation.formats.table.rows import Row
from qc.stats.missing import Marks
from qc.stats.scales import listed, meaning

_THINGS = ("item", "unit", "subject", "case", "task", "instance", "example", "sentence", "doc", "document")
_PEOPLE = ("annotator", "coder", "rater", "observer", "judge", "worker", "reviewer", "labeler", "labeller")
# Headers of a column that names items, the likeliest first.
ITEM_HEADERS = ("item", "item_id", "id", *(f"{thing}_id" for thing in _THINGS[1:]), *_THINGS[1:])
PERSON_HEADERS = tuple(person + end for person in (*_PEOPLE, "user") for end in ("", "s", "_id", "id"))
# How many rows, and filled cells of each column, are looked at.
SAMPLE = 1000

_CODER = re.compile(rf"({'|'.join(_PEOPLE)}|expert|ann?o?t?(?=[_\d]))|([acr]_?\d+|[a-h])$")
# Words that mark a header as no coder's.
_ASIDES = {
    *("id", "index", "unnamed", "text", "sentence", "context", "title", "url", "file", "source", "split"),
    *("note", "notes", "comment", "comments", "confidence", "conf", "time", "seconds", "date", "timestamp"),
    *("remark", "remarks", "reason", "rationale", "explanation", "justification", "description"),
    *("gold", "truth", "majority", "consensus", "final", "adjudicated", "agree", "agreement", "match"),
    *("total", "sum", "mean", "average", "avg", "median", "sd", "std", "diff", "difference", "count"),
    *("length", "round", "level", "current", "batch", "group", "condition"),
}


class Doubt(Exception):
    """Only the table's author can tell which columns are coders'."""


class NotWide(Exception):
    """The table is more likely one with a row for each answer, under other headers."""


@dataclass(frozen=True)
class Shape:
    # The column that names each row; None where rows have no name.
    key: str | None
    # The columns that hold answers.
    columns: Collection[str]
    questions: bool
    # Whether rows are coders and columns items, as Krippendorff prints them.
    turned: bool = False


class Survey:
    """What the columns hold. Where that leaves a doubt, `shape` raises Doubt rather than guess."""

    def __init__(self, rows: Iterable[tuple[int, Row]]) -> None:
        self.top: list[Row] = []
        self.cells: dict[str, list[str]] = {}
        for _, row in rows:
            if len(self.top) < SAMPLE:
                self.top.append(row)
            for column, cell in row.items():
                if len(own := self.cells.setdefault(column, [])) < SAMPLE and cell:
                    own.append(cell)

    def shape(self, coders: Sequence[str], warnings: list[str], machines: Sequence[str] = ()) -> Shape:
        """The columns of `machines` are read whatever they hold, and give no hint about the others."""
        questions = "question" in self.cells
        named = dict.fromkeys(column for column in self.cells if column in machines)
        rest = [column for column in self.cells if column not in ("question", *coders, *named)]
        key = self._named_key(rest)
        if coders:
            if lacking := [coder for coder in coders if coder not in self.cells]:
                raise Doubt(f"there is no column {lacking[0]!r}. Found: {listed(self.cells, 20)}.")
            if len({*coders, *named}) < 2:
                raise Doubt("agreement takes two coders or more.")
            return Shape(key, dict.fromkeys(coders) | named, questions)
        if person := next((column for column in rest if column in PERSON_HEADERS), None):
            if key or not self._names_rows(person):
                raise NotWide
            key = person
        elif not key and rest and self._looks_like_ids(rest[0], rest[1:]):
            key = rest[0]
        rest = [column for column in rest if column != key and self.cells[column]]
        columns = dict.fromkeys(column for column in rest if not self._is_aside(column, bool(person)))
        if len(columns | named) < 2:
            raise NotWide
        if not person and len(columns) > 1:
            columns = dict.fromkeys(self._coders(list(columns), key))
        columns |= named
        across, down = ("item", "coder") if person else ("coder", "item")
        rows = f"Each row is one {down}" + (f", named by {key!r}." if key and key != "item" else ".")
        warnings.append(f"Read with a column for each {across}: {listed(columns, 20)}. {rows}")
        if asides := [c for c in rest if c not in columns and not (named and c == "gold")]:
            advice = "" if person else " To choose the columns, name them with --coders."
            warnings.append(f"Columns that were not read: {listed(asides, 20)}.{advice}")
        return Shape(key, columns, questions, bool(person))

    def _named_key(self, columns: Collection[str]) -> str | None:
        found = [header for header in ITEM_HEADERS if header in columns]
        # A document may hold several items, so one that tells rows apart is better.
        return next(
            (key for key in found if key == "item" or self._names_rows(key)), found[0] if found else None
        )

    def _names_rows(self, *columns: str) -> bool:
        keys = {tuple(row.get(column) for column in (*columns, "question")) for row in self.top}
        return len(keys) == len(self.top)

    def _looks_like_ids(self, column: str, others: Sequence[str]) -> bool:
        if len(others) < 2 or _CODER.match(column) or not self._names_rows(column):
            return False
        ids = list(map(meaning, dict.fromkeys(self.cells[column])))
        if all(isinstance(name, int) for name in ids) and all(a < b for a, b in pairwise(ids)):
            return 2 * sum(len({row.get(c) for c in (column, *others)}) == 1 for row in self.top) < len(ids)
        used = {meaning(cell) for other in others for cell in self.cells[other]}
        return any(isinstance(name, str) for name in ids) and 2 * len(used.intersection(ids)) < len(ids)

    def _is_aside(self, column: str, turned: bool) -> bool:
        if turned:
            # An item may well be called "Sentence 1".
            return column in _ASIDES
        if _ASIDES.intersection(re.findall(r"[^\W\d_]+", column)) or column in ITEM_HEADERS:
            return True
        cells = self.cells[column]
        prose = all(cell[0] not in "[{" for cell in cells) and median(len(c.split()) for c in cells) > 3
        return (
            prose
            and not _CODER.match(column)
            and len(set(cells)) > max(0.9 * len(cells), 1)
            and not self._recurs(column)
        )

    def _recurs(self, column: str) -> bool:
        """Whether its cells stand in other columns too, as long labels do."""
        return any(row.get(column) and list(row.values()).count(row[column]) > 1 for row in self.top)

    def _coders(self, columns: list[str], key: str | None) -> list[str]:
        """Without the columns that have no value in common with the rest."""
        parts = [column.replace(".", "_").rpartition("_")[::2] for column in columns]
        if all(1 < len(set(side)) < len(columns) for side in zip(*parts, strict=True)):
            raise Doubt(f"the columns {listed(columns)} seem to hold several questions. Take one at a time.")
        answers = {column: self._answers(column) for column in columns}
        users = Counter(label for column in columns for label in set(answers[column]))
        if key not in ITEM_HEADERS and all(meaning(c.replace("_", " ")) in users for c in columns):
            raise Doubt("the first row holds answers, so there seems to be no header.")
        unnamed = [column for column in columns if not _CODER.match(column)]
        if unnamed and not key and self._crossed(columns):
            raise NotWide
        odd = [column for column in unnamed if not _alike(column, answers, users)]
        kept = [column for column in columns if column not in odd]
        for column in odd:
            if len(kept) < 2 or any(users[answer] > 1 for answer in answers[column]):
                raise Doubt(f"the column {column!r} has other values than the rest, and may be no coder's.")
        if len(columns) - len(unnamed) > 1 and (others := [c for c in unnamed if c not in odd]):
            raise Doubt(f"beside the coders' columns there is {listed(others)}, which may be one too.")
        return kept

    def _answers(self, column: str) -> list[str | float]:
        """Its numbers, and the words of its other cells, so that sets of labels overlap too."""
        blank = Marks().among(self.cells[column])
        found: list[str | float] = []
        for cell in self.cells[column]:
            if cell not in blank:
                meant = meaning(cell)
                words = re.findall(r"[^\s,;|\[\]{}'\"]+", meant) if isinstance(meant, str) else [meant]
                found += map(meaning, words)
        return found

    def _crossed(self, columns: Sequence[str]) -> bool:
        """Whether two columns repeat and yet name each row together, as items and annotators do."""
        few = [c for c in columns[:8] if 2 * len(set(self.cells[c])) <= len(self.top)]
        return len(columns) > 2 and any(self._names_rows(*pair) for pair in combinations(few, 2))


def _alike(column: str, answers: dict[str, list[str | float]], users: Counter[str | float]) -> bool:
    """Whether its values are those of other columns or, as measurements, lie among them."""
    own = answers[column]
    shared = sum(users[answer] > 1 for answer in own)
    numbers = [answer for answer in own if not isinstance(answer, str)]
    if 2 * shared >= len(own):
        return True
    if 2 * len(numbers) < len(own):
        return shared > 0 and 2 * len(set(own)) <= max(len(own), 10)
    rest = [a for other in answers if other != column for a in answers[other] if not isinstance(a, str)]
    margin = (max(rest) - min(rest)) / 2 if rest else 0
    return bool(rest) and min(rest) - margin <= median(numbers) <= max(rest) + margin
