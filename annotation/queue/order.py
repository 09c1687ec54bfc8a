"""What `Slot.position` means for annotation. The queue hands out the lowest position first.

Each stage has a stretch of positions, in which its items lie shuffled. Just below a stretch is its front,
for items that a model wants answered first. Above all the stretches is the tail, for reopened slots.
A study without stages uses stage 0 alone.

In a study that is served in order, each document has a part of the stretch, in which its sentences lie
in turn. The items of a sentence share a position, and a reopened slot keeps its own.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Mapping

from annotation.models import Item, Lease, Level, Member, Slot, Study
from annotation.sql import bulk

# Before every position.
START = -(2**62)
STRETCH = 1 << 48
DOCUMENT = 1 << 24
FRONT = 500
TAIL = 1 << 52


def shuffled_position(study: Study, key: str, stage: int = 0) -> int:
    """A hash, so that an import of any size is shuffled without being held in memory."""
    hashed = hashlib.blake2b(f"{study.seed}:{key}".encode(), digest_size=6)
    return stage * STRETCH + int.from_bytes(hashed.digest())


def positions(study: Study, keys: Mapping[int, str]) -> dict[int, int]:
    """In stage 0, for items given as their ids and keys."""
    if not study.in_order:
        return {item: shuffled_position(study, key) for item, key in keys.items()}
    rows = Item.stored.filter(pk__in=bulk.ids(keys)).values_list(
        "pk", "sentence__document", "sentence__position"
    )
    return {item: document * DOCUMENT % STRETCH + min(at, DOCUMENT - 1) for item, document, at in rows}


def document_at(position: int) -> range:
    """In a study that is served in order: the positions of the document that holds this one."""
    start = position - position % DOCUMENT
    return range(start, start + DOCUMENT)


class Colleagues:
    """Where the others are, from a slot's document on. Read once, however many documents are passed."""

    def __init__(self, member: Member, first: Slot) -> None:
        self._most = member.study.replicas
        self._by_document: dict[range, list[tuple[int, int, int]]] = defaultdict(list)
        leases = Lease.objects.filter(
            outcome=Lease.Outcome.LIVE,
            slot__study=member.study_id,
            slot__level=Level.ANNOTATION,
            slot__state=Slot.State.LEASED,
            slot__position__gte=document_at(first.position).start,
        )
        for row in leases.exclude(member=member).values_list("slot__position", "member", "item"):
            self._by_document[document_at(row[0])].append(row)

    def will_fill(self, slot: Slot) -> bool:
        """Whether enough of them are working through the slot's document toward it."""
        there = self._by_document[document_at(slot.position)]
        coming = len({member for at, member, item in there if at <= slot.position and item != slot.item_id})
        if not coming or coming >= self._most:
            return bool(coming)
        open_there = Slot.stored.filter(item=slot.item_id, level=Level.ANNOTATION, state=Slot.State.OPEN)
        return coming >= open_there.count()


def front_of(stage: int) -> range:
    return range(stage * STRETCH - FRONT, stage * STRETCH)


def tail_position() -> int:
    return TAIL + time.time_ns() // 1000
