"""Finding the annotators whom a user names as machines."""

from collections.abc import Hashable, Iterable, Sequence
from difflib import get_close_matches

from annotation.errors import InputError
from annotation.words import column_key
from qc.stats.scales import listed


class NamedMachines:
    """For a table, whose annotators come one by one. Names are compared as headers are, since in a table
    with a column for each coder they are headers.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(dict.fromkeys(names))
        self._by_key = {column_key(name): name for name in reversed(self._names)}
        self._matches: dict[str, str | None] = {}

    def match(self, annotator: str) -> str | None:
        """The name, as the user typed it, that stands for this annotator."""
        if annotator not in self._matches:
            exact = annotator in self._names
            self._matches[annotator] = annotator if exact else self._by_key.get(column_key(annotator))
        return self._matches[annotator]

    def check(self, annotators: Iterable[Hashable], source: str) -> None:
        """Once all rows are read: refuse a name that fits nobody, or several."""
        for name in self._names:
            found = [annotator for annotator, match in self._matches.items() if match == name]
            if len(found) > 1:
                message = f"the machine {name!r:.80} could be {listed(found)}. Rename one, or name each."
                raise InputError(message, source)
            if not found:
                raise InputError(f"there is {nobody_called(name, map(str, annotators))}", source)


def nobody_called(name: str, known: Iterable[str]) -> str:
    """Ends a message that begins "There is"."""
    by_key = {column_key(other): other for other in sorted(known)}
    near = get_close_matches(column_key(name), by_key, 1)
    advice = f"Did you mean {by_key[near[0]]!r:.80}?" if near else f"There are {listed(by_key.values(), 20)}."
    return f"no annotator {name!r:.80} to test as a machine. {advice if by_key else ''}".rstrip()
