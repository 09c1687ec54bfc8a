"""Simulate the `eder` plan on a labelled file, with 13 annotators at 90% and a careless one.

    python benchmarks/quality_loop.py dev.json --seeds 0 1 2 [--items 11852] [--errors confusable]

Prints one JSON line for each seed. With --items, the file's items are repeated up to that number.
"""

import argparse
import gc
import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import django

if TYPE_CHECKING:
    from annotation.models import Study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--items", type=int)
    parser.add_argument("--errors", default="uniform")
    options = parser.parse_args()
    with imported(options.file, options.items) as study:
        for seed in options.seeds:
            print(json.dumps(timed(study, careless=1, errors=options.errors, seed=seed)), flush=True)


@contextmanager
def imported(file: Path, size: int | None = None) -> Iterator["Study"]:
    """The file as a study on a site of its own, with its items repeated up to `size`."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="vendler.settings", VENDLER_DATA=folder, DATABASE_URL="", REDIS_URL=""
        )
        django.setup()
        from annotation.actions.imports import import_files
        from annotation.actions.studies import find_study
        from annotation.formats.records import ItemRecord, Report
        from annotation.importing.intake import store_records
        from annotation.management.base import prepare_database
        from annotation.records import StudyRecords
        from annotation.sql import bulk

        prepare_database()
        import_files("source", [file])
        study = find_study("source")
        if size:
            items = [record for record in StudyRecords(study).stream() if isinstance(record, ItemRecord)]
            copies = (replace(item, key=f"{n}:{item.key}") for n in count() for item in items)
            store_records(study, [], bulk.chunks(islice(copies, max(size - len(items), 0))), Report())
        gc.freeze()  # As commands do.
        gc.set_threshold(50_000)
        yield study


def timed(study: "Study", **scenario: Any) -> dict[str, Any]:
    from qc.loop.simulation.running import Scenario, simulate

    wall, cpu = time.perf_counter(), time.process_time()
    result = simulate(study, Scenario(**scenario))
    times = {"wall": round(time.perf_counter() - wall, 1), "cpu": round(time.process_time() - cpu, 1)}
    return {"seed": scenario["seed"], **times, **result}


if __name__ == "__main__":
    main()
