"""A sentence's own lines, kept in `SentenceRecord.source` so that the corpus can be written back."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from annotation.errors import InputError
from annotation.formats.conll.parsing import Block, split_cells
from annotation.formats.records import SentenceRecord


class _Lines(BaseModel):
    version: Literal[1]
    before: list[str]
    # What all rows begin with: the document id is most of a row.
    prefix: str
    rows: list[str] = Field(min_length=1)
    after: list[str]


def to_source(block: Block) -> dict[str, Any]:
    document = split_cells(block.rows[0])[0]
    prefix = document if all(row.startswith(document) for row in block.rows) else ""
    rows = [row[len(prefix) :] for row in block.rows]
    return {
        "conll": {"version": 1, "before": block.before, "prefix": prefix, "rows": rows, "after": block.after}
    }


def block_of(sentence: SentenceRecord) -> Block | None:
    """The lines of a sentence that came from a CoNLL file."""
    if "conll" not in sentence.source:
        return None
    place = f"{sentence.document}, sentence {sentence.position}"
    try:
        lines = _Lines.model_validate(sentence.source["conll"])
    except ValidationError as error:
        raise InputError("its stored CoNLL columns are damaged.", place) from error
    return Block([lines.prefix + row for row in lines.rows], lines.before, lines.after, place)
