"""Types of the arguments that several commands take."""

from argparse import ArgumentTypeError


def count(text: str, least: int = 1, most: int = 2**31 - 1) -> int:
    if not (text.isdecimal() and least <= int(text) <= most):
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
    return int(text)


def seed(text: str) -> int:
    return count(text, least=0)


def share(text: str) -> float:
    if not 0 < float(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return float(text)
