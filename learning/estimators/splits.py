"""Folds that keep a document or sentence on one side, and that stay the same as a study grows."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import numpy as np

from annotation.formats.records import ItemRecord

# Stored versions rely on this number and on the hash below.
FOLDS = 5

Unit = Literal["document", "sentence"]


def group_of(item: ItemRecord, unit: Unit) -> str:
    sentence = item.sentences[0]
    return sentence.document if unit == "document" else " ".join(sentence.tokens)


def folds_of(items: Sequence[ItemRecord], unit: Unit, salt: str = "", folds: int = FOLDS) -> np.ndarray:
    keys = (f"{salt}\0{group_of(item, unit)}".encode() for item in items)
    return np.array([int.from_bytes(hashlib.blake2b(k, digest_size=8).digest()) % folds for k in keys], int)


def unit_for(items: Sequence[ItemRecord]) -> Unit:
    """Documents, unless they are too few or too uneven to fill the folds."""
    sizes = np.bincount(folds_of(items, "document"), minlength=FOLDS)
    return "document" if sizes.min() > len(items) / FOLDS / 4 else "sentence"
