"""Finding the positions of what the release gives as words: roles and typed revisions."""

import re
from collections.abc import Collection, Sequence

from annotation.protocols.roles import Role

_LETTERS = re.compile(r"[^\W_]+")
_MARK = re.compile(r"\{\s*V\s*:", re.IGNORECASE)


def place_roles(
    tokens: list[str], table: Sequence[tuple[str, list[str]]], predicate: range, inner: int | None = None
) -> list[Role] | None:
    """Place the roles in their order, each as near to the predicate as it can be.

    Where a role's words occur twice, the occurrence that holds the token `inner` is preferred.
    """
    middle = [label for label, _ in table].index("V")
    roles = [Role("V", predicate.start, predicate.stop)]
    for label, words in table[middle + 1 :]:
        start = _find(tokens, words, range(roles[-1].end, len(tokens)), inner)
        if start is None:
            break
        roles.append(Role(label, start, start + len(words)))
    for label, words in reversed(table[:middle]):
        start = _find(tokens, words, range(roles[0].start - len(words), -1, -1), inner)
        if start is None:
            break
        roles.insert(0, Role(label, start, start + len(words)))
    if len(roles) == len(table):
        return roles
    return None if inner is None else place_roles(tokens, table, predicate)


def _find(tokens: list[str], words: list[str], starts: range, inner: int | None) -> int | None:
    found = [at for at in starts if tokens[at] == words[0] and tokens[at : at + len(words)] == words]
    holding = [at for at in found if inner in range(at, at + len(words))]
    return next(iter(holding or found), None)


def align_revision(
    typed: str, tokens: Sequence[str], event: Sequence[int], predicate: Collection[int]
) -> list[int] | None:
    """The tokens of the event that a typed revision keeps, or None if it adds, moves or changes a word.

    Case, spacing and added punctuation do not matter. Of several readings, that with the fewest cuts wins.
    """
    text = _MARK.sub(" ", typed).casefold()
    places = [at for word in _LETTERS.finditer(text) for at in range(*word.span())]
    spelled = {index: "".join(_LETTERS.findall(tokens[index].casefold())) for index in event}
    words = _align_words(text, places, {i: word for i, word in spelled.items() if word}, predicate)
    if words is None:
        return None
    kept = {*words, *predicate}
    offset, previous = 0, -1
    for index in [*words, len(tokens)]:
        gap = text[places[offset - 1] + 1 if offset else 0 : places[offset] if offset < len(places) else None]
        marks = [i for i in range(previous + 1, index) if spelled.get(i) == ""]
        kept.update(_align_punctuation(gap, tokens, marks if offset else marks[::-1], backwards=not offset))
        offset, previous = offset + len(spelled.get(index, "")), index
    return sorted(kept)


def _align_words(
    text: str, places: list[int], words: dict[int, str], predicate: Collection[int]
) -> list[int] | None:
    letters = "".join(text[at] for at in places)
    inside_word = {n for n in range(1, len(places)) if places[n] == places[n - 1] + 1}
    # The best way to reach each state, word by word. A state is the number of typed letters that are matched,
    # and whether the last word was kept. A way is its number of cuts, and a bit for each kept word.
    paths = {(0, True): (0, 0)}
    left = sum(map(len, words.values()))
    for index, word in words.items():
        left -= len(word)
        following: dict[tuple[int, bool], tuple[int, int]] = {}
        for (used, was_kept), (cuts, bits) in paths.items():
            steps = []
            if letters.startswith(word, used):
                steps.append(((used + len(word), True), (cuts, bits | 1 << index)))
            if index not in predicate and used not in inside_word and used + left >= len(letters):
                steps.append(((used, False), (cuts + was_kept, bits)))
            for state, path in steps:
                following[state] = min(path, following.get(state, path))
        paths = following
    complete = [path for (used, _), path in paths.items() if used == len(letters)]
    return [index for index in words if min(complete)[1] >> index & 1] if complete else None


def _align_punctuation(gap: str, tokens: Sequence[str], marks: list[int], *, backwards: bool) -> list[int]:
    """Those of the marks that were typed between two words, matched outwards from the kept word."""
    step = -1 if backwards else 1
    gap, kept = gap[::step].strip(), []
    while gap and marks:
        found = next((n for n, index in enumerate(marks) if gap.startswith(tokens[index][::step])), None)
        if found is None:
            gap = gap[1:]
        else:
            kept.append(marks[found])
            gap, marks = gap[len(tokens[marks[found]]) :], marks[found + 1 :]
    return kept
