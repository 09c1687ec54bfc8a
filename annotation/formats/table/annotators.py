"""Telling whether two spellings in the `annotator` column are one person."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from annotation.errors import InputError
from annotation.formats.records import Report

# People type ann, Ann and ANN. Capitals strewn as in "aB3x" mark an id in which case may count.
_STREWN_CAPITALS = re.compile(r"[a-z][0-9]*[A-Z]|[A-Z][0-9]*[A-Z][0-9]*[a-z]")


class Annotators:
    """Use one for all the rows of an import."""

    def __init__(self, report: Report, known: Sequence[str] = ()) -> None:
        self._report = report
        # Each spelling's person, and the first spelling of each folded name.
        self._people = {name: name for name in known}
        self._first = {_folded(name): name for name in reversed(known)}
        # By person and item: the spelling in the row that answered it.
        self._answered: dict[str, dict[str, str]] = defaultdict(dict)

    def person(self, spelling: str, item: str, source: str, line: int) -> str:
        """The name under which this row's answer to the item with that key is stored."""
        person = self.name(spelling, source, line)
        if (earlier := self._answered[person].setdefault(item, spelling)) != spelling:
            raise InputError(
                f"the annotators {earlier!r} and {spelling!r} differ only in letter case or spacing, and "
                "both answer this item. If they are one person, remove a row; if they are two, rename one.",
                source,
                line,
            )
        return person

    def name(self, spelling: str, source: str, line: int) -> str:
        if spelling not in self._people:
            self._people[spelling] = self._meet(spelling, f"{source}, line {line}")
        return self._people[spelling]

    def _meet(self, spelling: str, where: str) -> str:
        first = self._first.setdefault(_folded(spelling), spelling)
        if first == spelling:
            return spelling
        if spelling.casefold() == first.casefold() and any(map(_STREWN_CAPITALS.search, (first, spelling))):
            self._report.warn(
                "annotators differ from another only in letter case but may be ids, and stay separate people",
                f"{spelling!r} and {first!r}, {where}",
            )
            return spelling
        self._report.warn(
            "annotators differ from another only in letter case or spacing, and count as that person",
            f"{spelling!r} as {first!r}, {where}",
        )
        return first


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
