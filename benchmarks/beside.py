"""Imports and cycles of Vendler and Label Studio in turns, so that a change in speed falls on both.

python -m benchmarks.beside dev.json ITS_VIRTUAL_ENVIRONMENT --database postgresql
"""

import argparse
import os
from pathlib import Path

from benchmarks import harness, label_studio
from benchmarks.harness import (
    CLIENTS,
    Cycle,
    back_to_back,
    corpus,
    report_ratio,
    timed_command,
    vendler_cycle,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose pairs are repeated")
    parser.add_argument(
        "label_studio", type=Path, help="a virtual environment with label-studio and gunicorn"
    )
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=12)
    options = parser.parse_args()
    with (
        harness.scratch(options.database) as (folder, postgres),
        harness.running_site(folder, postgres) as (site, _),
        label_studio.running(options.label_studio, folder, postgres) as peer,
    ):
        file = harness.write_corpus(folder / "corpus.jsonl", corpus(options.release, options.items))
        their_clients = [peer.new_client() for _ in range(CLIENTS)]

        def rate(clients: list[Cycle]) -> float:
            return back_to_back(clients, lambda spent: spent < options.seconds, float)["cycles_a_second"]

        imports, rates = [], []
        for study in (f"pairs-{turn}" for turn in range(options.turns)):
            os.sync()  # Or each would wait for the disk to finish the other's writing.
            ours = timed_command(site, "import", study, file, "--replicas", 3)["seconds"]
            os.sync()
            imports.append((peer.import_items(corpus(options.release, options.items)), ours))
            os.sync()
            clients = [vendler_cycle(site, study, token) for token in harness.tokens(site, study, CLIENTS)]
            rates.append((rate(clients), rate(their_clients)))
    report_ratio("Seconds an import, Label Studio over Vendler", imports)
    report_ratio("Cycles a second, Vendler over Label Studio", rates)


if __name__ == "__main__":
    main()
