"""Pruning non-argument events from an SRL system's argument spans, after the EDeR paper's section 5.1."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TextIO

from annotation.formats.conll import writer
from annotation.formats.conll.candidates import CANDIDATES, candidate_pairs
from annotation.formats.conll.dependencies import Trees
from annotation.formats.conll.parsing import Sentence, read_sentences
from annotation.formats.conll.stored import to_source
from annotation.formats.events import Event, pair_item
from annotation.formats.options import Writing
from annotation.formats.records import FinalLabel, ItemRecord, Record, Report, SentenceRecord
from annotation.formats.sources import Source
from annotation.protocols import load_protocol
from annotation.protocols.revision import suggest_revisions
from learning.estimators.settings import CONDITION, LABELS, RELATION
from learning.estimators.training import Model

BATCH = 2000


def refine(
    source: Source,
    model: Model,
    trees: Trees,
    out: TextIO,
    threshold: float = 0.5,
    report: Report | None = None,
) -> dict[str, int]:
    """Write the file again, cutting each pair that is more likely than `threshold` to be no argument."""
    counts: Counter[str] = Counter()
    report = report or Report()
    records = _judged(_records(read_sentences(source, report), trees, counts), model, threshold, counts)
    writer.write(records, out, Writing(load_protocol("eder"), report))
    return {
        "sentences": counts["sentences"],
        "pairs": counts[CANDIDATES],
        "unparsed_pairs": counts["unparsed"],
        "non_arguments": counts["cut"],
        "events_refined": report.counts["Events refined"],
    }


def pairs_of(sentence: Sentence, counts: Counter[str]) -> list[tuple[Event, Event]]:
    # Role labellers often write Universal Dependencies tags, or none. Then a predicate passes for a verb.
    tags = ["VB" if tag in ("VERB", "AUX", "-", "_", "*") else tag for tag in sentence.tags]
    return candidate_pairs(list(sentence.events.values()), tags, counts)


def _records(sentences: Iterable[Sentence], trees: Trees, counts: Counter[str]) -> Iterator[Record]:
    for position, sentence in enumerate(sentences):
        counts["sentences"] += 1
        record = SentenceRecord(sentence.document, position, sentence.words, source=to_source(sentence.block))
        yield record
        for first, second in pairs_of(sentence, counts):
            dependency = trees.label(sentence.words, first.verb, second.verb)
            counts["unparsed"] += dependency is None
            yield pair_item(f"{position}:{first.verb}-{second.verb}", record, first, second, dependency)


def _judged(
    records: Iterator[Record], model: Model, threshold: float, counts: Counter[str]
) -> Iterator[Record]:
    while batch := list(islice(records, BATCH)):
        items = [record for record in batch if isinstance(record, ItemRecord)]
        for item, chances in zip(items, model.probabilities(items)[RELATION], strict=True):
            if chances[CONDITION:].sum() > threshold:
                label = LABELS[CONDITION + chances[CONDITION:].argmax()]
                kept = suggest_revisions(item.tokens, item.spans, item.meta)[label].kept
                item.final = FinalLabel({RELATION: label, "revision": kept}, "model")
                counts["cut"] += 1
        yield from batch
