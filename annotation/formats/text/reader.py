"""Plain text files, each a document."""

from collections.abc import Iterator, Sequence

from annotation.formats.options import Reading
from annotation.formats.records import Record
from annotation.formats.sources import Source
from annotation.formats.text.documents import documents_of
from annotation.formats.text.sentences import Text, read_texts


def recognises(name: str, head: str) -> bool:
    return name.lower().endswith(".txt")


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    documents = documents_of(sources, reading)
    texts = (
        Text(one.name, one.source.lines(), one.source.name, one.split, first_facts={"digest": one.digest})
        for one in documents
    )
    return read_texts(texts, sum(one.size for one in documents), reading)
