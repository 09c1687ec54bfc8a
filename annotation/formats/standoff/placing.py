"""From texts with spans of characters to items with judgements.

A span that tokens cannot hold exactly, such as one that crosses a line break or begins with a space, is
also kept in the `source` of its first sentence, under `verbatim`. That is a list of
[label, [[position, tokens], ...], pieces], from which the brat writer restores it.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby, islice, pairwise
from typing import Any, NamedTuple

from annotation.errors import InputError
from annotation.formats.offsets import joined, pieces_of
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, JudgementRecord, Record, SentenceRecord
from annotation.formats.selected import sentence_item
from annotation.formats.standoff import cutting
from annotation.formats.standoff.counting import Pieces, Respacing
from annotation.formats.table.items import DEFAULT_ANNOTATOR
from annotation.formats.text.passages import without_spaces
from annotation.formats.text.rules import Places
from annotation.words import MAX_TOKENS

# Documents that are looked up in the study at once.
CHUNK = 200


class Marked(NamedTuple):
    question: str
    label: int | str
    pieces: Pieces
    where: str


@dataclass(slots=True)
class Work:
    """One person's answers on a whole text."""

    # Each item gets a copy, with its own spans added to the answers.
    judgement: JudgementRecord
    spans: list[Marked]
    # Their copy of the text, which the offsets count into.
    text: str


@dataclass(slots=True)
class Text:
    document: str
    text: str
    where: str
    works: list[Work] = field(default_factory=list)
    # Each line is an item. Otherwise the whole text is one.
    by_line: bool = False
    # The tool's own tokens.
    places: Places = field(default_factory=list)
    split: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    # Keys for the `source` of its first sentence.
    facts: dict[str, Any] = field(default_factory=dict)


def records_of(texts: Iterable[Text], reading: Reading) -> Iterator[Record]:
    """A document that the study has keeps its sentences and tokens, and only gains judgements."""
    known, texts = reading.known_texts(), iter(texts)
    for first in texts:
        chunk = [first, *islice(texts, 0 if first.by_line else CHUNK)]
        stored: dict[str, list[Record]] = defaultdict(list)
        if names := [text.document for text in chunk if text.document in known]:
            for record in reading.known_records(names):
                sentence = record if isinstance(record, SentenceRecord) else record.sentences[0]
                stored[sentence.document].append(record)
        for text in chunk:
            if text.document in stored:
                yield from _for_known(text, stored[text.document], reading)
            else:
                yield from _for_new(text, reading)


def _for_new(text: Text, reading: Reading) -> list[ItemRecord]:
    whole = text.text
    _respace(text, whole)
    cuts = sorted({edge for work in text.works for span in work.spans for one in span.pieces for edge in one})
    lines = _lines(text, cuts, reading)
    edges = [0, *(places[0][0] for places in lines[1:]), len(whole)]
    items = []
    for position, (places, (start, end)) in enumerate(zip(lines, pairwise(edges), strict=True), 1):
        source = {"original": whole[start:end], "start": start, "offsets": list(map(list, places))}
        tokens, glued = [whole[a:b] for a, b in places], cutting.glued_of(places)
        sentence = SentenceRecord(text.document, position, tokens, glued, split=text.split, source=source)
        items.append(item := sentence_item(sentence))
        item.meta |= text.meta
    items[0].sentences[0].source |= text.facts
    _Placer(items, [item.sentences[0].source["offsets"] for item in items], whole, reading).add(text.works)
    return items


def _lines(text: Text, cuts: list[int], reading: Reading) -> list[Places]:
    if not text.by_line:
        places = cutting.cut_at(text.places or cutting.tokens_of(text.text), cuts)
        if len(places) > MAX_TOKENS:
            raise InputError(f"a text may have {MAX_TOKENS:,} words at most.", text.where)
        return [places]
    lines: list[Places] = []
    for places in cutting.lines_of(text.text, cuts):
        if len(places) > MAX_TOKENS:
            reading.report.warn(f"lines have over {MAX_TOKENS:,} words, and became several items", text.where)
        lines += cutting.shortened(text.text, places)
    return lines


def _for_known(text: Text, stored: list[Record], reading: Reading) -> list[ItemRecord]:
    sentences = [record for record in stored if isinstance(record, SentenceRecord)]
    old = {r.sentences[0].position: r for r in stored if isinstance(r, ItemRecord) and len(r.sentences) == 1}
    items = [
        ItemRecord(old[one.position].key, [one], {}) if one.position in old else sentence_item(one)
        for one in sentences
    ]
    whole, places = joined(sentences)
    _check_words(text, text.text, whole)
    _respace(text, whole)
    _Placer(items, places, whole, reading, is_new=False).add(text.works)
    if text.by_line and len(text.works) == 1 and len(old) == len(items):
        _check_for_copy(text, items, list(old.values()), reading)
    return items


