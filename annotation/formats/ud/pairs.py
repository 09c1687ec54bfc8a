"""Which pairs of events the event-event subprotocol asks about."""

import random
from collections.abc import Iterator
from itertools import combinations, product
from typing import TypeVar

from annotation.errors import InputError
from annotation.formats.options import Reading
from annotation.formats.ud.corpus import Sentence
from annotation.formats.ud.selection import predicates
from annotation.formats.uds.ids import Node
from annotation.formats.uds.layers import containing_pairs, eventive_arguments

Pair = tuple[Node, Node]
T = TypeVar("T")


def check_cap(reading: Reading) -> None:
    if reading.pairs_per_sentence < 1:
        raise InputError("The number of pairs per sentence must be at least 1.")


def draw_pairs(pairs: list[T], place: str, reading: Reading) -> list[T]:
    """Seeded by place, so that more text in the file leaves earlier choices as they are."""
    drawn = random.Random(f"{reading.seed}:{place}").sample(
        pairs, min(len(pairs), reading.pairs_per_sentence)
    )
    if left := len(pairs) - len(drawn):
        reading.report.counts["Pairs over the cap per sentence"] += left
    return drawn


class PairChooser:
    def __init__(self, reading: Reading) -> None:
        check_cap(reading)
        self.reading = reading
        self.timed = containing_pairs(reading.time)
        self.eventive = eventive_arguments(reading.wordsense)

    @property
    def graphs(self) -> set[str]:
        """The graphs that the layers speak of."""
        return {*self.timed, *self.eventive}

    def choose(self, sentence: Sentence, before: Sentence | None) -> list[Pair]:
        """Pairs that end in this sentence. `before` is the previous one of the same document."""
        events = self._events(sentence)
        earlier = self._events(before) if before else []
        free = [*product(earlier, events), *combinations(events, 2)]
        if self.reading.time:
            free = [pair for pair in free if any(node.kind == "arg" for node in pair)]
        place = f"{sentence.document}-{sentence.position}" if sentence.self_placed else sentence.graph
        return sorted({*draw_pairs(free, place, self.reading), *self._timed(sentence, before)})

    def longer_event(self, pair: Pair) -> int | None:
        """1 or 2: the event whose time contains the other's, if UDS-Time says."""
        timed = self.timed.get(max(pair).graph, [])
        return 1 if pair in timed else 2 if pair[::-1] in timed else None

    def _events(self, sentence: Sentence) -> list[Node]:
        nodes = {node.head: _resolved(node, sentence) for node in self.eventive.get(sentence.graph, [])}
        nodes |= {word.id: sentence.node("pred", word.id) for word in predicates(sentence.ud)}
        return [nodes[head] for head in sorted(nodes)]

    def _timed(self, sentence: Sentence, before: Sentence | None) -> Iterator[Pair]:
        near = {s.graph: s for s in (before, sentence) if s}
        for first, second in self.timed.get(sentence.graph, []):
            if first.graph in near and second.graph in near:
                # Event 1 is the earlier in the text, as in the UDS-E release.
                nodes = (_resolved(node, near[node.graph]) for node in (first, second))
                first, second = sorted(nodes, key=lambda node: (node.sentence, node.head))
                yield first, second


def _resolved(node: Node, sentence: Sentence) -> Node:
    if node.head > len(sentence.tree.words):
        raise InputError(
            f"A UDS layer names word {node.head} of {node.graph}, which has only {len(sentence.tree.words)}. "
            "UDS ids fit release 1.2 of EWT only."
        )
    return node
