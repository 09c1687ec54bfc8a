"""Imports into Vendler and Label Studio in turns, so that a change in the machine's speed falls on both.

python -m benchmarks.imports dev.json ITS_VIRTUAL_ENVIRONMENT --database postgresql
"""

import argparse
import os
from pathlib import Path
from statistics import median

from benchmarks import harness, label_studio
from benchmarks.harness import corpus, report, timed_command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose pairs are repeated")
    parser.add_argument(
        "label_studio", type=Path, help="a virtual environment with label-studio and gunicorn"
    )
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    with (
        harness.scratch(options.database) as (folder, postgres),
        harness.running_site(folder, postgres) as (site, _),
        label_studio.running(options.label_studio, folder, postgres) as peer,
    ):
        file = harness.write_corpus(folder / "corpus.jsonl", corpus(options.release, options.items))
        ours, theirs = [], []
        for turn in range(options.turns):
            os.sync()  # Or each would wait for the disk to finish the other's writing.
            ours.append(timed_command(site, "import", f"pairs-{turn}", file, "--replicas", 3)["seconds"])
            os.sync()
            theirs.append(peer.import_items(corpus(options.release, options.items)))
            report(f"turn {turn + 1}", vendler=ours[-1], label_studio=theirs[-1])
    report("medians", vendler=median(ours), label_studio=median(theirs), ratio=median(theirs) / median(ours))


if __name__ == "__main__":
    main()
