import sys
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.actions.studies import find_study
from annotation.errors import InputError
from annotation.management import base
from learning.arguments import count, seed
from learning.induction.settings import RESTARTS, SWEEP, parse_types


class Command(base.Command):
    help = "Induce event, entity, role and relation types from raw UDS annotations and from studies."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
        add("files", nargs="*", type=Path, metavar="UDS_FILE", help="a raw layer, a zip or a folder of them")
        add("-o", "--output", required=True, type=Path, metavar="FOLDER")
        add("--study", **several, help="studies whose judgements count too")
        add("--text", **several, type=Path, metavar="CONLLU", help="the text that the UDS ids point into")
        add(
            "--types",
            default="",
            metavar="KIND=N,...",
            help=f"such as event=4,role=2; a kind left out gets {SWEEP[0]} to {SWEEP[-1]}, by dev evidence",
        )
        add("--compare", **several, type=Path, metavar="FILE", help="PropBank columns, or id and label rows")
        add(
            "--restarts",
            type=partial(count, most=100),
            default=RESTARTS,
            metavar="N",
            help=f"default {RESTARTS}",
        )
        add("--seed", type=seed, default=0, metavar="N", help="default 0")
        base.add_encoding(parser)

    def run(self, **options: Any) -> dict[str, Any]:
        types = parse_types(options["types"])
        if not options["files"] and not options["study"]:
            raise InputError("Give raw UDS files, studies with --study, or both.")
        if options["study"]:
            base.prepare_database()
        studies = [find_study(slug) for slug in dict.fromkeys(options["study"])]

        from learning.induction import pipeline
        from learning.ontologies.running import answers_of

        logged: set[str] = set()
        with self.progress() as bar:

            def progress(share: float, step: str) -> None:
                bar(share, step)
                # A run takes minutes, and a log has no bar.
                if not sys.stderr.isatty() and options["verbosity"] and step not in logged:
                    logged.add(step)
                    self.stderr.write(f"{share:4.0%} {step}", style_func=str)

            summary = pipeline.run(
                options["output"],
                options["files"],
                text=options["text"],
                studies=answers_of(studies),
                labels=options["compare"],
                types=types,
                seed=options["seed"],
                restarts=options["restarts"],
                encoding=options["encoding"],
                progress=progress,
            )
        return summary | {"report": str(options["output"] / "report.html")}

    def describe(self, result: dict[str, Any]) -> str:
        lines = [f"Warning: {warning}" for warning in result["warnings"]]
        for kind, types in result["types"].items():
            shares = " ".join(f"{found['prior']:.0%}" for found in types)
            lines.append(f"{kind.capitalize()} types: {len(types)} ({shares})")
        lines += [
            f"{row['label']}: F1 {row['f1']:.2f} on {row['split']} (majority: {row['majority_f1']:.2f})"
            for row in result["comparison"]
        ]
        return "\n".join([*lines, f"Open {result['report']}"])
