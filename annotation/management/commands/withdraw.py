from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.actions.withdrawal import restore_items, with_keys, withdraw_items
from annotation.management import base


class Command(base.Command):
    help = "Take items out of the queue, the statistics and the exports, or put them back. Their rows stay."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study")
        parser.add_argument(
            "keys", nargs="+", metavar="KEY", help="as the exports and an item's page give it"
        )
        parser.add_argument("--undo", action="store_true", help="restore the items")

    def run(self, **options: Any) -> dict[str, Any]:
        study, change = find_study(options["study"]), restore_items if options["undo"] else withdraw_items
        return {"items": change(study, with_keys(study, options["keys"])), "withdrawn": not options["undo"]}

    def describe(self, result: dict[str, Any]) -> str:
        count = result["items"]
        return f"{'Withdrew' if result['withdrawn'] else 'Restored'} {count:,} item{'s' * (count != 1)}."
