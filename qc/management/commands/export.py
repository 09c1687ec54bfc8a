from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.formats.dataset.publication import Publication
from annotation.formats.registry import WRITERS
from annotation.management import base
from qc.exports import export_to


class Command(base.Command):
    help = "Write a study's dataset to a file or a folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--format", required=True, choices=list(WRITERS))
        parser.add_argument(
            "-o",
            "--output",
            required=True,
            type=Path,
            metavar="FILE",
            help="for brat and dataset, a folder or a .zip",
        )
        parser.add_argument(
            "--names", action="store_true", help="write people's names in place of pseudonyms"
        )
        add = parser.add_argument_group("for --format dataset").add_argument
        add(
            "--splits",
            metavar="80,10,10",
            help="shares of train, dev and test, in place of the source's splits",
        )
        add("--no-text", action="store_true", help="leave the text out, and keep ids and offsets")
        add("--comments", action="store_true", help="include typed answers, explanations and flags")
        add("--licence", "--license", metavar="NAME", help="such as cc-by-4.0")
        add("--authors", metavar="NAMES", help="with semicolons between them")
        add("--citation", metavar="TEXT", help="BibTeX, or a reference in words")
        add("--homepage", metavar="URL")

    def run(self, **options: Any) -> dict[str, Any]:
        study = find_study(options["study"])
        with self.progress() as progress:
            report = export_to(
                study,
                options["format"],
                options["output"],
                names=options["names"],
                progress=lambda s: progress(s, "Writing"),
                **{field.name: options[field.name] for field in fields(Publication)},
            )
        return {"file": str(options["output"]), "warnings": report.warnings}

    def describe(self, result: dict[str, Any]) -> str:
        return "\n".join(
            [*(f"Warning: {warning}" for warning in result["warnings"]), f"Wrote {result['file']}"]
        )
