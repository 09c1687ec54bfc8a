"""Trees for the sentences of an EDeR file, which has none of its own."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from annotation.formats.conll.dependencies import Trees
from annotation.formats.options import Reading
from annotation.formats.ud.parsing import Tree, Word

TreeFinder = Callable[[Sequence[str]], Tree | None]


def tree_finder(reading: Reading) -> TreeFinder:
    """From the parser if one is given, which must keep the file's words, else from the CoNLL-U files."""
    if not reading.parser:
        return Trees(reading.text).tree
    from spacy.tokens import Doc

    from annotation.formats.text.pipelines import load_pipeline

    nlp = load_pipeline(reading).nlp

    @lru_cache(maxsize=1024)  # A sentence has a row for each of its pairs.
    def parse(words: tuple[str, ...]) -> Tree:
        tree = Tree(1, 0)
        for token in nlp(Doc(nlp.vocab, list(words))):
            head = 0 if token.head.i == token.i else token.head.i + 1
            tags = (token.lemma_, token.pos_, token.tag_, str(token.morph))
            tree.words.append(Word(token.i + 1, token.text, *tags, head, token.dep_, "_"))
        return tree

    return lambda words: parse(tuple(words))
