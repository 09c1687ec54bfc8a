"""Writing judgements as the raw and normalized annotation files that the decomp toolkit reads."""

import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO

from annotation.formats.options import Writing
from annotation.formats.records import ItemRecord, JudgementRecord, Record
from annotation.formats.uds.ids import Node, join_nodes
from annotation.formats.uds.normalizing import normalize
from annotation.formats.uds.responses import RATINGS, SUBSPACE
from annotation.protocols import Protocol, Question, cells

Properties = dict[str, dict[str, Any]]


def write_raw(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    protocol = writing.protocol
    columns = [column for column in protocol.columns if column.question.values]
    people: set[str] = set()

    def describe(judgements: Sequence[JudgementRecord]) -> Properties:
        properties: Properties = {column.name: {"value": {}, "confidence": {}} for column in columns}
        for judgement in judgements:
            people.add(judgement.annotator)
            given = {cell.column: cell for cell in cells(protocol, judgement.answers, judgement.confidence)}
            for name, sides in properties.items():
                cell = given.get(name)
                sides["value"][judgement.annotator] = cell.value if cell else None
                rating = cell.confidence if cell else None
                sides["confidence"][judgement.annotator] = rating - 1 if rating else None
        return properties

    def metadata() -> Properties:
        confidence = {"datatype": "int", "categories": list(RATINGS), "ordered": True}
        shared = {"confidence": confidence, "annotators": sorted(people)}
        return {column.name: {"value": _datatype(column.question), **shared} for column in columns if people}

    _write(records, out, writing, describe, metadata)


def write_normalized(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    names: set[str] = set()

    def describe(judgements: Sequence[JudgementRecord]) -> Properties:
        found = normalize(writing.protocol, judgements)
        properties = {name: {"value": value, "confidence": confidence} for name, value, confidence in found}
        names.update(properties)
        return properties

    def metadata() -> Properties:
        number = {"datatype": "float"}
        return {name: {"value": number, "confidence": number} for name in sorted(names)}

    _write(records, out, writing, describe, metadata)


def uds_place(item: ItemRecord, protocol: Protocol) -> tuple[str, str]:
    """The graph or document under which an item is listed, and its node or edge id."""
    group = "document" if protocol.items == "pairs" else "graph"
    if {"uds_id", group} <= item.meta.keys():
        return item.meta[group], item.meta["uds_id"]
    # An item from a table has no tree, so each mark's last word stands in for its head.
    sentence = item.sentences[0]
    nodes = [
        Node(sentence.document, sentence.position, "arg" if mark.name == "argument" else "pred", span[-1] + 1)
        for mark in protocol.marks
        if (span := item.spans[mark.name])
    ]
    graph = f"{sentence.document}-{sentence.position}"
    return sentence.document if group == "document" else graph, join_nodes(nodes, protocol)


def _datatype(question: Question) -> dict[str, Any]:
    datatype = "int" if all(isinstance(value, int) for value in question.values) else "str"
    categories = question.values if question.rules.yes is None else sorted(question.values)
    return {"datatype": datatype, "categories": categories, "ordered": question.level != "nominal"}


def _write(
    records: Iterable[Record],
    out: TextIO,
    writing: Writing,
    describe: Callable[[Sequence[JudgementRecord]], Properties],
    metadata: Callable[[], Properties],
) -> None:
    for question in writing.protocol.questions:
        if not question.values:
            writing.report.warn("answers that UDS cannot hold were left out; export jsonl", question.name)
    # A document's items need not arrive together, so entries wait on disk and only their places in memory.
    groups: dict[str, dict[str, int]] = {}
    with tempfile.TemporaryFile() as spool:
        for item in (record for record in records if isinstance(record, ItemRecord)):
            latest = {j.annotator: j for j in item.judgements if j.standing == "current"}
            if not latest:
                writing.report.warn("items have no judgement yet and were left out", item.key)
                continue
            group, uds_id = uds_place(item, writing.protocol)
            if uds_id in groups.setdefault(group, {}):
                writing.report.warn(
                    "items have an earlier item's UDS id and were left out; export jsonl", item.key
                )
                continue
            groups[group][uds_id] = spool.tell()
            spool.write(json.dumps({SUBSPACE: describe([*latest.values()])}).encode() + b"\n")
        out.write(f'{{"metadata": {json.dumps({SUBSPACE: metadata()})},\n"data": {{')
        for number, (group, entries) in enumerate(groups.items()):
            out.write(f"{',' if number else ''}\n{json.dumps(group)}: {{")
            for index, (uds_id, offset) in enumerate(entries.items()):
                spool.seek(offset)
                entry = spool.readline().decode().rstrip()
                out.write(f"{',' if index else ''}\n  {json.dumps(uds_id)}: {entry}")
            out.write("}")
        out.write("\n}}\n")
