"""Where a sentence's tokens lie in its document. Readers and writers alone count characters.

A sentence that came from running text has three keys in its `source`:

    original    its stretch of the document. The stretches, in order, are the whole document.
    start       where that stretch begins
    offsets     for each token, where it begins and ends in the document

Offsets count code points, as Python does.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from annotation.formats.records import SentenceRecord


class Stretch(NamedTuple):
    original: str
    start: int
    offsets: list[list[int]]


def as_source(original: str, start: int, offsets: Iterable[Iterable[int]]) -> dict[str, Any]:
    return Stretch(original, start, [list(pair) for pair in offsets])._asdict()


def stretch_of(sentence: SentenceRecord, start: int = 0) -> Stretch:
    """A sentence that came as tokens is spelled out on a line of its own, which begins at `start`."""
    if sentence.source.keys() >= set(Stretch._fields):
        return Stretch(*(sentence.source[key] for key in Stretch._fields))
    glued, parts, offsets, at = set(sentence.glued), [], [], start
    for index, token in enumerate(sentence.tokens):
        offsets.append([at, at + len(token)])
        parts.append(token + ("\n" if index == len(sentence.tokens) - 1 else "" if index in glued else " "))
        at += len(parts[-1])
    return Stretch("".join(parts), start, offsets)
