"""The file by which Vendler knows a dataset of its own, and imports it again."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, Literal

import msgspec

from annotation.formats.sources import Source

NAME, CARD, CROISSANT = "vendler.json", "README.md", "croissant.json"
VERSION = 1


class Manifest(msgspec.Struct):
    format: Literal["vendler-dataset"]
    version: int
    # The number of rows, by split.
    splits: dict[str, int]
    pseudonyms: bool
    aggregation: str
    # None where the text is left out, since guidelines and help may quote it.
    protocol: dict[str, Any] | None


def is_manifest(name: str, head: str) -> bool:
    return PurePosixPath(name).name == NAME and '"vendler-dataset"' in head[:200]


def folder_of(source: Source) -> PurePosixPath:
    return PurePosixPath(source.name).parent


def claim(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """The datasets' manifests and then their splits; and the sources that belong to no dataset.

    A split looks like any table and the card like any text, so only the manifest beside them tells.
    """
    manifests = [one for one in sources if one.name.endswith(NAME) and is_manifest(one.name, one.head(200))]
    folders = set(map(folder_of, manifests))
    splits, others = [], []
    for source in sources:
        is_beside = bool(folders) and folder_of(source) in folders
        if is_beside and source.name.endswith(".jsonl"):
            splits.append(source)
        elif not (is_beside and PurePosixPath(source.name).name in (NAME, CARD, CROISSANT)):
            others.append(source)
    return manifests + splits, others
