"""What the UDS-Time and wordsense layers say about the choice of event pairs. Raw or normalized."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.formats.sources import Source
from annotation.formats.uds.entries import read_entries
from annotation.formats.uds.ids import Node, split_nodes

ENDPOINTS = ("rel-start1", "rel-end1", "rel-start2", "rel-end2")
EVENTIVE = ("supersense-noun.event", "supersense-noun.state", "supersense-noun.process")


def containing_pairs(sources: Sequence[Source]) -> dict[str, list[tuple[Node, Node]]]:
    """Pairs in which, for some annotator, one event's time contains the other's; by the later graph.

    The event that more annotators make the containing one comes first; if they are level, the earlier.
    """
    pairs = defaultdict(list)
    for nodes, values in _layer(sources, "time", ENDPOINTS, "relations of the document-level UDS-Time layer"):
        people = set(values[0]).intersection(*values)
        times = [[by[person] for by in values] for person in people]
        first = sum(start1 <= start2 and end2 <= end1 for start1, end1, start2, end2 in times)
        second = sum(start2 <= start1 and end1 <= end2 for start1, end1, start2, end2 in times)
        if len(nodes) == 2 and first + second:
            longer, shorter = sorted(nodes) if first == second else nodes if first > second else nodes[::-1]
            pairs[max(nodes).graph].append((longer, shorter))
    return dict(pairs)


def eventive_arguments(sources: Sequence[Source]) -> dict[str, list[Node]]:
    """Arguments that at least half of their annotators call an event, a state or a process; by graph."""
    found = defaultdict(list)
    for nodes, values in _layer(sources, "wordsense", EVENTIVE, "supersenses of the UDS wordsense layer"):
        if any(by and 2 * sum(value > 0 for value in by.values()) >= len(by) for by in values):
            found[nodes[0].graph].append(nodes[0])
    return dict(found)


def _layer(
    sources: Sequence[Source], subspace: str, names: Sequence[str], wanted: str
) -> Iterator[tuple[list[Node], list[dict[str, float]]]]:
    for source in sources:
        seen = False
        for entry in read_entries(source):
            properties = entry.properties(subspace)
            values = [_by_annotator(properties.get(name)) for name in names]
            if any(values) and (nodes := split_nodes(entry.id)):
                seen = True
                yield nodes, values
        if not seen:
            source.fail(f"this file holds no {wanted}.")


def _by_annotator(annotation: Any) -> dict[str, float]:
    value = annotation.get("value") if isinstance(annotation, dict) else None
    given = value if isinstance(value, dict) else {"": value}
    return {person: number for person, number in given.items() if isinstance(number, int | float)}
