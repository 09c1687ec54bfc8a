"""The protocol that a file's labels imply, and their values in a protocol that is given."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.protocols import Protocol, Question, typed
from annotation.protocols.parts import MAX_OPTIONS

ONLY_THE_TEXT = "To take only the text, leave the labels out (--labels ignore)."


def options_of(labels: Iterable[str], where: str, report: Report) -> list[dict[str, Any]]:
    """In the order given."""
    first: dict[str, str] = {}
    for label in dict.fromkeys(label.strip() for label in labels):
        if (known := first.setdefault(label.casefold(), label)) != label:
            report.warn(
                "labels differ from another in letter case only, and count as that", f"{label}, {known}"
            )
    if len(first) > MAX_OPTIONS:
        raise InputError(f"there are {len(first):,} labels, and a question may have {MAX_OPTIONS}.", where)
    return [{"value": label} for label in first.values()]


def spans_question(options: list[dict[str, Any]], name: str = "spans") -> dict[str, Any]:
    values = [option["value"] for option in options]
    prompt = f"Mark each {values[0]}." if len(values) == 1 else "Mark the spans, and label each."
    return {
        "name": name,
        "kind": "spans",
        "prompt": prompt.translate({123: "(", 125: ")"}),
        "options": options,
    }


def implied(name: str, tool: str, questions: list[dict[str, Any]], where: str) -> Protocol:
    if not questions:
        raise InputError("there is no label to make a protocol from. Choose one (--protocol).", where)
    keys = {"name": name, "title": f"From {tool}", "summary": f"The labels of files from {tool}."}
    try:
        return Protocol.model_validate(keys | {"questions": questions})
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"these labels make no protocol: {cause}.", where) from error


def value_of(label: str, question: Question) -> int | str:
    """Raises ValueError."""
    if found := typed.matches(label.strip(), question.rules.labels, question.rules.yes is not None):
        return found[0]
    raise ValueError(_unknown(label, map(str, question.rules.labels)))


def _unknown(label: str, known: Iterable[str]) -> str:
    return (
        f"the label {label[:60]!r} is none of the protocol's ({', '.join(known):.200}). Import all the "
        f"files together into a new study, with no protocol or with one that has this label. {ONLY_THE_TEXT}"
    )


class SpanLabels:
    """For tools that have one list of labels, where a protocol may have several questions."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol, questions = protocol, protocol.questions_of("spans")
        # What a text without spans means.
        self.nothing: dict[str, Any] = {question.name: [] for question in questions if not question.show_if}
        plain = {(q.name, o.value): "_".join(str(o.value).split()) for q in questions for o in q.options}
        uses = Counter(name.casefold() for name in plain.values())
        # By question and value: a name without spaces.
        self.names = {
            key: name if uses[name.casefold()] == 1 else f"{key[0]}-{name}" for key, name in plain.items()
        }
        self._found = {name: key for key, name in self.names.items()}

    def check(self, where: str) -> None:
        if not self.names:
            raise InputError(f"the protocol {self.protocol.name} asks for no spans. {ONLY_THE_TEXT}", where)

    def find(self, label: str) -> tuple[str, int | str]:
        """The question and the value. Raises ValueError."""
        if label not in self._found:
            questions = self.protocol.questions_of("spans")
            found = [(q.name, v) for q in questions for v in typed.matches(label.strip(), q.rules.labels)]
            if not found:
                raise ValueError(_unknown(label, self.names.values()))
            self._found[label] = found[0]
        return self._found[label]
