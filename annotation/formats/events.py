"""Events with semantic roles, and the EDeR item that a pair of them makes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from annotation.formats.records import ItemRecord, SentenceRecord
from annotation.protocols.roles import PREDICATE_LABELS, Role

# The longest sentences of OntoNotes and EWT have under 300 words.
MAX_WORDS = 1_000

_CLOSERS = {".", ",", ";", ":", "?", "!", "%", ")", "]", "''", "n't", "'s", "'re", "'m", "'ve", "'d", "'ll"}
_OPENERS = {"(", "[", "``", "$"}
_SPLITS = {"train": "train", "training": "train", "dev": "dev", "development": "dev", "test": "test"}


@dataclass(frozen=True)
class Event:
    verb: int
    # In sentence order, the predicate's own `V` span among them.
    roles: list[Role]
    # Those that stand apart from the verb and are marked with it, as in "fängt morgen an".
    particles: tuple[int, ...] = ()

    @property
    def predicate(self) -> list[int]:
        """The verb with the particles that share its span, and those that are marked with it."""
        spans = (role.indices for role in self.roles if role.label == "V" and self.verb in role.indices)
        return sorted({*next(spans, [self.verb]), *self.particles})

    @property
    def extent(self) -> list[int]:
        return sorted({self.verb}.union(*(role.indices for role in self.roles)))

    @property
    def arguments(self) -> list[Role]:
        return [role for role in self.roles if role.label not in PREDICATE_LABELS]


def pair_item(
    key: str, sentence: SentenceRecord, first: Event, second: Event, dependency: str | None = None
) -> ItemRecord:
    spans = {
        "predicate1": first.predicate,
        "event1": first.extent,
        "predicate2": second.predicate,
        "event2": second.extent,
    }
    meta: dict[str, Any] = {
        "roles1": [list(role) for role in first.roles],
        "roles2": [list(role) for role in second.roles],
    }
    if dependency:
        meta["dependency"] = dependency
    return ItemRecord(key, [sentence], spans, meta)


def treebank_glue(tokens: Sequence[str]) -> list[int]:
    """The tokens that no space would follow in print. Treebanks do not record this, so it is a guess."""
    return [
        n for n, (word, after) in enumerate(pairwise(tokens)) if word in _OPENERS or after.lower() in _CLOSERS
    ]


def split_of(path: str) -> str:
    """The split that a path names. The mention nearest to the file wins."""
    words = re.findall(r"[a-z]+", path.lower())
    return next((_SPLITS[word] for word in reversed(words) if word in _SPLITS), "")
