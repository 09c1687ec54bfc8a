"""Reading settings from the environment. An empty value is no value; a wrong one ends with a message."""

import math
import os
import re
import sys
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar
from urllib.parse import urlsplit

import environ

Number = TypeVar("Number", int, float)


def _refuse(name: str, wanted: str) -> NoReturn:
    # The value is not repeated, since it may hold a password.
    sys.exit(f"{name} must be {wanted}.")


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def switch(name: str) -> bool:
    value = text(name).lower()
    if value not in ("", "0", "false", "no", "off", "1", "true", "yes", "on"):
        _refuse(name, "true or false")
    return value in ("1", "true", "yes", "on")


def number(name: str, default: Number, kind: Callable[[Any], Number], *, least: Number) -> Number:
    try:
        if least <= (value := kind(text(name) or default)) < math.inf:
            return value
    except ValueError:
        pass
    _refuse(name, f"a {'whole ' if kind is int else ''}number of at least {least}")


def rate(name: str, default: str) -> str:
    value = text(name).lower() or default
    if not re.fullmatch(r"[1-9][0-9]*/(s|sec|second|m|min|minute|h|hour|d|day)", value):
        _refuse(name, "a rate such as 400/s or 1000/minute")
    return value


def url(name: str, *schemes: str) -> str:
    value = text(name)
    try:
        parts = urlsplit(value)
        if not value or (parts.scheme in schemes and parts.port != 0):
            return value
    except ValueError:
        _refuse(name, "a URL whose port is a number, with any / ? # in its password percent-encoded")
    _refuse(name, f"a URL that starts with {schemes[0]}://")


def origin(name: str) -> str:
    """A site's address as browsers write it in the Origin header."""
    value = url(name, "https", "http").lower().rstrip("/")
    if value and not re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]+)?", value):
        _refuse(name, "an address with no path, such as https://vendler.example.org")
    return value.removesuffix(":443" if value.startswith("https") else ":80")


def database(name: str) -> dict[str, Any] | None:
    value = url(name, "postgresql", "postgres", "sqlite")
    return environ.Env.db_url_config(value) if value else None
