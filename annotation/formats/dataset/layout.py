"""The fields of a row, with their types. The card, the Croissant file, the rows and the reader all follow it.

Libraries infer a column's type from its first rows, which fails where those are null or empty. So every type
is declared, and each row has every field.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from annotation.protocols import Protocol, Question
from annotation.protocols.kinds.base import Shape

SENTENCE = {
    "document": "text",
    "position": "int",
    "id": "text",
    "length": "int",
    "start": "int",
    "end": "int",
}
JUDGEMENT = {
    "annotator": "text",
    "level": "text",
    "round": "int",
    "further": "bool",
    "suggested": "text",
    "voted_by": "text",
    "seconds": "float",
    "created": "text",
}
# Some are there only with an option, but a question's field has the same name under every option.
_TAKEN = {
    *("key", "document", "text", "tokens", "offsets", "sentences", "spans", "meta", "split", "settled_by"),
    *(
        "annotations",
        "judgements",
        "explanation",
        "flags",
        "role",
        *JUDGEMENT,
        "machine",
        "machine_judgements",
    ),
}
_SUFFIXES = ("", "_tied", "_distribution", "_confidence")


class Field(NamedTuple):
    name: str
    # Without "value" and "json", which are settled for each question.
    shape: Shape
    description: str


@dataclass(frozen=True)
class Asked:
    """A question, with the name of its field."""

    question: Question
    field: str
    # A column has one type, so where some values are words, the numbers are written as words too.
    in_words: bool

    @property
    def shape(self) -> Shape:
        return self._settled(self.question.rules.shape)

    @property
    def unit(self) -> Shape:
        """What a distribution counts: parts where people vote on each, else whole answers."""
        return next(iter(self.shape)) if self.question.rules.has_parts else self.shape

    def written(self, answer: Any) -> Any:
        if answer is None or not (self.in_words or self.question.rules.shape == "json"):
            return answer
        return _mapped(answer, self.question.rules.shape, {"value": str, "json": _as_json})

    def read(self, value: Any) -> Any:
        """What is not of the right shape is left for the protocol to refuse."""
        values = {str(one): one for one in self.question.rules.labels} if self.in_words else {}
        leaves = {
            "value": lambda one: values.get(str(one), one),
            "json": lambda one: msgspec.json.decode(str(one)),
        }
        return _mapped(value, self.question.rules.shape, leaves)

    def _settled(self, shape: Shape) -> Shape:
        if isinstance(shape, list):
            return [self._settled(shape[0])]
        if isinstance(shape, dict):
            return {key: self._settled(inner) for key, inner in shape.items()}
        return {"value": "text" if self.in_words else "int", "json": "text"}.get(shape, shape)


def _mapped(value: Any, shape: Shape, leaves: dict[str, Any]) -> Any:
    if isinstance(shape, list) and isinstance(value, list):
        return [_mapped(one, shape[0], leaves) for one in value]
    if isinstance(shape, dict) and isinstance(value, dict):
        return {key: _mapped(one, shape.get(key, ""), leaves) for key, one in value.items()}
    return leaves[shape](value) if isinstance(shape, str) and shape in leaves else value


def _as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def asked_in(protocol: Protocol) -> list[Asked]:
    """A question whose name a row needs for something else gets "_answer" after it."""
    taken, found = set(_TAKEN), []
    for question in protocol.questions:
        name = question.name
        while any(name + suffix in taken for suffix in _SUFFIXES):
            name += "_answer"
        taken.update(name + suffix for suffix in _SUFFIXES)
        found.append(Asked(question, name, any(isinstance(value, str) for value in question.rules.labels)))
    return found


def fields(protocol: Protocol, *, text: bool, comments: bool) -> Iterator[Field]:
    yield Field("key", "text", "The item's id.")
    yield Field("document", "text", "The document in which it begins.")
    if text:
        yield Field("text", "text", "Its one or two sentences.")
        yield Field("tokens", ["text"], "Its words. Spans and answers give places in this list, from 0.")
    else:
        yield Field("text", "text", "Always null: the text is left out.")
    yield Field("offsets", [["int"]], "The start and end of each token in the item's text, in code points.")
    yield Field(
        "sentences",
        [SENTENCE | ({"glued": ["int"]} if text else {})],
        "Each sentence's document, position and id in the source, and its length in tokens. Where it came "
        "from running text, its start and end there."
        + " Glued lists the tokens that no space follows."
        * text,
    )
    if protocol.span_names:
        marks = {name: ["int"] for name in protocol.span_names}
        yield Field("spans", marks, "The tokens that were highlighted for the annotators.")
    answers: dict[str, Any] = {}
    for asked in asked_in(protocol):
        yield from _of_question(asked, comments)
        answers[asked.field] = asked.shape
        answers |= {f"{asked.field}_confidence": "int"} if asked.question.confidence else {}
    yield Field(
        "settled_by",
        "text",
        "What gave the final label: gold, adjudication, expert, inspection, audit, rework, annotation "
        "or a machine. Null if the item has none.",
    )
    yield Field("machine", "text", "The machine that made the final label, or had a vote in it. Else null.")
    yield Field("annotations", "int", "How many annotators gave a first, blind answer.")
    given = [JUDGEMENT | {"role": "text"} | answers | ({"explanation": "text"} if comments else {})]
    yield Field(
        "judgements",
        given,
        "Each person's answers, oldest first. The level is annotation for a first answer, and else names the "
        "review. Further is true where the item was still uncertain. A confidence runs from 1 to 5. "
        "Created is the time of the answer or, where an import gave none, of the import. Suggested names "
        "the machine whose answer was filled in for them, if one was. Voted_by names a machine that had a "
        "vote in an imported label.",
    )
    yield Field(
        "machine_judgements", given, "The answers of machines, which are in no count or distribution."
    )
    if comments:
        yield Field("explanation", "text", "Why the gold answer is right.")
        flag = {"annotator": "text", "comment": "text", "resolved": "bool", "created": "text"}
        yield Field("flags", [flag], "Comments to the study's managers.")
    if text:
        yield Field("meta", "text", "As JSON: what the source says of the item, such as semantic roles.")


def _of_question(asked: Asked, comments: bool) -> Iterator[Field]:
    name, rules = asked.question.name, asked.question.rules
    if not rules.is_voted:
        said = (
            f"The first typed answer to {name}." if comments else "Always null: typed answers are left out."
        )
        yield Field(asked.field, asked.shape, said)
        return
    yield Field(
        asked.field, asked.shape, f"The final answer to {name}. Null if it is tied, open or not asked."
    )
    yield Field(
        f"{asked.field}_tied", [asked.shape], "The answers that are tied for first place, if any are."
    )
    yield Field(
        f"{asked.field}_distribution",
        [{"value": asked.unit, "count": "int"}],
        f"How many annotators first gave each {'span or option' if rules.has_parts else 'answer'}.",
    )
