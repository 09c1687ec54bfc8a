"""A table whose text column is running text: it is split into sentences, and a selector finds the items."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record, Report
from annotation.formats.sources import Source
from annotation.formats.table.answers import answer_columns
from annotation.formats.table.items import MAX_NAME
from annotation.formats.table.rows import Row, no_text_column, read_rows
from annotation.formats.text.documents import weigh
from annotation.formats.text.sentences import Text, read_texts

FIELDS = ("text", "sentence", "id", "document", "split")


def read_running_text(
    sources: Sequence[Source], headers: Mapping[str, str], reading: Reading
) -> Iterator[Record]:
    # A first pass finds a faulty row before anything is parsed, and gives the progress its total.
    size = sum(len(line) for text in _texts(sources, headers, reading) for line in text.lines)
    for record in read_texts(_texts(sources, headers, replace(reading, report=Report())), size, reading):
        if isinstance(record, ItemRecord) and (columns := record.sentences[0].source.get("columns")):
            record.meta["columns"] = columns
        yield record


def _texts(sources: Iterable[Source], headers: Mapping[str, str], reading: Reading) -> Iterator[Text]:
    report, answers = reading.report, answer_columns(reading.protocol)
    labels = {"gold", *answers, *(f"gold_{name}" for name in answers)}
    begun: set[str] = set()
    for source in sources:
        for line, row in read_rows(source, (), FIELDS, headers, report):
            where, text = f"{source.name}, line {line}", _text_of(row, source, line)
            if not (digest := weigh([text])[0]):
                report.warn("rows have no text, and were passed over", where)
                continue
            # As with any table, the words are part of the name: two tables may both count from 1.
            document = row.get("document") or f"{row.get('id') or 'text'}-{digest[-12:]}"
            if document in begun and not row.get("document"):
                report.warn("rows repeat an earlier one's text, and were passed over", where)
                continue
            if reading.labels and any(row.get(name) for name in labels):
                report.warn("rows have answers, which were left out since their text is split", where)
            lines = list(io.StringIO(f"\n\n{text}" if document in begun else text, newline=""))
            begun.add(document)
            columns = {name: cell for name, cell in row.items() if cell}
            facts = {"columns": columns} if columns else {}
            yield Text(document, lines, where, row.get("split", "").lower(), facts)


def _text_of(row: Row, source: Source, line: int) -> str:
    if not row.keys() & {"text", "sentence"}:
        source.fail(no_text_column(row), line)
    for name in ("id", "document", "split"):
        if len(row.get(name, "")) > MAX_NAME:
            source.fail(f"the {name} may have {MAX_NAME} characters at most.", line)
    return row.pop("text", "") or row.pop("sentence", "")
