"""Writing a file so that nobody ever sees half of it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from annotation.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Text that takes the file's place once it is complete."""
    if path.is_dir():
        raise InputError("this is a folder. Give the name of a file.", str(path))
    if not path.parent.is_dir():
        raise InputError("there is no such folder.", str(path.parent))
    # A device or pipe, such as /dev/stdout, must be written to, not replaced.
    special = path.is_symlink() or (path.exists() and not path.is_file())
    draft = path if special else path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("w", encoding="utf-8", newline="") as out:
            yield out
        if not special:
            draft.replace(path)
    finally:
        if not special:
            draft.unlink(missing_ok=True)
