from typing import Any

from django.core.management import CommandParser

from annotation.actions.machines import add_machine, mark
from annotation.actions.people import find_member, new_token
from annotation.actions.studies import find_study
from annotation.management import base


class Command(base.Command):
    help = "Add a machine to a study and print its API token, or mark a member as a machine."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument("name")
        how = parser.add_mutually_exclusive_group()
        how.add_argument("--mark", action="store_true", help="the member of this name is a machine")
        how.add_argument("--undo", action="store_true", help="the marked member is a person after all")

    def run(self, **options: Any) -> dict[str, Any]:
        study = find_study(options["study"])
        if options["mark"] or options["undo"]:
            mark(member := find_member(study, options["name"]), options["mark"])
            return {"name": member.name, "machine": member.is_machine}
        member = add_machine(study, options["name"])
        return {"name": member.name, "machine": True, "token": new_token(member)}

    def describe(self, result: dict[str, Any]) -> str:
        said = f"{result['name']} is {'a machine' if result['machine'] else 'a person'}."
        return f"{said}\ntoken: {result['token']}" if "token" in result else said
