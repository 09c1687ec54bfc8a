"""For tools whose files hold a text once for each time that it was answered, anywhere and as JSON."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from annotation.errors import InputError
from annotation.formats.jsonl import check_storable
from annotation.formats.sources import Source
from annotation.formats.standoff.counting import Pieces, countings
from annotation.formats.standoff.placing import Text

Row = TypeVar("Row")


class Quote(NamedTuple):
    """A span as a tool gives it, with its words if the tool repeats them."""

    start: int
    end: int
    words: str | None


def checked(row: Any, shape: type[Row], what: str, source: Source, line: int) -> Row:
    try:
        text = msgspec.json.encode(row)
        check_storable(text.decode())
        return msgspec.json.decode(text, type=shape, strict=False)
    except UnicodeError:
        source.fail("the text holds half of a character, such as half an emoji.", line)
    except msgspec.ValidationError as error:
        source.fail(f"this is no {what}: {error!s:.200}.", line)
    except (ValueError, RecursionError) as error:
        source.fail(str(error), line)


def digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:12]


def columns_of(fields: dict[str, Any]) -> dict[str, Any]:
    """The `meta` of an item, so that a protocol can show the fields as it does a table's columns."""
    columns = {
        name: value if isinstance(value, str) else msgspec.json.encode(value).decode()
        for name, value in fields.items()
        if value not in (None, "")
    }
    return {"columns": columns} if columns else {}


def located(text: str, quotes: Sequence[Quote], where: str) -> list[Pieces]:
    """Python's offsets for each, by the first way of counting that fits them all."""
    fault = ""
    for counting in countings(text) if quotes else ():
        found = [counting.find([[start, end]], words) for start, end, words in quotes]
        if None not in found:
            return list(filter(None, found))
        start, end, words = quotes[found.index(None)]
        fault = fault or counting.mismatch([[start, end]], words)
    if fault:
        raise InputError(f"{fault} Was the text changed after it was annotated?", where)
    return []


def gathered(texts: Iterable[Text], times: Counter[str]) -> Iterator[Text]:
    """Each document once, with everybody's work. It is held only until it has come so many `times`."""
    held: dict[str, Text] = {}
    for text in texts:
        if (first := held.setdefault(text.document, text)) is not text:
            first.works += text.works
        times[text.document] -= 1
        if not times[text.document]:
            yield held.pop(text.document)
    yield from held.values()
