"""EDeR's pairs from a tree, for text that has no semantic roles."""

from collections.abc import Iterator

from annotation.formats.conll.candidates import candidate_pairs
from annotation.formats.conll.parsing import MAX_PREDICATES
from annotation.formats.events import MAX_WORDS
from annotation.formats.options import Reading
from annotation.formats.records import ItemRecord
from annotation.formats.selected import nested_item
from annotation.formats.ud.clauses import clauses, event_of, with_semi_modals_demoted
from annotation.formats.ud.corpus import Sentence
from annotation.formats.ud.cuts import cut_meta


def nested_pairs(sentence: Sentence, reading: Reading) -> Iterator[ItemRecord]:
    tree = with_semi_modals_demoted(sentence.ud)
    found = clauses(tree)
    if len(found) > MAX_PREDICATES or len(tree.words) > MAX_WORDS:
        what = f"sentences have over {MAX_WORDS:,} words or {MAX_PREDICATES} verbs, and give no pairs"
        reading.report.warn(what, f"{sentence.document}, sentence {sentence.position}")
        return
    if len(found) < 2:
        return
    heads = {clause.verb.id - 1: clause.head for clause in found}
    events = [event_of(tree, clause) for clause in found]
    for first, second in candidate_pairs(events, ["VB"] * len(tree.words), reading.report.counts):
        outer, inner = heads[first.verb], heads[second.verb]
        dependency = "cop" if outer is inner else outer.edge_with(inner)
        item = nested_item(reading.protocol, sentence.record, first, second, dependency)
        item.meta |= cut_meta(tree, first, second)
        yield item
