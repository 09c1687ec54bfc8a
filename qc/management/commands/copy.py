from typing import Any

from django.core.management import CommandParser

from annotation.actions.imports import LABEL_USES
from annotation.actions.studies import find_study
from annotation.management import base
from annotation.protocols import load_protocol
from qc.rounds.actions import copy_study


class Command(base.Command):
    help = (
        "Make a study's next round: its items, gold, guidelines and plan, with the same or another protocol."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study")
        add("new", metavar="NEW", help="the short name of the copy")
        add("--protocol", help="a built-in protocol or a protocol file; default: the study's")
        labels_help = "keep the judgements and the gold, only the gold (default), or neither"
        add("--labels", choices=LABEL_USES, default="gold", help=labels_help)
        add("--members", action="store_true", help="keep the invited members; managers always stay")

    def run(self, **options: Any) -> dict[str, Any]:
        source = find_study(options["study"])
        protocol = load_protocol(options["protocol"]) if options["protocol"] else None
        with self.progress() as progress:
            copied = copy_study(
                source, options["new"], protocol, options["labels"], options["members"], progress
            )
        return copied.as_json()

    def describe(self, result: dict[str, Any]) -> str:
        lines = [f"{count:>9,}  {name}" for name, count in result["counts"]]
        lines += [f"Warning: {warning}" for warning in result["warnings"]]
        return "\n".join(
            [*lines, f"Copied {result['items']:,} items and {result['judgements']:,} judgements."]
        )
