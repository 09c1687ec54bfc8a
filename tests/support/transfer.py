"""Files on their way into a study and out again."""

import csv
import io
import json

from annotation.actions.imports import ImportOptions, import_files
from annotation.files import replacing
from annotation.formats.records import ItemRecord
from annotation.formats.registry import WRITERS
from annotation.records import StudyRecords
from qc.exports import export


def items_of(study):
    return [r for r in StudyRecords(study, names=True).stream() if isinstance(r, ItemRecord)]


class Desk:
    """A folder in which a manager keeps files, and imports and exports them."""

    def __init__(self, folder):
        self.folder = folder

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def files(self, name, files):
        """A folder with these files, by their paths in it."""
        for path, content in files.items():
            self.save(f"{name}/{path}", content)
        return self.folder / name

    def table(self, header, rows, name="table.csv"):
        out = io.StringIO()
        csv.writer(out).writerows([header.split(), *rows])
        return self.save(name, out.getvalue())

    def load(self, slug, *paths, **options):
        return import_files(slug, paths, ImportOptions(**options))

    def export(self, study, format_name, *, names=False):
        path = self.folder / f"{study.slug}-{format_name}-{names}{WRITERS[format_name].suffix}"
        with replacing(path) as out:
            export(study, format_name, out, names=names)
        return path

    def lines(self, study, kind, **options):
        text = self.export(study, "jsonl", **options).read_text(encoding="utf-8")
        return [line for line in map(json.loads, text.split("\n")[:-1]) if line["type"] == kind]
