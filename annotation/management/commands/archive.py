from typing import Any

from django.core.management import CommandParser

from annotation.actions.archiving import archive, unarchive
from annotation.actions.studies import find_study
from annotation.management import base


class Command(base.Command):
    help = (
        "Stop a study's work and refuse changes to it, or bring it back. It can still be read and exported."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--undo", action="store_true", help="bring the study back")

    def run(self, **options: Any) -> dict[str, Any]:
        (unarchive if options["undo"] else archive)(study := find_study(options["study"]))
        return {"study": study.slug, "archived": bool(study.archived), "paused": study.paused}

    def describe(self, result: dict[str, Any]) -> str:
        state = "archived" if result["archived"] else "back, and paused" if result["paused"] else "running"
        return f"The study {result['study']} is {state}."
