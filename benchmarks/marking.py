"""Processor time of a study of spans against that of a choice study on the same sentences. On SQLite.

python -m benchmarks.marking dev.json

Half the items have three judgements. An answer marks one word in ten, and one span in ten is a slip.
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from annotation.formats import jsonl
from annotation.formats.options import Writing
from annotation.formats.records import ItemRecord, JudgementRecord
from annotation.protocols import Protocol
from benchmarks import harness, in_process

TURNS, CYCLES = 3, 1000
chance = random.Random(0)


def spans(tokens: list[str]) -> Any:
    places = {
        at if chance.random() < 0.9 else chance.randrange(len(tokens)) for at in range(1, len(tokens), 10)
    }
    return [{"label": "a", "tokens": [at]} for at in sorted(places)]


ANSWERS: dict[str, Callable[[list[str]], Any]] = {
    "spans": spans,
    "choice": lambda tokens: "a" if chance.random() < 0.9 else "b",
}


def write(release: Path, size: int, kind: str, path: Path) -> Path:
    question = {"name": "q", "kind": kind, "prompt": "Which?", "options": [{"value": "a"}, {"value": "b"}]}
    protocol = Protocol.model_validate({"name": kind, "title": kind, "questions": [question]})

    def bare(item: ItemRecord) -> ItemRecord:
        given = [JudgementRecord(j.annotator, {"q": ANSWERS[kind](item.tokens)}) for j in item.judgements]
        return ItemRecord(item.key, item.sentences, {}, judgements=given)

    with path.open("w", encoding="utf-8") as out:
        jsonl.write(map(bare, harness.corpus(release, size, answered=0.5)), out, Writing(protocol))
    return path


def measure(release: Path, size: int, folder: Path) -> None:
    from annotation.actions.imports import ImportOptions, import_files
    from qc.exports import export_to

    times: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(what: str) -> Iterator[None]:
        began = time.process_time()
        yield
        times[what].append(time.process_time() - began)

    files = {kind: write(release, size, kind, folder / f"{kind}.jsonl") for kind in ANSWERS}
    for turn in range(TURNS):
        for kind, answer in ANSWERS.items():
            with timed("import, s"):
                study = import_files(f"{kind}-{turn}", [files[kind]], ImportOptions(replicas=3)).study
            for name in ("jsonl", "csv"):
                with timed(f"{name} export, s"):
                    export_to(study, name, folder / "export")
            clients = in_process.Clients(study, lambda item, answer=answer: {"q": answer(item["tokens"])})  # type: ignore[misc]
            times["cycle, ms"].append(clients.milliseconds_a_cycle(CYCLES))
    for what, own in times.items():
        harness.report_ratio(what, list(zip(own[::2], own[1::2], strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="EDeR's dev.json, whose sentences are repeated")
    parser.add_argument("--items", type=int, default=100_000)
    options = parser.parse_args()
    with in_process.site() as folder:
        measure(options.release, options.items, folder)


if __name__ == "__main__":
    main()
