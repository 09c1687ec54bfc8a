"""Amounts in whole cents or pence. No float ever holds money."""

import re
from collections.abc import Sequence
from statistics import median

from annotation.errors import InputError

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€"}
MAX_CENTS = 100_000_000

_AMOUNT = re.compile(r"(?=[.,]?\d)(\d{0,12})(?:[.,](\d{0,2}))?", re.ASCII)


def parse_amount(text: str) -> int:
    """Cents from "0.29", "0,29" or "$12". "1,000" could mean one or a thousand, so it is refused."""
    match = _AMOUNT.fullmatch(text.strip(" \t\xa0" + "".join(SYMBOLS.values())))
    if match is None:
        raise InputError(
            "Write an amount such as 0.75 or 1200: two decimals at most, no thousands separator."
        )
    return int(match[1] or 0) * 100 + int((match[2] or "").ljust(2, "0"))


def decimal_text(cents: int) -> str:
    """Major units as the platforms take them: 29 becomes "0.29"."""
    return f"{cents // 100}.{cents % 100:02}"


def display(cents: int, currency: str) -> str:
    whole, rest = divmod(abs(cents), 100)
    return f"{'−' if cents < 0 else ''}{SYMBOLS[currency]}{whole:,}.{rest:02}"


def percent_of(cents: int, percent: int) -> int:
    """Rounded half up."""
    return (cents * percent + 50) // 100


def divide_up(amount: int, parts: int) -> int:
    return -(-amount // parts)


def hourly_pay(reward: int, seconds: Sequence[float]) -> int | None:
    """Cents an hour at the median time, rounded down so that pay is never overstated."""
    return int(reward * 3600 // max(median(seconds), 1)) if seconds else None
