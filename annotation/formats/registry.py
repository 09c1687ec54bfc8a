"""The formats that Vendler reads and writes, and telling a file's format from its start.

A reader is a module with

    recognises(name: str, head: str) -> bool
    protocol_of(source: Source) -> Protocol | None      the protocol that the file implies, if any
    read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]

and a writer is a function `(records: Iterable[Record], out: TextIO, writing: Writing) -> None`.
Both are named here by their paths and imported on use, so that commands start fast.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import TextIO

from annotation.errors import InputError
from annotation.formats.options import Writing
from annotation.formats.records import Record, Report
from annotation.formats.sources import Source
from annotation.formats.table.rows import is_json_array, table_head
from annotation.formats.table.workbooks import is_workbook

UDS_PROTOCOLS = ("subevent", "event-event", "event-entity")


@dataclass(frozen=True)
class Reader:
    label: str
    path: str
    # The names of the protocols that it can make items for; none means all.
    protocols: tuple[str, ...] = ()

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

    def write(self, records: Iterable[Record], out: TextIO, writing: Writing) -> None:
        resolve_name(self.path)(records, out, writing)


# The first that recognises a file reads it, so the most general comes last.
READERS = {
    "jsonl": Reader("Vendler JSONL export", "annotation.formats.jsonl"),
    "eder": Reader("EDeR JSON", "annotation.formats.eder.reader", ("eder",)),
    "uds-raw": Reader("raw UDS annotations", "annotation.formats.uds.reader", UDS_PROTOCOLS),
    "conllu": Reader("CoNLL-U", "annotation.formats.ud.reader", UDS_PROTOCOLS),
    "conll": Reader("CoNLL-2012", "annotation.formats.conll.reader", ("eder",)),
    "answers": Reader("Vendler CSV or Excel export", "annotation.formats.answer_reader"),
    "table": Reader("CSV, TSV, Excel or JSON table", "annotation.formats.table.reader"),
}

WRITERS = {
    "eder": Writer(
        "EDeR JSON",
        "Final labels in the fields of the EDeR release, with its four model inputs.",
        ".json",
        "annotation.formats.eder.writer:write",
        ("eder",),
    ),
    "conll": Writer(
        "CoNLL-2012",
        "The imported corpus with refined argument spans and every other column intact.",
        ".gold_conll",
        "annotation.formats.conll.writer:write",
        ("eder",),
    ),
    "uds-raw": Writer(
        "UDS raw",
        "Each annotator's answers and confidences, as the decomp toolkit reads them.",
        ".json",
        "annotation.formats.uds.writer:write_raw",
        UDS_PROTOCOLS,
    ),
    "uds-normalized": Writer(
        "UDS normalized",
        "One signed value and one confidence per property, weighted by ridit scores.",
        ".json",
        "annotation.formats.uds.writer:write_normalized",
        UDS_PROTOCOLS,
        needs_ridits=True,
    ),
    "csv": Writer(
        "CSV",
        "A row per answer, for R, pandas or a spreadsheet.",
        ".csv",
        "annotation.formats.answer_csv:write",
    ),
    "xlsx": Writer(
        "Excel",
        "The rows of the CSV export as a workbook, in which ids and text stay as they are.",
        ".xlsx",
        "annotation.formats.answer_xlsx:write",
        binary=True,
    ),
    "jsonl": Writer(
        "JSONL",
        "Everything: corpus, items, every judgement and final labels. It imports again.",
        ".jsonl",
        "annotation.formats.jsonl:write",
    ),
}


def writers_for(protocol: str, *, binary: bool = False) -> dict[str, Writer]:
    """Those that write to any text stream, and with `binary` those that need a file too."""
    fitting = {name: w for name, w in WRITERS.items() if not w.protocols or protocol in w.protocols}
    return {name: writer for name, writer in fitting.items() if binary or not writer.binary}


def sort_by_format(sources: Sequence[Source], wanted: str | None, report: Report) -> dict[str, list[Source]]:
    """Group the sources by reader. Stray files in a folder or zip are passed over with a warning."""
    if wanted and wanted not in READERS:
        raise InputError(f"{wanted!r} is no import format. Choose from {', '.join(READERS)}.")
    groups: dict[str, list[Source]] = {}
    for source in sources:
        try:
            head = table_head(source)
        except InputError as error:
            if source.named or not is_workbook(source.name):
                raise
            report.warn("workbooks cannot be opened and were passed over", str(error))
            continue
        if source.named and not head.strip():
            raise InputError("the file is empty.", source.name)
        found = [name for name, reader in READERS.items() if reader.module.recognises(source.name, head)]
        # These may have any headers if the user chose them, but are strays in a corpus's folder.
        if (
            not found
            and (source.named or wanted == "table")
            and (is_workbook(source.name) or is_json_array(head))
        ):
            found = ["table"]
        if wanted and source.named and wanted not in found and found not in ([], ["table"]):
            raise InputError(f"this is {READERS[found[0]].label}, not {READERS[wanted].label}.", source.name)
        if wanted:
            found = [wanted] if source.named or wanted in found else []
        if found:
            groups.setdefault(found[0], []).append(source)
        elif source.named and "\0" in head:
            raise source.not_text()
        elif source.named:
            raise InputError(f"the format is none that Vendler reads ({_labels()}).", source.name)
        else:
            report.warn("files in another format were passed over", source.name)
    if not groups:
        raise InputError(f"No file is in a format that Vendler reads ({_labels()}).")
    return groups


def _labels() -> str:
    return "; ".join(reader.label for reader in READERS.values())
