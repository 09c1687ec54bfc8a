"""Cutting typed text into words, and comparing names as people spell them."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

MAX_TOKENS = 2000
# Text pasted from the web has no-break spaces. Spaces of other widths stay in their tokens, unchanged.
_WORD = re.compile(r"[^ \t\r\n\xa0]+")


def column_key(header: str) -> str:
    """A header without the differences that people do not mean: "Item ID " gives "item_id"."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", " ", header).strip().casefold().replace(" ", "_")


def split_words(text: str) -> list[str]:
    return [text[start:end] for start, end in token_places(text, [])]


def token_places(text: str, cuts: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Words, cut again at the edges of marks and around the punctuation at their ends."""
    for match in islice(_WORD.finditer(text), MAX_TOKENS + 1):
        start, end = match.span()
        inner = cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]
        if not inner and text[start].isalnum() and text[end - 1].isalnum():  # Most words stay whole.
            yield start, end
            continue
        edges = {start, end, *inner}
        while start < end and _is_punctuation(text[start]) and not continues(text, start + 1):
            start += 1
        while start < end and _is_punctuation(text[end - 1]):
            end -= 1
        yield from pairwise(sorted(edges | {start, end}))


def continues(text: str, at: int) -> bool:
    """Whether an accent or a joiner ties the character at `at` to the one before it."""
    return 0 < at < len(text) and (
        unicodedata.category(text[at])[0] == "M" or "\u200d" in text[at - 1 : at + 1]
    )


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P"
