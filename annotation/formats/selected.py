"""What the selectors of all sources share: giving their finds the protocol's marks, and keys."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from annotation.errors import InputError
from annotation.formats.events import Event, pair_item
from annotation.formats.records import ItemRecord, SentenceRecord
from annotation.formats.uds.ids import Node, join_nodes
from annotation.protocols.schema import Protocol
from annotation.protocols.selectors import EXTENTS, FILLED, Selector

MAX_KEY = 400


class Found(NamedTuple):
    """What fills one mark, as token indices of the item."""

    words: list[int]
    extent: list[int]

    def shifted(self, offset: int) -> "Found":
        return Found([offset + index for index in self.words], [offset + index for index in self.extent])


def check_marks(protocol: Protocol) -> None:
    given, filled = [mark.name for mark in protocol.marks], FILLED[protocol.items]
    if len(given) == len(filled) or _goes_by_name(protocol):
        return
    if not filled:
        raise InputError(
            f"The protocol {protocol.name} asks about whole sentences, so nothing here can fill its mark "
            f"{given[0]!r}. Import a table that has the marks, or set `items` in the protocol to one of "
            f"{', '.join(repr(selector) for selector, marks in FILLED.items() if marks)}."
        )
    raise InputError(
        f"The selector {protocol.items!r} fills {'one mark' if len(filled) == 1 else 'two marks'} "
        f"({' and '.join(filled)}, or your own names in that order), but {protocol.name} has {len(given)}."
    )


def _goes_by_name(protocol: Protocol) -> bool:
    """Whether its marks are the built-in ones, which may then stand in any order."""
    if protocol.items == "nested pairs":  # Release 0.1 let a protocol show only some of these.
        return set(protocol.span_names) <= {*FILLED[protocol.items], *EXTENTS}
    return {mark.name for mark in protocol.marks} == set(FILLED[protocol.items])


def spans_for(protocol: Protocol | Selector, found: Sequence[Found]) -> dict[str, list[int]]:
    """`found` is in the selector's order. A selector alone stands for its built-in protocol."""
    selector = protocol if isinstance(protocol, str) else protocol.items
    by_name = dict(zip(FILLED[selector], found, strict=True))
    builtin = {name: one.words for name, one in by_name.items()}
    if isinstance(protocol, str):
        return builtin
    spans: dict[str, list[int]] = {}
    is_named = _goes_by_name(protocol)
    # The suggested cut finds the two events under their built-in names.
    if selector == "nested pairs" and (is_named or any(question.suggest for question in protocol.questions)):
        for (name, one), extent in zip(by_name.items(), EXTENTS, strict=True):
            spans |= {name: one.words, extent: one.extent}
        if is_named:
            return spans
    for position, mark in enumerate(protocol.marks):
        one = by_name[mark.name] if is_named else found[position]
        spans[mark.name] = one.words
        if mark.extent:
            spans[mark.extent] = sorted({*one.words, *one.extent})
    return spans


def sentence_item(sentence: SentenceRecord) -> ItemRecord:
    return finished(ItemRecord(f"{sentence.document}:{sentence.position}", [sentence], {}))


def nested_item(
    protocol: Protocol, sentence: SentenceRecord, first: Event, second: Event, dependency: str | None
) -> ItemRecord:
    key = f"{sentence.document}:{sentence.position}:{first.verb}-{second.verb}"
    item = pair_item(key, sentence, first, second, dependency)
    item.spans = spans_for(protocol, [Found(event.predicate, event.extent) for event in (first, second)])
    return finished(item)


def uds_meta(nodes: Sequence[Node], protocol: Protocol | str, document: str) -> dict[str, str]:
    return {"uds_id": join_nodes(nodes, protocol), "graph": nodes[0].graph, "document": document}


def finished(item: ItemRecord) -> ItemRecord:
    """With a key that fits the database, and with its sentences' multiword tokens for the page."""
    if len(item.key) > MAX_KEY:
        item.key = f"{item.key[:300]}-{hashlib.sha256(item.key.encode()).hexdigest()}"
    offset = 0
    for sentence in item.sentences:
        for first, end, form in sentence.source.get("joined", ()):
            item.meta.setdefault("joined", []).append([offset + first, offset + end, form])
        offset += len(sentence.tokens)
    return item
