from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import check_certainty, check_replicas
from annotation.errors import InputError
from annotation.management import base
from annotation.models import Study
from annotation.models.studies import ADAPTIVE_REPLICAS
from qc.agreement.management.commands.agreement import file_source
from qc.stats.options import TableOptions
from qc.stats.stopping import Rule

CERTAINTY = 0.95


class Command(base.Command):
    help = (
        "What asking until sure would have cost and given, on a table of recorded answers with the columns "
        "item, annotator, value and gold."
    )
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add, least = parser.add_argument, Study().least_replicas
        add("table", type=Path, metavar="TABLE")
        add("--certainty", type=float, default=CERTAINTY, metavar="P", help="stop at this (%(default)s)")
        add(
            "--replicas",
            type=int,
            default=ADAPTIVE_REPLICAS,
            metavar="N",
            help="the most answers that an item gets (%(default)s)",
        )
        add("--least", type=int, default=least, metavar="N", help="the fewest that it gets (%(default)s)")
        add("--seed", type=int, default=0, metavar="N", help="for the order of each item's answers (0)")
        add("--column", action="append", default=[], metavar="NAME=HEADER", help="as in annotator=WorkerId")
        add("--missing", action="append", metavar="A,B", help="all marks for no answer: --missing=-,None,99")
        add("--no-missing", action="store_true", help="only an empty cell is no answer")
        base.add_encoding(parser)

    def run(self, **options: Any) -> dict[str, Any]:
        from qc.stats.missing import Marks
        from qc.stats.recorded import COLUMNS, read_recorded
        from qc.stats.replay import replay

        least, most = options["least"], options["replicas"]
        check_replicas(least)
        check_replicas(most)
        # Unlike a study, it may be held to one answer an item, as a baseline.
        check_certainty(options["certainty"], max(most, 2))
        headers = {name.strip(): header for name, _, header in (c.partition("=") for c in options["column"])}
        if not (headers.keys() <= set(COLUMNS) and all(headers.values())):
            raise InputError(f"--column takes NAME=HEADER, where NAME is one of {', '.join(COLUMNS)}.")
        missing = options["missing"] and ",".join(options["missing"])
        marks = Marks(TableOptions(missing=missing, no_missing=options["no_missing"]).marks)
        table = read_recorded(file_source(options["table"], options["encoding"]), headers, marks)
        rule = Rule(min(least, most), most, options["certainty"])
        figures = replay(table.answers, table.gold, rule, options["seed"])
        return figures | {"rule": rule._asdict(), "warnings": table.warnings}

    def describe(self, result: dict[str, Any]) -> str:
        def row(name: str, prefix: str) -> str:
            right = f", {result[prefix + 'accuracy']:.1%} right" if result["scored"] else ""
            return f"{name}: {result[prefix + 'judgements_per_item']:.2f} answers an item{right}"

        rule = result["rule"]
        lines = [
            f"Items: {result['items']:,}, of which {result['scored']:,} have gold",
            row(f"Asking until {rule['certainty']:.1%} certain", ""),
            row(f"The majority of up to {rule['most']}", "majority_"),
            f"Items that stayed uncertain: {result['uncertain']:,}",
            f"Mean certainty: {result['mean_certainty']:.1%}. It is not accuracy: people share mistakes.",
        ]
        return "\n".join([*lines, *(f"Warning: {warning}" for warning in result["warnings"])])
