"""CoNLL-2012 and PropBank files to sentences, and the items that a selector finds in their roles."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from annotation.formats.conll.candidates import candidate_pairs
from annotation.formats.conll.dependencies import Trees
from annotation.formats.conll.parsing import Sentence, read_sentences
from annotation.formats.conll.selecting import RoleSelecting
from annotation.formats.conll.stored import to_source
from annotation.formats.events import split_of, treebank_glue
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record, Report, SentenceRecord
from annotation.formats.selected import check_marks, nested_item, sentence_item
from annotation.formats.sources import Source
from annotation.formats.ud.cuts import cut_from_other_source
from annotation.protocols import Protocol, load_protocol

MAX_DOCUMENT_ID = 300

_ROW = re.compile(r"[^\s,]+[ \t]+-?\d+[ \t]+[01]([ \t]+[^ \t]+){2}[ \t]+(\S*\*\S*|[-_])([ \t]+[^ \t]+){2}")
# Folders that stand before the genre in the document ids of the PropBank release.
_CORPORA = ("ontonotes", "google", "ewt")


def recognises(name: str, head: str) -> bool:
    first = next((line for line in head.splitlines() if line.strip() and line[0] != "#"), "")
    return head.lstrip().startswith("#begin document") or bool(_ROW.match(first.strip()))


def protocol_of(source: Source) -> Protocol:
    return load_protocol("eder")


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    check_marks(reading.protocol)
    selector, trees, selecting = reading.protocol.items, Trees(reading.text), RoleSelecting(reading)
    for source in _without_doubles(sources, reading):
        for sentence, record in _sentences(source, reading.report):
            reading.report.counts["Sentences"] += 1
            yield record
            if selector == "sentences":
                yield sentence_item(record)
            elif selector == "nested pairs":
                yield from _nested_pairs(sentence, record, trees, reading)
            else:
                yield from selecting.items_of(sentence, record)


def _nested_pairs(
    sentence: Sentence, record: SentenceRecord, trees: Trees, reading: Reading
) -> Iterator[ItemRecord]:
    pairs = candidate_pairs(list(sentence.events.values()), sentence.tags, reading.report.counts)
    tree = trees.tree(sentence.words) if pairs else None
    for first, second in pairs:
        dependency = tree.words[first.verb].edge_with(tree.words[second.verb]) if tree else None
        item = nested_item(reading.protocol, record, first, second, dependency)
        if tree:
            item.meta |= cut_from_other_source(tree, first, second)
        elif reading.text:
            reading.report.warn(
                "pairs have no dependency label: no CoNLL-U sentence has their words", item.key
            )
        yield item


def _without_doubles(sources: Sequence[Source], reading: Reading) -> Iterator[Source]:
    """The corpora's own scripts leave each gold file beside its skeleton and an automatic parse."""
    names = {source.name for source in sources}
    for source in sources:
        gold = re.sub(r"(gold|auto)_(skel|conll)$", "gold_conll", source.name)
        filled = re.sub(r"_skel$", "_conll", source.name)
        if not source.named and {gold, filled} - {source.name} & names:
            reading.report.warn(
                "skeleton or automatic files were passed over for their gold file", source.name
            )
        else:
            yield source


def _sentences(source: Source, report: Report) -> Iterator[tuple[Sentence, SentenceRecord]]:
    split = split_of(source.name)
    seen: Counter[str] = Counter()
    for sentence in read_sentences(source, report):
        document = sentence.document
        if len(document) > MAX_DOCUMENT_ID:
            sentence.block.fail(f"a document id may have {MAX_DOCUMENT_ID} characters at most.")
        if sentence.is_propbank:
            position = max(sentence.number, seen[document])
        else:
            document += f"/part-{sentence.number:03}" if sentence.number else ""
            position = seen[document]
        seen[document] = position + 1
        record = SentenceRecord(
            document, position, sentence.words, treebank_glue(sentence.words), split=split
        )
        record.genre, record.source = _genre(sentence.document), to_source(sentence.block)
        yield sentence, record


def _genre(document: str) -> str:
    return next((folder[:40] for folder in document.split("/")[:-1] if folder not in _CORPORA), "")
