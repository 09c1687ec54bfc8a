"""From a text with marked words to tokens and spans, keeping every character."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from annotation.words import MAX_TOKENS, continues, token_places

# Character ranges, by span name.
Marked = dict[str, list[tuple[int, int]]]

_BRACKET = re.compile(r"\\[][]|\[(?:\s*(\w+)\s*:\s*)?|\]")
_OCCURRENCE = re.compile(r"(.*\S)\s*#([0-9]{1,4})", re.DOTALL)


@dataclass(frozen=True)
class MarkedText:
    text: str
    tokens: list[str]
    glued: list[int]
    spans: dict[str, list[int]]


def mark_text(
    text: str, marks: Sequence[str], extents: Sequence[str], cells: Mapping[str, str]
) -> MarkedText:
    """Marks come from `cells`, by span name, or else from brackets. Raises ValueError."""
    marked: Marked = {}
    if missing := [mark for mark in marks if mark not in cells]:
        text, marked = _unbracket(text, missing, [*marks, *extents])
    elif marks and re.findall(r"\[([^][]*)\]", text) == [cells[mark] for mark in marks]:
        text, marked = _unbracket(text, marks, [*marks, *extents])
    for name, words in cells.items():
        if name not in marked:
            marked[name] = [_find(text, words, name)]
    cuts = {edge for ranges in marked.values() for pair in ranges for edge in pair}
    places = list(token_places(text, sorted(cut for cut in cuts if not continues(text, cut))))
    if len(places) > MAX_TOKENS:
        raise ValueError(f"a text may have {MAX_TOKENS:,} words at most.")
    spans, starts = {}, [start for start, _ in places]
    for name, ranges in marked.items():
        spans[name] = sorted(
            {i for a, b in ranges for i in range(bisect_left(starts, a), bisect_left(starts, b))}
        )
        if not spans[name]:
            raise ValueError(f"the brackets for {name} hold no word.")
    glued = [i for i, ((_, end), (start, _)) in enumerate(pairwise(places)) if end == start]
    return MarkedText(text, [text[start:end] for start, end in places], glued, spans)


def _unbracket(text: str, unplaced: Sequence[str], names: Sequence[str]) -> tuple[str, Marked]:
    plain, at = "", 0
    opened: list[tuple[str, int]] = []
    marked: Marked = {}
    for count, match in enumerate(_BRACKET.finditer(text)):
        if count > MAX_TOKENS:
            raise ValueError(f"a text may have {MAX_TOKENS:,} brackets at most.")
        plain += text[at : match.start()]
        at = match.end()
        if match[0][0] == "\\":
            plain += match[0][1]
        elif match[0][0] == "[":
            name = (match[1] or "").lower()
            opened.append((name if name in names else "", len(plain)))
            plain += "" if name in names else match[0][1:]
        elif opened:
            name, start = opened.pop()
            marked.setdefault(name, []).append((start, len(plain)))
        else:
            raise ValueError("a ] closes no bracket. Write \\] for one that is part of the text.")
    if opened:
        raise ValueError("a [ is never closed. Write \\[ for one that is part of the text.")
    unnamed = sorted(marked.pop("", []))
    wanted = [name for name in unplaced if name not in marked]
    if len(unnamed) != len(wanted):
        advice = (
            "Write \\[ and \\] for brackets that are part of the text."
            if len(unnamed) > len(wanted)
            else f"Put [brackets] around the words, or give them in a column named {wanted[-1]!r}."
        )
        need = f"{len(wanted)} ({', '.join(wanted)})" if wanted else "none"
        raise ValueError(f"the text has {len(unnamed)} marked part(s), but needs {need}. {advice}")
    # Numbered marks take the brackets in order, but an argument may stand on either side of its predicate.
    if len({name.rstrip("0123456789_") for name in wanted}) > 1:
        raise ValueError(
            f"the brackets do not say which is {' and which is '.join(wanted)}. "
            f"Name them, as in [{wanted[-1]}: some words]; one may stay unnamed."
        )
    return plain + text[at:], marked | {name: [pair] for name, pair in zip(wanted, unnamed, strict=True)}


def _find(text: str, words: str, name: str) -> tuple[int, int]:
    found = _occurrences(text, words)
    if not found and (numbered := _OCCURRENCE.fullmatch(words)):
        found = _occurrences(text, numbered[1])[int(numbered[2]) - 1 : int(numbered[2])]
    if not found:
        raise ValueError(f"the {name} {words[:60]!r} is not in the text.")
    if len(found) > 1:
        raise ValueError(
            f"the {name} {words[:60]!r} stands {len(found)} times in the text. "
            f"Say which, as in '{words[:60]}#2', or use [brackets] instead."
        )
    return found[0]


def _occurrences(text: str, words: str) -> list[tuple[int, int]]:
    forms = {words, unicodedata.normalize("NFC", words), unicodedata.normalize("NFD", words)}
    pattern = "|".join(r"\s+".join(map(re.escape, form.split())) for form in sorted(forms))
    matches = re.finditer(pattern, text, re.IGNORECASE)
    return [match.span() for match in matches if not any(_inside_word(text, at) for at in match.span())]


def _inside_word(text: str, at: int) -> bool:
    if not 0 < at < len(text):
        return False
    # Chinese and Japanese, whose characters are wide, put no spaces between words.
    letters = (
        unicodedata.category(c)[0] in "LNM" and unicodedata.east_asian_width(c) != "W"
        for c in text[at - 1 : at + 1]
    )
    return all(letters) or continues(text, at)
