"""Sentences from CoNLL-U files, and the items that a protocol's selector finds in them."""

import re
from collections.abc import Iterator, Sequence

from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record
from annotation.formats.sources import Source
from annotation.formats.ud.corpus import Sentence, corpora_of, corpus_name, read_documents, read_sentences
from annotation.formats.ud.schemes import strange_relations
from annotation.formats.ud.selecting import Selecting
from annotation.protocols import Protocol

_FIRST_WORD = re.compile(r"^1\t(?:[^\t\n]*\t){5}(?:[0-9]+|_)(?:\t[^\t\n]*){3}$", re.MULTILINE)


def recognises(name: str, head: str) -> bool:
    name = name.lower()
    # A numbered table can have ten columns too, but it has a header where CoNLL-U has none.
    first = next((line for line in head.splitlines() if line.strip() and line[0] != "#"), "")
    return name.endswith(".conllu") or bool(first[:1] in ("0", "1") and _FIRST_WORD.search(head))


def protocol_of(source: Source) -> Protocol | None:
    return None


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    """Items alone, as in release 0.1."""
    return (record for record in read_whole(sources, reading) if isinstance(record, ItemRecord))


def read_whole(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    """Every sentence, since one without an item is still the context of others, and then its items."""
    selecting, items = Selecting(reading), 0
    layered = corpora_of(selecting.chooser.graphs if selecting.chooser else ())
    for source, sentence in _sentences(sources, layered, reading):
        _note_oddities(source, sentence, reading)
        yield sentence.record
        for item in selecting.items_of(sentence):
            items += 1
            yield item
    if not items:
        sources[0].fail(
            f"no item for {reading.protocol.name} was found. The text needs UD tags and dependencies."
        )


def _sentences(
    sources: Sequence[Source], layered: set[str], reading: Reading
) -> Iterator[tuple[Source, Sentence]]:
    documents = read_documents(reading.documents)
    known = corpora_of(documents) | layered
    taken: dict[str, str] = {}
    for source in sources:
        corpus = corpus_name(source, known)
        if corpus in taken:
            source.fail(f"its ids ({corpus}-1, ...) would be those of {taken[corpus]}. Rename it.")
        taken[corpus] = source.name
        if layered and corpus not in layered:
            source.fail(
                f"the UDS layers are about {', '.join(sorted(layered))}. Put the split in this file's name."
            )
        for sentence in read_sentences(source, corpus, documents, reading.report):
            yield source, sentence


def _note_oddities(source: Source, sentence: Sentence, reading: Reading) -> None:
    selector, report = reading.protocol.items, reading.report
    if selector == "pairs" and sentence.document == sentence.corpus and not sentence.self_placed:
        report.warn(
            "sentences have no `# newdoc` and count as one document; --documents gives boundaries",
            source.name,
        )
    if selector != "sentences" and strange_relations({word.deprel for word in sentence.tree.words}):
        report.warn(
            "sentences have relation names that are not UD's, so items may be missing",
            f"{source.name}, line {sentence.tree.line}",
        )
