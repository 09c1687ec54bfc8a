"""Processor time of a cycle with a certainty, and of one in order, against a fixed quota. On SQLite.

python -m benchmarks.replication dev.json

Requests go to the WSGI application in this process. The job that refits and decides is timed apart, and
charged to the cycles that one core serves while the job rests.
"""

import argparse
import io
import json
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any
from wsgiref.util import setup_testing_defaults

import django

from annotation.formats.records import ItemRecord, JudgementRecord, Report
from benchmarks import harness

TURNS, CYCLES, REFIT_EVERY, CLIENTS, ACCURACY = 9, 400, 3, 8, 0.85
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


def client(application: Callable[..., Any], slug: str, token: str) -> Iterator[None]:
    """Each step is one cycle."""

    def post(path: str, body: Any) -> Any:
        data = json.dumps(body).encode()
        request = {
            "REQUEST_METHOD": "POST",
            "PATH_INFO": f"/api/v1/{path}/",
            "HTTP_AUTHORIZATION": f"Token {token}",
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(data)),
            "wsgi.input": io.BytesIO(data),
        }
        setup_testing_defaults(request)
        return json.loads(b"".join(application(request, lambda *_: None)))

    lease = post(f"studies/{slug}/next", {})
    while True:
        lease = post(f"leases/{lease['lease']}/answer", {"answers": answer(lease["item"]["id"])})["next"]
        yield


def measure(release: Path, size: int) -> None:
    from django.core.wsgi import get_wsgi_application

    from annotation.actions import people
    from annotation.actions.studies import create_study
    from annotation.importing.intake import store_records
    from qc.loop import replication

    application, studies, clients = get_wsgi_application(), {}, {}
    for slug, settings in STUDIES.items():
        study = studies[slug] = create_study(slug, harness.PROTOCOL, **settings)
        store_records(study, ["corpus"], [items(release, size)], Report())
        tokens = (people.new_token(people.invite(study, f"annotator-{n}").member) for n in range(CLIENTS))
        clients[slug] = [client(application, slug, token) for token in tokens]
    replication.decide_all(studies["certainty"])
    cycles: dict[str, list[float]] = {slug: [] for slug in STUDIES}
    refits = []
    for turn in range(1, TURNS + 1):
        for slug, own in clients.items():
            began = time.process_time()
            for number in range(CYCLES):
                next(own[number % CLIENTS])
            cycles[slug].append(1000 * (time.process_time() - began) / CYCLES)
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
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(VENDLER_DATA=folder, DATABASE_URL="", DJANGO_SETTINGS_MODULE="vendler.settings")
        django.setup()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        measure(options.release, options.items)


if __name__ == "__main__":
    main()
