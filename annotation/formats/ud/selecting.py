"""The items that a protocol's selector finds in sentences, from a treebank or a parser."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record, SentenceRecord
from annotation.formats.selected import check_marks, sentence_item
from annotation.formats.ud.corpus import Sentence, tree_in
from annotation.formats.ud.items import make_item
from annotation.formats.ud.nesting import nested_pairs
from annotation.formats.ud.pairs import PairChooser
from annotation.formats.ud.parsing import Tree
from annotation.formats.ud.schemes import scheme_of
from annotation.formats.ud.selection import edges, predicates

__all__ = ["Selecting", "records_of", "scheme_of", "tree_source"]


def tree_source(
    words: Sequence[str],
    lemmas: Sequence[str],
    upos: Sequence[str],
    xpos: Sequence[str],
    feats: Sequence[str],
    heads: Sequence[int],
    relations: Sequence[str],
) -> dict[str, Any]:
    """The keys of `source` for a parser's tree. Heads count from 1 in the sentence, and a root's is 0."""
    texts = {"lemma": lemmas, "upos": upos, "xpos": xpos, "feats": feats, "deprel": relations}
    return {name: [cell or "_" for cell in cells] for name, cells in texts.items()} | {"head": list(heads)}


def records_of(sentences: Iterable[SentenceRecord], reading: Reading) -> Iterator[Record]:
    """Each sentence, followed by the items that end in it. Sentences come in document order."""
    selecting, protocol = Selecting(reading), reading.protocol
    if reading.time or reading.wordsense:
        raise InputError("UDS layers point into CoNLL-U files, so they cannot choose items from other text.")
    for record in sentences:
        tree = Tree(record.position, 0) if protocol.items == "sentences" else tree_in(record)
        if tree is None:
            raise InputError(
                f"To find the {protocol.items} of {protocol.name}, Vendler needs dependency trees, and "
                f"{record.document!r} has none. Choose a parser, on the page or after --parser, "
                "or import CoNLL-U."
            )
        # In a UDS id, "%%" stands between two nodes.
        corpus = record.document.replace("%", "%25")
        sentence = Sentence(tree, corpus, record.split, record.document, record.position, "", True)
        sentence.record = record
        yield record
        yield from selecting.items_of(sentence)


class Selecting:
    """A selector at work on sentences that come in order."""

    def __init__(self, reading: Reading) -> None:
        check_marks(reading.protocol)
        self.reading = reading
        self.chooser = PairChooser(reading) if reading.protocol.items == "pairs" else None
        self._before: Sentence | None = None

    def items_of(self, sentence: Sentence) -> Iterator[ItemRecord]:
        """Those that end in this sentence."""
        protocol = self.reading.protocol
        self.reading.report.counts["Sentences read"] += 1
        if self.chooser:
            yield from self._pairs(sentence, self.chooser)
        elif protocol.items == "sentences":
            yield sentence_item(sentence.record)
        elif protocol.items == "nested pairs":
            yield from nested_pairs(sentence, self.reading)
        elif protocol.items == "predicates":
            for word in predicates(sentence.ud):
                yield make_item(protocol, [sentence.node("pred", word.id)], [sentence])
        else:
            for predicate, argument in edges(sentence.ud):
                nodes = [sentence.node("pred", predicate.id), sentence.node("arg", argument.id)]
                yield make_item(protocol, nodes, [sentence])

    def _pairs(self, sentence: Sentence, chooser: PairChooser) -> Iterator[ItemRecord]:
        before, self._before = self._before, sentence
        if before and (before.corpus, before.document) != (sentence.corpus, sentence.document):
            before = None
        for pair in chooser.choose(sentence, before):
            item = make_item(self.reading.protocol, pair, [before, sentence] if before else [sentence])
            if longer := chooser.longer_event(pair):
                item.meta["longer_event"] = longer
            yield item
