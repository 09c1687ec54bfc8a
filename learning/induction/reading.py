"""A corpus for induction, from raw UDS files with their CoNLL-U text and from studies' records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from annotation.errors import InputError
from annotation.formats.records import ItemRecord, Record, Report
from annotation.formats.sources import Source
from annotation.formats.ud.parsing import parse_conllu
from annotation.formats.uds.entries import read_entries
from annotation.formats.uds.reader import OTHER_TEXT, match_texts
from annotation.formats.uds.writer import uds_place
from annotation.protocols import Protocol, cells
from learning.induction.building import GraphBuilder
from learning.induction.graphs import Graphs
from learning.induction.places import Place, parse_place

_UDS = re.compile(r'\s*\{\s*"(meta)?data"\s*:\s*\{')


class Corpus:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.text: dict[str, list[str]] = {}
        self._builder = GraphBuilder(report)

    def add_layer(self, source: Source) -> None:
        if not source.named and not _UDS.match(source.head()):
            self.report.warn("files in another format were passed over", source.name)
            return
        found = False
        for entry in read_entries(source):
            subspaces = entry.subspaces.values() if isinstance(entry.subspaces, dict) else ()
            # Beside its properties, a node may name another node: "headof", "subargof".
            properties = {
                name: answers
                for subspace in subspaces
                if isinstance(subspace, dict)
                for name, answers in subspace.items()
                if isinstance(answers, dict)
            }
            if properties and (place := parse_place(entry.id)):
                self._builder.add(source.name, place, properties)
                found = True
            else:
                self.report.warn(
                    "entries are no predicate, argument or edge and were left out", entry.id[:200]
                )
        if not found:
            source.fail("this file holds no UDS annotations of predicates, arguments or edges.")

    def add_text(self, sources: Sequence[Source]) -> None:
        """The text of the layers added so far. Those of a split that has none are left out."""
        corpora = {node.corpus for place in self._builder.all_places() for node in place.nodes}
        files = match_texts(sources, corpora)
        for corpus, source in files.items():
            self.text |= {f"{corpus}-{tree.number}": tree.forms for tree in parse_conllu(source)}
        self._builder.keep(lambda place: self._has_text(place, files))

    def _has_text(self, place: Place, files: dict[str, Source]) -> bool:
        for node in place.nodes:
            if node.corpus not in files:
                self.report.warn(f"items of {node.corpus} have no text and were left out", place.id)
                return False
            if node.head > len(self.text.get(node.graph, ())):
                raise InputError(f"there is no word for {place.id}. {OTHER_TEXT}", files[node.corpus].name)
        return True

    def add_study(self, name: str, protocol: Protocol, records: Iterable[Record]) -> None:
        """The current judgements of a study of one of the UDS-E protocols."""
        for item in records:
            if not isinstance(item, ItemRecord):
                continue
            properties: dict[str, Any] = defaultdict(lambda: {"value": {}, "confidence": {}})
            for judgement in item.judgements:
                if judgement.standing == "current":
                    # Each study numbers its pseudonyms afresh.
                    person = f"{name}/{judgement.annotator}"
                    for cell in cells(protocol, judgement.answers, judgement.confidence):
                        properties[cell.column]["value"][person] = cell.value
                        properties[cell.column]["confidence"][person] = cell.confidence
            if not properties:
                continue
            if place := parse_place(uds_place(item, protocol)[1]):
                self._add_sentences(name, place, item)
                self._builder.add(name, place, properties)
            else:
                self.report.warn("items mark no predicate, argument or edge and were left out", item.key)

    def _add_sentences(self, study: str, place: Place, item: ItemRecord) -> None:
        nodes = sorted(place.nodes)
        graphs = list(dict.fromkeys(node.graph for node in nodes))
        sentences = [sentence.tokens for sentence in item.sentences]
        if len(sentences) != len(graphs):
            sentences = [item.tokens] * len(graphs)  # A table's marks count through both sentences.
        for graph, tokens in zip(graphs, sentences, strict=True):
            if self.text.setdefault(graph, tokens) != tokens:
                raise InputError(
                    f"sentence {graph} has other words here than in another study or text. "
                    "Different texts need different file names to be fitted together.",
                    study,
                )
        if any(node.head > len(self.text[node.graph]) for node in nodes):
            raise InputError(f"there is no word for {place.id}.", study)

    def graphs(self, seed: int = 0) -> Graphs:
        return self._builder.build(seed)
