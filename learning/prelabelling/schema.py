"""The JSON Schema of a reply, for servers that can hold a model to one.

It is the same for every item, since servers compile and cache it. So it cannot bound token numbers.
"""

from typing import Any

from annotation.protocols import Protocol, Question
from annotation.protocols.kinds.base import enum_schema, object_schema
from annotation.protocols.schema import CONFIDENCES

MOST_BRANCHES = 16
Schema = dict[str, Any]


def reply_schema(protocol: Protocol) -> Schema | None:
    """None if a kind of question has no schema."""
    if not all(question.rules.answer_schema() for question in protocol.questions):
        return None
    keys = {"answers": _answers(protocol)}
    rating = enum_schema(CONFIDENCES)
    if rated := {q.name: _if_asked(q, rating) for q in protocol.questions if q.confidence}:
        keys["confidence"] = object_schema(rated)
    return object_schema(keys)


def _answers(protocol: Protocol) -> Schema:
    """An object for each way through the questions. With too many ways, one in which a branch may be null."""
    # Each way has an answer to each question so far that others depend on, and its keys.
    ways: list[tuple[dict[str, Any], Schema]] = [({}, {})]
    for question in protocol.questions:
        name, forks = question.name, _forks(protocol, question)
        longer = []
        for given, keys in ways:
            if not question.is_asked(given):
                longer.append((given, keys))
            elif forks:
                longer += [(given | {name: fork[0]}, keys | {name: enum_schema(fork)}) for fork in forks]
            else:
                longer.append((given, keys | {name: question.rules.answer_schema()}))
        ways = longer
        if len(ways) > MOST_BRANCHES:
            return object_schema({q.name: _if_asked(q, q.rules.answer_schema()) for q in protocol.questions})
    objects = [object_schema(keys) for _, keys in ways]
    return objects[0] if len(objects) == 1 else {"anyOf": objects}


def _forks(protocol: Protocol, question: Question) -> list[list[int | str]]:
    """The question's values, grouped by the questions that they open. Empty if none depends on it."""
    conditions = [q.show_if[question.name] for q in protocol.questions if question.name in q.show_if]
    groups: dict[tuple[bool, ...], list[int | str]] = {}
    for value in question.values if conditions else ():
        groups.setdefault(tuple(value in values for values in conditions), []).append(value)
    return list(groups.values())


def _if_asked(question: Question, schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]} if question.show_if else schema
