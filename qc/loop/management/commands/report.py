from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.files import filling, replacing
from annotation.management import base
from qc.facts.files import paper_files
from qc.facts.topics import Account
from qc.loop.reporting.report import report


class Command(base.Command):
    help = "Write a study's quality report as Markdown, or with --json print its figures."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument(
            "--paper",
            type=Path,
            metavar="FOLDER",
            help="also write the tables, plots and methods paragraph here",
        )

    def run(self, **options: Any) -> dict[str, Any]:
        result = report(find_study(options["study"]))
        with ExitStack() as stack:  # If either place is refused, neither is written.
            if path := options["output"]:
                stack.enter_context(replacing(path)).write(result["markdown"])
                result["file"] = str(path)
            if folder := options["paper"]:
                put = stack.enter_context(filling(folder))
                for name, make in paper_files(Account(result)).items():
                    put(name, make())
                result["folder"] = str(folder)
        return result

    def describe(self, result: dict[str, Any]) -> str:
        written = [result[key] for key in ("file", "folder") if key in result]
        return f"Wrote {' and '.join(written)}" if written else result["markdown"]
