"""The imported corpus again, with the words that revisions cut taken out of its argument spans."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TextIO

from annotation.errors import InputError
from annotation.formats.conll.parsing import Block, parse_block
from annotation.formats.conll.stored import block_of
from annotation.formats.options import Writing
from annotation.formats.records import ItemRecord, Record, Report, SentenceRecord
from annotation.protocols import Protocol
from annotation.protocols.roles import PREDICATE_LABELS, Role

# Words to cut, by the predicate of the event that loses them.
Cuts = dict[tuple[int, ...], set[int]]


class _Names(NamedTuple):
    """Of the question that revises an event, and of the spans that it revises."""

    revision: str = "revision"
    predicate: str = "predicate1"
    event: str = "event1"

    @classmethod
    def of(cls, protocol: Protocol) -> "_Names":
        revised = ((q, mark) for q in protocol.questions for mark in protocol.marks if q.revises == mark.name)
        return next((cls(q.name, mark.name, mark.extent or mark.name) for q, mark in revised), cls())


def write(records: Iterable[Record], out: TextIO, writing: Writing) -> None:
    written = False
    names = _Names.of(writing.protocol)
    for sentence, items in _by_sentence(records):
        block = block_of(sentence)
        if block is None:
            writing.report.warn(
                "sentences did not come from a CoNLL file and are left out", sentence.document
            )
            continue
        if cuts := _cuts(items, names, writing.report):
            _refine(block, cuts)
            writing.report.counts["Events refined"] += len(cuts)
        out.writelines(f"{line}\n" for line in (*block.before, *block.rows, *(block.after or [""])))
        written = True
    if not written:
        raise InputError(
            "The conll export writes an imported CoNLL-2012 corpus back, and this study has none: "
            "items from CoNLL-U or plain text have no role columns to refine. "
            "Export it as eder, jsonl or csv."
        )


def _by_sentence(records: Iterable[Record]) -> Iterator[tuple[SentenceRecord, list[ItemRecord]]]:
    sentence, items = None, []
    for record in records:
        if isinstance(record, ItemRecord):
            items.append(record)
            continue
        if sentence:
            yield sentence, items
        sentence, items = record, []
    if sentence:
        yield sentence, items


def _cuts(items: Sequence[ItemRecord], names: _Names, report: Report) -> Cuts:
    cuts: Cuts = defaultdict(set)
    for item in items:
        if item.final is None:
            continue
        if names.revision in item.final.answers:
            revisions = [item.final.answers[names.revision]]
        elif revisions := item.final.ties.get(names.revision, []):
            report.warn("pairs have tied revisions; only the words that all of them cut are gone", item.key)
        elif item.final.ties:
            report.warn("pairs have tied labels and cut nothing", item.key)
        if revisions and (cut := set(item.spans[names.event]).difference(*revisions)):
            cuts[tuple(item.spans[names.predicate])] |= cut
    return cuts


def _refine(block: Block, cuts: Cuts) -> None:
    for column, event in parse_block(block).events.items():
        if cut := cuts.get(tuple(event.predicate)):
            cells = _brackets(prune(event.roles, cut), len(block.rows))
            block.rows = [_replace(row, column, cell) for row, cell in zip(block.rows, cells, strict=True)]


def prune(roles: Sequence[Role], cut: Collection[int]) -> list[Role]:
    """Roles without the cut words. A span that falls apart goes on as C-LABEL, as in PropBank."""
    pruned = []
    emptied: set[str] = set()
    for role in roles:
        if role.label in PREDICATE_LABELS:
            pruned.append(role)
            continue
        pieces = [list(run) for is_cut, run in groupby(role.indices, cut.__contains__) if not is_cut]
        base = role.label.removeprefix("C-")
        # A continuation takes the place of a span that is gone.
        label = base if base in emptied else role.label
        if pieces:
            emptied.discard(base)
        elif label == base:
            emptied.add(base)
        for piece in pieces:
            pruned.append(Role(label, piece[0], piece[-1] + 1))
            label = f"C-{base}"
    return sorted(pruned, key=lambda role: (role.start, -role.end))


def _brackets(roles: Sequence[Role], length: int) -> list[str]:
    cells = ["*"] * length
    for role in reversed(roles):
        cells[role.start] = f"({role.label}{cells[role.start]}"
        cells[role.end - 1] += ")"
    return cells


def _replace(row: str, column: int, cell: str) -> str:
    """Change one cell, keeping tabs, or the right edge of a column that is padded with spaces."""
    old = list(re.finditer(r"([ \t]*)([^ \t]+)", row))[column]
    padded = "  " in row and "\t" not in old[1]
    new = f" {cell}".rjust(len(old[0])) if padded else old[1] + cell
    return row[: old.start()] + new + row[old.end() :]
