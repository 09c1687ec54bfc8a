"""Random draws of items that need no list of them, and stay the same when items are added."""

import hashlib


def rank(purpose: str, seed: int, key: str) -> int:
    """An item's place in a draw, below 2**96. Draws for different purposes are independent."""
    return int.from_bytes(hashlib.blake2b(f"{purpose}:{seed}:{key}".encode(), digest_size=12).digest())


def is_drawn(purpose: str, seed: int, key: str, share: float) -> bool:
    return rank(purpose, seed, key) < share * 2**96
