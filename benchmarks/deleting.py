"""Deleting a half-answered study, killed once on the way, while an annotator works in another.

python -m benchmarks.deleting dev.json --database sqlite [--items 1000000]
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import latencies, report, timed_command
from tests.support.site import Site

KILLED_AFTER, BETWEEN_ANSWERS = 15, 0.2


def delete(site: Site) -> None:
    process = site.start("vendler", "delete", "large", "--yes")
    time.sleep(KILLED_AFTER)
    site.kill(process)
    report(f"the rest, after a kill at {KILLED_AFTER} s", **timed_command(site, "delete", "large", "--yes"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose pairs are repeated")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--items", type=int, default=1_000_000)
    options = parser.parse_args()
    with (
        harness.scratch(options.database) as (folder, postgres),
        harness.running_site(folder / "site", postgres) as (site, _),
        ThreadPoolExecutor() as pool,
    ):
        for slug, size, answered in (("large", options.items, 0.5), ("other", 20_000, 0)):
            items = harness.corpus(options.release, size, answered)
            site.run("import", slug, harness.write_corpus(folder / "corpus.jsonl", items), "--replicas", 3)
        site.run("archive", "large")
        cycle, waits = harness.vendler_cycle(site, "other", *harness.tokens(site, "other", 1)), []
        deletion = pool.submit(delete, site)
        while not deletion.done():
            began = time.perf_counter()
            cycle()
            waits.append(time.perf_counter() - began)
            time.sleep(BETWEEN_ANSWERS)
        deletion.result()
        report("the annotator", answers=len(waits), **latencies(waits))
        report("the other study", **site.run("status", "other"))


if __name__ == "__main__":
    main()
