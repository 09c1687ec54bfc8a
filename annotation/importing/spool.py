"""An import's rows on disk, so that a fault in the last line is found before anything is stored.

A spool is a pickle. It lies only in a temporary folder or in `cache/`, which no backup holds or restores.
"""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from annotation.errors import InputError
from annotation.formats.options import Progress
from annotation.formats.records import Record, Report
from annotation.importing.preparing import Portion, portions


@dataclass
class Spool:
    file: IO[bytes]
    report: Report
    count: int = 0

    def fill(self, records: Iterable[Record]) -> Iterator[Portion]:
        """Each portion once it is written."""
        for portion in portions(records):
            pickle.dump(portion, self.file)
            self.count += 1
            yield portion
        if not self.count:
            raise InputError("The files hold nothing to import.")

    def replay(self, progress: Progress = lambda share, step: None) -> Iterator[Portion]:
        self.file.seek(0)
        for number in range(self.count):
            progress(number / self.count, "Storing")
            yield pickle.load(self.file)

    def seal(self, folder: Path, basis: object) -> None:
        """Mark the spool in this folder as whole. `basis` is what reading took from the study."""
        self.file.flush()
        (draft := folder / "seal.draft").write_bytes(pickle.dumps((basis, self.report, self.count)))
        draft.replace(folder / "seal")


def begin_kept(folder: Path, report: Report) -> Spool:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "seal").unlink(missing_ok=True)
    return Spool((folder / "rows").open("w+b"), report)


def open_kept(folder: Path, basis: object) -> Spool | None:
    """None if it has gone, or if reading the files now would give something else."""
    try:
        sealed_on, report, count = pickle.loads((folder / "seal").read_bytes())
        return Spool((folder / "rows").open("rb"), report, count) if sealed_on == basis else None
    except (FileNotFoundError, EOFError, pickle.UnpicklingError):
        return None
