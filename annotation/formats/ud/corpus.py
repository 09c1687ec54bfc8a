"""Giving each sentence of a treebank its document and its UDS graph id."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from annotation.formats.records import Report, SentenceRecord
from annotation.formats.sources import Source
from annotation.formats.ud.parsing import Tree, Word, parse_conllu, split_of
from annotation.formats.ud.schemes import in_ud_shape
from annotation.formats.uds.entries import json_members
from annotation.formats.uds.ids import Node

# By graph id: the ids of the document and of the sentence.
Documents = dict[str, tuple[str, str]]

EWT_GENRES = ("answers", "email", "newsgroup", "reviews", "weblog")
_COLUMNS = ("lemma", "upos", "xpos", "feats", "head", "deprel")
# Left out of a sentence in which they are empty.
_SPARSE_COLUMNS = ("deps", "misc")


@dataclass
class Sentence:
    tree: Tree
    corpus: str
    split: str
    document: str
    position: int
    sent_id: str
    # The file itself names the document, so item keys need not depend on the file's name.
    self_placed: bool

    @property
    def graph(self) -> str:
        return f"{self.corpus}-{self.tree.number}"

    def node(self, kind: str, head: int) -> Node:
        return Node(self.corpus, self.tree.number, kind, head)

    @cached_property
    def ud(self) -> Tree:
        """The tree as the selectors read it. The record keeps it as it came."""
        return in_ud_shape(self.tree)

    @cached_property
    def record(self) -> SentenceRecord:
        tree = self.tree
        source = {"graph": self.graph} | {c: [getattr(word, c) for word in tree.words] for c in _COLUMNS}
        for column in _SPARSE_COLUMNS:
            if set(cells := [getattr(word, column) for word in tree.words]) != {"_"}:
                source[column] = cells
        extras = {
            "sent_id": self.sent_id,
            "text": tree.text,
            "other_lines": tree.other_lines,
            "joined": tree.joined,
        }
        genre = self.document.partition("-")[0]
        return SentenceRecord(
            self.document,
            self.position,
            tree.forms,
            tree.glued,
            name=tree.sent_id or self.graph,
            split=self.split,
            genre=genre if genre in EWT_GENRES else "",
            source=source | {key: value for key, value in extras.items() if value},
        )


def tree_in(record: SentenceRecord) -> Tree | None:
    """The tree that a sentence has in its `source`."""
    if not record.source.keys() >= set(_COLUMNS):
        return None
    rows = zip(record.tokens, *(record.source[column] for column in _COLUMNS), strict=True)
    return Tree(record.position, 0, [Word._make((n, *row, "_", "_")) for n, row in enumerate(rows, 1)])


def corpus_name(source: Source, known: Collection[str] = ()) -> str:
    """What a file's graph ids begin with: its own name, or the one of `known` that has its split."""
    stem = re.sub(r"[^\w.]+", "-", PurePosixPath(source.name).stem)[:80]
    # Only EWT 1.2 is named en-ud-SPLIT among the files that UDS knows; later releases number otherwise.
    own = re.sub(r"^en-ud-(?=(train|dev|test)$)", "ewt-", stem)
    split = split_of(source.name)
    alike = [name for name in known if split and split_of(name) == split]
    return alike[0] if own not in known and len(alike) == 1 else own


def corpora_of(graphs: Collection[str]) -> set[str]:
    return {graph.rpartition("-")[0] for graph in graphs}


def read_documents(source: Source | None) -> Documents:
    documents: Documents = {}
    if source is None:
        return documents
    for (graph,), ids in json_members(source, 1):
        if not (isinstance(ids, dict) and isinstance(ids.get("document_id"), str)):
            source.fail(f"{graph[:60]!r} has no document_id, as entries of ud_ids.json do.")
        documents[graph] = (ids["document_id"], str(ids.get("sentence_id", "")))
    if not documents:
        source.fail("this file names no documents.")
    return documents


def read_sentences(source: Source, corpus: str, documents: Documents, report: Report) -> Iterator[Sentence]:
    split = split_of(source.name)
    current, named = corpus, False
    lengths: Counter[str] = Counter()
    for tree in parse_conllu(source):
        if tree.newdoc is not None:
            current, named = tree.newdoc or f"{corpus}-{tree.number}", bool(tree.newdoc)
        graph = f"{corpus}-{tree.number}"
        document, sent_id = documents.get(graph, (current, ""))
        if sent_id and tree.sent_id and tree.sent_id not in (sent_id, graph, str(tree.number)):
            source.fail(
                f"this is sentence {tree.sent_id!r}, but the documents file expects {sent_id!r} as {graph}. "
                "UDS ids fit release 1.2 of EWT only; a file with `# newdoc` needs no documents file.",
                tree.line,
            )
        if documents and graph not in documents and not named:
            report.warn("sentences are missing from the documents file", f"{source.name}, line {tree.line}")
        placed = named and document == current
        lengths[document] += 1
        position = lengths[document] if placed else tree.number
        yield Sentence(tree, corpus, split, document, position, tree.sent_id or sent_id, placed)
