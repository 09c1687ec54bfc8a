"""The Quality pages and the advance job in a large study under the `eder` plan, on SQLite.

python -m benchmarks.loop_scale dev.json --items 1000000 [--keep FOLDER] [--commands]

Half the items have an annotation. Half the lots have been through review, and the others wait for three
inspectors. A folder that is kept holds that study, and a second run only measures it. With --commands it
measures `vendler report` and the dataset export instead.
"""

import argparse
import os
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import django

from benchmarks import harness

PAGES = [
    "quality/",
    "quality/plan/",
    "quality/gold/",
    "quality/report/",
    "quality/inbox/",
    "items/",
    "items/1/",
]
TEAM = {"inspection": ("inspector", 3), "expert": ("expert", 1), "audit": ("manager", 1)}


@contextmanager
def timed(what: str) -> Iterator[None]:
    """Meanwhile another connection asks for the write lock 20 times a second, and writes nothing."""
    from django.db import connection

    waits, stopped, file = [0.0], threading.Event(), connection.settings_dict["NAME"]

    def knock() -> None:
        with closing(sqlite3.connect(file, timeout=900)) as other:
            while not stopped.wait(0.05):
                asked = time.perf_counter()
                other.executescript("BEGIN IMMEDIATE; ROLLBACK")
                waits.append(time.perf_counter() - asked)

    (writer := threading.Thread(target=knock, daemon=True)).start()
    wall, cpu = time.perf_counter(), time.thread_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.thread_time() - cpu
    stopped.set()
    writer.join()
    harness.report(what, seconds=wall, cpu_seconds=cpu, longest_wait=max(waits))


def build(release: Path, size: int) -> None:
    from annotation.actions.studies import create_study
    from annotation.formats.records import Report
    from annotation.importing.intake import store_records
    from annotation.sql import bulk
    from qc.loop.actions.managing import change_plan
    from qc.loop.scheduling.advance import advance
    from tests.support.studies import add_member

    study = create_study("pairs", harness.PROTOCOL, plan="eder")
    change_plan(study, test_items=0)
    items = (replace(item, judgements=item.judgements[:1]) for item in harness.corpus(release, size, 0.5))
    store_records(study, [], bulk.chunks(items), Report())
    team = {level: [add_member(study, role).pk for _ in range(n)] for level, (role, n) in TEAM.items()}
    add_member(study, name="newcomer")
    with timed("first advance"):
        advance(study)
    middle = study.lots.order_by("pk")[study.lots.count() // 2]
    for level, reviewers in team.items():
        agree(study, level, reviewers, middle.pk)
        with timed(f"advance after half the lots' {level}"):
            advance(study)


def agree(study: Any, level: str, reviewers: list[int], before_lot: int) -> None:
    """Store reviews that repeat the annotation, as an import would: the queue would take an hour."""
    from django.db import transaction
    from django.db.models import TextField
    from django.db.models.functions import Cast

    from annotation.models import Judgement
    from annotation.sql import bulk

    slots = study.slots.filter(level=level, state="open", item__judgements__entry__lot__lt=before_lot)
    rows, turns = [], Counter[int]()
    for item, answers in slots.values_list("item", Cast("item__judgements__answers", TextField())):
        rows.append((item, reviewers[turns[item]], answers))
        turns[item] += 1
    with transaction.atomic():
        slots.update(state="done")
        bulk.append(Judgement, ["item_id", "member_id", "answers"], rows, study_id=study.pk, level=level)
    study.summaries.all().delete()  # So that the next advance looks at every lot.


def measure() -> None:
    from annotation import summaries
    from annotation.actions.studies import find_study
    from qc.loop.scheduling.advance import advance
    from tests.support.studies import answer_next, signed_in

    study = find_study("pairs")
    study.summaries.all().delete()
    with timed("advance over the whole study"):
        advance(study)
    for member in study.members.filter(role__in=["annotator", "inspector"], origin="invited"):
        for _ in range(50):
            answer_next(member)
    with timed("advance after 200 answers"):
        advance(study)
    with timed("the dashboard's agreement figures, a job"):
        summaries.refresh(study, "quality")
    browser = signed_in(study.members.get(role="manager"))
    get = partial(browser.get, headers={"Host": "localhost"})
    get("/")  # Loads the code, as a running server has.
    for page in PAGES:
        with timed(f"page /{page}"):
            assert get(f"/studies/pairs/{page}").status_code == 200


def measure_commands(folder: Path) -> None:
    from tests.support.site import Site

    site = Site(folder, VENDLER_DATA=os.environ["VENDLER_DATA"])
    for command in ("report pairs --paper paper", "export pairs --format dataset -o dataset"):
        harness.report(f"vendler {command}", **harness.timed_command(site, *command.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose pairs are repeated")
    parser.add_argument("--items", type=int, default=50_000)
    parser.add_argument("--keep", type=Path, help="a data folder to make, or to use again")
    parser.add_argument("--commands", action="store_true", help="measure the report and the dataset export")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = str(options.keep or scratch)
        os.environ.update(
            DJANGO_SETTINGS_MODULE="vendler.settings", VENDLER_DATA=folder, DATABASE_URL="", REDIS_URL=""
        )
        django.setup()
        from annotation.management.base import prepare_database
        from annotation.models import Study

        prepare_database()
        if not Study.objects.exists():
            build(options.release, options.items)
        measure_commands(Path(scratch)) if options.commands else measure()


if __name__ == "__main__":
    main()
