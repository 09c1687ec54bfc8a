"""Import, eight clients back to back, and export. Then 1,000 annotators, or clients beside a long job.

python -m benchmarks.load dev.json --database postgresql
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import harness
from benchmarks.harness import (
    CLIENTS,
    Cycle,
    back_to_back,
    corpus,
    cpu_seconds,
    report,
    timed_command,
    vendler_cycle,
)
from tests.support.services import Postgres
from tests.support.site import Site

ANNOTATORS = 1000
THINK_SECONDS = 10


def measure_vendler(options: argparse.Namespace, folder: Path, postgres: Postgres | None) -> None:
    file = harness.write_corpus(folder / "corpus.jsonl", corpus(options.release, options.items))
    with harness.running_site(folder, postgres) as (site, server):
        report("Vendler: import", **timed_command(site, "import", "pairs", file, "--replicas", 3))
        cycles = [vendler_cycle(site, "pairs", token) for token in harness.tokens(site, "pairs", CLIENTS)]
        cpu = partial(cpu_seconds, server, postgres)
        report("Vendler: cycles", **back_to_back(cycles, lambda spent: spent < options.seconds, cpu))
        report(
            "Vendler: export",
            **timed_command(site, "export", "pairs", "--format=jsonl", "-o", folder / "out"),
        )
        if postgres:
            many_annotators(site, options.seconds)
        else:
            harness.write_corpus(file, corpus(options.release, options.items, answered=0.5))
            for command in (("import", "second", file, "--replicas", 3), ("train", "second")):
                during = beside(site.start("vendler", *command), cycles[:2], cpu)
                report(f"Vendler: two clients during `vendler {command[0]}`", **during)
        largest = max(process.memory_info().rss for process in harness.web_processes(server))
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "vendler", "--help"], stdout=subprocess.DEVNULL, check=True)
        report("Vendler: size", web_process_mb=largest / 2**20, help_seconds=time.perf_counter() - began)


def beside(command: subprocess.Popen[bytes], cycles: list[Cycle], cpu: Callable[[], float]) -> dict[str, Any]:
    began = time.perf_counter()
    figures = back_to_back(cycles, lambda spent: command.poll() is None and spent < 600, cpu)
    assert command.poll() == 0, command.args
    return {"seconds": time.perf_counter() - began, **figures}


def many_annotators(site: Site, seconds: float) -> None:
    """Waits are counted from when an answer was due, so a slow server cannot hide a queue."""
    cycles = [vendler_cycle(site, "pairs", token) for token in harness.tokens(site, "pairs", ANNOTATORS)]
    began, gap = time.perf_counter(), THINK_SECONDS / ANNOTATORS

    def answer(number: int) -> float:
        cycles[number % ANNOTATORS]()
        return time.perf_counter() - began - number * gap

    with ThreadPoolExecutor(200) as pool:
        answers = []
        for number in range(int(seconds / gap)):
            time.sleep(max(began + number * gap - time.perf_counter(), 0))
            answers.append(pool.submit(answer, number))
    waits = [done.result() for done in answers if not done.exception()]
    report("Vendler: 1,000 annotators", **harness.latencies(waits), errors=len(answers) - len(waits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose pairs are repeated")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    with harness.scratch(options.database) as (folder, postgres):
        measure_vendler(options, folder, postgres)


if __name__ == "__main__":
    main()
