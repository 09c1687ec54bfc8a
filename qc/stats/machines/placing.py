"""Putting machines' and gold answers on the people's scale."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from qc.stats.collecting import described, kept_tokens
from qc.stats.missing import Marks
from qc.stats.scales import MAX_CATEGORIES, UNORDERED, UNSCALED, Scale, code_of, meaning
from qc.stats.sets import labels_in
from qc.stats.spans import marking_of
from qc.stats.table import Floats


class Widening:
    """The people's answers alone settle a scale. What only a machine or gold has goes at its end, so that
    the people's codes hold.

    `ranks` has the step of each value, by its meaning, where a table gives them.
    """

    def __init__(
        self, scale: Scale, marks: Marks, ranks: Mapping[Hashable, int], separator: str | None = None
    ) -> None:
        self._scale, self._marks, self._ranks, self._separator = scale, marks, ranks, separator
        self._of_sets = bool(scale.sets or scale.options or scale.level == "masi") and not self._is_unscaled
        self._labels = scale.options or Scale(scale.name, tuple(sorted(set().union(*scale.sets))))
        self._values = list(scale.sets if self._of_sets else scale.values)
        self._codes = {value: code for code, value in enumerate(self._values)}

    @property
    def _is_unscaled(self) -> bool:
        return self._scale.level in UNSCALED

    @property
    def _is_ordered(self) -> bool:
        return self._scale.level not in (*UNORDERED, *UNSCALED)

    def code(self, written: Any) -> int | None:
        """None for no answer. Raises ValueError for one that cannot be compared with the people's."""
        scale = self._scale
        if scale.level == "text":
            return self._add("", "")
        known = None if self._is_unscaled else scale.code(written)
        if (known is None or self._marks.named) and self._is_blank(written):
            return None
        if known is not None:
            return known
        if self._is_unscaled:
            value: Any = kept_tokens(written) if scale.of_tokens else marking_of(written)
        elif self._of_sets:
            value = frozenset(map(self._label, labels_in(str(written), self._labels, self._separator)))
        elif not self._is_ordered:
            key = code_of(written)
            return self._add(key, written if isinstance(key, str) else key)
        else:
            value = meaning(written)
            is_number = not isinstance(value, str) and _follow_their_order(scale.values)
            value = value if is_number or value in self._ranks else None
        if value is None:
            raise ValueError(f"{written!r:.80} is off the scale of {scale.name!r}, {described(scale)}.")
        return self._add(value, value)

    def _is_blank(self, written: Any) -> bool:
        if self._scale.level == "nominal" and not self._of_sets:
            # Beside other words, "none" is a label, as it is when a person gives it.
            return written in self._marks.among([*self._scale.values[:MAX_CATEGORIES], written])
        return bool(self._marks.off_scale([written]))

    def _add(self, key: Hashable, value: Any) -> int:
        if key not in self._codes:
            self._codes[key] = len(self._values)
            self._values.append(value)
        return self._codes[key]

    def _label(self, written: str) -> str:
        code = self._labels.code(written)
        return written if code is None else str(self._labels.values[code])

    def scale(self) -> Scale:
        values, old = tuple(self._values), self._scale
        if self._of_sets:
            return replace(old, values=values, sets=values, labels=(), spellings={})
        labels = (*old.labels, *map(str, values[len(old.labels) :])) if old.labels else ()
        return replace(old, values=values, labels=labels, spellings={})

    def numbers(self) -> Floats | None:
        """Numbers stand for themselves. Words, and numbers that are only codes, for their steps."""
        if not self._is_ordered:
            return None
        meant = list(map(meaning, self._values))
        ranked = bool(self._ranks) and all(value in self._ranks for value in meant)
        in_order = sorted(meant, key=self._ranks.__getitem__) if ranked else self._scale.values
        if self._scale.level != "ordinal" or _follow_their_order(in_order):
            return np.array(meant, float)
        return np.array([self._ranks[value] for value in meant] if ranked else range(len(meant)), float)


def _follow_their_order(values: tuple[Any, ...] | list[Any]) -> bool:
    """Whether they are numbers that only rise, or only fall."""
    meant = list(map(meaning, values))
    return not any(isinstance(value, str) for value in meant) and len({a < b for a, b in pairwise(meant)}) < 2
