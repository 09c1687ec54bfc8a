"""Predicates, arguments and pairs from semantic roles. They get the ids that UDS would give them."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from annotation.formats.conll.parsing import Sentence
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, SentenceRecord
from annotation.formats.selected import Found, finished, spans_for, uds_meta
from annotation.formats.ud.pairs import check_cap, draw_pairs
from annotation.formats.uds.ids import Node, join_nodes
from annotation.protocols.roles import Role

_CORE = re.compile(r"A(RG)?[0-2]")
_NOMINAL = ("NN", "PRP", "CD", "DT")
# After one of these, the head of a noun phrase has been passed.
_AFTER_HEAD = ("IN", "TO", "WDT", "WP", "WRB", "VB", "MD", "-LRB-")
# Penn's tags give pronouns no number.
_PLURALS = ("we", "us", "they", "them", "these", "those", "ourselves", "themselves")


class _Part(NamedTuple):
    record: SentenceRecord
    node: Node
    found: Found


class RoleSelecting:
    """A selector at work on sentences that come in order."""

    def __init__(self, reading: Reading) -> None:
        check_cap(reading)
        self.reading = reading
        self._before: list[_Part] = []

    def items_of(self, sentence: Sentence, record: SentenceRecord) -> Iterator[ItemRecord]:
        # An auxiliary has a column too, but no argument.
        events = [
            e for e in sentence.events.values() if e.arguments and sentence.tags[e.verb].startswith("V")
        ]
        events = sorted({event.verb: event for event in events}.values(), key=lambda event: event.verb)
        verbs = [_part(record, "pred", e.verb, Found(e.predicate, e.extent)) for e in events]
        chosen: Sequence[Sequence[_Part]]
        if self.reading.protocol.items == "predicates":
            chosen = [[verb] for verb in verbs]
        elif self.reading.protocol.items == "pairs":
            chosen = self._pairs(record, verbs)
        else:
            chosen = [
                [verb, _part(record, "arg", head, Found(list(role.indices), list(role.indices)))]
                for event, verb in zip(events, verbs, strict=True)
                for role in event.arguments
                if event.verb not in role.indices and (head := _group_head(sentence, role)) is not None
            ]
        return map(self._item, chosen)

    def _pairs(self, record: SentenceRecord, verbs: list[_Part]) -> list[tuple[_Part, _Part]]:
        place = (record.document, record.position - 1)
        earlier = [part for part in self._before if (part.record.document, part.record.position) == place]
        self._before = verbs
        free = [*product(earlier, verbs), *combinations(verbs, 2)]
        drawn = draw_pairs(free, f"{record.document}-{record.position}", self.reading)
        return sorted(drawn, key=lambda pair: (pair[0].node, pair[1].node))

    def _item(self, parts: Sequence[_Part]) -> ItemRecord:
        protocol, first, last = self.reading.protocol, parts[0].record, parts[-1].record
        found = [part.found.shifted(0 if part.record is first else len(first.tokens)) for part in parts]
        nodes, sentences = [part.node for part in parts], [first] if last is first else [first, last]
        spans, meta = spans_for(protocol, found), uds_meta(nodes, protocol, first.document)
        return finished(ItemRecord(join_nodes(nodes, protocol), sentences, spans, meta))


def _part(record: SentenceRecord, kind: str, head: int, found: Found) -> _Part:
    return _Part(record, Node(record.document, record.position + 1, kind, head + 1), found)


def _group_head(sentence: Sentence, role: Role) -> int | None:
    """The head of a core argument that is a plural or conjoined noun phrase."""
    tags, head, is_conjoined = sentence.tags, None, False
    if not _CORE.fullmatch(role.label) or tags[role.start] in ("IN", "TO"):
        return None
    for index in role.indices:
        if tags[index].startswith(_AFTER_HEAD) and head is not None and tags[head] != "DT":
            if tags[index] in ("VB", "VBD", "VBP", "VBZ", "MD"):  # The argument is a clause.
                return None
            break
        is_conjoined |= tags[index] == "CC" and head is not None and tags[head] != "DT"
        if tags[index].startswith(_NOMINAL) and tags[index] != "PRP$":
            head = index
    if head is None:
        return None
    is_plural = tags[head] in ("NNS", "NNPS") or sentence.words[head].lower() in _PLURALS
    return head if is_plural or is_conjoined else None
