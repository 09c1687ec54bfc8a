"""Items for any protocol from a table of sentences with marked words."""

import re
from collections.abc import Iterator, Sequence

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record
from annotation.formats.sources import Source
from annotation.formats.table.annotators import Annotators
from annotation.formats.table.items import TEXT_FIELDS, RowItems
from annotation.formats.table.rows import (
    HEADER_WITHIN,
    OTHER_WORKBOOKS,
    is_json_array,
    no_text_column,
    read_rows,
)
from annotation.formats.table.running_text import FIELDS, read_running_text
from annotation.formats.table.workbooks import is_workbook
from annotation.protocols import Protocol
from annotation.words import column_key

SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", *OTHER_WORKBOOKS)

_TEXT_HEADER = re.compile(r'(^|[,;\t|{]) ?"?(text|sentence)"? ?([\t|;]|,\S|":|$)', re.IGNORECASE)
_TEXT_KEY = re.compile(r'"(text|sentence|tokens)"\s*:', re.IGNORECASE)


def recognises(name: str, head: str) -> bool:
    if name.lower().endswith(SUFFIXES + OTHER_WORKBOOKS):
        return True
    return has_text_column(name, head)


def has_text_column(name: str, head: str) -> bool:
    if is_json_array(head):
        return bool(_TEXT_KEY.search(head))
    lines = head.splitlines()
    return any(map(_TEXT_HEADER.search, lines if is_workbook(name) else lines[:HEADER_WITHIN]))


def protocol_of(source: Source) -> Protocol | None:
    return None


def read(sources: Sequence[Source], reading: Reading) -> Iterator[Record]:
    maker = RowItems(reading.protocol, labels=reading.labels)
    headers = {column_key(field): header for field, header in reading.columns.items()}
    fields = FIELDS if reading.splits_text else maker.fields
    if unknown := sorted(headers.keys() - set(fields)):
        raise InputError(f"{unknown[0]!r} is no field of a table. The fields are {', '.join(fields)}.")
    if reading.splits_text:
        yield from read_running_text(list(_readable(sources, reading)), headers, reading)
        return
    annotators = Annotators(reading.report, reading.annotators)
    for source in _readable(sources, reading):
        yield from _items(source, maker, annotators, headers, reading)


def _readable(sources: Sequence[Source], reading: Reading) -> Iterator[Source]:
    for source in sources:
        if source.named or not source.name.lower().endswith(OTHER_WORKBOOKS):
            yield source
        else:
            reading.report.warn("workbooks were passed over; save them as .xlsx or CSV", source.name)


def _items(
    source: Source, maker: RowItems, annotators: Annotators, headers: dict[str, str], reading: Reading
) -> Iterator[ItemRecord]:
    report, fields = reading.report, set(maker.fields)
    seen: set[tuple[str, str]] = set()
    keys: dict[str, str] = {}
    documents: dict[str, str] = {}
    unread: set[str] = set()
    for line, row in read_rows(source, (), maker.fields, headers, report):
        where = f"{source.name}, line {line}"
        if not row.keys() & TEXT_FIELDS:
            source.fail(no_text_column(row), line if seen else None)
        item = maker.item(row, source.name, line)
        if others := {name: cell for name, cell in row.items() if name not in fields and cell}:
            item.meta["columns"] = others
            unread.update(others)
        # Ids and documents are part of an item's key, which must stay the same from import to import.
        if "id" in item.meta and (key := keys.setdefault(item.meta["id"].casefold(), item.key)) != item.key:
            if key.casefold() == item.key.casefold():
                report.warn("rows have an item's id in another letter case, and are separate items", where)
            elif f":{item.meta['id']}:" in f":{key}":
                report.warn("rows share an id but differ in text or marks, and are separate items", where)
        document = item.sentences[0].document
        if row.get("document") and documents.setdefault(document.casefold(), document) != document:
            report.warn("rows name a document in another letter case, which makes it a separate one", where)
        for judgement in item.judgements:
            judgement.annotator = annotators.person(judgement.annotator, item.key, source.name, line)
            if "machine" in (others.get("role", "").casefold(), others.get("standing", "").casefold()):
                judgement.role = "machine"  # As Vendler's own tables have it.
            elif others.get("machine", "").casefold() not in ("", "false", "no", "0", "na"):
                report.warn("rows fill a column `machine`, but count as a person's without --machine", where)
        person = item.judgements[0].annotator if item.judgements else ""
        if (item.key, person) in seen:
            report.warn("rows repeat an earlier one's item", where)
        seen.add((item.key, person))
        yield item
    if not seen:
        source.fail("the table has no rows below a header with the column 'text'.")
    if unread := unread - set(map(column_key, reading.protocol.show)):
        names = ", ".join(name[:40] for name in sorted(unread)[:20])
        report.warn(f"columns are no field of this protocol and were only stored: {names}", "", len(unread))
