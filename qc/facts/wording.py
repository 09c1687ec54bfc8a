"""Numbers and lists in running text."""

from collections.abc import Callable, Iterable
from typing import Any


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    return f"{share:.1%}"


def precise_percent(share: float) -> str:
    """With more digits where one would claim that nothing is wrong."""
    shown = (f"{share:.{digits}%}" for digits in range(1, 5))
    return next((text for text in shown if not text.startswith("100")), percent(share))


def span(low: Any, high: Any, show: Callable[[Any], str] = "{:,}".format) -> str:
    """One figure where both look the same."""
    return " to ".join(dict.fromkeys((show(low), show(high))))


def listed(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last
