"""From texts to sentences that know their place, and on to a selector's items."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from annotation.formats.offsets import as_source
from annotation.formats.options import Reading
from annotation.formats.records import Record, SentenceRecord
from annotation.formats.text.passages import Passage, passages_of
from annotation.formats.text.pipelines import Found, load_pipeline
from annotation.formats.text.rules import is_wrapped
from annotation.formats.ud.selecting import records_of

# Characters that the parser takes at once. More make it no faster, only larger.
BATCH = 20_000


@dataclass
class Text:
    """A document, or the next part of one."""

    document: str
    lines: Iterable[str]
    # The file, and perhaps the line, for messages.
    where: str
    split: str = ""
    # Keys for the `source` of each of its sentences, and for that of the document's first.
    facts: dict[str, Any] = field(default_factory=dict)
    first_facts: dict[str, Any] = field(default_factory=dict)


def read_texts(texts: Iterable[Text], size: int, reading: Reading) -> Iterator[Record]:
    """`size` is the number of their characters, for the progress."""
    return records_of(_sentences(texts, size, reading), reading)


def _sentences(texts: Iterable[Text], size: int, reading: Reading) -> Iterator[SentenceRecord]:
    reading.progress(0, "Loading the parser" if reading.parser else "Loading the tokenizer")
    pipeline = load_pipeline(reading)
    lengths: dict[str, int] = {}
    done = 0
    for batch in _batches(_passages(texts, reading)):
        analyses = pipeline.analyse([passage.plain for _, passage in batch])
        for (text, passage), found in zip(batch, analyses, strict=True):
            for tokens, glued, source in _located(passage, [one for one in found if one.places]):
                lengths[text.document] = position = lengths.get(text.document, 0) + 1
                source |= text.facts | (text.first_facts if position == 1 else {})
                yield SentenceRecord(text.document, position, tokens, glued, split=text.split, source=source)
            done += len(passage.original)
        share = min(done / size, 1)
        reading.progress(share, f"{'Parsing' if reading.parser else 'Finding sentences'}: {share:.0%}")


def _passages(texts: Iterable[Text], reading: Reading) -> Iterator[tuple[Text, Passage]]:
    ends: dict[str, int] = {}
    for text in texts:
        for passage in passages_of(text.lines, ends.get(text.document, 0)):
            ends[text.document] = passage.start + len(passage.original)
            if passage.broken:
                reading.report.warn("long stretches have no sentence end, and were cut", text.where)
            yield text, passage


def _batches(passages: Iterable[tuple[Text, Passage]]) -> Iterator[list[tuple[Text, Passage]]]:
    batch, size = [], 0
    for text, passage in passages:
        batch.append((text, passage))
        size += len(passage.plain)
        if size >= BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _located(passage: Passage, found: list[Found]) -> Iterator[tuple[list[str], list[int], dict[str, Any]]]:
    """Each sentence's tokens, glue and source. Its stretch runs up to the next one's first token."""
    original, shift = passage.original, passage.start
    located = [[passage.locate(*place) for place in sentence.places] for sentence in found]
    edges = [0, *(places[0][0] for places in located[1:]), len(original)]
    for sentence, places, (start, end) in zip(found, located, pairwise(edges), strict=False):
        glued = [
            index
            for index, ((_, before), (after, _)) in enumerate(pairwise(places))
            if before == after or is_wrapped(original, before, after)
        ]
        source = as_source(original[start:end], shift + start, ((shift + a, shift + b) for a, b in places))
        yield [passage.plain[a:b] for a, b in sentence.places], glued, source | sentence.tree
