"""CoNLL-2012 and PropBank files to sentences and candidate event pairs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from annotation.formats.conll.candidates import candidate_pairs
from annotation.formats.conll.dependencies import Trees
from annotation.formats.conll.parsing import Sentence, read_sentences
from annotation.formats.conll.stored import to_source
from annotation.formats.events import pair_item, split_of, treebank_glue
from annotation.formats.options import Reading
from annotation.formats.records import Record, Report, SentenceRecord
from annotation.formats.sources import Source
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
    trees = Trees(reading.text)
    report = reading.report
    for source in _without_doubles(sources, reading):
        for sentence, record in _sentences(source, report):
            report.counts["Sentences"] += 1
            yield record
            pairs = candidate_pairs(list(sentence.events.values()), sentence.tags, report.counts)
            for first, second in pairs:
                key = f"{record.document}:{record.position}:{first.verb}-{second.verb}"
                dependency = trees.label(sentence.words, first.verb, second.verb)
                if reading.text and dependency is None:
                    report.warn("pairs have no dependency label: no CoNLL-U sentence has their words", key)
                yield pair_item(key, record, first, second, dependency)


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
