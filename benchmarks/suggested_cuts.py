"""How often the suggested cut is the revision that EDeR's annotators typed.

python -m benchmarks.suggested_cuts dev.json [PARSER]
"""

import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from annotation.formats.eder import reader
from annotation.formats.offsets import stretch_of
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord
from annotation.formats.sources import Source, open_sources
from annotation.formats.text import reader as text
from annotation.protocols.revision import suggest_revisions
from annotation.protocols.roles import SUBTREE
from benchmarks.pairs_from_trees import EDER, pair_key


class Case(NamedTuple):
    item: ItemRecord
    typed: list[str]

    @property
    def held_out(self) -> bool:
        """The quarter of the sentences whose revisions were not read while the rules were written."""
        return int(self.item.sentences[0].document[-1], 16) % 4 == 3

    def matches(self, *, roles: bool = True, tree: bool = True) -> bool:
        item = self.item
        meta = {key: value for key, value in item.meta.items() if roles and (tree or key != SUBTREE)}
        kept = suggest_revisions(item.tokens, item.spans, meta)["independent"].kept
        return words(" ".join(item.tokens[index] for index in kept)) == self.typed


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.replace("{V:", " ").lower())


def usable_revisions(path: Path, parser: str | None = None) -> Iterator[Case]:
    """Independent revisions whose words all come from Event 1, in its order."""
    with open_sources([path]) as sources:
        items = [r for r in reader.read(sources, Reading(EDER, parser=parser)) if isinstance(r, ItemRecord)]
    for row, item in zip(json.loads(path.read_bytes()), items, strict=True):
        if row["label"] == "independent" and isinstance(row["refined Event 1"], str):
            typed, available = words(row["refined Event 1"]), iter(words(row["Event 1"]))
            if all(word in available for word in typed):
                yield Case(item, typed)


def from_plain_text(cases: list[Case], parser: str) -> list[Case]:
    """The cases that the parser finds as pairs in their bare sentences, with its events for the release's."""
    sentences = {case.item.sentences[0].document: case.item.sentences[0] for case in cases}
    files = [Source.of(f"{name}.txt", stretch_of(one).original) for name, one in sentences.items()]
    found = {
        pair_key(r): r for r in text.read(files, Reading(EDER, parser=parser)) if isinstance(r, ItemRecord)
    }
    return [Case(found[key], case.typed) for case in cases if (key := pair_key(case.item)) in found]


def main(path: Path, parser: str | None = None) -> None:
    cases = list(usable_revisions(path, parser))
    halves = {
        "all": cases,
        "read": [case for case in cases if not case.held_out],
        "held out": [case for case in cases if case.held_out],
    }
    for name, part in halves.items():
        hits = sum(case.matches(tree=False) for case in part)
        bare = sum(case.matches(roles=False) for case in part)
        print(f"{name}: {hits} of {len(part)} ({hits / len(part):.1%}); without roles {bare / len(part):.1%}")
        if parser:
            print(f"    cut from the tree: {sum(case.matches() for case in part)}")
            found = from_plain_text(part, parser)
            by_tree, by_words = (sum(case.matches(tree=tree) for case in found) for tree in (True, False))
            print(f"    from plain text, {len(found)} pairs: {by_tree} by the tree, {by_words} by words")
    inputs = [(case.item.tokens, case.item.spans, case.item.meta) for case in cases] * 20
    start = time.process_time()
    for arguments in inputs:
        suggest_revisions(*arguments)
    print(f"{(time.process_time() - start) / len(inputs) * 1e6:.0f} microseconds of CPU per item")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
