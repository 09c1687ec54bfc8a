"""Where a sentence's tokens lie in its document. Readers and writers alone count characters.

A sentence that came from running text has three keys in its `source`:

    original    its stretch of the document. The stretches, in order, are the whole document.
    start       where that stretch begins
    offsets     for each token, where it begins and ends in the document

Offsets count code points, as Python does.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from annotation.formats.records import SentenceRecord


class Stretch(NamedTuple):
    original: str
    start: int
    offsets: list[list[int]]


def as_source(original: str, start: int, offsets: Iterable[Iterable[int]]) -> dict[str, Any]:
    return Stretch(original, start, [list(pair) for pair in offsets])._asdict()


def stretch_of(sentence: SentenceRecord, start: int = 0) -> Stretch:
    """A sentence that came as tokens, or from a table, has a line of its own, which begins at `start`."""
    source = sentence.source
    if "original" in source and "start" in source and "offsets" in source:
        return Stretch(source["original"], source["start"], source["offsets"])
    if isinstance(text := source.get("text"), str) and (offsets := _found(sentence.tokens, text, start)):
        return Stretch(text + "\n", start, offsets)
    text = spelled(sentence)
    return Stretch(text + "\n", start, _found(sentence.tokens, text, start))


def spelled(sentence: SentenceRecord) -> str:
    if not sentence.glued:
        return " ".join(sentence.tokens)
    glued = {*sentence.glued, len(sentence.tokens) - 1}
    return "".join(token if n in glued else f"{token} " for n, token in enumerate(sentence.tokens))


def _found(tokens: Sequence[str], text: str, start: int) -> list[list[int]]:
    """Empty if the text does not spell the tokens."""
    offsets, end = [], 0
    for token in tokens:
        if (at := text.find(token, end)) < 0:
            return []
        end = at + len(token)
        offsets.append([start + at, start + end])
    return offsets


def joined(sentences: Iterable[SentenceRecord]) -> tuple[str, list[list[list[int]]]]:
    """The sentences as one text, and where in it the tokens of each lie."""
    parts, places, at = [], [], 0
    for sentence in sentences:
        original, start, offsets = stretch_of(sentence, at)
        shift = at - start  # Not 0 where a study has only a part of the document.
        places.append([[a + shift, b + shift] for a, b in offsets] if shift else offsets)
        parts.append(original)
        at += len(original)
    return "".join(parts), places


def pieces_of(tokens: Sequence[int], offsets: Sequence[Sequence[int]]) -> list[list[int]]:
    """Where each unbroken run of these tokens begins and ends."""
    pieces: list[list[int]] = []
    before = -2
    for index in tokens:
        if index == before + 1:
            pieces[-1][1] = offsets[index][1]
        else:
            pieces.append(list(offsets[index]))
        before = index
    return pieces


class SpanOffsets:
    """The characters of the spans in one item's answers.

    They count in the imported text, where its sentences came from one. Otherwise they count in the item's own
    text, in which a line break parts two sentences.
    """

    def __init__(self, sentences: Iterable[SentenceRecord], questions: Sequence[str]) -> None:
        self._questions, self._tokens, end = questions, list[list[int]](), 0
        for sentence in sentences:
            original, start, offsets = stretch_of(sentence, end)
            self._tokens += offsets
            end = start + len(original)

    def __call__(self, answers: Mapping[str, Any]) -> dict[str, list[list[list[int]]]]:
        """By question: for each of its spans in turn, the start and end of each stretch."""
        return {
            name: [pieces_of(span["tokens"], self._tokens) for span in answers[name]]
            for name in self._questions
            if name in answers
        }
