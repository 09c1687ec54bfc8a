"""Agreement statistics beside `krippendorff` and crowd-kit, on simulated answers.

    pip install --target /tmp/peers --no-deps crowd-kit
    pip install --target /tmp/peers pandas attrs tqdm nltk
    PYTHONPATH=/tmp/peers python -m benchmarks.agreement

Exits with 1 when a target is missed.
"""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import krippendorff
import numpy as np

from qc.stats.aggregation import by_dawid_skene, by_majority
from qc.stats.alpha import alpha
from qc.stats.collecting import table_of
from qc.stats.report import report
from qc.stats.scales import Scale
from qc.stats.table import Ints, Responses

DRAWS = 1000
ANSWERS = 3


class Timed(NamedTuple):
    result: Any
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:.3f} s ({self.cpu:.3f} s CPU)"


def timed(work: Callable[[], Any], repeats: int = 1) -> Timed:
    """The run with the median CPU time."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        runs.append(Timed(work(), time.perf_counter() - wall, time.process_time() - cpu))
    return sorted(runs, key=lambda run: run.cpu)[repeats // 2]


def simulate(items: int, annotators: int, scale: Scale) -> tuple[Responses, Ints]:
    """Three people an item, each right 45% to 95% of the time and otherwise wrong at random."""
    rng, values = np.random.default_rng(0), len(scale.values)
    truth = rng.choice(values, items, p=np.arange(1, values + 1) / (values * (values + 1) / 2))
    item = np.repeat(np.arange(items), ANSWERS)
    steps = rng.integers(1, annotators // ANSWERS, (items, ANSWERS))
    annotator = ((rng.integers(annotators, size=(items, 1)) + steps.cumsum(axis=1)) % annotators).ravel()
    right = rng.random(len(item)) < rng.uniform(0.45, 0.95, annotators)[annotator]
    value = np.where(right, truth[item], (truth[item] + rng.integers(1, values, len(item))) % values)
    return Responses(scale, item, annotator, value, rng.random(len(item))), truth


def bootstrap(responses: Responses) -> bool:
    counts, level = responses.counts().toarray(), responses.scale.level
    assert level != "revision"

    def loop() -> list[float]:
        rng = np.random.default_rng(0)
        draws = (counts[rng.integers(len(counts), size=len(counts))] for _ in range(DRAWS))
        return [krippendorff.alpha(value_counts=drawn, level_of_measurement=level) for drawn in draws]

    ours, theirs = timed(lambda: alpha(responses.counts(), responses.scale, DRAWS), 5), timed(loop)
    low, high = np.quantile(theirs.result, [0.025, 0.975])
    print(f"Alpha and {DRAWS:,} draws, {level}")
    print(f"  Vendler       {ours}, interval {ours.result.low:.4f} to {ours.result.high:.4f}")
    print(f"  krippendorff  {theirs}, interval {low:.4f} to {high:.4f}")
    return verdict(f"{theirs.cpu / ours.cpu:.0f} times faster; target 50", theirs.cpu >= 50 * ours.cpu)


def annotator_model(responses: Responses, truth: Ints) -> bool:
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    warnings.filterwarnings("ignore", module="crowdkit")
    frame = pd.DataFrame({"task": responses.item, "worker": responses.annotator, "label": responses.value})
    ours = timed(lambda: by_dawid_skene(responses).value, 5)
    theirs = timed(lambda: DawidSkene().fit_predict(frame).sort_index().to_numpy(), 3)
    accuracy, their_accuracy = ((run.result == truth).mean() for run in (ours, theirs))
    print(f"Dawid-Skene (the majority's accuracy is {(by_majority(responses).value == truth).mean():.4f})")
    print(f"  Vendler    {ours}, accuracy {accuracy:.4f}")
    print(f"  crowd-kit  {theirs}, accuracy {their_accuracy:.4f}")
    met = theirs.cpu >= 10 * ours.cpu and accuracy >= their_accuracy - 0.001
    return verdict(f"{theirs.cpu / ours.cpu:.0f} times faster; target 10, at equal accuracy", met)


def whole_report(items: int, annotators: int, scale: Scale) -> tuple[Timed, float]:
    """From rows to every figure. Runs in a process of its own, whose peak memory is the measure."""
    r, _ = simulate(items, annotators, scale)
    rows = (
        (f"item-{item}", int(annotator), scale.name, int(value), int(5 * ridit) + 1)
        for item, annotator, value, ridit in zip(r.item, r.annotator, r.value, r.ridit, strict=True)
    )
    run = timed(lambda: report(table_of(rows, [scale]), DRAWS)["answers"])
    return run, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def growth(scale: Scale) -> bool:
    print(f"The whole report, {len(scale.values)} {scale.level} values")
    runs = []
    for items, annotators in ((30_000, 300), (300_000, 1000)):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            run, megabytes = pool.apply(whole_report, (items, annotators, scale))
        print(f"  {items:>7,} items, {annotators:>5,} annotators  {run}, peak {megabytes:.0f} MB")
        runs.append(run)
    ratio = runs[1].cpu / runs[0].cpu
    return verdict(
        f"{ratio:.1f} times the time for 10 times the items; under 500 MB", ratio < 15 and megabytes < 500
    )


def verdict(text: str, met: bool) -> bool:
    print(f"  {'met' if met else 'MISSED'}: {text}", flush=True)
    return met


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter).parse_args()
    nominal = Scale("relation", tuple(range(4)))
    # First, since a child's peak memory starts from its parent's.
    met = [growth(nominal), growth(Scale("duration", tuple(range(12)), "ordinal"))]
    responses, truth = simulate(30_000, 300, nominal)
    met += [annotator_model(responses, truth), bootstrap(responses)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
