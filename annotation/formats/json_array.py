"""The rows of a JSON array, one at a time.

The EDeR release has bare NaN, which the standard library reads and streaming parsers such as ijson refuse.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn, TextIO

from annotation.errors import InputError
from annotation.formats.sources import Source

MAX_ROW = 1024**2

# What is left when the text ends between values, or within a literal such as NaN or an escape.
_STUMP = re.compile(r"[\w\\.-]{0,12}\s*")


def read_array(source: Source, what: str) -> Iterator[tuple[int, Any]]:
    """Each row with the line on which it begins. `what` names the format in errors."""
    with source.text(newline=None) as stream:
        text = _Window(stream, source.name)
        if not text.take("["):
            text.fail(f"this is not {what}, which is a list of rows in [ ].")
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


def read_rows(source: Source) -> Iterator[Any]:
    """The rows of an EDeR file."""
    return (row for _, row in read_array(source, "EDeR JSON"))


class _Window:
    """A view of the text that always reaches a whole row ahead."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self.stream, self.name = stream, name
        self.text, self.at = "", 0
        # The line at the offset `_counted`.
        self._line, self._counted = 1, 0
        self.decode = json.JSONDecoder().raw_decode

    def peek(self) -> str:
        while True:
            if len(self.text) - self.at < MAX_ROW and (more := self.stream.read(MAX_ROW)):
                self.line()
                self.text, self.at, self._counted = self.text[self.at :] + more, 0, 0
            character = self.text[self.at : self.at + 1]
            if not character.isspace():
                return character
            self.at += 1

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self.at += found
        return found

    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return self._line

    def value(self) -> tuple[int, Any]:
        self.peek()
        line = self.line()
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
        return line, value

    def fail(self, message: str) -> NoReturn:
        raise InputError(message, self.name, self.line())
