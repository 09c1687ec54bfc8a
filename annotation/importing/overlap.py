"""Keeping a second PostgreSQL connection busy beside the caller's.

Without it, importing 100,000 items takes 1.25 times as long: the median of three turns, from 1.22 to 1.38.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connection, connections


@contextmanager
def done_behind() -> Iterator[Callable[[Callable[[], None]], None]]:
    """Give what this yields steps to run in turn, on a second connection. All are done when the block ends.

    They run at once where a second connection could not write, or would not see the caller's rows.
    """
    if connection.vendor == "sqlite" or connection.in_atomic_block:
        yield lambda step: step()
        return
    with ThreadPoolExecutor(1) as pool:
        last = pool.submit(lambda: None)

        def hand_over(step: Callable[[], None]) -> None:
            nonlocal last
            last.result()
            last = pool.submit(step)

        try:
            yield hand_over
            last.result()
        finally:
            pool.submit(connections.close_all)
