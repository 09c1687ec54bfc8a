"""A protocol as TOML for an editor, and what an edit changes: only its wording, or its meaning."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import tomlkit

from annotation.protocols.schema import Protocol, Question

# The keys that only say how things are put or shown. No stored answer depends on them.
WORDING = {"title", "summary", "context", "show", "readings", "label", "prompt", "help", "key"}
# The lists whose entries are compared one by one, each with the key that names an entry.
_NAMED = {"marks": "name", "questions": "name", "options": "value"}


class Difference(NamedTuple):
    # The keys and names that lead to it.
    place: str
    before: Any
    after: Any
    is_wording: bool


def as_toml(protocol: Protocol) -> str:
    """Without the guidelines, which have a page and versions of their own."""
    keys = protocol.model_dump(exclude={"guidelines"}, exclude_defaults=True)
    keys["items"] = protocol.items
    for question in keys["questions"]:
        if "options" in question:
            for option in question["options"]:
                if option["label"] == str(option["value"]):
                    del option["label"]
            options = tomlkit.array().multiline(True)
            options.extend(map(_inline, question["options"]))
            question["options"] = options
        if "show_if" in question:
            question["show_if"] = _inline(question["show_if"])
    for reading in keys.get("readings", ()):
        reading["when"] = _inline(reading["when"])
    return tomlkit.dumps(keys)


def _inline(keys: dict[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update(keys)
    return table


def differences(old: Protocol, new: Protocol) -> list[Difference]:
    before, after = (protocol.model_dump(exclude={"guidelines"}) for protocol in (old, new))
    earlier = {question.name: question for question in old.questions}
    moved = (moved_labels(earlier[q.name], q) for q in new.questions if q.name in earlier)
    return [*_compare((), before, after), *(one for found in moved for one in found)]


def _compare(path: tuple[str, ...], old: dict[str, Any], new: dict[str, Any]) -> Iterator[Difference]:
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key), new.get(key)
        if name := _NAMED.get(key):
            before, after = ({entry[name]: entry for entry in side} for side in (old[key], new[key]))
            for entry in (entry for entry in before if entry in after):
                yield from _compare((*path, key, str(entry)), before[entry], after[entry])
            before, after = list(before), list(after)
        if before != after:
            yield Difference(" › ".join((*path, key)), before, after, key in WORDING)


def moved_labels(old: Question, new: Question) -> Iterator[Difference]:
    """Giving an option the label that another had would turn the stored answers into other ones."""
    had = {option.value: option.label.casefold() for option in old.options}
    owners = {label: value for value, label in had.items()}
    for option in new.options:
        label = option.label.casefold()
        if label in owners and had.get(option.value, label) != label:
            place = f"questions › {new.name} › the option that is called {option.label}"
            yield Difference(place, owners[label], option.value, False)
