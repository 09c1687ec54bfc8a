"""What a machine that aims inspection, or votes in asking until sure, does to cost and accuracy.

    python -m benchmarks.machine_uses dev.json [--seeds 3]

Prints a table of means over full simulations with confusable errors, in which hard items trouble the
machine and the people alike.
"""

import argparse
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from benchmarks.quality_loop import imported, timed

if TYPE_CHECKING:
    from annotation.models import Study

ACCURACIES = (None, 0.7, 0.9)
UNREVIEWED = {"stages": 1, "inspect": 0, "audit": 0, "final_check": 0}
# Each has the use, the study's settings and the plan's.
DESIGNS: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "Sequential inspection of 25%": ("aim", {}, {"sequential": True, "inspect": 0.25}),
    "Until 95% sure, from 2 people": ("vote", {"certainty": 0.95, "replicas": 5}, UNREVIEWED),
    "Until 95% sure, from 1 person": ("vote", {"least_replicas": 1}, UNREVIEWED),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("| Design | Machine | People's judgements an item | Final accuracy (range) |\n|---|---|---|---|")
    with imported(options.file) as study:
        for title, (use, settings, plan) in DESIGNS.items():
            prepare(study, settings, plan)
            for accuracy in ACCURACIES:
                machine = {"machine": accuracy, "machine_use": [use]} if accuracy else {}
                runs = [
                    timed(study, errors="confusable", seed=seed, **machine) for seed in range(options.seeds)
                ]
                cost = fmean(run["total"] / run["items"] for run in runs)
                finals = [run["accuracy"]["final"] for run in runs]
                right = f"{fmean(finals):.1%} ({min(finals):.1%} to {max(finals):.1%})"
                print(
                    f"| {title} | {f'{accuracy:.0%}' if accuracy else 'None'} | {cost:.2f} | {right} |",
                    flush=True,
                )


def prepare(study: "Study", settings: dict[str, Any], plan: dict[str, Any]) -> None:
    """Each design builds on the one before."""
    from annotation.actions.studies import update_study
    from qc.loop.actions.managing import change_plan

    update_study(study, plan="eder", **settings)
    change_plan(study, **plan)


if __name__ == "__main__":
    main()
