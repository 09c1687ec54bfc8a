"""Sequential inspection against the paper's plan, in full simulations and in the model of the loop.

    python -m benchmarks.sequential dev.json [--seeds 10] [--runs 200] [--log FILE]

Prints a table of means. Each full simulation is added to the log, and one that is there is not run again.
"""

import argparse
import json
from collections import Counter
from itertools import product
from pathlib import Path
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

from benchmarks.quality_loop import imported, timed

if TYPE_CHECKING:
    from annotation.models import Study

Run = dict[str, Any]

PLANS: dict[str, dict[str, Any]] = {
    "paper": {"sequential": False, "inspect": 0.4},
    "sequential 50%": {"sequential": True, "inspect": 0.5},
    "sequential 100%": {"sequential": True, "inspect": 1},
}
CELLS = list(product(["uniform", "confusable"], PLANS))
COLUMNS = (
    "Errors | Plan | Runs | Inspections | Times the paper's | Expert reviews | Adjudications | Audits "
    "| Final checks | All judgements | Final accuracy, ± its standard error | Estimate | Width | Covered"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seeds", type=int, default=10, help="full simulations of each row")
    parser.add_argument("--runs", type=int, default=200, help="runs of the model for each row")
    parser.add_argument("--log", type=Path, default=Path("sequential.jsonl"))
    options = parser.parse_args()
    with imported(options.file) as study:
        if options.seeds:
            print_table("Full simulations", simulated(study, options.seeds, options.log))
        if options.runs:
            print_table("The model", modelled(study, options.runs))


def simulated(study: "Study", seeds: int, log: Path) -> list[Run]:
    log.touch()
    for seed, (errors, plan) in product(range(seeds), CELLS):
        if not any((run["seed"], run["errors"], run["plan"]) == (seed, errors, plan) for run in logged(log)):
            run = {"errors": errors, "plan": plan} | timed(study, errors=errors, seed=seed, **PLANS[plan])
            with log.open("a") as file:
                print(json.dumps(run), file=file)
    return [run for run in logged(log) if run["seed"] < seeds]


def logged(log: Path) -> list[Run]:
    return [json.loads(line) for line in log.read_text().splitlines()]


def modelled(study: "Study", count: int) -> list[Run]:
    """With the file's labels, and the people whom `simulate` has by default."""
    from annotation.formats.records import ItemRecord
    from qc.exports import labelled_records
    from qc.loop.plan import Plan
    from qc.loop.simulation import model
    from qc.loop.simulation.people import reviewers
    from qc.loop.simulation.running import Scenario
    from qc.stats.stopping import Rule

    question = study.protocol.questions[0]
    finals = (record.final for record in labelled_records(study) if isinstance(record, ItemRecord))
    labels = Counter(final.answers[question.name] for final in finals if final)
    people = (Scenario.annotators, Scenario.accuracy, *reviewers(Scenario.accuracy))
    runs = []
    for seed, (errors, plan) in product(range(count), CELLS):
        setting = model.Setting([labels[value] for value in question.values], *people, errors == "confusable")
        result = model.run(setting, Plan(**PLANS[plan]), Rule(1, 1, 0), seed)
        assert result.estimate
        accuracy = {"final": result.final, **result.estimate._asdict()}
        runs.append({"errors": errors, "plan": plan, "judgements": result.judgements, "accuracy": accuracy})
    return runs


def print_table(title: str, runs: list[Run]) -> None:
    def mean(errors: str, plan: str, level: str) -> float:
        return fmean(
            run["judgements"][level] for run in runs if (run["errors"], run["plan"]) == (errors, plan)
        )

    print(f"\n{title}\n\n| {COLUMNS} |\n" + "|---" * (COLUMNS.count("|") + 1) + "|")
    for errors, plan in CELLS:
        own = [run for run in runs if (run["errors"], run["plan"]) == (errors, plan)]
        found, inspections = [run["accuracy"] for run in own], mean(errors, plan, "inspection")
        finals = [one["final"] for one in found]
        error = stdev(finals) / len(own) ** 0.5 if len(own) > 1 else float("nan")
        cells = [
            *(errors, plan, len(own), f"{inspections:,.0f}"),
            f"{inspections / mean(errors, 'paper', 'inspection'):.3f}",
            *(f"{mean(errors, plan, at):,.0f}" for at in ("expert", "adjudication", "audit", "final_check")),
            f"{fmean(sum(run['judgements'].values()) for run in own):,.0f}",
            f"{fmean(finals):.2%} ± {100 * error:.2f}",
            f"{fmean(one['estimate'] for one in found):.1%}",
            f"{100 * fmean(one['high'] - one['low'] for one in found):.1f}",
            sum(one["low"] <= one["final"] <= one["high"] for one in found),
        ]
        print(f"| {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
