"""Which split an item goes to, and the files that hold the splits while they are written."""

import hashlib
import re
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import accumulate
from typing import IO, Any

from annotation.errors import InputError
from annotation.formats.dataset.publication import SPLITS, shares_of
from annotation.formats.records import ItemRecord, Report, SentenceRecord

USUAL = "80,10,10"
MOST_SPLITS = 20


@dataclass
class Split:
    name: str
    file: IO[bytes]
    items: int = 0
    labelled: int = 0
    documents: int = 0
    digest: Any = field(default_factory=hashlib.sha256)
    _latest: str | None = None

    @property
    def path(self) -> str:
        return f"{self.name}.jsonl"

    def add(self, item: ItemRecord, line: bytes) -> None:
        self.file.write(line)
        self.digest.update(line)
        self.items += 1
        self.labelled += item.final is not None
        self.documents += item.sentences[0].document != self._latest
        self._latest = item.sentences[0].document


class Splitter(ExitStack):
    """Takes items in corpus order. A document's lot rests on its name and the seed, so it never moves."""

    def __init__(self, splits: str, seed: int, report: Report) -> None:
        super().__init__()
        self.shares, self.seed = shares_of(splits or USUAL), seed
        self._is_chosen, self._report = bool(splits), report
        self._splits: dict[str, Split] = {}
        # How many items got their split from the source, and how many by lot.
        self.inherited = self.drawn = 0
        # How many items stand in another split than some other part of one of their documents.
        self.straddling = 0
        self._document: tuple[str, str] | None = None

    def split_of(self, item: ItemRecord) -> Split:
        first, last = item.sentences[0], item.sentences[-1]
        name = self._name(first)
        if not self._document or self._document[0] != first.document:
            self._document = (first.document, name)
        elif not first.split:
            name = self._document[1]
        if name != self._document[1] or (last.document != first.document and self._name(last) != name):
            self.straddling += 1
            self._report.warn("items share a document with another split", item.key)
        is_inherited = bool(first.split) and not self._is_chosen
        self.inherited += is_inherited
        self.drawn += not is_inherited
        return self._splits.get(name) or self._open(name)

    def finished(self) -> list[Split]:
        """The splits that have items. A library would refuse an empty file."""
        if self.inherited and self.drawn:
            self._report.warn("items have no split in the source, and got their document's", count=self.drawn)
        for name in () if self.inherited else (name for name in self.shares if name not in self._splits):
            self._report.warn("splits got no document and were left out, as the documents are few", name)
        places = {name: place for place, name in enumerate(SPLITS)}
        return sorted(self._splits.values(), key=lambda split: (places.get(split.name, 3), split.name))

    def _name(self, sentence: SentenceRecord) -> str:
        if sentence.split and not self._is_chosen:
            return _usable(sentence.split)
        hashed = hashlib.blake2b(f"split:{self.seed}:{sentence.document}".encode(), digest_size=6)
        lot = int.from_bytes(hashed.digest()) / 2**48
        ends = zip(self.shares, accumulate(self.shares.values()), strict=True)
        return next((name for name, end in ends if lot < end), next(reversed(self.shares)))

    def _open(self, name: str) -> Split:
        if len(self._splits) == MOST_SPLITS:
            raise InputError(
                f"The source has over {MOST_SPLITS} splits. Give shares instead, such as {USUAL}."
            )
        self._splits[name] = Split(name, self.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        return self._splits[name]


def _usable(split: str) -> str:
    """As the name of a file, and of a split in `datasets`, which keeps "all" for itself."""
    name = re.sub(r"\W+", "_", split.lower()).strip("_")[:40]
    return name if name not in ("", "all") else f"{name}_items".lstrip("_")
