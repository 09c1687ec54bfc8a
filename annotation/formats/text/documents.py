"""Which document each text file is: one that the study has, or a new one with a name of its own."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from annotation.formats.options import Reading
from annotation.formats.sources import Source
from annotation.formats.text.passages import without_spaces

# An item's key begins with it.
MAX_NAME = 250
SPLITS = ("train", "dev", "test")
_ABOUT_A_FOLDER = re.compile(r"(^|/)(read_?me|licen[cs]e|copying)\.txt$", re.IGNORECASE)


@dataclass(frozen=True)
class Document:
    name: str
    source: Source
    digest: str
    size: int

    @property
    def split(self) -> str:
        return split_of(self.name)


def split_of(path: str) -> str:
    """Only a folder names one: "train-strike.txt" is no training data."""
    return next((part for part in path.lower().split("/")[-2::-1] if part in SPLITS), "")


def is_about_a_folder(name: str) -> bool:
    return bool(_ABOUT_A_FOLDER.search(name))


def weigh(lines: Iterable[str]) -> tuple[str, int]:
    """A digest of the text that spacing does not change, or "" if it is blank; and its length."""
    hashed, size, blank = hashlib.sha256(), 0, True
    for line in lines:
        hashed.update((letters := without_spaces(line)).encode())
        size, blank = size + len(line), blank and not letters
    return "" if blank else f"sha256:{hashed.hexdigest()[:32]}", size


def documents_of(sources: Sequence[Source], reading: Reading) -> list[Document]:
    """It reads every file, so that a fault in the last is found before the first is parsed."""
    report, known = reading.report, reading.known_texts()
    names = {digest: name for name, digest in known.items()}
    documents: dict[str, Document] = {}
    for document in _named_apart(list(_with_text(sources, reading))):
        source = document.source
        if known.get(document.name) != document.digest and document.digest in names:
            report.warn("files hold a text that the study has under another name", source.name)
            document = replace(document, name=names[document.digest])
        elif known.get(document.name, document.digest) != document.digest:
            source.fail(
                f"the study already has a document {document.name!r}, with other words. A document cannot "
                "change once it is imported: rename the changed file, or import it into another study."
            )
        if documents.setdefault(document.name, document) is not document:
            report.warn("files repeat an earlier one, and were passed over", source.name)
    return list(documents.values())


def _with_text(sources: Sequence[Source], reading: Reading) -> Iterator[Document]:
    for source in sources:
        digest, size = weigh(source.lines())
        if digest:
            yield Document(document_name(source), source, digest, size)
        else:
            reading.report.warn("files are empty, and were passed over", source.name)


def document_name(source: Source) -> str:
    """The same for a folder and its zip: `news/a` for news/a.txt, news.zip/a.txt and news.zip/news/a.txt."""
    # A Mac writes an accent apart from its letter, and a file's name need not be text at all.
    path = unicodedata.normalize("NFC", source.name.encode(errors="replace").decode())
    path = re.sub(r"(?i)(?<![^/])([^/]+)\.zip/(?:\1/)?", r"\1/", path)
    name = re.sub(r"(?i)(?<=[^/])\.txt$", "", path)
    if len(name) > MAX_NAME:
        source.fail(f"a text's name, with its folders, may have {MAX_NAME} characters at most.")
    return name


def _named_apart(documents: list[Document]) -> Iterator[Document]:
    """Files that are given one by one come without their folders. Their words then tell them apart."""
    digests = defaultdict(set)
    for document in documents:
        digests[document.name].add(document.digest)
    for document in documents:
        is_shared = len(digests[document.name]) > 1
        yield replace(document, name=f"{document.name}-{document.digest[-8:]}") if is_shared else document
