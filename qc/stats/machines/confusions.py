"""Where a machine's answers differ from the people's."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from qc.stats.scales import Scale
from qc.stats.sheets import Json
from qc.stats.table import Ints

MOST = 50
_LONGEST = 100

# What the person gave and what the machine gave. None is for an option or span that one of them lacks.
Pair = tuple[str | None, str | None]


def confusions(scale: Scale, people: Ints, machine: Ints) -> list[Json]:
    """The commonest first, counted once for each person."""
    differs = people != machine
    keys, copies = np.unique(people[differs].astype(np.int64) << 32 | machine[differs], return_counts=True)
    found: Counter[Pair] = Counter()
    for key, times in zip(keys.tolist(), copies.tolist(), strict=True):
        for pair in _differences(scale, scale.values[key >> 32], scale.values[key & 0xFFFFFFFF]):
            found[pair] += times
    ranked = sorted(found, key=lambda pair: (-found[pair], pair[0] or "", pair[1] or ""))[:MOST]
    return [
        {"person": one and one[:_LONGEST], "machine": other and other[:_LONGEST], "count": found[one, other]}
        for one, other in ranked
    ]


def labels_of(scale: Scale, rows: list[Json]) -> dict[str, str]:
    """What a protocol calls the values in these confusions."""
    named, used = scale.options or scale, {row[side] for row in rows for side in ("person", "machine")}
    labels = zip(map(str, named.values), named.labels, strict=False)
    return {value: label for value, label in labels if value in used and label != value}


def _differences(scale: Scale, person: Any, machine: Any) -> Iterator[Pair]:
    if scale.of_tokens:
        yield from [("kept", "struck")] * len(person - machine) + [("struck", "kept")] * len(machine - person)
    elif scale.level == "spans":
        by_words: defaultdict[Any, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, spans in enumerate((person - machine, machine - person)):
            for words, label in sorted(spans):
                by_words[words][side].append(label)
        for labels in by_words.values():
            yield from zip_longest(*labels)
    elif scale.sets:
        yield from ((label, None) for label in person - machine)
        yield from ((None, label) for label in machine - person)
    else:
        yield str(person), str(machine)
