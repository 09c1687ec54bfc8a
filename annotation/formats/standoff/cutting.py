"""Cutting a marked text into sentences and tokens, so that every span begins and ends with a token."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from annotation import words
from annotation.formats.text import rules
from annotation.formats.text.passages import with_plain_spaces
from annotation.formats.text.rules import Places

_LINE = re.compile(r"[^\r\n]+")
_WORD = re.compile("[^ ]+")
_FREE_STOP, _GLUED_STOP = re.compile(r" [,.](?!\S)"), re.compile(r"\w[,.](?!\S)")


def lines_of(text: str, cuts: Sequence[int]) -> Iterator[Places]:
    """The tokens of each line that has any. `cuts` are the spans' edges, in order."""
    is_tokenised = _is_tokenised(text)
    for line in _LINE.finditer(text):
        if places := _tokens(line[0], line.start(), is_tokenised):
            yield cut_at(places, cuts)


def tokens_of(text: str) -> Places:
    return _tokens(text, 0, _is_tokenised(text))


def _is_tokenised(text: str) -> bool:
    """Then "Mr." and "'s" are tokens already."""
    free = len(_FREE_STOP.findall(text))
    return bool(free) and free >= len(_GLUED_STOP.findall(text))


def _tokens(text: str, start: int, is_tokenised: bool) -> Places:
    plain, split = with_plain_spaces(text), _at_spaces if is_tokenised else _at_punctuation
    places = split(plain) if plain.isascii() else rules.token_places(plain, split)
    return [(start + a, start + b) for a, b in places] if start else places


def _at_spaces(text: str) -> Places:
    return [word.span() for word in _WORD.finditer(text)]


def _at_punctuation(text: str) -> Places:
    places = []
    for start, end in _at_spaces(text):
        if text[start].isalnum() and text[end - 1].isalnum():
            places.append((start, end))
        else:
            places += [(start + a, start + b) for a, b in words.token_places(text[start:end], ())]
    return places


def cut_at(places: Places, cuts: Sequence[int]) -> Places:
    """The tokens, with those split in which a cut lies."""
    own = cuts[bisect_right(cuts, places[0][0]) : bisect_left(cuts, places[-1][1])]
    for cut in reversed(own):
        index = bisect_left(places, (cut,)) - 1
        start, end = places[index]
        if cut < end:
            places[index : index + 1] = (start, cut), (cut, end)
    return places


def shortened(text: str, places: Places) -> Iterator[Places]:
    """In parts that an item can hold, which end with a sentence where one ends."""
    at = 0
    while len(places) - at > words.MAX_TOKENS:
        ends = range(at + words.MAX_TOKENS, at, -1)
        end = next((end for end in ends if text[places[end - 1][1] - 1] in ".!?。！？"), ends[0])
        yield places[at:end]
        at = end
    yield places[at:]


def glued_of(places: Places) -> list[int]:
    return [index for index, (one, other) in enumerate(pairwise(places)) if one[1] == other[0]]
