"""Dependency labels for a corpus, from CoNLL-U files that have the same sentences."""

import sys
from collections.abc import Sequence

from annotation.formats.sources import Source
from annotation.formats.ud.parsing import parse_conllu


class Trees:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._heads = {
            "\t".join(tree.forms): [(word.head - 1, sys.intern(word.deprel)) for word in tree.words]
            for source in sources
            for tree in parse_conllu(source)
            if any(word.head for word in tree.words)
        }

    def label(self, words: Sequence[str], first: int, second: int) -> str | None:
        """The edge between two words in either direction, as in the EDeR release.

        That is "none" if no edge joins them, and None if no sentence has these words.
        """
        heads = self._heads.get("\t".join(words))
        if heads is None:
            return None
        edges = ((second, first), (first, second))
        return next((heads[child][1] for child, head in edges if heads[child][0] == head), "none")
