"""The formats that Vendler reads and writes, and telling a file's format from its start.

A reader is a module with

    recognises(name: str, head: str) -> bool
    read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]
    protocol_of(source: Source) -> Protocol | None      optional: the protocol that the file implies
    protocol_from(sources, columns, report) -> Protocol optional: one made of the files' labels

and a writer is a function `(records: Iterable[Record], out: TextIO, writing: Writing) -> None`. That of a
folder takes a `Put` in place of `out`.
Both are named here by their paths and imported on use, so that commands start fast.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import TextIO, get_args

from annotation.errors import InputError
from annotation.files import Put, zipping
from annotation.formats.brat import folders as brat
from annotation.formats.dataset import manifest
from annotation.formats.options import Writing
from annotation.formats.records import Record, Report
from annotation.formats.sources import Source
from annotation.formats.table.rows import is_json_array, table_head
from annotation.formats.table.workbooks import is_workbook
from annotation.formats.text.documents import is_about_a_folder
from annotation.protocols.schema import Protocol, selector_of
from annotation.protocols.selectors import TREE_MARKS, Selector

_NESTED: tuple[Selector, ...] = ("nested pairs",)
_SENTENCES: tuple[Selector, ...] = ("sentences",)
_TREES = tuple(TREE_MARKS)
# For a corpus, which gives sentences: the protocol's selector finds the items, or says what is lacking.
EVERY_SELECTOR: tuple[Selector, ...] = get_args(Selector)


class Sureness(IntEnum):
    """How sure a reader is of a file that it recognises. The surest one reads the file."""

    LAST_RESORT = 0  # Any text at all would do.
    GUESS = 1  # It takes whole families of files, such as every CSV.
    POSSIBLE = 2
    LIKELY = 3  # It saw words or columns that another format may happen to hold.
    SURE = 4  # It saw a structure that only its format has.
    CERTAIN = 5  # The file names its format.


@dataclass(frozen=True)
class Reader:
    label: str
    path: str
    # It serves only protocols with one of these names, and with one of these selectors. Empty means any.
    protocols: tuple[str, ...] = ()
    selectors: tuple[Selector, ...] = ()
    sureness: Sureness = Sureness.POSSIBLE

    @property
    def module(self) -> ModuleType:
        return import_module(self.path)


@dataclass(frozen=True)
class Writer:
    label: str
    summary: str
    suffix: str
    path: str
    protocols: tuple[str, ...] = ()
    needs_ridits: bool = False
    # It writes to `out.buffer`, so `out` must be a file.
    binary: bool = False
    # With `protocols`, as for a Reader.
    selectors: tuple[Selector, ...] = ()
    keeps_withdrawn: bool = False
    # It holds only the answers to this kind of question.
    kind: str = ""
    # It writes several files, which `write` packs into a zip.
    folder: bool = False
    # Of these: settings, which give way to those that the user has in the folder.
    settings: tuple[str, ...] = ()
    # Of these: the ending of those that must not outlast the export that wrote them.
    sweep: str = ""
    # It is for the public: it takes a `Publication`, and tells of the study.
    publishes: bool = False
    # It can say which labels a machine had a part in. The others warn of those.
    marks_machines: bool = False

    def write(self, records: Iterable[Record], out: TextIO, writing: Writing) -> None:
        if not self.folder:
            resolve_name(self.path)(records, out, writing)
            return
        with zipping(out.buffer) as put:
            self.write_files(records, put, writing)

    def write_files(self, records: Iterable[Record], put: Put, writing: Writing) -> None:
        resolve_name(self.path)(records, put, writing)


READERS = {
    name: Reader(label, f"annotation.formats.{module}", (), selectors, sureness)
    for name, label, module, selectors, sureness in (
        ("text", "plain text", "text.reader", EVERY_SELECTOR, Sureness.LAST_RESORT),
        ("jsonl", "Vendler JSONL export", "jsonl", (), Sureness.CERTAIN),
        ("dataset", "Vendler dataset", "dataset.reader", (), Sureness.CERTAIN),
        ("eder", "EDeR JSON", "eder.reader", _NESTED, Sureness.SURE),
        ("uds-raw", "raw UDS annotations", "uds.reader", _TREES, Sureness.SURE),
        ("conllu", "CoNLL-U", "ud.reader", EVERY_SELECTOR, Sureness.SURE),
        ("conll", "CoNLL-2012", "conll.reader", EVERY_SELECTOR, Sureness.LIKELY),
        ("brat", "brat", "brat.reader", _SENTENCES, Sureness.SURE),
        ("label-studio", "Label Studio JSON", "label_studio.reader", _SENTENCES, Sureness.SURE),
        ("prodigy", "Prodigy JSONL", "prodigy", _SENTENCES, Sureness.LIKELY),
        ("answers", "Vendler CSV or Excel export", "answer_reader", (), Sureness.SURE),
        ("table", "CSV, TSV, Excel or JSON table", "table.reader", (), Sureness.GUESS),
    )
}

WRITERS = {
    "eder": Writer(
        "EDeR JSON",
        "Final labels in the fields of the EDeR release, with its four model inputs.",
        ".json",
        "annotation.formats.eder.writer:write",
        marks_machines=True,
        selectors=_NESTED,
    ),
    "conll": Writer(
        "CoNLL-2012",
        "The imported corpus with refined argument spans and every other column intact.",
        ".gold_conll",
        "annotation.formats.conll.writer:write",
        selectors=_NESTED,
    ),
    "uds-raw": Writer(
        "UDS raw",
        "Each annotator's answers and confidences, as the decomp toolkit reads them.",
        ".json",
        "annotation.formats.uds.writer:write_raw",
        selectors=_TREES,
    ),
    "uds-normalized": Writer(
        "UDS normalized",
        "One signed value and one confidence per property, weighted by ridit scores.",
        ".json",
        "annotation.formats.uds.writer:write_normalized",
        selectors=_TREES,
        needs_ridits=True,
    ),
    "brat": Writer(
        "brat",
        "Each document's text and its final spans, as .txt and .ann files.",
        ".zip",
        "annotation.formats.brat.writer:write",
        binary=True,
        kind="spans",
        folder=True,
        settings=("annotation.conf",),
    ),
    "csv": Writer(
        "CSV",
        "A row per answer, for R, pandas or a spreadsheet.",
        ".csv",
        "annotation.formats.answer_csv:write",
        marks_machines=True,
    ),
    "xlsx": Writer(
        "Excel",
        "The rows of the CSV export as a workbook, in which ids and text stay as they are.",
        ".xlsx",
        "annotation.formats.answer_xlsx:write",
        marks_machines=True,
        binary=True,
    ),
    "jsonl": Writer(
        "JSONL",
        "Everything: corpus, items, every judgement and final labels. It imports again.",
        ".jsonl",
        "annotation.formats.jsonl:write",
        marks_machines=True,
        keeps_withdrawn=True,
    ),
    "dataset": Writer(
        "Dataset to publish",
        "Splits, a dataset card and Croissant metadata, ready for Hugging Face.",
        ".zip",
        "annotation.formats.dataset.writer:write",
        marks_machines=True,
        binary=True,
        folder=True,
        sweep=".jsonl",
        publishes=True,
    ),
}


def serves(entry: Reader | Writer, protocol: Protocol | str) -> bool:
    name, selector = protocol if isinstance(protocol, str) else protocol.name, selector_of(protocol)
    if (
        isinstance(entry, Writer)
        and entry.kind
        and (isinstance(protocol, str) or not protocol.questions_of(entry.kind))
    ):
        return False
    return name in (entry.protocols or [name]) and selector in (entry.selectors or [selector])


def writers_for(protocol: Protocol | str, *, binary: bool = False) -> dict[str, Writer]:
    """Those that write to any text stream, and with `binary` those that need a file too."""
    return {name: w for name, w in WRITERS.items() if serves(w, protocol) and (binary or not w.binary)}


def sort_by_format(
    sources: Sequence[Source], wanted: str | None, report: Report, *, texts_first: bool = False
) -> dict[str, list[Source]]:
    """Group the sources by reader. Stray files in a folder or zip are passed over with a warning.

    There, plain text beside another format is taken for notes on it. With `texts_first` it is read, and
    the strays are the tables that have no text.
    """
    if wanted and wanted not in READERS:
        raise InputError(f"{wanted!r} is no import format. Choose from {', '.join(READERS)}.")
    parts, sources = manifest.claim(sources) if wanted in (None, "", "dataset") else ([], sources)
    formats: list[tuple[Source, str | None]] = [(source, "dataset") for source in parts]
    # Its texts look like any others, so only their neighbours tell.
    of_brat = set(map(id, brat.claimed(sources, bool(wanted)))) if wanted in (None, "", "brat") else set()
    for source in sources:
        if id(source) in of_brat:
            formats.append((source, "brat"))
            continue
        try:
            head = table_head(source)
        except InputError as error:
            if source.named or not is_workbook(source.name):
                raise
            report.warn("workbooks cannot be opened and were passed over", str(error))
            continue
        if source.named and not head.strip():
            source.fail("the file is empty.")
        found = _format_of(source, head, wanted)
        if not found and source.named and "\0" in head:
            raise source.not_text()
        if not found and source.named:
            source.fail(f"the format is none that Vendler reads ({_labels()}).")
        is_textless = (
            texts_first and found == "table" and not READERS[found].module.has_text_column(source.name, head)
        )
        is_about = found == "text" and is_about_a_folder(source.name)
        formats.append((source, None if (is_textless or is_about) and not source.named else found))
    texts_are_notes = not texts_first and any(found not in (None, "text") for _, found in formats)
    groups: dict[str, list[Source]] = {}
    for source, found in formats:
        if found and (source.named or found != "text" or not texts_are_notes):
            groups.setdefault(found, []).append(source)
        else:
            report.warn("files in another format were passed over", source.name)
    if not groups:
        raise InputError(f"No file is in a format that Vendler reads ({_labels()}).")
    return groups


def _format_of(source: Source, head: str, wanted: str | None) -> str | None:
    found = {name: r.sureness for name, r in READERS.items() if r.module.recognises(source.name, head)}
    # A workbook or JSON array may have any headers if the user chose it, but is a stray in a corpus's folder.
    chosen = source.named or wanted == "table"
    if chosen and not any(found.values()) and (is_workbook(source.name) or is_json_array(head)):
        found["table"] = Sureness.GUESS
    surest = sorted(name for name in found if found[name] == max(found.values()))
    if wanted in found or (wanted and source.named and max(found.values(), default=0) <= Sureness.GUESS):
        return wanted
    if not found or (wanted and not source.named):
        return None
    labels = " or ".join(READERS[name].label for name in surest)
    if wanted:
        source.fail(f"this is {labels}, not {READERS[wanted].label}.")
    if len(surest) > 1:
        source.fail(f"this may be {labels}. Name its format, on the page or after --format.")
    return surest[0]


def _labels() -> str:
    return "; ".join(reader.label for reader in READERS.values())
