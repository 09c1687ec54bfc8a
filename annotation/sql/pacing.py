"""Not holding other writers up. SQLite has one at a time, and on PostgreSQL two can wait for each other."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection, transaction

# A waiting writer tries again every 0.1 s at the slowest, and would miss any shorter gap.
PAUSE_SECONDS = 0.11
LONGEST_TURN_SECONDS = 1.0

_SETTINGS = {
    # Shuffled slots touch their whole index, which soon outgrows the usual 2 MB.
    "cache_size": -24_000,
    "temp_store": 2,  # Statements' journals stay in memory.
    # No wait for the disk at each commit. The first commit after the run makes all of them durable.
    "synchronous": 1,
    # Checkpoints are made in the pauses instead, where they hold up no writer.
    "wal_autocheckpoint": 0,
}


# Called between transactions, to let other writers in.
GiveWay = Callable[[], None]


def go_on() -> None:
    """Give way to nobody."""


@contextmanager
def long_write() -> Iterator[GiveWay]:
    """Yields a call for between transactions. It pauses once a second, or each time while others write."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield go_on
        return
    due = time.monotonic() + LONGEST_TURN_SECONDS

    def give_way() -> None:
        nonlocal due
        if (began := time.monotonic()) < due:
            return
        version = _pragma("data_version")  # Moves when another connection writes.
        _pragma("wal_checkpoint")
        time.sleep(max(began + PAUSE_SECONDS - time.monotonic(), 0))
        due = time.monotonic() + (LONGEST_TURN_SECONDS if _pragma("data_version") == version else 0)

    usual = {name: _pragma(name) for name in _SETTINGS}
    try:
        _apply(_SETTINGS)
        yield give_way
    finally:
        _apply(usual)


def now_or_after_commit(write: Callable[[], object]) -> None:
    """Make the write in this transaction, unless it would have to wait there for another's lock."""
    if connection.vendor == "sqlite":
        write()
        return
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '10ms'")
            write()
            cursor.execute("SET LOCAL lock_timeout TO DEFAULT")
    except OperationalError:
        transaction.on_commit(write, robust=True)


def _apply(settings: dict[str, int]) -> None:
    for name, value in settings.items():
        _pragma(f"{name} = {value}")


def _pragma(text: str) -> Any:
    with connection.cursor() as cursor:
        row = cursor.execute(f"PRAGMA {text}").fetchone()
    return row and row[0]
