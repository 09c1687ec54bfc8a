"""One item for given UDS nodes, whether rules chose them or a UDS file names them."""

import hashlib
from collections.abc import Sequence

from annotation.errors import InputError
from annotation.formats.records import ItemRecord
from annotation.formats.ud.corpus import Sentence
from annotation.formats.ud.parsing import Tree, Word
from annotation.formats.uds.ids import Node, join_nodes
from annotation.protocols.schema import Protocol, selector_of
from annotation.protocols.selectors import TREE_MARKS

MAX_KEY = 400

_IN_PHRASE = ("det", "amod", "nummod", "compound", "name", "flat", "fixed", "mwe", "goeswith", "cc", "conj")


def check_marks(protocol: Protocol) -> None:
    if set(protocol.span_names) != set(marks := TREE_MARKS.get(protocol.items, ())):
        raise InputError(f"Items from UD or UDS files need a protocol with the marks {' and '.join(marks)}.")


def make_item(protocol: Protocol | str, nodes: Sequence[Node], sentences: Sequence[Sentence]) -> ItemRecord:
    """`sentences` are those that may hold the nodes, in corpus order."""
    sentences = [s for s in sentences if any(node.sentence == s.tree.number for node in nodes)]
    selector, spans, places = selector_of(protocol), [], []
    for node in nodes:
        sentence = next(s for s in sentences if s.tree.number == node.sentence)
        tree, word = sentence.tree, sentence.tree.word(node.head)
        if node.kind == "pred":
            ids = _predicate_words(tree, word)
        else:
            ids = _phrase_words(tree, word, nodes[0].head) if selector == "arguments" else {word.id}
        offset = 0 if sentence is sentences[0] else len(sentences[0].tree.words)
        spans.append(({offset + i - 1 for i in ids}, offset + node.head - 1))
        placed = node._replace(corpus=sentence.document, sentence=sentence.position)
        places.append(placed if sentence.self_placed else node)
    if len(spans) == 2:
        # In "Are the dogs hungry?" one mark lies inside the other; each word gets one colour.
        (first, head1), (second, head2) = spans
        second = second - {head1} | {head2}
        spans = [(first - second | {head1}, head1), (second, head2)]
    key = join_nodes(places, protocol)
    if len(key) > MAX_KEY:
        key = f"{key[:300]}-{hashlib.sha256(key.encode()).hexdigest()}"
    return ItemRecord(
        key,
        [sentence.record for sentence in sentences],
        {mark: sorted(span) for mark, (span, _) in zip(TREE_MARKS[selector], spans, strict=True)},
        {"uds_id": join_nodes(nodes, protocol), "graph": nodes[0].graph, "document": sentences[0].document},
    )


def _predicate_words(tree: Tree, head: Word) -> set[int]:
    copulas = [] if head.upos == "VERB" else tree.children(head, "cop")
    ends = [head.id] + [copula.id for copula in copulas[:1]]
    return set(range(min(ends), max(ends) + 1))


def _phrase_words(tree: Tree, head: Word, predicate: int) -> set[int]:
    """A noun with its determiners, adjectives, conjuncts and "of" phrase, but no clause."""
    found, waiting = set(), [head]
    while waiting:
        word = waiting.pop()
        found.add(word.id)
        for child in tree.children(word):
            cases = [case.lemma for case in tree.children(child, "case")]
            of_phrase = child.relation == "nmod" and "of" in cases
            inner = word is not head and child.relation in ("case", "advmod")
            is_clause = child.relation == "conj" and (child.upos == "VERB" or tree.children(child, "cop"))
            belongs = child.relation in _IN_PHRASE or child.deprel == "nmod:poss" or of_phrase or inner
            if belongs and not is_clause and child.id != predicate:
                waiting.append(child)
    between = tree.words[min(found) : max(found) - 1]
    return found | {word.id for word in between if word.relation == "punct"}
