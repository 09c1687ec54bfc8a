"""Another ontology's labels for UDS nodes and edges, from PropBank columns or from a table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from annotation.errors import InputError
from annotation.formats.conll import reader as conll
from annotation.formats.conll.parsing import Sentence, read_sentences
from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.table.rows import read_rows
from learning.induction.graphs import Graphs
from learning.induction.places import Place, Text, parse_place

# An item that is absent is unknown; one with an empty set has none of the labels.
Labels = dict[Place, set[str]]


def read_labels(sources: Iterable[Source], graphs: Graphs, text: Text, report: Report) -> Labels:
    known = {place for items in graphs.items.values() for place in items.places}
    labels: Labels = defaultdict(set)
    propbank = []
    spellings: dict[str, str] = {}
    for source in sources:
        if conll.recognises(source.name, source.head()):
            propbank.append(source)
        elif source.named or source.name.lower().endswith((".csv", ".tsv", ".jsonl", ".xlsx")):
            _add_table(source, known, labels, spellings, report)
        else:
            report.warn("files in another format were passed over", source.name)
    if propbank:
        if not text:
            propbank[0].fail("PropBank roles are aligned by their words, so give --text.")
        edges = graphs.items["role"].places if "role" in graphs.items else []
        _add_propbank(propbank, edges, text, labels, report)
    if not any(labels.values()):
        raise InputError(
            "The labels to compare with are all empty."
            if labels
            else "None of the labels to compare with belongs to a node or edge of these annotations."
        )
    return dict(labels)


def _add_table(
    source: Source, known: set[Place], labels: Labels, spellings: dict[str, str], report: Report
) -> None:
    for line, row in read_rows(source, ("id", "label"), report=report):
        place = parse_place(row["id"])
        if place is None:
            example = "ewt-dev-1-semantics-pred-4"
            source.fail(f"{row['id']!r:.80} is no UDS node or edge, such as {example}.", line)
        if place not in known:
            report.warn("labels belong to items without annotations", f"{source.name}, line {line}")
        elif label := row["label"]:
            labels[place].add(spellings.setdefault(unicodedata.normalize("NFKC", label).casefold(), label))
        else:
            labels.setdefault(place, set())


def _add_propbank(
    sources: list[Source], edges: list[Place], text: Text, labels: Labels, report: Report
) -> None:
    # Releases tokenise differently, so sentences are matched by their letters and words by offset.
    by_letters: dict[str, list[Place]] = defaultdict(list)
    for edge in edges:
        if edge.graph in text:
            by_letters["".join(text[edge.graph])].append(edge)
    for source in sources:
        for sentence in read_sentences(source, report):
            for edge in by_letters.pop("".join(sentence.words), ()):
                if roles := _roles(sentence, text[edge.graph], edge):
                    labels[edge] |= roles
                else:
                    report.warn("role edges have no PropBank argument and are not compared", edge.id)
    for edge in (edge for unmatched in by_letters.values() for edge in unmatched):
        report.warn("role edges are in sentences that PropBank lacks and are not compared", edge.id)


def _roles(sentence: Sentence, tokens: Sequence[str], edge: Place) -> set[str]:
    """The labels of the spans that hold the edge's argument, under the edge's predicate."""
    word_at = [index for index, word in enumerate(sentence.words) for _ in word]
    ends = list(accumulate(map(len, tokens)))
    # By its last letter, since the head of "re-elect" is "elect".
    predicate, argument = (word_at[ends[node.head - 1] - 1] for node in edge.nodes)
    return {
        re.sub(r"^(?:[CR]-)?A(?:RG)?", "A", role.label)
        for event in sentence.events.values()
        if event.verb == predicate
        for role in event.arguments
        if argument in role.indices
    }
