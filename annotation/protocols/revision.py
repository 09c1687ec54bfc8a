"""Suggested cuts of Event 1."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from annotation.protocols.schema import Spans


class Suggestion(NamedTuple):
    kept: list[int]
    automatic: bool


def suggest_revisions(tokens: Sequence[str], spans: Spans, meta: Mapping[str, Any]) -> dict[str, Suggestion]:
    cut = {index for index in spans["event2"] if index >= spans["predicate2"][0]} - set(spans["predicate1"])
    kept = [index for index in spans["event1"] if index not in cut]
    return {"independent": Suggestion(kept, False), "condition": Suggestion(kept, False)}
