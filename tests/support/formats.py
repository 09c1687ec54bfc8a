"""Small corpora for the tests of readers and writers."""

import io

import openpyxl

from annotation.formats.options import Reading, Writing
from annotation.formats.records import FinalLabel, ItemRecord
from annotation.formats.sources import Source
from annotation.protocols import load_protocol

EDER = load_protocol("eder")

# Word, tag and a role column per predicate.
BAKER = """
The    DT   (ARG0*    (ARG0*      *
baker  NN   *         *)          *
who    WP   *         (R-ARG0*)   *
sings  VBZ  *)        (V*)        *
hopes  VBZ  (V*)      *           *
to     TO   (ARG1*    *           *
sell   VB   *         *           (V*)
bread  NN   *)        *           (ARG1*)
.      .    *         *           *
"""


def conll(*tables, document="nw/town/00/town_0001", part=0, propbank=False):
    """CoNLL text for tables like BAKER, with the role columns put in the order of their verbs."""
    lines = [] if propbank else [f"#begin document ({document}); part {part:03}"]
    for number, table in enumerate(tables):
        rows = [line.split() for line in table.strip().splitlines()]
        order = sorted(range(2, len(rows[0])), key=lambda c: [row[c][:2] for row in rows].index("(V"))
        for index, row in enumerate(rows):
            roles = [row[column] for column in order]
            parse = "(TOP" * (index == 0) + "*" + ")" * (index == len(rows) - 1)
            lemma, frameset = (row[0], "01") if any(role[:2] == "(V" for role in roles) else ("-", "-")
            start = [document, number if propbank else part, index, row[0], row[1], parse, lemma, frameset]
            cells = start + roles if propbank else [*start, "-", "Speaker#1", "*", *roles, "-"]
            lines.append(" ".join(map(str, cells)))
        lines.append("")
    return "\n".join(lines if propbank else [*lines, "#end document"]) + "\n"


def read(module, content, name="corpus", protocol=EDER, **options):
    """The records and the report."""
    reading = Reading(protocol, **options)
    return list(module.read([Source.of(name, content)], reading)), reading.report


def read_items(module, content, name="corpus", **options):
    return items_of(read(module, content, name, **options)[0])


def items_of(records):
    return [record for record in records if isinstance(record, ItemRecord)]


def written(module, records, protocol=EDER, **study):
    """The text and the report."""
    out, writing = io.StringIO(newline=""), Writing(protocol, study=study)
    module.write(iter(records), out, writing)
    return out.getvalue(), writing.report


def settle(records):
    """Make each item's first judgement its final label."""
    for item in items_of(records):
        for judgement in item.judgements[:1]:
            item.final = FinalLabel(judgement.answers, judgement.level, notes=judgement.notes)
    return records


def workbook(**sheets):
    """An .xlsx file with these lists of rows."""
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()
