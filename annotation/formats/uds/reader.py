"""Importing raw UDS-E annotations together with the text that their ids point into."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, JudgementRecord, Record, Report
from annotation.formats.selected import check_marks
from annotation.formats.sources import Source
from annotation.formats.ud import reader as conllu
from annotation.formats.ud.corpus import Sentence, corpus_name, read_documents, read_sentences
from annotation.formats.ud.items import make_item
from annotation.formats.ud.selection import OBJECTS, SUBJECTS
from annotation.formats.uds.entries import read_entries
from annotation.formats.uds.ids import Node, split_nodes
from annotation.formats.uds.responses import SUBSPACE, Responses
from annotation.protocols import Protocol, load_protocol
from annotation.protocols.selectors import FILLED, UDS_PROTOCOLS

# Each is a question of one built-in protocol only.
_TELLING = ("natural_parts", "pred1_contains_pred2", "distributive")
OTHER_TEXT = "UDS ids fit release 1.2 of EWT only, or the file that the items were made from."

NO_TREEBANK = (
    "If the items came from another source, import the study's jsonl export, which holds their text."
)


class Annotated(NamedTuple):
    id: str
    group: str
    nodes: list[Node]
    judgements: list[JudgementRecord]


def recognises(name: str, head: str) -> bool:
    return bool(re.match(r'\s*\{\s*"(meta)?data"\s*:\s*\{', head)) and f'"{SUBSPACE}"' in head


def protocol_of(source: Source) -> Protocol | None:
    head = source.head()
    found = {question for question in _TELLING if f'"{question}"' in head}
    asking = [p for p in map(load_protocol, UDS_PROTOCOLS) if found & {q.name for q in p.questions}]
    return asking[0] if len(asking) == 1 else None


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    check_marks(reading.protocol)
    if not reading.text:
        sources[0].fail(f"UDS files hold no text. Give the CoNLL-U files with --text. {NO_TREEBANK}")
    # By corpus, then by the number of the sentence in which the item ends.
    waiting: dict[str, dict[int, list[Annotated]]] = defaultdict(lambda: defaultdict(list))
    for source in sources:
        for annotated in _annotations(source, reading):
            last = max(annotated.nodes)
            waiting[last.corpus][last.sentence].append(annotated)
    if not waiting:
        sources[0].fail(f"there are no annotations for {reading.protocol.name} here.")
    documents = read_documents(reading.documents)
    for corpus, text in match_texts(reading.text, waiting).items():
        sentences = read_sentences(text, corpus, documents, reading.report)
        yield from _items(waiting.pop(corpus), sentences, text, reading)
    for corpus, rest in waiting.items():
        left = [annotated for group in rest.values() for annotated in group]
        reading.report.warn(f"items of {corpus} have no text and were left out", left[0].id, len(left))


def _annotations(source: Source, reading: Reading) -> Iterator[Annotated]:
    protocol, report = reading.protocol, reading.report
    responses = Responses(protocol, report)
    columns = {column.name for column in protocol.columns}
    for entry in read_entries(source):
        properties = entry.properties(SUBSPACE)
        if not columns & properties.keys():
            report.warn(f"entries have no property of {protocol.name} and were left out", entry.id[:200])
            continue
        try:
            judgements = responses.judgements(properties, entry.id)
        except ValueError as error:
            source.fail(f"{entry.id[:200]}: {error}")
        nodes = split_nodes(entry.id)
        if len(nodes) != len(FILLED[protocol.items]):
            source.fail(f"{entry.id[:200]!r} is no UDS id of an item for {protocol.name}.")
        if properties.keys() - columns:
            report.warn(f"entries have properties outside {protocol.name}, which were left out", entry.id)
        reach = 1 if protocol.items == "pairs" else 0
        if nodes[0].corpus != nodes[-1].corpus or abs(nodes[0].sentence - nodes[-1].sentence) > reach:
            report.warn("edges join sentences that are too far apart and were left out", entry.id)
        else:
            yield Annotated(entry.id, entry.group, nodes, judgements)
    responses.finish()


def match_texts(sources: Sequence[Source], corpora: Collection[str]) -> dict[str, Source]:
    """The CoNLL-U file of each corpus that UDS ids name, such as ewt-dev, where there is one."""
    texts: dict[str, Source] = {}
    for source in sources:
        if not source.named and not conllu.recognises(source.name, source.head()):
            continue
        if source.name.lower().endswith(".txt") and not conllu.recognises(source.name, source.head()):
            source.fail(f"UDS ids point into CoNLL-U, and this is none. {NO_TREEBANK}")
        corpus = corpus_name(source, corpora)
        if corpus in texts:
            source.fail(f"both this file and {texts[corpus].name} could be the text of {corpus}.")
        if corpus in corpora:
            texts[corpus] = source
    if not texts:
        raise InputError(
            f"None of the text files is for {' or '.join(sorted(corpora)[:5]) or 'a UDS file'}. "
            f"A text file needs that name, or the same split (train, dev or test) in its name. {NO_TREEBANK}"
        )
    return texts


def _items(
    waiting: dict[int, list[Annotated]], sentences: Iterator[Sentence], text: Source, reading: Reading
) -> Iterator[ItemRecord]:
    protocol = reading.protocol
    near: list[Sentence] = []
    for sentence in sentences:
        near = [*near[-1:], sentence]
        for annotated in sorted(waiting.pop(sentence.tree.number, []), key=lambda a: a.nodes):
            for node in annotated.nodes:
                tree = near[node.sentence - sentence.tree.number - 1].tree
                if node.head > len(tree.words):
                    problem = f"{annotated.id} points past the end of this sentence."
                    text.fail(f"{problem} {OTHER_TEXT}", tree.line)
            item = make_item(protocol, annotated.nodes, near)
            item.judgements = annotated.judgements
            if protocol.items == "pairs":
                item.meta["document"] = annotated.group
            _count_oddities(protocol, annotated, sentence, reading.report)
            yield item
    if waiting:
        missing = waiting[min(waiting)][0].id
        text.fail(f"the file ends before the sentence of {missing}. {OTHER_TEXT}")


def _count_oddities(protocol: Protocol, annotated: Annotated, sentence: Sentence, report: Report) -> None:
    if protocol.items == "arguments":
        if sentence.ud.word(annotated.nodes[1].head).relation not in SUBJECTS + OBJECTS:
            report.warn("arguments have a relation other than subject or object", annotated.id)
    elif protocol.items == "pairs":
        arguments = sum(node.kind == "arg" for node in annotated.nodes)
        if arguments:
            report.warn("pairs have an argument as an endpoint", annotated.id)
        if arguments == 2:
            report.warn("pairs have arguments as both endpoints", annotated.id)
