from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.management import base
from annotation.queue.counts import study_status


class Command(base.Command):
    help = "Count a study's items, judgements and open slots."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")

    def run(self, **options: Any) -> dict[str, Any]:
        return study_status(find_study(options["study"]))

    def describe(self, result: dict[str, Any]) -> str:
        return "{items:,} items, {judgements:,} judgements, {open_slots:,} open slots".format(**result)
