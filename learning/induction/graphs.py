"""All document graphs as flat arrays: four kinds of item, their answers, and the ends of the edges."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from learning.induction.places import Place
from learning.induction.settings import FEWEST_ITEMS
from learning.induction.variables import Variable

SPLITS = ("train", "dev", "test")
TRAIN, DEV, TEST = range(3)
# Without a usable dev split, one sentence in so many is held out.
HOLD_OUT = 5


@dataclass
class Responses:
    """Parallel arrays, with an entry for each answer to a variable."""

    item: np.ndarray
    variable: np.ndarray
    annotator: np.ndarray
    value: np.ndarray
    weight: np.ndarray


@dataclass
class Items:
    """The nodes or edges of one kind."""

    places: list[Place]
    split: np.ndarray
    variables: list[Variable]
    responses: Responses

    def __len__(self) -> int:
        return len(self.places)

    @property
    def answered(self) -> np.ndarray:
        """False for a node that is known only as the end of an edge."""
        return np.bincount(self.responses.item, minlength=len(self)) > 0

    def answered_in(self, split: int) -> np.ndarray:
        return self.answered & (self.split == split)


@dataclass
class Edges:
    """The edges of one kind whose ends are of the same two kinds, and so share a table."""

    kind: str
    ends: tuple[str, str]
    # Indices into the items of `kind`, `ends[0]` and `ends[1]`.
    items: np.ndarray
    first: np.ndarray
    second: np.ndarray

    @property
    def name(self) -> str:
        return f"{self.kind}|{','.join(self.ends)}"

    @property
    def sides(self) -> list[tuple[str, np.ndarray]]:
        return [(self.ends[0], self.first), (self.ends[1], self.second)]


@dataclass
class Graphs:
    items: dict[str, Items]
    edges: list[Edges] = field(default_factory=list)
    annotators: list[str] = field(default_factory=list)


def ensure_dev_split(items: Items, seed: int) -> int:
    """Hold sentences out if the ids give no train and dev split. Return how many items that took."""
    train, dev = (items.answered_in(split).sum() for split in (TRAIN, DEV))
    if train >= FEWEST_ITEMS - FEWEST_ITEMS // HOLD_OUT and dev >= FEWEST_ITEMS // HOLD_OUT:
        return 0
    free = np.flatnonzero(items.split != TEST) if train + dev >= FEWEST_ITEMS else np.arange(len(items))
    # By hash, so that the kinds mostly agree on which sentences are held out.
    order = sorted(free, key=lambda index: zlib.crc32(f"{seed} {items.places[index].graph}".encode()))
    answered = np.cumsum(items.answered[order])
    held = int(answered[-1] // HOLD_OUT)
    items.split[order] = np.where(answered <= held, DEV, TRAIN)
    return held
