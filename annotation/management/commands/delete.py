from typing import Any

from django.core.management import CommandParser

from annotation.actions.archiving import check_deletable, delete_study
from annotation.actions.studies import find_study
from annotation.errors import InputError
from annotation.management import base


class Command(base.Command):
    help = "Delete an archived study for good, with all its rows and files. If it is killed, run it again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("--yes", action="store_true", help="confirm; without it nothing is deleted")

    def run(self, **options: Any) -> dict[str, Any]:
        study = find_study(options["study"], even_in_deletion=options["yes"])
        if not options["yes"]:
            check_deletable(study)
            raise InputError(
                f"This would delete {study.items.count():,} items and all their judgements for good. To keep "
                f"a copy, run `vendler export {study.slug} --format jsonl --names -o {study.slug}.jsonl`. "
                "Then add --yes."
            )
        with self.progress() as progress:
            delete_study(study, progress)
        return {"deleted": study.slug}

    def describe(self, result: dict[str, Any]) -> str:
        return f"The study {result['deleted']} is deleted."
