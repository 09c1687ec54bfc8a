from typing import Any

from django.core.management import CommandParser

from annotation.actions.people import find_member
from annotation.actions.setting_aside import cautions, find_import, imports_of, set_aside
from annotation.actions.studies import find_study
from annotation.errors import InputError
from annotation.management import base
from annotation.queue.counts import study_status


class Command(base.Command):
    help = "Set aside a whole import or one member's imported labels. With no option, list the imports."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--import", type=int, metavar="N", help="the import's number, as listed")
        what.add_argument("--member", metavar="NAME", help="whose imported labels")
        parser.add_argument("--undo", action="store_true", help="bring them back")

    def run(self, **options: Any) -> dict[str, Any]:
        study, number, name = find_study(options["study"]), options["import"], options["member"]
        if (number, name) != (None, None):
            subject = find_member(study, name) if number is None else find_import(study, number)
            with self.progress() as progress:
                set_aside(subject, not options["undo"], lambda share: progress(share, "Working"))
        elif options["undo"]:
            raise InputError("Say what to bring back, with --import or --member.")
        imports = imports_of(study).values("id", "files", "items", "repeated", "judgements", "set_aside")
        members = study.members.filter(set_aside=True).order_by("name").values_list("name", flat=True)
        warnings = [] if number is None else cautions(find_import(study, number))
        listed = {"imports": list(imports), "members": list(members), "warnings": warnings}
        return study_status(study) | listed

    def describe(self, result: dict[str, Any]) -> str:
        lines = [
            f"Import {one['id']}: {', '.join(one['files']):.60}, {one['items']:,} items, "
            f"{one['judgements']:,} judgements{' (set aside)' * one['set_aside']}"
            for one in result["imports"]
        ]
        lines += [f"The imported labels of {name} are set aside." for name in result["members"]]
        lines += [f"Warning: {warning}" for warning in result["warnings"]]
        return "\n".join([*lines, "In use: {items:,} items, {judgements:,} judgements".format(**result)])
