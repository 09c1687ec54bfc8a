"""The topics on which Vendler speaks of a study, and gathering them.

A topic is a module with

    find(study: Study) -> Facts                     JSON values, under keys that no other topic has
    sentences(facts: Facts) -> Iterable[str]        optional: plain text for the methods paragraph
    sections(facts: Facts) -> Iterable[Section]     optional: for the report, the card or both

The last two get the facts of every topic and no study, so each number that they print is also in the JSON.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from annotation.markup import as_markdown
from annotation.models import Study
from qc.facts.sections import Section

Facts = dict[str, Any]

# Each module's path with its rank, the lowest speaking first. Packages add theirs in `AppConfig.ready()`.
TOPICS: dict[str, int] = {}
# Raise it when a topic's keys change, so that stored facts are gathered anew. A new topic needs no such step.
EDITION = 1


@dataclass(frozen=True)
class Account:
    """All that the topics say of one set of facts."""

    facts: Facts

    @property
    def methods(self) -> str:
        return " ".join(self._ask("sentences"))

    @property
    def sections(self) -> list[Section]:
        return list(self._ask("sections"))

    @property
    def report_sections(self) -> list[Section]:
        return [section for section in self.sections if section.in_report]

    @property
    def methods_section(self) -> Section:
        return Section("Methods", as_markdown(self.methods))

    def _ask(self, hook: str) -> Iterator[Any]:
        for topic in _topics():
            yield from getattr(topic, hook)(self.facts) if hasattr(topic, hook) else ()


def gather(study: Study) -> Account:
    facts = {key: value for topic in _topics() for key, value in topic.find(study).items()}
    return Account(facts | {"edition": _edition()})


def account_of(facts: Facts) -> Account | None:
    """None for facts that another release stored, which may lack what the topics now read."""
    return Account(facts) if facts.get("edition") == _edition() else None


def _edition() -> str:
    return f"{EDITION}-{zlib.crc32(' '.join(sorted(TOPICS)).encode()):08x}"


def _topics() -> list[ModuleType]:
    return [import_module(path) for path in sorted(TOPICS, key=TOPICS.__getitem__)]
