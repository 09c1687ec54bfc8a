"""Time and memory of `vendler induce` on growing shares of the documents of raw UDS layers.

    python benchmarks/induction.py UDS_FOLDER UD_IDS_JSON [--every 8 4 2 1] [--types event=4,...]

Each run is the whole command in a process of its own, from reading the layers to writing the report.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import Process
from pathlib import Path

from annotation.formats.sources import open_sources

PAPER_TYPES = "event=4,entity=8,role=2,relation=5"


def write_shares(layers: Path, document_of: dict[str, str], wanted: dict[Path, set[str]]) -> None:
    """Copy the annotations of the wanted documents into each folder."""
    with open_sources([layers]) as sources:
        for number, source in enumerate(sources):
            with source.open() as stream:
                data = json.load(stream)["data"]
            for folder, documents in wanted.items():
                # Sentence layers are keyed by graph, document layers by document.
                kept = {key: value for key, value in data.items() if document_of.get(key, key) in documents}
                folder.mkdir(exist_ok=True)
                (folder / f"{number}.json").write_text(json.dumps({"data": kept}))


def measure(layers: Path, types: str) -> tuple[int, float, float, float]:
    """Items, wall seconds, CPU seconds and peak megabytes."""
    output = layers.with_suffix(".out")
    command = [sys.executable, "-m", "vendler", "induce", str(layers), "--types", types, "-o", str(output)]
    start = time.perf_counter()
    process = subprocess.Popen([*command, "--verbosity", "0"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status:
        sys.exit(f"vendler induce failed on {layers}")
    sizes = json.loads((output / "types.json").read_text())["items"]
    items = sum(sum(splits.values()) for splits in sizes.values())
    return items, wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("layers", type=Path)
    parser.add_argument("documents", type=Path)
    parser.add_argument("--every", type=int, nargs="+", default=[8, 4, 2, 1], help="take every Nth document")
    parser.add_argument("--types", default=PAPER_TYPES, help='"" for the sweep')
    options = parser.parse_args()
    ids = json.loads(options.documents.read_text())
    document_of = {graph: entry["document_id"] for graph, entry in ids.items() if "-test-" not in graph}
    documents = list(dict.fromkeys(document_of.values()))
    with tempfile.TemporaryDirectory() as scratch:
        wanted = {Path(scratch, str(step)): set(documents[::step]) for step in options.every}
        # A child's peak memory starts from its parent's, so the parent must stay small.
        writer = Process(target=write_shares, args=(options.layers, document_of, wanted))
        writer.start()
        writer.join()
        print(
            "| Documents | Items | Wall s | CPU s | CPU ms a document | Peak MB |\n|---|---|---|---|---|---|"
        )
        for folder, own in wanted.items():
            items, wall, cpu, peak = measure(folder, options.types)
            figures = f"{wall:.0f} | {cpu:.1f} | {1000 * cpu / len(own):.0f} | {peak:.0f}"
            print(f"| {len(own)} | {items:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
