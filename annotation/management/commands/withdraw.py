from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.actions.withdrawal import abandoned, restore_items, with_keys, withdraw_items
from annotation.management import base
from annotation.sql import bulk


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
        changed = change(study, ids := with_keys(study, options["keys"]))
        aside = abandoned(study.items.filter(pk__in=bulk.ids(ids))).count()
        return {"items": changed, "withdrawn": not options["undo"], "set_aside": aside}

    def describe(self, result: dict[str, Any]) -> str:
        count = result["items"]
        said = f"{'Withdrew' if result['withdrawn'] else 'Restored'} {count:,} item{'s' * (count != 1)}."
        return said + f" Out until their import is brought back: {result['set_aside']:,}." * bool(
            result["set_aside"]
        )
