"""The tasks of an export. "Task" is Label Studio's word for an item, and stays in this package."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from annotation.formats.json_array import read_array
from annotation.formats.sources import Source
from annotation.formats.standoff.gathering import Quote, checked, digest

# The types of result that Vendler holds, each with the kinds of question that can take it.
HELD = {
    "labels": ("spans",),
    "choices": ("choice", "multi", "binary", "ordinal"),
    "rating": ("ordinal", "choice"),
    "textarea": ("text",),
}


class Value(Struct):
    # In HTML, the start and end are paths.
    start: Any = None
    end: Any = None
    text: str | list[str] | None = None
    labels: list[str] = []
    choices: list[str | list[str]] = []
    rating: int | None = None

    @property
    def chosen(self) -> list[str]:
        """A nested choice comes as its path."""
        return [choice if isinstance(choice, str) else " / ".join(choice) for choice in self.choices]

    @property
    def typed(self) -> str:
        return "\n".join(self.text) if isinstance(self.text, list) else self.text or ""

    @property
    def quote(self) -> Quote:
        return Quote(self.start, self.end, self.text if isinstance(self.text, str) else None)


class Result(Struct):
    type: str = ""
    from_name: str = ""
    to_name: str = ""
    value: Value | None = None

    @property
    def not_held(self) -> str:
        """What it is, if Vendler cannot hold it."""
        if self.type not in HELD or not self.value:
            return "relations" if self.type == "relation" else f"results of the type {self.type[:30]!r}"
        if self.type != "labels":
            return "" if self.value.start is None else "answers about single spans"
        if type(self.value.start) is not int or type(self.value.end) is not int:
            return "labels on something other than plain text"
        return "" if self.value.labels else "spans without a label"


class Account(Struct):
    id: int | None = None
    email: str | None = None


class Annotation(Struct):
    result: list[Result] | None = None
    completed_by: int | str | Account | None = None
    was_cancelled: bool | None = False
    lead_time: Annotated[float, Meta(ge=0)] | None = None
    created_at: datetime | None = None

    @property
    def person(self) -> str:
        by = self.completed_by
        name = by.email or by.id if isinstance(by, Account) else by
        return f"user-{name}" if isinstance(name, int) else name or ""


class Task(Struct):
    data: dict[str, Any]
    id: int | str | None = None
    annotations: list[Annotation] | None = None
    # The name for annotations before Label Studio 1.0.
    completions: list[Annotation] | None = None
    drafts: list[Any] | None = None
    predictions: list[Any] | None = None

    @property
    def answered(self) -> list[Annotation]:
        return self.annotations or self.completions or []


class Placed(NamedTuple):
    task: Task
    document: str
    where: str


def tasks_in(sources: Sequence[Source]) -> Iterator[Placed]:
    """A document is named by its data, so that projects on the same texts share their items."""
    for source in sources:
        seen: Counter[str] = Counter()
        for number, (line, row) in enumerate(read_array(source, "Label Studio JSON"), 1):
            task = checked(row, Task, "task of Label Studio's", source, line)
            seen[name := f"task-{digest(task.data)}"] += 1
            document = name if seen[name] == 1 else f"{name}-{seen[name]}"
            yield Placed(task, document, f"{source.name}, task {task.id or number}")
