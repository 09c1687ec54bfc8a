from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.errors import InputError
from annotation.formats.sources import Source, check_encoding
from annotation.management import base
from annotation.models import Study
from qc.stats.machines.margins import EPSILON, MARGINS, check_epsilon
from qc.stats.options import MEASUREMENTS, TableOptions

if TYPE_CHECKING:
    from qc.stats.table import Table

MAX_DRAWS = 100_000
FOR_TABLES = ("protocol", "scale", "column", "coders", "ignore", "missing", "no_missing", "sets")


class Command(base.Command):
    help = (
        "Krippendorff's alpha and more, for a study, or for a table with item, annotator and value columns "
        "or with a column for each coder."
    )
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("source", metavar="STUDY|TABLE")
        add("--level", choices=MEASUREMENTS, help="of measurement, for every question")
        add("--bootstrap", type=int, default=1000, metavar="N", help="draws for intervals; 0 for none (1000)")
        add("--seed", type=int, default=0, metavar="N")
        add("--rework", action="store_true", help="count each person's last word, not the blind first round")
        add("--compare", type=Path, metavar="FILE", help="predict outside labels, in columns item and label")
        add("--all", action="store_true", help="also print the long tables, such as every person's figures")
        add("-o", "--output", type=Path, metavar="FOLDER", help="write tables as CSV, plots as SVG and PDF")
        add("--names", action="store_true", help="for a study: show names in place of pseudonyms")
        add("--encoding", metavar="E", help="of the table and of --compare, such as cp1252 or utf-16 (UTF-8)")
        add = parser.add_argument_group("whether a machine can stand in for the people").add_argument
        add("--machine", action="append", default=[], metavar="NAME", help="test this annotator as a machine")
        margins = ", ".join(f"{margin.epsilon} against {margin.people}" for margin in MARGINS.values())
        add("--epsilon", type=float, metavar="E", help=f"the machine's allowance: {margins} ({EPSILON})")
        add = parser.add_argument_group("for a table").add_argument
        add("--protocol", metavar="P", help="take its questions' scales from this protocol")
        add("--scale", metavar="A,B,C", help="the allowed values, in their order")
        add("--column", action="append", default=[], metavar="NAME=HEADER", help="as in annotator=WorkerId")
        add("--coders", metavar="A,B,C", help="the coders' headers, if each has a column")
        add("--ignore", metavar="A,B", help="the headers of columns that are not to be read")
        add("--missing", action="append", metavar="A,B", help="all marks for no answer: --missing=-,None,99")
        add("--no-missing", action="store_true", help="only an empty cell is no answer")
        add("--sets", metavar="SEPARATOR", help="what stands between labels in a cell, or none")

    def run(self, **options: Any) -> dict[str, Any]:
        from qc.stats.report import report

        draws, seed = options["bootstrap"], options["seed"]
        if not 0 <= draws <= MAX_DRAWS:
            raise InputError(f"--bootstrap takes 0 to {MAX_DRAWS:,} draws.")
        if seed < 0:
            raise InputError("--seed cannot be negative.")
        epsilon = check_epsilon(EPSILON if options["epsilon"] is None else options["epsilon"])
        study = _study(options["source"])
        table = _study_table(study, options) if study else _file_table(options)
        if options["epsilon"] is not None and table.machines is None:
            table.warnings.append("--epsilon was not used, as there is no machine. Name one with --machine.")
        comparison = _comparison(study, table, options) if options["compare"] else None
        self.report: dict[str, Any] = report(table, draws, seed, epsilon=epsilon) | {"comparison": comparison}
        self.everything = options["all"]
        if options["output"]:
            from qc.stats.folder import write_folder

            write_folder(options["output"], self.report, table)
        keyed = ("questions", "mereology", "revisions", "durations")
        machines = {machine["name"]: _by_name(machine["questions"]) for machine in self.report["replacement"]}
        return self.report | {key: _by_name(self.report[key]) for key in keyed} | {"replacement": machines}

    def describe(self, result: dict[str, Any]) -> str:
        from qc.stats.terminal import as_text

        return as_text(self.report, self.everything)


def _by_name(entries: list[dict[str, Any]]) -> dict[str, Any]:
    return {entry["name"]: entry for entry in entries}


def _study(name: str) -> Study | None:
    """The study with this name. None if the name is a file's, for which no database is needed."""
    path = Path(name)
    if path.suffix or path.name != name or path.is_file():
        return None
    base.prepare_database()
    return find_study(name)


def file_source(path: Path, encoding: str | None) -> Source:
    if not path.exists() or path.is_dir():
        raise InputError("there is no such file.", str(path))
    return Source(path.name, path.stat().st_size, lambda: path.open("rb"), encoding=check_encoding(encoding))


def _study_table(study: Study, options: dict[str, Any]) -> "Table":
    from qc.agreement.machines import table_with_machines

    if given := [name for name in FOR_TABLES if options[name]]:
        raise InputError(f"--{given[0].replace('_', '-')} is for tables. A study has its own protocol.")
    reading = {name: options[name] for name in ("rework", "level", "names")}
    return table_with_machines(study, options["machine"], **reading)


def _file_table(options: dict[str, Any]) -> "Table":
    typed = {field.name: options[field.name] for field in fields(TableOptions)}
    # Either spelling will do: --missing a,b or --missing a --missing b.
    if isinstance(typed["missing"], list):
        typed["missing"] = ",".join(typed["missing"])
    return TableOptions(**typed).read(file_source(Path(options["source"]), options["encoding"]))


def _comparison(study: Study | None, table: "Table", options: dict[str, Any]) -> dict[str, Any]:
    from qc.agreement.figures import labels_by_key
    from qc.stats.comparison import compare
    from qc.stats.reading import read_labels

    labels = read_labels(file_source(options["compare"], options["encoding"]))
    return compare(
        table, labels_by_key(study, labels) if study else labels, options["bootstrap"], options["seed"]
    )
