"""Selectors: a protocol's key `items` says which parts of a corpus it asks about."""

from typing import Literal

Selector = Literal["sentences", "predicates", "arguments", "pairs", "nested pairs"]

# Protocols of release 0.1 have no such key. They took the items of the built-in protocol with their name.
BY_NAME: dict[str, Selector] = {
    "eder": "nested pairs",
    "subevent": "predicates",
    "event-event": "pairs",
    "event-entity": "arguments",
}
# The marks that each selector fills, by their built-in names. Others are filled in this order.
FILLED: dict[Selector, tuple[str, ...]] = {
    "sentences": (),
    "predicates": ("predicate",),
    "pairs": ("predicate1", "predicate2"),
    "arguments": ("predicate", "argument"),
    "nested pairs": ("predicate1", "predicate2"),
}
# The built-in names of the extents of a nested pair.
EXTENTS = ("event1", "event2")
# The selectors whose items are nodes or edges of a UDS graph.
TREE_MARKS = {selector: marks for selector, marks in FILLED.items() if marks and selector != "nested pairs"}
# For scripts of release 0.1, which go by names.
MARKS = {name: TREE_MARKS[selector] for name, selector in BY_NAME.items() if selector in TREE_MARKS}
UDS_PROTOCOLS = tuple(MARKS)
