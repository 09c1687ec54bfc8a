from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.files import replacing
from annotation.management import base
from qc.loop.reporting.report import report


class Command(base.Command):
    help = "Write a study's quality report as Markdown, or with --json print its figures."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")

    def run(self, **options: Any) -> dict[str, Any]:
        result = report(find_study(options["study"]))
        if path := options["output"]:
            with replacing(path) as out:
                out.write(result["markdown"])
            result["file"] = str(path)
        return result

    def describe(self, result: dict[str, Any]) -> str:
        return f"Wrote {result['file']}" if "file" in result else result["markdown"]
