"""How to read a table, as people type it on the command line and on the page."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING

from annotation.errors import InputError
from annotation.formats.sources import Source
from annotation.protocols import load_protocol
from qc.stats.scales import Level

if TYPE_CHECKING:
    from qc.stats.table import Table

MEASUREMENTS: tuple[Level, ...] = ("nominal", "ordinal", "interval", "ratio", "masi")
COLUMNS = ("item", "annotator", "question", "value", "confidence")


@dataclass(frozen=True)
class TableOptions:
    """Each is named as the command's option. Lists are separated by commas."""

    level: Level | None = None
    rework: bool = False
    protocol: str | None = None
    scale: str | None = None
    missing: str | None = None
    no_missing: bool = False
    sets: str | None = None
    coders: str | None = None
    ignore: str | None = None
    # NAME=HEADER
    column: Sequence[str] = ()
    machine: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (self.headers.keys() <= set(COLUMNS) and all(self.headers.values())):
            raise InputError(f"--column takes NAME=HEADER, where NAME is one of {', '.join(COLUMNS)}.")
        if self.scale and self.protocol:
            raise InputError("Give --scale or --protocol, not both.")
        if self.missing and self.no_missing:
            raise InputError("Give --missing or --no-missing, not both.")

    @property
    def headers(self) -> dict[str, str]:
        return {name.strip(): header for name, _, header in (pair.partition("=") for pair in self.column)}

    @property
    def marks(self) -> list[str] | None:
        """For no answer. None leaves it to the customary ones."""
        return entries(self.missing) if self.no_missing or self.missing is not None else None

    def read(self, source: Source, max_rows: int | None = None) -> "Table":
        from qc.stats.reading import MAX_ROWS, read_table

        return read_table(
            source,
            protocol=load_protocol(self.protocol) if self.protocol else None,
            level=self.level,
            values=entries(self.scale),
            rework=self.rework,
            headers=self.headers,
            missing=self.marks,
            sets=self.sets or None,
            coders=entries(self.coders),
            ignore=entries(self.ignore),
            machines=self.machine,
            max_rows=max_rows or MAX_ROWS,
        )


def entries(text: str | None) -> list[str]:
    """An entry that holds a comma stands in double quotes."""
    line = " ".join((text or "").splitlines())
    return [entry.strip() for entry in next(csv.reader([line], skipinitialspace=True)) if entry.strip()]


def joined(names: Sequence[str]) -> str:
    """The reverse of `entries`."""
    return csv.writer(SimpleNamespace(write=str), lineterminator="").writerow(names)
