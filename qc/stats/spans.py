"""Marked spans and the lengths of items, as the cells of a table hold them."""

from functools import lru_cache
from typing import Annotated, Any

import msgspec

MAX_WORDS = 1_000_000

# An answer: the tokens and the label of each span.
Marking = frozenset[tuple[tuple[int, ...], str]]


class _Span(msgspec.Struct):
    label: str | int
    tokens: Annotated[
        tuple[Annotated[int, msgspec.Meta(ge=0, lt=MAX_WORDS)], ...], msgspec.Meta(min_length=1)
    ]


class _Sentence(msgspec.Struct):
    tokens: list[msgspec.Raw]


class _Layout(msgspec.Struct):
    sentences: list[_Sentence]


_SPANS, _LAYOUT = msgspec.json.Decoder(list[_Span]), msgspec.json.Decoder(_Layout)


def marking_of(cell: Any) -> Marking | None:
    """None unless the cell is a JSON list of spans."""
    try:
        return frozenset(_part(span.tokens, span.label) for span in _SPANS.decode(cell))
    except (ValueError, TypeError, RecursionError):
        return None


@lru_cache(maxsize=20_000)  # So that answers share the spans that they have in common.
def _part(tokens: tuple[int, ...], label: str | int) -> tuple[tuple[int, ...], str]:
    return tuple(sorted(set(tokens))), str(label)


def length_of(layout: str, words: str) -> int:
    """An item's number of words, by an export's layout or else by a plain number. 0 if neither tells."""
    try:
        if layout:
            return sum(len(sentence.tokens) for sentence in _LAYOUT.decode(layout).sentences)
        return int(number) if (number := float(words)).is_integer() and 0 < number <= MAX_WORDS else 0
    except (ValueError, RecursionError):
        return 0
