"""Each document's text, with the final spans."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from posixpath import basename
from typing import Any

import msgspec

from annotation.files import Put
from annotation.formats.brat.folders import apart, file_name
from annotation.formats.brat.parsing import CONFIGURATION, EXPORTED, fingerprint
from annotation.formats.offsets import joined, pieces_of
from annotation.formats.options import Writing
from annotation.formats.records import ItemRecord, Record, SentenceRecord
from annotation.formats.standoff.counting import Counting, Pieces
from annotation.formats.standoff.labels import SpanLabels

# For each sentence that a span touches: its position, and the span's tokens in it.
Parts = tuple[tuple[int, tuple[int, ...]], ...]
# A span's label as brat gets it, its value in the protocol, and its parts.
Span = tuple[str, int | str, Parts]

_Verbatim = list[tuple[int | str, Parts, list[tuple[int, int]]]]
_WITHIN_A_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_LINE_END = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def write(records: Iterable[Record], put: Put, writing: Writing) -> None:
    labels, protocol = SpanLabels(writing.protocol), writing.protocol
    if others := [
        question.name for question in protocol.questions if question not in protocol.questions_of("spans")
    ]:
        writing.report.warn("questions ask for no spans, and were left out", others[0], len(others))
    if protocol.marks:
        writing.report.warn("the files do not say which highlighted words each span was marked for")
    taken: set[str] = set()
    fingerprints = []
    for document, own in groupby(records, _document):
        name = file_name(document)
        name = apart(name, document) if name.casefold() in taken else name  # For macOS and Windows.
        taken.add(name.casefold())
        text, lines = _files(list(own), labels, writing)
        put(f"{name}.txt", text)
        put(f"{name}.ann", "".join(lines))
        fingerprints.append(f"# {fingerprint(basename(name), lines)}")
    settings = ["[entities]", *labels.names.values(), "", "[relations]"]
    settings += [
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
        "",
        "[events]",
        "",
        "[attributes]",
    ]
    settings += ["", EXPORTED + writing.study.get("slug", ""), *fingerprints, ""]
    put(CONFIGURATION, "\n".join(settings))


def _document(record: Record) -> str:
    return (record if isinstance(record, SentenceRecord) else record.sentences[0]).document


def _files(records: list[Record], labels: SpanLabels, writing: Writing) -> tuple[str, list[str]]:
    sentences = [record for record in records if isinstance(record, SentenceRecord)]
    text, offsets = joined(sentences)
    places = {sentence.position: own for sentence, own in zip(sentences, offsets, strict=True)}
    spans = {span for r in records if isinstance(r, ItemRecord) for span in _final_spans(r, labels, writing)}
    is_whole = all(one.source.get("offsets") is own for one, own in zip(sentences, offsets, strict=True))
    found = list(_as_imported(spans, sentences, len(text))) if is_whole else []
    for name, _, parts in spans:
        pieces = (piece for position, tokens in parts for piece in pieces_of(tokens, places[position]))
        # brat wants a piece for each line.
        lines = [list(line.span()) for piece in pieces for line in _WITHIN_A_LINE.finditer(text, *piece)]
        found += [(lines, name)] if lines else []
    habits = sentences[0].source.get("counting") if is_whole else None
    counting = Counting(text, habits if isinstance(habits, list) else ())
    return text, [_line(number, *span, counting) for number, span in enumerate(sorted(found), 1)]


def _final_spans(item: ItemRecord, labels: SpanLabels, writing: Writing) -> Iterator[Span]:
    final, warn = item.final, writing.report.warn
    if final is None:
        warn("items have no final label yet, which looks like nothing to mark", item.key)
        return
    first, length = item.sentences[0], len(item.sentences[0].tokens)
    for question in writing.protocol.questions_of("spans"):
        if tied := final.ties.get(question.name):
            warn("final labels are tied, and the first of the tied answers was written", item.key)
        for span in tied[0] if tied else final.answers.get(question.name, ()):
            tokens, label = span["tokens"], span["label"]
            parts = [(first.position, tuple(index for index in tokens if index < length))]
            if tokens[-1] >= length:
                if item.sentences[1].document != first.document:
                    warn("spans lie in a second document, and were left out", item.key)
                    continue
                parts.append((item.sentences[1].position, tuple(i - length for i in tokens if i >= length)))
            yield labels.names[question.name, label], label, tuple(part for part in parts if part[1])


def _as_imported(
    spans: set[Span], sentences: list[SentenceRecord], length: int
) -> Iterator[tuple[Pieces, str]]:
    """Take out of `spans` those that had other offsets in their file than their tokens give."""
    names = {(label, parts): name for name, label, parts in spans}
    seen = set()
    for sentence in sentences:
        for label, parts, pieces in _verbatim(sentence.source.get("verbatim")):
            is_final = parts and all((label, (part,)) in names for part in parts)
            if is_final and (label, parts) not in seen and all(0 <= a <= b <= length for a, b in pieces):
                seen.add((label, parts))
                name = names[label, parts[:1]]
                spans -= {(name, label, (part,)) for part in parts}
                yield list(map(list, pieces)), name


def _verbatim(kept: Any) -> _Verbatim:
    try:
        return msgspec.convert(kept, _Verbatim) if kept else []
    except msgspec.ValidationError:  # A JSONL file may put anything into a source.
        return []


def _line(number: int, pieces: Pieces, name: str, counting: Counting) -> str:
    place = ";".join(f"{start} {end}" for start, end in counting.outward(pieces))
    return f"T{number}\t{name} {place}\t{_LINE_END.sub(' ', counting.quote(pieces))}\n"
