"""An export lacks its project's settings, so a first reading finds what was asked, and about which field."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.errors import InputError
from annotation.formats.label_studio.tasks import HELD, Result, Task, tasks_in
from annotation.formats.records import Report
from annotation.formats.sources import Source
from annotation.formats.standoff.labels import ONLY_THE_TEXT, options_of, spans_question
from annotation.protocols import Protocol, Question
from annotation.protocols.kinds.text import MAX_LENGTH, USUAL_LENGTH
from annotation.protocols.parts import OPTION_KEYS
from annotation.words import column_key

# Label Studio's default.
STARS = 5


@dataclass
class Control:
    """All that the results with one `from_name` show."""

    type: str
    labels: set[str] = field(default_factory=set)
    # The most choices, stars or characters in one result.
    most: int = 0


class Survey:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.where = sources[0].name
        self.controls: dict[str, Control] = {}
        self.documents: Counter[str] = Counter()
        # By field of the data: the spans whose words it holds, and its characters.
        self._quoted: Counter[str] = Counter()
        self._length: Counter[str] = Counter()
        self._targets: set[str] = set()
        for task, document, where in tasks_in(sources):
            self.documents[document] += 1
            self._length.update({name: len(v) for name, v in task.data.items() if isinstance(v, str)})
            for annotation in task.answered:
                for result in () if annotation.was_cancelled else annotation.result or ():
                    if not result.not_held:
                        self._see(result, task, where)

    def _see(self, result: Result, task: Task, where: str) -> None:
        value = result.value
        assert value
        control = self.controls.setdefault(result.from_name, Control(result.type))
        if control.type != result.type:
            raise InputError(f"{result.from_name!r:.60} is both {control.type} and {result.type}.", where)
        self._targets.add(result.to_name)
        control.labels.update(value.labels, value.chosen)
        control.most = max(control.most, len(value.choices), value.rating or 0, len(value.typed))
        if result.type == "labels" and (words := value.typed):
            self._quoted.update(name for name, v in task.data.items() if isinstance(v, str) and words in v)

    def text_field(self, columns: dict[str, str]) -> str:
        fields = list(self._length)
        if wanted := columns.get("text"):
            fields = [name for name in fields if column_key(name) == column_key(wanted)]
        if not fields:
            known = f" They have: {', '.join(self._length):.200}." if self._length else ""
            raise InputError(f"the tasks' data have no {wanted or 'text'!r}.{known}", self.where)
        return max(fields, key=lambda f: (self._quoted[f], f in self._targets, f == "text", self._length[f]))

    def names(self) -> dict[str, str]:
        """By `from_name`: a name that a question may have."""
        names: dict[str, str] = {}
        for given in self.controls:
            plain = unicodedata.normalize("NFKD", given).encode("ascii", "ignore").decode().lower()
            name = re.sub(r"^[^a-z]+", "", re.sub(r"[^a-z0-9]+", "_", plain))[:55].rstrip("_") or "question"
            names[given] = f"{name}_{len(names) + 1}" if name in names.values() else name
        return names

    def questions(self, report: Report) -> list[dict[str, Any]]:
        return [self._question(given, name, report) for given, name in self.names().items()]

    def _question(self, given: str, name: str, report: Report) -> dict[str, Any]:
        control = self.controls[given]
        options = options_of(sorted(control.labels), self.where, report)
        keys = {"name": name, "prompt": re.sub(r"[\W_]+", " ", given).strip().capitalize() or name}
        if control.type == "labels":
            return spans_question(options, name)
        if control.type == "textarea":
            return keys | {
                "kind": "text",
                "least": 0,
                "most": MAX_LENGTH if control.most > USUAL_LENGTH else None,
            }
        if control.type == "rating":
            stars = range(1, min(max(control.most, STARS), len(OPTION_KEYS)) + 1)
            return keys | {"kind": "ordinal", "options": [{"value": value} for value in stars]}
        if len(options) < 2:
            report.warn(
                "questions had one choice only in the file, and got “Something else” as another", given
            )
            options.append({"value": "Something else"})
        return keys | {"kind": "multi" if control.most > 1 else "choice", "options": options}

    def matched(self, protocol: Protocol) -> dict[str, Question]:
        """By `from_name`: the question of that name, or else the only other one that could take it."""
        names = self.names()
        found = {given: q for given, name in names.items() for q in protocol.questions if q.name == name}
        for given, control in self.controls.items():
            free = [q for q in protocol.questions if q.kind in HELD[control.type] and q not in found.values()]
            if given not in found and len(free) == 1:
                found[given] = free[0]
            if given not in found or found[given].kind not in HELD[control.type]:
                raise InputError(_lacking(given, control, [q.name for q in protocol.questions]), self.where)
        return found


def _lacking(given: str, control: Control, names: Collection[str]) -> str:
    return (
        f"none of the protocol's questions ({', '.join(names):.200}) is the one for {given!r:.60}, "
        f"of the type {control.type}. Import the file into a new study, with no protocol. {ONLY_THE_TEXT}"
    )
