"""The items that a protocol's selector finds in sentences, whatever their source."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record, SentenceRecord
from annotation.formats.ud.corpus import Sentence
from annotation.formats.ud.items import make_item
from annotation.formats.ud.parsing import Tree, Word
from annotation.formats.ud.selection import predicates

_COLUMNS = ("lemma", "upos", "xpos", "feats", "head", "deprel")


def scheme_of(relations: Collection[str]) -> str:
    """Whose names a parser's relations have: "ud" or "clearnlp"."""
    if {"prep", "pobj"} <= set(relations):
        return "clearnlp"
    if "nsubj" in relations:
        return "ud"
    raise InputError(
        "This pipeline's relations are neither UD's nor those of spaCy's English pipelines. "
        "Parse the text with Stanza or UDPipe, and import the CoNLL-U that they write."
    )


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
    protocol = reading.protocol
    for record in sentences:
        reading.report.counts["Sentences read"] += 1
        yield record
        if protocol.items == "sentences":
            yield ItemRecord(f"{record.document}:{record.position}", [record], {})
        elif "head" not in record.source:
            raise InputError(f"{protocol.name} needs dependency trees. Give --parser, or import CoNLL-U.")
        elif protocol.items == "predicates":
            rows = zip(record.tokens, *(record.source[name] for name in _COLUMNS), strict=True)
            tree = Tree(record.position + 1, 0, [Word(n, *row, "_") for n, row in enumerate(rows, 1)])
            sentence = Sentence(tree, record.document, "", record.document, record.position, "", True)
            sentence.record = record
            for word in predicates(tree):
                yield make_item(protocol, [sentence.node("pred", word.id)], [sentence])
