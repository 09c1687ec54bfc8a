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
# The selectors that work on Universal Dependencies trees, each with the marks that it fills.
TREE_MARKS: dict[Selector, tuple[str, ...]] = {
    "predicates": ("predicate",),
    "pairs": ("predicate1", "predicate2"),
    "arguments": ("predicate", "argument"),
}
# For scripts of release 0.1, which go by names.
MARKS = {name: TREE_MARKS[selector] for name, selector in BY_NAME.items() if selector in TREE_MARKS}
UDS_PROTOCOLS = tuple(MARKS)
