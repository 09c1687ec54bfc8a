"""The cost of import, export, a cycle and the manager's pages in two half-answered studies.

python -m benchmarks.scale dev.json --database sqlite
"""

import argparse
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import httpx

from benchmarks import harness
from benchmarks.harness import back_to_back, cpu_seconds, report, timed_command
from tests.support.site import Site

PAGES = [
    *("", "items/", "items/?q=the+bridge", "items/?q=nowhere-to-be-found", "items/?show=flagged", "items/1/"),
    *(
        "people/",
        "quality/",
        "agreement/",
        "models/",
        "batches/",
        "ontologies/",
        "import/",
        "export/",
        "settings/",
    ),
]


def time_pages(site: Site) -> None:
    with httpx.Client(base_url=site.url, follow_redirects=True, timeout=300, trust_env=False) as browser:
        link = site.run("invite", "pairs", "manager", "--role", "manager")["link"]
        browser.get(link)
        browser.post(
            link, data={"username": "manager", "csrfmiddlewaretoken": browser.cookies["vendler_csrf"]}
        )
        for page in PAGES:
            began = time.perf_counter()
            browser.get(f"/studies/pairs/{page}").raise_for_status()
            report(f"page /{page}", seconds=time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose pairs are repeated")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--items", type=int, nargs=2, default=[10_000, 1_000_000])
    options = parser.parse_args()
    with harness.scratch(options.database) as (folder, postgres), ExitStack() as stack:
        runs = []
        for size in options.items:
            file = harness.write_corpus(folder / "corpus.jsonl", harness.corpus(options.release, size, 0.5))
            site, server = stack.enter_context(harness.running_site(folder / str(size), postgres))
            report(f"import of {size:,}", **timed_command(site, "import", "pairs", file, "--replicas", 3))
            export = ("export", "pairs", "--format=jsonl", "-o", folder / "out")
            report(f"export of {size:,}", **timed_command(site, *export))
            more = (replace(item, key=f"more-{item.key}") for item in harness.corpus(options.release, 1000))
            harness.write_corpus(file, more)
            report("1,000 more items", **timed_command(site, "import", "pairs", file))
            report("the same as a new study", **timed_command(site, "import", "new", file, "--replicas", 3))
            cycles = [
                harness.vendler_cycle(site, "pairs", token) for token in harness.tokens(site, "pairs", 8)
            ]
            runs.append((size, cycles, partial(cpu_seconds, server, postgres)))
        # In turns, so that a change in the machine's speed falls on both.
        for size, cycles, cpu in runs * 2:
            report(f"cycles at {size:,}", **back_to_back(cycles, lambda spent: spent < 8, cpu))
        time_pages(site)


if __name__ == "__main__":
    main()
