"""The rows of a JSON array, one at a time.

The release has bare NaN, which the standard library reads and streaming parsers such as ijson refuse.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn, TextIO

from annotation.errors import InputError
from annotation.formats.sources import Source

MAX_ROW = 1024**2

# What is left when the text ends between values, or within a literal such as NaN or an escape.
_STUMP = re.compile(r"[\w\\.-]{0,12}\s*")


def read_rows(source: Source) -> Iterator[Any]:
    with source.open() as stream:
        text = _Window(io.TextIOWrapper(stream, encoding="utf-8-sig"), source.name)
        if not text.take("["):
            text.fail("this is not EDeR JSON, which is a list of rows in [ ].")
        if not text.take("]"):
            yield text.value()
            while text.take(","):
                yield text.value()
            if not text.take("]"):
                text.fail(
                    "a comma is missing." if text.peek() else "the file is truncated: it has no closing ]."
                )
        if text.peek():
            text.fail("there is more text after the closing ].")


class _Window:
    """A view of the text that always reaches a whole row ahead."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self.stream, self.name = stream, name
        self.text, self.at, self.line = "", 0, 1
        self.decode = json.JSONDecoder().raw_decode

    def peek(self) -> str:
        while True:
            if len(self.text) - self.at < MAX_ROW and (more := self.stream.read(MAX_ROW)):
                self.line += self.text.count("\n", 0, self.at)
                self.text, self.at = self.text[self.at :] + more, 0
            character = self.text[self.at : self.at + 1]
            if not character.isspace():
                return character
            self.at += 1

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self.at += found
        return found

    def value(self) -> Any:
        self.peek()
        try:
            value, self.at = self.decode(self.text, self.at)
        except json.JSONDecodeError as error:
            self.at = error.pos
            if not (error.msg.startswith("Unterminated") or _STUMP.fullmatch(self.text, error.pos)):
                self.fail(f"this is not valid JSON ({error.msg.removesuffix(' at').lower()}).")
            if self.stream.read(1):
                self.fail(f"a row may have {MAX_ROW:,} characters at most.")
            self.fail("the file is truncated: it ends in the middle of a row.")
        except (RecursionError, ValueError):
            self.fail("this row is nested too deeply or has too long a number.")
        return value

    def fail(self, message: str) -> NoReturn:
        raise InputError(message, self.name, self.line + self.text.count("\n", 0, self.at))
