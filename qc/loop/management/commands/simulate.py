from argparse import BooleanOptionalAction
from dataclasses import fields
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.errors import InputError
from annotation.management import base
from annotation.models import Level, Role
from qc.loop.review import guidance
from qc.loop.simulation.running import MACHINE_USES, Scenario, simulate


class Command(base.Command):
    help = "Try a quality plan on simulated people, with the study's labels as the truth."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study")
        add("--annotators", type=int, default=Scenario.annotators, metavar="N", help="default: %(default)s")
        add("--accuracy", type=float, default=Scenario.accuracy, metavar="A", help="default: %(default)s")
        add("--careless", type=int, default=0, metavar="N", help="more annotators, who answer at random")
        add(
            "--inspect", type=float, metavar="SHARE", help="the share that is inspected (default: the plan's)"
        )
        add(
            "--sequential",
            action=BooleanOptionalAction,
            help="ask one inspector, and more only after a disagreement (default: as the plan says)",
        )
        add("--guided", action="store_true", help="aim part of the inspection at likely mistakes")
        add(
            "--errors",
            choices=["uniform", "confusable"],
            default=Scenario.errors,
            help="default: %(default)s",
        )
        add("--machine", type=float, metavar="A", help="add a machine that is right this often")
        use_help = "let it aim inspection, or vote in asking until sure; give it twice for both"
        add("--machine-use", choices=list(MACHINE_USES), action="append", default=[], help=use_help)
        add("--seed", type=int, default=Scenario.seed, metavar="N")

    def run(self, **options: Any) -> dict[str, Any]:
        scenario = Scenario(**{field.name: options[field.name] for field in fields(Scenario)})
        if scenario.guided and not guidance.rankers:
            raise InputError("--guided needs a ranker, and none is installed.")
        with self.progress() as progress:
            return simulate(find_study(options["study"]), scenario, progress)

    def describe(self, result: dict[str, Any]) -> str:
        spent, found = result["judgements"], result["accuracy"]
        removed = [one["name"] for one in result["removed"]]
        estimate = "none, since no final check took place"
        if found["estimate"] is not None:
            estimate = "{estimate:7.1%}  (95% interval {low:.1%} to {high:.1%})".format(**found)
        lines = [
            f"Judgements for {result['items']:,} items",
            *(f"  {Level(level).label:<14}{count:7,}" for level, count in spent.items()),
            f"  {'All':<14}{sum(spent.values()):7,}  ({sum(spent.values()) / result['items']:.2f} an item)",
            "Given by",
            *(f"  {Role(role).label + 's':<14}{count:7,}" for role, count in result["by_role"].items()),
            "Accuracy",
            f"  {'First pass':<14}{found['first_pass']:7.1%}",
            f"  {'Final labels':<14}{found['final']:7.1%}",
            f"  {'Estimated':<14}{estimate}",
            f"Removed: {', '.join(removed) or 'nobody'}",
        ]
        return "\n".join(lines)
