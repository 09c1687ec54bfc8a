"""Items for the three UDS-E subprotocols, chosen from CoNLL-U files."""

import re
from collections.abc import Iterable, Iterator, Sequence

from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record
from annotation.formats.sources import Source
from annotation.formats.ud.corpus import Sentence, corpora_of, corpus_name, read_documents, read_sentences
from annotation.formats.ud.items import check_marks, make_item
from annotation.formats.ud.pairs import PairChooser
from annotation.formats.ud.selection import edges, predicates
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
    check_marks(reading.protocol)
    documents = read_documents(reading.documents)
    chooser = PairChooser(reading) if reading.protocol.items == "pairs" else None
    layered = corpora_of(chooser.graphs if chooser else ())
    known = corpora_of(documents) | layered
    taken: dict[str, str] = {}
    items = 0
    for source in sources:
        corpus = corpus_name(source, known)
        if corpus in taken:
            source.fail(f"its ids ({corpus}-1, ...) would be those of {taken[corpus]}. Rename it.")
        taken[corpus] = source.name
        if layered and corpus not in layered:
            source.fail(
                f"the UDS layers are about {', '.join(sorted(layered))}. Put the split in this file's name."
            )
        sentences = read_sentences(source, corpus, documents, reading.report)
        for item in _pairs(sentences, chooser, source) if chooser else _within(sentences, reading):
            items += 1
            yield item
    if not items:
        sources[0].fail(
            f"no item for {reading.protocol.name} was found. The text needs UD tags and dependencies."
        )


def _within(sentences: Iterable[Sentence], reading: Reading) -> Iterator[ItemRecord]:
    protocol = reading.protocol
    for sentence in sentences:
        reading.report.counts["Sentences read"] += 1
        if protocol.items == "predicates":
            chosen = [[sentence.node("pred", word.id)] for word in predicates(sentence.tree)]
        else:
            chosen = [
                [sentence.node("pred", p.id), sentence.node("arg", a.id)] for p, a in edges(sentence.tree)
            ]
        for nodes in chosen:
            yield make_item(protocol, nodes, [sentence])


def _pairs(sentences: Iterable[Sentence], chooser: PairChooser, source: Source) -> Iterator[ItemRecord]:
    report = chooser.reading.report
    before = None
    for sentence in sentences:
        report.counts["Sentences read"] += 1
        if before and before.document != sentence.document:
            before = None
        if sentence.document == sentence.corpus and not sentence.self_placed:
            report.warn(
                "sentences have no `# newdoc` and count as one document; --documents gives boundaries",
                source.name,
            )
        for pair in chooser.choose(sentence, before):
            item = make_item(chooser.reading.protocol, pair, [before, sentence] if before else [sentence])
            if longer := chooser.longer_event(pair):
                item.meta["longer_event"] = longer
            yield item
        before = sentence
