"""Reading CoNLL-U, UD v1 and v2, with the line of every fault.

The `conllu` library (6.1) takes over four times as long on EWT's train file and names no line. It also
accepts short rows, a missing empty line between sentences, and heads that point nowhere.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from annotation.formats.sources import Source

MAX_WORDS = 2000

_RANGE = re.compile(r"([0-9]{1,6})-([0-9]{1,6})")
_EMPTY_NODE = re.compile(r"[0-9]+\.[0-9]+")
_NUMBER = re.compile(r"[0-9]{1,6}")
_NEWDOC = re.compile(r"newdoc(?:[ _]id)?\s*(?:=\s*(.*))?")


class Word(NamedTuple):
    """A syntactic word. Multiword tokens and empty nodes are not words."""

    id: int  # From 1, so its token index is `id - 1`.
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: int  # 0 for the root, and in a file that has not been parsed.
    deprel: str
    misc: str
    deps: str = "_"

    @property
    def relation(self) -> str:
        """The dependency label without its subtype."""
        return self.deprel.partition(":")[0]

    def has(self, feature: str) -> bool:
        """Whether a feature such as "Number=Plur" is among the word's."""
        return feature in self.feats.split("|")

    def edge_with(self, other: "Word") -> str:
        """The label of the edge between the two in either direction, or "none"."""
        return other.deprel if other.head == self.id else self.deprel if self.head == other.id else "none"


class Multiword(NamedTuple):
    first: int
    last: int
    form: str
    misc: str


@dataclass
class Tree:
    # The sentence's number in its file, from 1, and the line on which it begins.
    number: int
    line: int
    words: list[Word] = field(default_factory=list)
    multiwords: list[Multiword] = field(default_factory=list)
    # The lines of multiword tokens and empty nodes, as they stand.
    other_lines: list[str] = field(default_factory=list)
    sent_id: str = ""
    text: str = ""
    # None unless a document begins here; "" if it has no id.
    newdoc: str | None = None

    @property
    def forms(self) -> list[str]:
        return [word.form for word in self.words]

    def word(self, word_id: int) -> Word:
        return self.words[word_id - 1]

    def head(self, word: Word) -> Word | None:
        return self.word(word.head) if word.head else None

    def children(self, word: Word, *relations: str) -> list[Word]:
        """The word's dependents, or those with one of these relations (subtypes included)."""
        found = self._children.get(word.id, [])
        return [child for child in found if child.relation in relations] if relations else found

    def subtree(self, word: Word) -> set[int]:
        """The ids of the word and of all below it."""
        found = [word]
        for above in found:
            found += self.children(above)
        return {below.id for below in found}

    @cached_property
    def _children(self) -> dict[int, list[Word]]:
        children: dict[int, list[Word]] = {}
        for word in self.words:
            children.setdefault(word.head, []).append(word)
        return children

    @property
    def joined(self) -> list[list[int | str]]:
        """The multiword tokens that their words do not spell, each with its range of token indices."""
        return [
            [token.first - 1, token.last, token.form] for token in self.multiwords if not self._spells(token)
        ]

    def _spells(self, token: Multiword) -> bool:
        """ "don't" is "do" + "n't", but "du" is not spelled by "de" + "le"."""
        return "".join(word.form for word in self.words[token.first - 1 : token.last]) == token.form

    @property
    def glued(self) -> list[int]:
        """Indices of the words that no space follows, by `# text` where it fits, else by `SpaceAfter`."""
        tokens = {word.id: Multiword(word.id, word.id, word.form, word.misc) for word in self.words}
        inside: list[int] = []
        for token in self.multiwords:
            if self._spells(token):
                inside += range(token.first, token.last)
            for word_id in range(token.first + 1, token.last + 1):
                del tokens[word_id]
            tokens[token.first] = token
        ends = _glued_in(self.text, list(tokens.values()))
        if ends is None:
            ends = [token.last for token in tokens.values() if "SpaceAfter=No" in token.misc.split("|")]
        return sorted(word_id - 1 for word_id in inside + ends if word_id < len(self.words))


