"""The ids by which UDS names sentences (graphs), nodes and edges."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from annotation.protocols.schema import Protocol, selector_of

_NODE = re.compile(r"(.+)-([1-9][0-9]{0,17})-(?:semantics|document)-(pred|arg)-([1-9][0-9]{0,5})")


class Node(NamedTuple):
    """`ewt-dev-12-semantics-pred-4` is Node("ewt-dev", 12, "pred", 4)."""

    corpus: str
    sentence: int
    kind: str
    # The CoNLL-U id of the head word, from 1.
    head: int

    @property
    def graph(self) -> str:
        return f"{self.corpus}-{self.sentence}"


def join_nodes(nodes: Sequence[Node], protocol: Protocol | str) -> str:
    """The id of an item. UDS puts pairs of events in the graph of their document."""
    return id_of(nodes, in_document=selector_of(protocol) == "pairs")


def id_of(nodes: Sequence[Node], *, in_document: bool) -> str:
    """The id of a node, or of the edge between two."""
    domain = "document" if in_document else "semantics"
    return "%%".join(f"{node.graph}-{domain}-{node.kind}-{node.head}" for node in nodes)


def split_nodes(uds_id: str) -> list[Node]:
    """The nodes that an id names; none if it is no UDS id."""
    matches = [_NODE.fullmatch(part) for part in uds_id.split("%%")] if len(uds_id) < 1000 else []
    return [Node(m[1], int(m[2]), m[3], int(m[4])) for m in matches if m] if all(matches) else []
