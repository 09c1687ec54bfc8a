"""Processor time of a cycle with a certainty, and of one in order, against a fixed quota. On SQLite.

python -m benchmarks.replication dev.json

Requests go to the WSGI application in this process. The job that refits and decides is timed apart, and
charged to the cycles that one core serves while the job rests.
"""

import argparse
import random
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from annotation.formats.records import ItemRecord, JudgementRecord, Report
from benchmarks import harness, in_process

TURNS, CYCLES, REFIT_EVERY, ACCURACY = 150, 40, 50, 0.85
LABELS = ("required argument", "optional argument")
STUDIES: dict[str, dict[str, Any]] = {
    "fixed": {"replicas": 3},
    "certainty": {"replicas": 10, "certainty": 0.95},
    "in-order": {"replicas": 3, "in_order": True},
}
chance = random.Random(0)


def answer(truth: int) -> dict[str, str]:
    return {"relation": LABELS[(truth + (chance.random() > ACCURACY)) % 2]}


def items(release: Path, size: int) -> Iterator[ItemRecord]:
    """Every second one has three answers, by 100 people."""
    for number, item in enumerate(harness.corpus(release, size)):
        people, truth = chance.sample(range(100), number % 2 * 3), chance.randrange(2)
        item.judgements = [JudgementRecord(f"earlier-{person}", answer(truth)) for person in people]
        yield item


def measure(release: Path, size: int) -> None:
    from annotation.actions.studies import create_study
    from annotation.importing.intake import store_records
    from qc.loop import replication

    studies, clients = {}, {}
    for slug, settings in STUDIES.items():
        study = studies[slug] = create_study(slug, harness.PROTOCOL, **settings)
        store_records(study, ["corpus"], [items(release, size)], Report())
        clients[slug] = in_process.Clients(study, lambda item: answer(item["id"]))
    replication.decide_all(studies["certainty"])
    cycles: dict[str, list[float]] = {slug: [] for slug in STUDIES}
    refits = []
    for turn in range(1, TURNS + 1):
        for slug, own in clients.items():
            cycles[slug].append(own.milliseconds_a_cycle(CYCLES))
        if turn % REFIT_EVERY == 0:
            began = time.process_time()
            replication.decide_all(studies["certainty"])
            refits.append(time.process_time() - began)
    rest = replication.rest(studies["certainty"])
    harness.report("refit", cpu_seconds=median(refits), most=max(refits), rest_seconds=rest)
    cycles["certainty and refits"] = [ms * (1 + median(refits) / rest) for ms in cycles["certainty"]]
    fixed = cycles.pop("fixed")
    for name, own_times in cycles.items():
        harness.report_ratio(f"{name} against fixed, ms a cycle", list(zip(own_times, fixed, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose pairs are repeated")
    parser.add_argument("--items", type=int, default=100_000)
    options = parser.parse_args()
    with in_process.site():
        measure(options.release, options.items)


if __name__ == "__main__":
    main()
