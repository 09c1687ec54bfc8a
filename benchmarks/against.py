"""The cost of import, a cycle and export in this checkout, as a multiple of that in another.

git worktree add ../before COMMIT
python -m benchmarks.against dev.json ../before --database postgresql
"""

import argparse
import os
from functools import partial
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import (
    CLIENTS,
    back_to_back,
    corpus,
    cpu_seconds,
    report_ratio,
    timed_command,
    vendler_cycle,
)
from tests.shared import ROOT


def one_turn(checkout: Path, file: Path, options: argparse.Namespace) -> dict[str, float]:
    with (
        harness.scratch(options.database) as (folder, postgres),
        harness.running_site(folder, postgres, checkout) as (site, server),
    ):
        os.sync()  # Or this turn would wait for the last one's writes.
        imported = timed_command(site, "import", "pairs", file, "--replicas", 3)
        exported = timed_command(site, "export", "pairs", "--format=jsonl", "-o", folder / "out")
        clients = [vendler_cycle(site, "pairs", token) for token in harness.tokens(site, "pairs", CLIENTS)]
        cpu = partial(cpu_seconds, server, postgres)
        cycles = back_to_back(clients, lambda spent: spent < options.seconds, cpu)
    assert not cycles["errors"]
    return {
        "import_seconds": imported["seconds"],
        "import_cpu_seconds": imported["cpu_seconds"],
        "export_seconds": exported["seconds"],
        "export_cpu_seconds": exported["cpu_seconds"],
        "cpu_ms_a_cycle": cycles["cpu_ms_a_cycle"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose pairs are repeated")
    parser.add_argument("others", type=Path, nargs="+", help="the checkouts to compare with")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    checkouts, turns = [ROOT, *(other.resolve() for other in options.others)], []
    with harness.scratch("sqlite") as (folder, _):
        file = harness.write_corpus(folder / "corpus.jsonl", corpus(options.release, options.items, 0.25))
        for number in range(options.turns):
            # They take turns to go first.
            turns.append({one: one_turn(one, file, options) for one in checkouts[:: (-1) ** number]})
    for other in checkouts[1:]:
        for name in turns[0][ROOT]:
            report_ratio(
                f"{name}, over {other.name}", [(turn[ROOT][name], turn[other][name]) for turn in turns]
            )


if __name__ == "__main__":
    main()