def _check_for_copy(text: Text, items: list[ItemRecord], old: list[ItemRecord], reading: Reading) -> None:
    """A folder's name is all that tells its annotator, and a copy of the folder may have another."""
    name = text.works[0].judgement.annotator
    twins = set.intersection(
        *(
            {j.annotator for j in known.judgements if j.answers == item.judgements[0].answers}
            for item, known in zip(items, old, strict=True)
        )
    )
    if not twins or name in twins:
        return
    if DEFAULT_ANNOTATOR in (name, *twins):
        for item in items:
            item.judgements[0].annotator = DEFAULT_ANNOTATOR if DEFAULT_ANNOTATOR in twins else min(twins)
    elif text.works[0].spans:
        reading.report.warn(
            f"documents have exactly the spans of {min(twins)!r}, but count for {name!r}, after their folder",
            text.where,
        )


def _check_words(text: Text, one: str, other: str) -> None:
    if one != other and without_spaces(one) != without_spaces(other):
        raise InputError(
            f"there is already a document {text.document!r}, with other words. A document cannot change "
            "once it is imported: rename the changed file, or import it into another study.",
            text.where,
        )


def _respace(text: Text, whole: str) -> None:
    for work in text.works:
        if work.text != whole:
            _check_words(text, work.text, whole)
            carry = Respacing(work.text, whole)
            work.spans = [span._replace(pieces=carry(span.pieces)) for span in work.spans]


class _Placer:
    """Gives the items of one document their judgements. `places` has the offsets of each item's tokens."""

    def __init__(
        self, items: list[ItemRecord], places: list[Pieces], text: str, reading: Reading, is_new: bool = True
    ) -> None:
        self.items, self.text, self.reading, self.is_new = items, text, reading, is_new
        self.offsets = [pair for pairs in places for pair in pairs]
        self.starts, self.ends = zip(*self.offsets, strict=True)
        self.firsts = list(accumulate(map(len, places), initial=0))
        # By a span's label and tokens: how often it had which offsets. None stands for those of its tokens.
        self.written: dict[tuple[Any, ...], Counter[tuple[Any, ...] | None]] = defaultdict(Counter)

    def add(self, works: list[Work]) -> None:
        for work in works:
            found: dict[int, dict[str, set[Any]]] = {}
            for span in work.spans:
                is_repeat = False
                for number, tokens in self._parts(span):
                    parts = found.setdefault(number, {}).setdefault(span.question, set())
                    is_repeat = is_repeat or (tokens, span.label) in parts
                    parts.add((tokens, span.label))
                if is_repeat:
                    self.reading.report.warn(
                        "spans repeat another's words and label, and count once", span.where
                    )
            for number, item in enumerate(self.items):
                answers = dict(work.judgement.answers)
                for name, parts in found.get(number, {}).items():
                    answers[name] = self.reading.protocol.question(name).rules.whole(parts)  # type: ignore[attr-defined]
                item.judgements.append(replace(work.judgement, answers=answers))
        if self.is_new:
            self._keep_offsets()

    def _keep_offsets(self) -> None:
        """For the export: offsets that the tokens would not give, if most who marked the span wrote them."""
        for (label, *parts), counts in self.written.items():
            [(pieces, count)] = counts.most_common(1)
            if pieces and count > counts[None]:
                places = [[number + 1, list(tokens)] for number, tokens in parts]
                kept = self.items[parts[0][0]].sentences[0].source.setdefault("verbatim", [])
                kept.append([label, places, list(pieces)])

    def _parts(self, span: Marked) -> list[tuple[int, tuple[int, ...]]]:
        """The number of each item that the span touches, with its tokens there."""
        warn, firsts = self.reading.report.warn, self.firsts
        runs = [
            range(bisect_right(self.ends, a), bisect_left(self.starts, b)) for a, b in span.pieces if a < b
        ]
        indices = sorted({index for run in runs for index in run})
        parts = [
            (number, tuple(index - firsts[number] for index in own))
            for number, own in groupby(indices, lambda index: bisect_right(firsts, index) - 1)
        ]
        if not parts:
            warn("spans hold no word, and were left out", span.where)
            return []
        if len(parts) > 1:
            warn("spans run over several items, and are one span in each", span.where)
        pieces = pieces_of(indices, self.offsets)
        words = (self.text[start:end] for start, end in pieces)
        is_plain = len(parts) == 1 and pieces == span.pieces and not any("\n" in one for one in words)
        self.written[span.label, *parts][None if is_plain else tuple(map(tuple, span.pieces))] += 1
        if not (is_plain or self.is_new) and self._letters(pieces) != self._letters(span.pieces):
            warn(
                "spans begin or end inside a word that the study already has, and take all of it", span.where
            )
        return parts

    def _letters(self, pieces: Pieces) -> str:
        return without_spaces("".join(self.text[start:end] for start, end in sorted(pieces)))
