from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.errors import InputError
from annotation.formats.sources import Source
from annotation.management import base
from annotation.models import Study
from annotation.protocols import load_protocol

if TYPE_CHECKING:
    from qc.stats.table import Table

MAX_DRAWS = 100_000
COLUMNS = ("item", "annotator", "question", "value", "confidence")


class Command(base.Command):
    help = "Krippendorff's alpha and more, for a study or for a table with item, annotator and value columns."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("source", metavar="STUDY|TABLE")
        add("--level", choices=["nominal", "ordinal", "interval"], help="of measurement, for every question")
        add("--bootstrap", type=int, default=1000, metavar="N", help="draws for intervals; 0 for none (1000)")
        add("--seed", type=int, default=0, metavar="N")
        add(
            "--rework",
            action="store_true",
            help="count each annotator's last word, not the blind first round",
        )
        add(
            "--compare",
            type=Path,
            metavar="FILE",
            help="predict outside labels, given in item and label columns",
        )
        add("--all", action="store_true", help="also print the long tables, such as every person's figures")
        add(
            "-o", "--output", type=Path, metavar="FOLDER", help="write tables as CSV and plots as SVG and PDF"
        )
        add("--names", action="store_true", help="for a study: show names in place of pseudonyms")
        add("--protocol", metavar="P", help="for a table: take its questions' scales from this protocol")
        add("--scale", metavar="A,B,C", help="for a table: the allowed values, in their order")
        add(
            "--column",
            action="append",
            default=[],
            metavar="NAME=HEADER",
            help="for a table with other headers, as in annotator=WorkerId",
        )

    def run(self, **options: Any) -> dict[str, Any]:
        from qc.stats.report import report

        draws, seed = options["bootstrap"], options["seed"]
        if not 0 <= draws <= MAX_DRAWS:
            raise InputError(f"--bootstrap takes 0 to {MAX_DRAWS:,} draws.")
        if seed < 0:
            raise InputError("--seed cannot be negative.")
        study = _study(options["source"])
        table = _study_table(study, options) if study else _file_table(options)
        comparison = _comparison(study, table, options) if options["compare"] else None
        self.report: dict[str, Any] = report(table, draws, seed) | {"comparison": comparison}
        self.everything = options["all"]
        if options["output"]:
            from qc.stats.folder import write_folder

            write_folder(options["output"], self.report, table)
        keyed = ("questions", "mereology", "revisions", "durations")
        return self.report | {key: {entry["name"]: entry for entry in self.report[key]} for key in keyed}

    def describe(self, result: dict[str, Any]) -> str:
        from qc.stats.terminal import as_text

        return as_text(self.report, self.everything)


def _study(name: str) -> Study | None:
    """None for a file, which needs no database."""
    path = Path(name)
    if path.suffix or path.name != name or path.is_file():
        return None
    base.prepare_database()
    return find_study(name)


def _source(path: Path) -> Source:
    if not path.exists() or path.is_dir():
        raise InputError("there is no such file.", str(path))
    return Source(path.name, path.stat().st_size, lambda: path.open("rb"))


def _study_table(study: Study, options: dict[str, Any]) -> "Table":
    from qc.agreement.tables import study_table

    if given := [name for name in ("protocol", "scale", "column") if options[name]]:
        raise InputError(f"--{given[0]} is for tables. A study has its own protocol.")
    return study_table(study, rework=options["rework"], level=options["level"], names=options["names"])


def _file_table(options: dict[str, Any]) -> "Table":
    from qc.stats.reading import read_table

    headers = {name: header for name, _, header in (pair.partition("=") for pair in options["column"])}
    if not (headers.keys() <= set(COLUMNS) and all(headers.values())):
        raise InputError(f"--column takes NAME=HEADER, where NAME is one of {', '.join(COLUMNS)}.")
    if options["scale"] and options["protocol"]:
        raise InputError("Give --scale or --protocol, not both.")
    return read_table(
        _source(Path(options["source"])),
        protocol=load_protocol(options["protocol"]) if options["protocol"] else None,
        level=options["level"],
        values=options["scale"].split(",") if options["scale"] else (),
        rework=options["rework"],
        headers=headers,
    )


def _comparison(study: Study | None, table: "Table", options: dict[str, Any]) -> dict[str, Any]:
    from qc.agreement.figures import labels_by_key
    from qc.stats.comparison import compare
    from qc.stats.reading import read_labels

    labels = read_labels(_source(options["compare"]))
    return compare(
        table, labels_by_key(study, labels) if study else labels, options["bootstrap"], options["seed"]
    )