def _glued_in(text: str, tokens: list[Multiword]) -> list[int] | None:
    ends, at = [], 0
    for token in tokens:
        if not text.startswith(token.form, at):
            return None
        at += len(token.form)
        if not text[at : at + 1].isspace():
            ends.append(token.last)
        while text[at : at + 1].isspace():
            at += 1
    return ends


def split_of(name: str) -> str:
    """ "train", "dev" or "test" if a file's name says so, else ""."""
    stem = PurePosixPath(name).name.lower()
    words = re.findall(r"(?<![a-z])(train|dev|test)(?![a-z])", stem) or re.findall("train|dev|test", stem)
    return words[-1] if words else ""


def parse_conllu(source: Source) -> Iterator[Tree]:
    """Stream a file's sentences. Each is checked to be a well-formed tree."""
    tree = Tree(1, 0)
    for number, raw in enumerate(source.lines(), 1):
        line = raw.strip(" \t\r\n\ufeff")
        if tree.words and not line:
            yield _checked(tree, source)
            tree = Tree(tree.number + 1, 0)
        if not line:
            continue
        tree.line = tree.line or number
        try:
            if line.startswith("#"):
                _add_comment(tree, line[1:].strip())
            else:
                _add_row(tree, line)
        except ValueError as error:
            source.fail(str(error), number)
    if tree.words:
        yield _checked(tree, source)


def _add_comment(tree: Tree, comment: str) -> None:
    key, _, value = comment.partition("=")
    if newdoc := _NEWDOC.fullmatch(comment):
        tree.newdoc = newdoc[1] or ""
    elif key.strip() == "sent_id":
        tree.sent_id = value.strip()
    elif key.strip() == "text":
        tree.text = value.strip()


def _add_row(tree: Tree, line: str) -> None:
    # Only tabs separate columns: a form may hold spaces.
    columns = line.split("\t")
    if len(columns) != 10:
        raise ValueError(f"a CoNLL-U line has 10 columns with tabs between them; this has {len(columns)}.")
    word_id, form, lemma, upos, xpos, feats, head, deprel, deps, misc = columns
    due = len(tree.words) + 1
    if max(due, len(tree.other_lines)) > MAX_WORDS:
        raise ValueError(f"a sentence may have {MAX_WORDS:,} words at most.")
    if word_id == str(due):
        if head != "_" and not _NUMBER.fullmatch(head):
            raise ValueError(f"the head must be a word's number or 0, not {head[:20]!r}.")
        if not form:
            raise ValueError("the word's form is empty.")
        head_id = 0 if head == "_" else int(head)
        tree.words.append(Word(due, form, lemma, upos, xpos, feats, head_id, deprel, misc, deps))
    elif span := _RANGE.fullmatch(word_id):
        first, last = int(span[1]), int(span[2])
        if first != due or last <= first or (tree.multiwords and tree.multiwords[-1].last >= first):
            raise ValueError(f"the range {word_id} must begin at the next word, {due}, and overlap no other.")
        tree.multiwords.append(Multiword(first, last, form, misc))
        tree.other_lines.append(line)
    elif _EMPTY_NODE.fullmatch(word_id):
        tree.other_lines.append(line)
    else:
        hint = " Is the empty line between two sentences missing?" if word_id == "1" else ""
        raise ValueError(f"word {due} is due here, not {word_id[:20]!r}.{hint}")


def _checked(tree: Tree, source: Source) -> Tree:
    last = max([word.head for word in tree.words] + [token.last for token in tree.multiwords])
    if last > len(tree.words):
        problem = f"this sentence refers to word {last}, but has only {len(tree.words)}."
        source.fail(f"{problem} Is it cut off?", tree.line)
    rooted = {0}
    for word in tree.words:
        path: set[int] = set()
        at = word.id
        while at not in rooted:
            if at in path:
                source.fail(f"the heads of word {at} lead in a circle.", tree.line)
            path.add(at)
            at = tree.word(at).head
        rooted |= path
    return tree
