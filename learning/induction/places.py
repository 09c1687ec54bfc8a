"""Where in the corpus an item lies: one node of a UDS graph, or the two ends of an edge."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotation.formats.events import split_of
from annotation.formats.uds.ids import Node, id_of, split_nodes

# Tokens by graph id.
Text = Mapping[str, Sequence[str]]


class Place(NamedTuple):
    kind: str
    nodes: tuple[Node, ...]

    @property
    def graph(self) -> str:
        return self.nodes[0].graph

    @property
    def split(self) -> str:
        return split_of(self.nodes[0].corpus) or "train"

    @property
    def ends(self) -> list["Place"]:
        return [_at(node) for node in self.nodes]

    @property
    def id(self) -> str:
        return id_of(self.nodes, in_document=self.kind == "relation")


def parse_place(uds_id: str) -> Place | None:
    """None for anything but a predicate, an argument, an edge from one to the other or a document edge."""
    match nodes := tuple(split_nodes(uds_id)):
        case (node,):
            return _at(node)
        case (first, second) if first != second and f"-document-{second.kind}-" in uds_id:
            return Place("relation", nodes)
        case (first, second) if (first.kind, second.kind) == ("pred", "arg") and first.graph == second.graph:
            return Place("role", nodes)
    return None


def _at(node: Node) -> Place:
    return Place("event" if node.kind == "pred" else "entity", (node,))
