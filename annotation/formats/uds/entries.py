"""Streaming the entries of a UDS annotation file, which can be far larger than what is kept of it."""

import codecs
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import ijson

from annotation.formats.sources import UTF8, Source

MAX_DEPTH = 20


class Entry(NamedTuple):
    # The graph or document under which it is listed.
    group: str
    id: str
    subspaces: Any

    def properties(self, subspace: str) -> dict[str, Any]:
        found = self.subspaces.get(subspace) if isinstance(self.subspaces, dict) else None
        return found if isinstance(found, dict) else {}


def read_entries(source: Source) -> Iterator[Entry]:
    for (top, group, uds_id), subspaces in json_members(source, 3):
        if top == "data":
            yield Entry(group, uds_id, subspaces)


def json_members(source: Source, depth: int) -> Iterator[tuple[list[str], Any]]:
    """Each value that lies `depth` keys deep in a JSON file, with those keys."""
    # `ijson.kvitems` has no limit on nesting, and its memory grows with the square of the depth.
    keys: list[str] = []
    filling: list[Any] = []
    for event, value in _events(source):
        if event == "map_key":
            keys[-1] = value
            continue
        if event in ("end_map", "end_array"):
            keys.pop()
            if not filling:
                continue
            value = filling.pop()
        elif event in ("start_map", "start_array"):
            if len(keys) == MAX_DEPTH:
                source.fail(f"the JSON nests more than {MAX_DEPTH} levels deep.")
            if len(keys) >= depth:
                filling.append({} if event == "start_map" else [])
            keys.append("")
            continue
        if not filling:
            if len(keys) == depth:
                yield keys.copy(), value
        elif type(parent := filling[-1]) is dict:
            parent[keys[-1]] = value
        else:
            parent.append(value)


def _events(source: Source) -> Iterator[tuple[str, Any]]:
    with source.text() as text:
        # The parser takes the bytes of UTF-8 only.
        stream: Any = text.buffer
        if source.encoding != UTF8:
            stream = SimpleNamespace(read=lambda size: text.read(size).encode())
        elif stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        try:
            yield from ijson.basic_parse(stream, use_float=True)
        except ijson.JSONError as error:
            source.fail(_explained(error))


def _explained(error: Exception) -> str:
    """The parser counts no lines, but it quotes the text around the fault."""
    said = error.args[0] if error.args else ""
    said = said.decode(errors="replace") if isinstance(said, bytes) else str(said)
    reason, excerpt, *_ = [*map(str.strip, said.split("\n")), ""]
    message = f"this is not valid JSON, or it is cut off ({reason[:80].rstrip('.')})."
    if excerpt:
        message += f" Look near {excerpt[:80]!r}."
    if "UTF8" in reason or "\0" in said or "\ufffd" in said:
        message += " If the file is not UTF-8 text, name its encoding."
    if "NaN" in excerpt:
        message += " Write null for a missing value, not NaN."
    return message
