"""Time of the JSONL and CSV formats on 100,000 items with three judgements each, without a database.

python -m benchmarks.file_formats
"""

import resource
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from annotation.formats.events import Event, pair_item
from annotation.formats.options import Reading, Writing
from annotation.formats.records import FinalLabel, JudgementRecord, Record, SentenceRecord
from annotation.formats.registry import READERS, WRITERS
from annotation.formats.sources import open_sources
from annotation.protocols import load_protocol
from annotation.protocols.roles import Role

ITEMS = 100_000
TEXT = "The baker on the corner hopes to sell all of her bread before the market closes at noon ."


def records() -> Iterator[Record]:
    hopes = Event(5, [Role("ARG0", 0, 5), Role("V", 5, 6), Role("ARG1", 6, 18)])
    sell = Event(7, [Role("ARG0", 0, 5), Role("V", 7, 8), Role("ARG1", 8, 12)])
    item = pair_item("", SentenceRecord("news", 0, TEXT.split()), hopes, sell)
    answers = {"relation": "required argument"}
    item.judgements = [
        JudgementRecord(name, answers, seconds=4.2, created="2026-01-02T03:04:05+00:00") for name in "abc"
    ]
    item.final = FinalLabel(answers, "annotation")
    for number in range(ITEMS):
        item.key, item.sentences[0].position = f"news:{number}", number
        yield item.sentences[0]
        yield item


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{what}: {time.process_time() - cpu:.1f} s of CPU, {time.perf_counter() - wall:.1f} s in all")


def main() -> None:
    protocol = load_protocol("eder")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("csv", "jsonl"):
            with timed(f"write {name}"), Path(folder, name).open("w", encoding="utf-8", newline="") as out:
                WRITERS[name].write(records(), out, Writing(protocol))
        with timed("read jsonl"), open_sources([Path(folder, "jsonl")]) as sources:
            deque(READERS["jsonl"].module.read(sources, Reading(protocol)), maxlen=0)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
