"""The rows of an EDeR file, one at a time."""

from collections.abc import Iterator
from typing import Any

from annotation.formats.json_array import MAX_ROW, read_array
from annotation.formats.sources import Source

__all__ = ["MAX_ROW", "read_rows"]


def read_rows(source: Source) -> Iterator[Any]:
    return (row for _, row in read_array(source, "EDeR JSON"))
