"""One item for given UDS nodes, whether rules chose them or a UDS file names them."""

from collections.abc import Sequence

from annotation.formats.records import ItemRecord
from annotation.formats.selected import MAX_KEY, Found, check_marks, finished, spans_for, uds_meta
from annotation.formats.ud.clauses import Clause, event_of, separated_particles
from annotation.formats.ud.corpus import Sentence
from annotation.formats.ud.parsing import Tree, Word
from annotation.formats.uds.ids import Node, join_nodes
from annotation.protocols.schema import Protocol, selector_of

__all__ = ["MAX_KEY", "check_marks", "make_item"]

_IN_PHRASE = ("det", "amod", "nummod", "compound", "name", "flat", "fixed", "mwe", "goeswith", "cc", "conj")


def make_item(protocol: Protocol | str, nodes: Sequence[Node], sentences: Sequence[Sentence]) -> ItemRecord:
    """`sentences` are those that may hold the nodes, in corpus order."""
    sentences = [s for s in sentences if any(node.sentence == s.tree.number for node in nodes)]
    selector, spans, extents, places = selector_of(protocol), [], [], []
    has_extents = not isinstance(protocol, str) and any(mark.extent for mark in protocol.marks)
    for node in nodes:
        sentence = next(s for s in sentences if s.tree.number == node.sentence)
        tree, word = sentence.ud, sentence.ud.word(node.head)
        if node.kind == "pred":
            ids = _predicate_words(tree, word)
        else:
            ids = _phrase_words(tree, word, nodes[0].head) if selector == "arguments" else {word.id}
        offset = 0 if sentence is sentences[0] else len(sentences[0].tree.words)
        spans.append(({offset + i - 1 for i in ids}, offset + node.head - 1))
        extents.append([offset + index for index in _extent(tree, word, node.kind)] if has_extents else [])
        placed = node._replace(corpus=sentence.document, sentence=sentence.position)
        places.append(placed if sentence.self_placed else node)
    if len(spans) == 2:
        # In "Are the dogs hungry?" one mark lies inside the other; each word gets one colour.
        (first, head1), (second, head2) = spans
        second = second - {head1} | {head2}
        spans = [(first - second | {head1}, head1), (second, head2)]
    found = [Found(sorted(span), extent) for (span, _), extent in zip(spans, extents, strict=True)]
    item = ItemRecord(
        join_nodes(places, protocol),
        [sentence.record for sentence in sentences],
        spans_for(selector if isinstance(protocol, str) else protocol, found),
        uds_meta(nodes, protocol, sentences[0].document),
    )
    return finished(item)


def _extent(tree: Tree, head: Word, kind: str) -> list[int]:
    """The token indices of a predicate with its arguments, or of an argument with all that modifies it."""
    if kind == "pred":
        copulas = [] if head.upos == "VERB" else tree.children(head, "cop")
        return event_of(tree, Clause(copulas[0] if copulas else head, head)).extent
    return sorted(at - 1 for at in tree.subtree(head))


def _predicate_words(tree: Tree, head: Word) -> set[int]:
    copulas = [] if head.upos == "VERB" else tree.children(head, "cop")
    ends = [head.id] + [copula.id for copula in copulas[:1]]
    return {*range(min(ends), max(ends) + 1), *(word.id for word in separated_particles(tree, head))}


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
