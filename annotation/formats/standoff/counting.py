"""Tools count a text's characters in different ways. The words that they quote tell which was used."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations

from annotation.formats.text.passages import with_plain_spaces, without_spaces

# Where each piece of a span begins and ends.
Pieces = list[list[int]]


class Counting:
    """Converts between a tool's offsets and Python's.

    Its habits may be "bom" (a byte-order mark is not counted), "crlf" (a line end counts once) and "utf-16"
    (an emoji counts twice, as in JavaScript).
    """

    def __init__(self, text: str, habits: Sequence[str] = ()) -> None:
        self.text, self.habits = text, list(habits)
        self._before = array("q", accumulate(self._widths(), initial=0)) if habits else None

    def _widths(self) -> Iterator[int]:
        text, habits = self.text, self.habits
        for at, character in enumerate(text):
            is_mark = at == 0 and character == "\ufeff" and "bom" in habits
            is_return = "crlf" in habits and text.startswith("\r\n", at)
            yield 0 if is_mark or is_return else 1 + (character > "\uffff" and "utf-16" in habits)

    def inward(self, pieces: Pieces) -> Pieces | None:
        """None if they lie outside the text."""
        before = self._before
        length = before[-1] if before else len(self.text)
        if not all(0 <= start <= end <= length for start, end in pieces):
            return None
        return (
            [[bisect_right(before, a) - 1, bisect_left(before, b)] for a, b in pieces] if before else pieces
        )

    def outward(self, pieces: Pieces) -> Pieces:
        before = self._before
        return [[before[start], before[end]] for start, end in pieces] if before else pieces

    def quote(self, pieces: Pieces) -> str:
        return " ".join(self.text[start:end] for start, end in pieces)

    def find(self, pieces: Pieces, quoted: str | None) -> Pieces | None:
        """Python's offsets, if the quoted words stand there."""
        found = self.inward(pieces)
        if found is None or quoted is None or (words := self.quote(found)) == quoted:
            return found
        # Label Studio quotes a line break as a backslash and an n.
        spellings = map(without_spaces, (quoted, quoted.replace("\\n", "")))
        return found if without_spaces(words) in spellings else None

    def mismatch(self, pieces: Pieces, quoted: str | None) -> str:
        place = ";".join(f"{start} {end}" for start, end in pieces)[:60]
        if (found := self.inward(pieces)) is None:
            return f"the offsets {place} mark no part of the text, which has {len(self.text):,} characters."
        return f"the text at {place} is {self.quote(found)[:60]!r}, not {(quoted or '')[:60]!r}."


def countings(text: str) -> Iterator[Counting]:
    """Each way that makes a difference for this text, Python's own first."""
    yield Counting(text)
    matters = {
        "bom": text[:1] == "\ufeff",
        "crlf": "\r\n" in text,
        "utf-16": max(text, default="") > "\uffff",
    }
    habits = [habit for habit, does in matters.items() if does]
    for size in range(1, len(habits) + 1):
        yield from (Counting(text, chosen) for chosen in combinations(habits, size))


class Respacing:
    """Carries offsets from one text to another that differs from it in spacing only."""

    def __init__(self, text: str, other: str) -> None:
        self._from, self._to = (
            array("q", (at for at, character in enumerate(with_plain_spaces(one)) if character != " "))
            for one in (text, other)
        )

    def __call__(self, pieces: Pieces) -> Pieces:
        letters = ((bisect_left(self._from, start), bisect_left(self._from, end)) for start, end in pieces)
        return [[self._to[first], self._to[end - 1] + 1] for first, end in letters if first < end]
