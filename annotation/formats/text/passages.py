"""Cutting a document into the passages that a pipeline reads one at a time: as a rule, its paragraphs."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from annotation.words import MAX_TOKENS

# With control characters, the zero-width space, and the byte-order marks that joining files leaves behind.
_SPACES = r"\s\x00-\x1f\x7f\u200b\ufeff"
_SPACE = re.compile(f"[{_SPACES}]+")
_ODD_SPACE = re.compile(f"[{_SPACES}]{{2,}}|(?! )[{_SPACES}]")
# Spaces do not count, so that line ends make no difference. No sentence can then have too many tokens.
LONGEST = MAX_TOKENS
_WINDOW = re.compile(f"(?:[{_SPACES}]*+[^{_SPACES}]){{{LONGEST}}}[{_SPACES}]*+")
# Where a longer paragraph is cut, best first. A short word before a full stop may be an abbreviation.
_SENTENCE_ENDS = (
    re.compile(r"""[^\W\dA-Z_]{4}[.!?]["'”’“»)]*\s++(?![a-z])|[。！？।؟]++[」』”’）]*+\s*+"""),
    re.compile(r"""[.!?]["'”’“»)]*\s+"""),
)
_GAPS = (re.compile(r"[\r\n]\s*"), _SPACE)


def without_spaces(text: str) -> str:
    return _SPACE.sub("", text)


def with_plain_spaces(text: str) -> str:
    """As long as the text, with a space for each character that is never part of a word."""
    return _ODD_SPACE.sub(lambda run: " " * len(run[0]), text)


class Passage:
    """A stretch of a document. A pipeline reads `plain`, which has one space for each run of them."""

    def __init__(self, original: str, start: int, *, broken: bool = False) -> None:
        self.original, self.start = original, start
        # It was cut off within a sentence.
        self.broken = broken
        self.plain = _SPACE.sub(" ", original).strip(" ")
        # From each of these places in `plain` on, `original` is ahead by so many characters.
        self._places, self._ahead = [0], [lead.end() if (lead := _SPACE.match(original)) else 0]
        for run in _ODD_SPACE.finditer(original, self._ahead[0]):
            self._places.append(run.start() - self._ahead[-1] + 1)
            self._ahead.append(run.end() - self._places[-1])

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Where a token of `plain` lies in `original`."""
        first, last = bisect_right(self._places, start) - 1, bisect_right(self._places, end - 1) - 1
        return start + self._ahead[first], end + self._ahead[last]


def passages_of(lines: Iterable[str], start: int = 0) -> Iterator[Passage]:
    """Together they are the whole text, unless it is blank. Each line comes with its line end."""
    held: list[str] = []
    size, ended = 0, False
    for line in _parted(lines):
        weight = len(without_spaces(line))
        if weight and ended:
            yield Passage(text := "".join(held), start)
            held, size, start = [], 0, start + len(text)
        held.append(line)
        size += weight
        ended = bool(size) and (not weight or line.endswith("\u2029"))
        if size > LONGEST:
            text, at = "".join(held), 0
            while size > LONGEST:
                end, broken = _cut(text, at)
                yield Passage(text[at:end], start + at, broken=broken)
                size -= len(without_spaces(text[at:end]))
                at = end
            held, start = [text[at:]], start + at
    if size:
        yield Passage("".join(held), start)


def _parted(lines: Iterable[str]) -> Iterator[str]:
    """Word processors end a paragraph with U+2029, which is no line end to Python's files."""
    for line in lines:
        yield from filter(None, re.split("(?<=\u2029)", line)) if "\u2029" in line else [line]


def _cut(text: str, at: int) -> tuple[int, bool]:
    """The end of the next passage, and whether it lies within a sentence."""
    window = _WINDOW.match(text, at)
    assert window
    lead = _SPACE.match(text, at)
    for pattern in (*_SENTENCE_ENDS, *_GAPS):
        # The window is a character longer, for the pattern that looks ahead.
        found = pattern.finditer(text, lead.end() if lead else at, window.end() + 1)
        if ends := [match.end() for match in found if match.end() <= window.end()]:
            return ends[-1], pattern in _GAPS
    return window.end(), True
