"""What `Slot.position` means for annotation. The queue hands out the lowest position first.

Each stage has a stretch of positions, in which its items lie shuffled. Just below a stretch is its front,
for items that a model wants answered first. Above all the stretches is the tail, for reopened slots.
A study without stages uses stage 0 alone.
"""

import hashlib
import time

from annotation.models import Study

# Before every position.
START = -(2**62)
STRETCH = 1 << 48
FRONT = 500
TAIL = 1 << 52


def shuffled_position(study: Study, key: str, stage: int = 0) -> int:
    """A hash, so that an import of any size is shuffled without being held in memory."""
    hashed = hashlib.blake2b(f"{study.seed}:{key}".encode(), digest_size=6)
    return stage * STRETCH + int.from_bytes(hashed.digest())


def front_of(stage: int) -> range:
    return range(stage * STRETCH - FRONT, stage * STRETCH)


def tail_position() -> int:
    return TAIL + time.time_ns() // 1000
