"""Ids for a dataset without its text. Most are kept, but a headline or a phrase may have served as one."""

import hashlib
import re
from itertools import pairwise

from annotation.formats.records import Report, SentenceRecord

_WORD = re.compile(r"[^\W_]+")
# Scripts without spaces give no other sign that an id is a phrase.
_PROSE = re.compile(r"\s|[^\0-\x7f]")
SHORTEST_WORD = 4
# Sources build their ids from these, whatever the text says.
_USUAL = {"train", "test", "text", "item", "semantics", "pred"}


class Hider:
    """Takes sentences in corpus order. An id that may hold words of the text gives way to its digest."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._document = self._shown = ""

    def document(self, sentence: SentenceRecord) -> str:
        """A name is held against the document's first sentence, so that all its items agree."""
        if sentence.document != self._document:
            self._shown = self.other_document(sentence)
            self._document = sentence.document
        return self._shown

    def other_document(self, sentence: SentenceRecord) -> str:
        name = sentence.document
        if name == self._document:
            return self._shown
        quotes = set(pairwise(_words(name))) & set(pairwise(_words(" ".join(sentence.tokens))))
        return self._digest(name) if quotes or _PROSE.search(name) else name

    def id(self, name: str, tokens: list[str]) -> str:
        """For the key of an item or the id of a sentence, in the latest document."""
        rest = name.replace(self._document, "") if self._shown == self._document else name
        words = {word for word in _words(rest) if len(word) >= SHORTEST_WORD and word.isalpha()} - _USUAL
        quotes = words and not words.isdisjoint(_words(" ".join(tokens)))
        return self._digest(name) if quotes or _PROSE.search(rest) or self._document in rest else name

    def _digest(self, name: str) -> str:
        self._report.warn("ids may hold words of the text, and were replaced by their digests", name[:80])
        return f"sha256-{hashlib.sha256(name.encode()).hexdigest()[:20]}"


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
