"""Trees for a corpus that has roles, from CoNLL-U files with the same sentences."""

import sys
from collections.abc import Sequence

from annotation.formats.sources import Source
from annotation.formats.ud.parsing import Tree, Word, parse_conllu


class Trees:
    def __init__(self, sources: Sequence[Source]) -> None:
        # A whole treebank is held, so each word keeps only shared strings.
        self._rows = {
            "\t".join(tree.forms): [
                (*map(sys.intern, (w.lemma, w.upos, w.xpos, w.feats)), w.head, sys.intern(w.deprel))
                for w in tree.words
            ]
            for source in sources
            for tree in parse_conllu(source)
            if any(word.head for word in tree.words)
        }

    def tree(self, words: Sequence[str]) -> Tree | None:
        rows = self._rows.get("\t".join(words))
        if rows is None:
            return None
        numbered = enumerate(zip(words, rows, strict=True), 1)
        return Tree(1, 0, [Word._make((number, form, *row, "_", "_")) for number, (form, row) in numbered])

    def label(self, words: Sequence[str], first: int, second: int) -> str | None:
        """The edge between two words, as in the EDeR release. None if no sentence has these words."""
        tree = self.tree(words)
        return tree.words[first].edge_with(tree.words[second]) if tree else None
