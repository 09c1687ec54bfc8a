"""Answers that are sets of labels, as programs and people write them into one cell."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from qc.stats.missing import is_blank
from qc.stats.scales import Scale, folded, meaning

# As the separator: every value is one label, whatever it looks like.
NO_SETS = "none"
SEPARATORS = (";", "|", "\n", ",", "+", "/")

# Python, NumPy, R, YAML and PostgreSQL. Plain round brackets are more often a remark or a range.
_LIST = re.compile(r"\[(.*)\]|\{([^:]*)\}|(?:c|set)\((.*)\)|frozenset\(\{?(.*?)\}?\)|\((['\"].*)\)", re.S)
_MEMBER = re.compile(r"""'([^']*)'|"([^"]*)"|([^,;\s][^,;]*)""")

# The labels in each value as it was written.
Members = dict[str, list[str]]


def members_of(values: Collection[str], separator: str | None = None) -> Members | None:
    """None unless one question's values are sets. Without a `separator`, they must show that they are."""
    if separator == NO_SETS:
        return None
    lists = {value: found for value in values if (found := _list(value)) is not None}
    plain = [value for value in values if value not in lists]
    separator = separator or next((mark for mark in SEPARATORS if _separates(mark, plain)), None)
    # [laughter] by itself is a label.
    if not separator and all(
        found == [value[1:-1]] and not found[0].isdigit() for value, found in lists.items()
    ):
        return None
    return lists | {value: _split(value, separator) for value in plain}


def likely_separator(values: Collection[str]) -> str | None:
    """One that may join labels, since two values share a part."""
    for separator in ";|,":
        joined = [value for value in values if separator in value]
        parts = [set(map(folded, _split(value, separator))) for value in (values if joined else ())]
        if sum(map(len, parts)) > len(set(chain(*parts))) and any(len(own) > 1 for own in parts):
            return separator
    return None


def with_sets(scale: Scale, values: Iterable[Any]) -> Scale:
    """The scale of a question with `options`, given what was written."""
    assert scale.options
    written = [value for value in values if isinstance(value, str) and not is_blank(value)]
    members = {value: labels_in(value, scale.options) for value in written}
    of_sets = scale_of_sets(scale.name, members, scale.options)
    return replace(of_sets, level=scale.level, parents=scale.parents, options=scale.options)


def labels_in(value: str, labels: Scale, separator: str | None = None) -> list[str]:
    """The labels in a cell that is known to hold a set."""
    if (found := _list(value)) is not None:
        return found
    if labels.code(value) is not None:
        return [value]
    return _split(value, separator or next((mark for mark in ";|\n," if mark in value), None))


def scale_of_sets(name: str, members: Mapping[str, Iterable[str]], labels: Scale) -> Scale:
    """The sets that occur, given the scale of single labels. A value with another label stays off it."""
    found = {}
    for value, written in members.items():
        codes = [labels.code(label) for label in written]
        if None not in codes:
            found[value] = frozenset(str(labels.values[code]) for code in codes if code is not None)
    ordered = sorted(set(found.values()), key=lambda own: (len(own), sorted(own)))
    places = {own: code for code, own in enumerate(ordered)}
    return Scale(
        name,
        tuple(json.dumps(sorted(own), ensure_ascii=False) for own in ordered),
        "masi",
        tuple(" + ".join(sorted(own)) or "(no label)" for own in ordered),
        sets=tuple(ordered),
        spellings={value: places[found[value]] if value in found else None for value in members},
    )


def _list(value: str) -> list[str] | None:
    if value[:1] in "[{":
        try:
            parsed = json.loads(value, parse_int=str, parse_float=str, parse_constant=str)
        except (ValueError, RecursionError):
            parsed = None
        if isinstance(parsed, dict) and len(parsed) == 1:
            # Label Studio's {"choices": [...]}.
            (parsed,) = parsed.values()
        if isinstance(parsed, list):
            return [label for label in map(_label, parsed) if label]
    if not (match := _LIST.fullmatch(value)):
        return None
    labels = ("".join(groups).strip() for groups in _MEMBER.findall("".join(match.groups(""))))
    return [label for label in labels if label]


def _label(member: Any) -> str:
    if member is None:
        return ""
    return (
        member.strip() if isinstance(member, str) else json.dumps(member, ensure_ascii=False, sort_keys=True)
    )


def _split(value: str, separator: str | None) -> list[str]:
    parts = value.split(separator) if separator else [value]
    return [part.strip() for part in parts if part.strip()] or [value]


def _separates(separator: str, values: Collection[str]) -> bool:
    """Whether the same parts occur in two orders, or every part of some value occurs by itself too."""
    # 1,2 beside 2,1 may be codes or decimals, which only their author can tell.
    if not any(separator in value and isinstance(meaning(value), str) for value in values):
        return False
    orders = {tuple(map(folded, _split(value, separator))) for value in values}
    alone = {parts[0] for parts in orders if len(parts) == 1}
    joined = [parts for parts in orders if len(set(parts)) == len(parts) > 1]
    kinds = set(map(frozenset, joined))
    # Rankings hold the same labels in every value.
    reordered = len(kinds) < len(joined) and len(kinds) + len(alone) > 1
    if separator in "+/":
        # These also make single labels, such as and/or and 1/2.
        return reordered and not any(part.isdigit() for part in chain(*joined))
    return reordered or any(map(alone.issuperset, kinds))
