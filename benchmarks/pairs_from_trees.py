"""How well EDeR's pairs from trees match those from PropBank's roles.

python -m benchmarks.pairs_from_trees ewt-dev.gold_conll en_ewt-ud-dev.conllu [PARSER]
"""

import sys
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from annotation.formats.conll import reader as conll
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord, Record, SentenceRecord
from annotation.formats.sources import Source, open_sources
from annotation.formats.text import reader as text
from annotation.formats.ud import reader as conllu
from annotation.protocols import load_protocol

EDER = load_protocol("eder")

# By a pair's direction and the letters from one verb to the other: the letters of Event 1.
Pairs = dict[tuple[bool, str], str]


def letters(words: Iterable[str]) -> str:
    return "".join(filter(str.isalpha, "".join(words)))


def pair_key(item: ItemRecord) -> tuple[bool, str]:
    first, second = (item.spans[f"predicate{n}"][0] for n in "12")
    return first < second, letters(item.tokens[min(first, second) : max(first, second) + 1])


def pairs_in(records: Iterable[Record]) -> Pairs:
    items = (record for record in records if isinstance(record, ItemRecord))
    return {pair_key(item): letters(item.tokens[i] for i in item.spans["event1"]) for item in items}


def scores(found: Pairs, right: Pairs) -> dict[str, float]:
    both = found.keys() & right.keys()
    return {
        "precision": len(both) / len(found),
        "recall": len(both) / len(right),
        "F1": 2 * len(both) / (len(found) + len(right)),
        "Event 1 exact": sum(found[key] == right[key] for key in both) / len(both),
    }


def is_held_out(sentence: SentenceRecord) -> bool:
    """The half of the documents that was not read while the rules were written."""
    return zlib.crc32(sentence.document.encode()) % 2 == 1


def _words(record: Record) -> tuple[str, ...]:
    return tuple(record.tokens)


def compare(
    roles: Sequence[Record], trees: Sequence[Record], parser: str | None
) -> dict[str, dict[str, float]]:
    """On the sentences that have the same words in both."""
    shared = set(map(_words, roles)) & set(map(_words, trees))
    right = pairs_in(record for record in roles if _words(record) in shared)
    trees = [record for record in trees if _words(record) in shared]
    results = {"gold trees": scores(pairs_in(trees), right)}
    if parser:
        plain = "\n\n".join(r.source["text"] for r in trees if isinstance(r, SentenceRecord))
        parsed = text.read([Source.of("text.txt", plain)], Reading(EDER, parser=parser))
        results[parser] = scores(pairs_in(parsed), right)
    return results


def read_both(roles: Path, trees: Path) -> tuple[list[Record], list[Record]]:
    with open_sources([roles]) as first, open_sources([trees]) as second:
        return list(conll.read(first, Reading(EDER))), list(conllu.read_whole(second, Reading(EDER)))


def held_out(roles: Sequence[Record]) -> list[Record]:
    return [r for r in roles if is_held_out(r.sentences[0] if isinstance(r, ItemRecord) else r)]


def main(roles_path: str, trees_path: str, parser: str | None = None) -> None:
    roles, trees = read_both(Path(roles_path), Path(trees_path))
    for part, records in (("all", roles), ("held out", held_out(roles))):
        for name, figures in compare(records, trees, parser).items():
            print(f"{part}, {name}:", ", ".join(f"{what} {value:.3f}" for what, value in figures.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
