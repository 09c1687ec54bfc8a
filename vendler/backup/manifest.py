"""What a backup says about itself."""

from collections import Counter
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from vendler.backup.tables import Migration

MANIFEST = "manifest.json"
VERSION = 1


class Heading(BaseModel):
    """The part that no version may change."""

    format: Literal["vendler-backup"]
    version: int


class TableEntry(BaseModel):
    columns: list[str]
    rows: int


class Manifest(Heading):
    created: datetime
    secret_key: str = Field(min_length=1)
    # They fix the tables' shape: a restore builds that shape first, and then migrates.
    migrations: list[Migration]
    tables: dict[str, TableEntry]
    files: list[str]

    def counts(self) -> dict[str, int]:
        """Enough for a person to recognise the site."""
        rows = Counter({name: entry.rows for name, entry in self.tables.items()})
        return {
            "studies": rows["annotation_study"],
            "judgements": rows["annotation_judgement"],
            "files": len(self.files),
        }


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(path: str) -> str:
    return f"files/{path}"
