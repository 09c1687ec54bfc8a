"""What the load benchmarks share: a scratch site, a corpus of any size, and bounded loopback clients."""

import http.client
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from annotation.formats import jsonl
from annotation.formats.eder import reader
from annotation.formats.options import Reading, Writing
from annotation.formats.records import ItemRecord, JudgementRecord
from annotation.formats.sources import open_sources
from annotation.protocols import load_protocol
from tests.shared import ROOT
from tests.support.services import Postgres
from tests.support.site import Site

CLIENTS = 8
PROTOCOL = load_protocol("eder")
ANSWER = {"answers": {"relation": "required argument"}}
# Linux counts a parent's peak memory as its child's, so a small process starts the command that is measured.
METER = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""

# One client's cycle: answer an item and get the next. It raises on any failure.
Cycle = Callable[[], None]


def report(what: str, **figures: Any) -> None:
    shown = {name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps({"what": what, **shown, "load": round(os.getloadavg()[0], 1)}), flush=True)


def report_ratio(what: str, turns: list[tuple[float, float]]) -> None:
    """The medians of both sides, and the median and range of the turns' ratios."""
    over, under = map(median, zip(*turns, strict=True))
    ratios = [a / b for a, b in turns]
    report(what, over=over, under=under, ratio=median(ratios), least=min(ratios), most=max(ratios))


def corpus(release: Path, size: int, answered: float = 0) -> Iterator[ItemRecord]:
    """The EDeR release's pairs, repeated. The share `answered` has three judgements by 100 annotators."""
    with open_sources([release]) as sources:
        pairs = [
            record for record in reader.read(sources, Reading(PROTOCOL)) if isinstance(record, ItemRecord)
        ]
    chance = random.Random(0)
    for number in range(size):
        pair = pairs[number % len(pairs)]
        people = chance.sample(range(100), 3) if chance.random() < answered else []
        yield ItemRecord(
            f"item-{number}",
            [replace(pair.sentences[0], document=f"document-{number // 25}", position=number % 25)],
            pair.spans,
            pair.meta,
            [JudgementRecord(f"annotator-{person}", pair.judgements[0].answers) for person in people],
        )


def write_corpus(path: Path, items: Iterator[ItemRecord]) -> Path:
    with path.open("w", encoding="utf-8") as out:
        jsonl.write(items, out, Writing(PROTOCOL))
    return path


@contextmanager
def scratch(database: str) -> Iterator[tuple[Path, Postgres | None]]:
    with ExitStack() as stack:
        postgres = None
        if database == "postgresql":
            postgres = Postgres()
            stack.callback(postgres.remove)
            postgres.start(durable=True)
        yield Path(stack.enter_context(tempfile.TemporaryDirectory())), postgres


@contextmanager
def running_site(
    folder: Path, postgres: Postgres | None, checkout: Path = ROOT
) -> Iterator[tuple[Site, psutil.Process]]:
    """`vendler serve` with its defaults."""
    folder.mkdir(exist_ok=True)
    site = Site(folder, VENDLER_TICK_SECONDS="10", PYTHONPATH=str(checkout))
    if postgres:
        site.env["DATABASE_URL"] = postgres.url(postgres.new_database())
    site.call("migrate").check_returncode()
    try:
        yield site, psutil.Process(site.serve(workers=2).pid)
    finally:
        site.stop()


def timed_command(site: Site, *arguments: object) -> dict[str, float]:
    """Wall time, CPU time and peak memory of one command, start-up included."""
    began = time.perf_counter()
    command = [sys.executable, "-c", METER, sys.executable, "-m", "vendler", *map(str, arguments)]
    usage = subprocess.check_output(command, env=site.env, cwd=site.folder)
    seconds = time.perf_counter() - began
    cpu_seconds, peak_kb = map(float, usage.split())
    return {"seconds": seconds, "cpu_seconds": cpu_seconds, "peak_mb": peak_kb / 1024}


def tokens(site: Site, study: str, count: int) -> list[str]:
    """As `vendler invite` would give, without starting a process for each."""
    script = (
        "from annotation.actions import people, studies\n"
        f"for n in range({count}): "
        f"print(people.new_token(people.invite(studies.find_study({study!r}), f'annotator-{{n}}').member))"
    )
    return site.call("shell", "--no-imports", "-v0", "-c", script).stdout.split()


def call(port: int, token: str, method: str, path: str, body: Any = None) -> bytes:
    """One request on a new connection."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=900)) as connection:
        headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        reply = connection.getresponse()
        content = reply.read()
    if reply.status >= 300:
        raise OSError(f"{method} {path}: {reply.status} {content[:200]!r}")
    return content


def vendler_cycle(site: Site, study: str, token: str) -> Cycle:
    lease = json.loads(call(site.port, token, "POST", f"/api/v1/studies/{study}/next/"))

    def cycle() -> None:
        nonlocal lease
        reply = call(site.port, token, "POST", f"/api/v1/leases/{lease['lease']}/answer/", ANSWER)
        lease = json.loads(reply)["next"]

    return cycle


def web_processes(server: psutil.Process) -> list[psutil.Process]:
    return [
        process
        for process in (server, *server.children(recursive=True))
        if any(socket.status == psutil.CONN_LISTEN for socket in process.net_connections())
    ]


def cpu_seconds(server: psutil.Process, postgres: Postgres | None) -> float:
    """Of the web processes and the database. Background jobs run meanwhile, but are no part of a cycle."""
    processes = web_processes(server)
    if postgres:
        database = psutil.Process(int((postgres.folder / "data/postmaster.pid").read_text().split()[0]))
        processes += [database, *database.children()]
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def latencies(waits: list[float]) -> dict[str, float]:
    ordered = sorted(waits)
    shares = {"p50_ms": 0.5, "p95_ms": 0.95, "max_ms": 1}
    return {name: 1000 * ordered[int(share * (len(ordered) - 1))] for name, share in shares.items()}


def back_to_back(
    cycles: list[Cycle], going: Callable[[float], bool], cpu: Callable[[], float]
) -> dict[str, Any]:
    """Run each client without think time, while `going(seconds so far)` holds."""
    waits, errors = [], []
    began, cpu_before = time.perf_counter(), cpu()

    def drive(cycle: Cycle) -> None:
        while going((start := time.perf_counter()) - began) and len(errors) < 1000:
            try:
                cycle()
                waits.append(time.perf_counter() - start)
            except OSError as error:
                errors.append(error)

    with ThreadPoolExecutor(len(cycles)) as pool:
        list(pool.map(drive, cycles))
    return {
        "cycles_a_second": len(waits) / (time.perf_counter() - began),
        "cpu_ms_a_cycle": 1000 * (cpu() - cpu_before) / len(waits),
        **latencies(waits),
        "errors": len(errors),
    }
