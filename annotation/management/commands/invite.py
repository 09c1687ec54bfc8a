from typing import Any

from django.core.management import CommandParser

from annotation.actions.people import invite, new_token
from annotation.actions.studies import find_study
from annotation.links import join_url
from annotation.management import base
from annotation.models import Role


class Command(base.Command):
    help = "Add someone to a study, and print their single-use link and an API token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("name")
        parser.add_argument("--role", choices=Role.values, help="default: annotator")

    def run(self, **options: Any) -> dict[str, Any]:
        invited = invite(find_study(options["study"]), options["name"], options["role"])
        return {"link": join_url(invited.secret), "token": new_token(invited.member)}
