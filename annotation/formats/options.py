"""What readers and writers are told beside their input."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from annotation.formats.dataset.publication import About, Publication
from annotation.formats.records import Record, Report
from annotation.formats.sources import Source
from annotation.protocols import Protocol

# Takes a share from 0 to 1, and the name of the step.
Progress = Callable[[float, str], None]


@dataclass
class Reading:
    protocol: Protocol
    report: Report = field(default_factory=Report)
    seed: int = 0
    # CoNLL-U files that UDS ids point into, or that give a corpus its dependency labels.
    text: list[Source] = field(default_factory=list)
    # `ud_ids.json`: the document of each sentence.
    documents: Source | None = None
    # The UDS-Time and wordsense layers, which steer the choice of event pairs.
    time: list[Source] = field(default_factory=list)
    wordsense: list[Source] = field(default_factory=list)
    pairs_per_sentence: int = 5
    # For tables: the column that holds each field, where its header is another.
    columns: dict[str, str] = field(default_factory=dict)
    # False when the labels will be left out, so that faults in them need not stop the import.
    labels: bool = True
    # The names that the study's members already have.
    annotators: list[str] = field(default_factory=list)
    # For running text: a spaCy pipeline's name or folder, or else the language whose rules split it.
    parser: str | None = None
    language: str | None = None
    # Gives the study's documents, each with the digest of its text if it came from a text file.
    known_texts: Callable[[], dict[str, str | None]] = dict
    # Gives the sentences and items of some of those documents, in order.
    known_records: Callable[[list[str]], Iterable[Record]] = lambda names: ()
    # The study's short name, if it exists.
    slug: str = ""
    # For readers that are slow, and know how far they are.
    progress: Progress = lambda share, step: None

    @property
    def splits_text(self) -> bool:
        """Whether a table's text column is running text, and not one item to a row."""
        return bool(self.parser or self.language)


@dataclass
class Writing:
    protocol: Protocol
    report: Report = field(default_factory=Report)
    # Slug, title, guidelines and whether annotators are pseudonyms, for formats with a header.
    study: dict[str, Any] = field(default_factory=dict)
    # For a dataset: what its authors chose, and what Vendler knows of the study.
    publication: Publication = field(default_factory=Publication)
    about: About = field(default_factory=About)
