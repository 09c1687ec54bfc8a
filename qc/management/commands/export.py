from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.formats.registry import WRITERS
from annotation.management import base
from qc.exports import export_to


class Command(base.Command):
    help = "Write a study's dataset to a file or a folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--format", required=True, choices=list(WRITERS))
        parser.add_argument(
            "-o", "--output", required=True, type=Path, metavar="FILE", help="for brat, a folder or a .zip"
        )
        parser.add_argument(
            "--names", action="store_true", help="write people's names in place of pseudonyms"
        )

    def run(self, **options: Any) -> dict[str, Any]:
        study = find_study(options["study"])
        with self.progress() as progress:
            report = export_to(
                study,
                options["format"],
                options["output"],
                names=options["names"],
                progress=lambda s: progress(s, "Writing"),
            )
        return {"file": str(options["output"]), "warnings": report.warnings}

    def describe(self, result: dict[str, Any]) -> str:
        return "\n".join(
            [*(f"Warning: {warning}" for warning in result["warnings"]), f"Wrote {result['file']}"]
        )
