"""Small tables of answers, and what `agreement` makes of them."""

import csv
import io

from annotation.formats.sources import Source
from qc.stats.options import TableOptions
from qc.stats.report import report


def as_csv(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def long_table(items):
    """From a list of answers for each item. None gives no row."""
    rows = [
        (n, f"coder{who}", v) for n, own in enumerate(items) for who, v in enumerate(own) if v is not None
    ]
    return as_csv([("item", "annotator", "value"), *rows])


def pairs(values):
    """Two coders' answers, item after item, with spaces between them."""
    words = values.split()
    return long_table(zip(words[::2], words[1::2], strict=True))


def figures(content, name="t.csv", draws=0, **options):
    """The first question's figures, with the table's warnings as one text."""
    result = report(TableOptions(**options).read(Source.of(name, content)), draws)
    return result["questions"][0] | {"warnings": " ".join(result["warnings"])}
