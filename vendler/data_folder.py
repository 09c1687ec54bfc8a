"""The folder that holds the SQLite file, the secret key, uploads, exports and models."""

import os
import secrets
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from django.core.files import locks
from platformdirs import user_data_dir

SECRET_KEY_FILE = "secret-key"
SQLITE_FILE = "vendler.sqlite3"


def data_folder() -> Path:
    folder = Path(os.environ.get("VENDLER_DATA") or user_data_dir("vendler", appauthor=False)).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"{folder} cannot be the data folder: {error.strerror}. Set VENDLER_DATA to another.")
    if not os.access(folder, os.W_OK):
        sys.exit(f"{folder} cannot be the data folder: it is not writable. Set VENDLER_DATA to another.")
    return folder.resolve()


def secret_key(folder: Path) -> str:
    path = _create_once(folder / SECRET_KEY_FILE, lambda draft: write_key(draft, secrets.token_urlsafe(50)))
    return path.read_text()


def write_key(path: Path, key: str) -> None:
    path.touch(mode=0o600)
    with path.open("w") as out:
        out.write(key)
        out.flush()
        os.fsync(out.fileno())


def sqlite_file(folder: Path) -> Path:
    def create(draft: Path) -> None:
        # Processes that switch a new file to WAL together fail at once, whatever their timeout.
        with closing(sqlite3.connect(draft)) as database:
            database.execute("PRAGMA journal_mode=WAL")

    return _create_once(folder / SQLITE_FILE, create)


def _create_once(path: Path, create: Callable[[Path], None]) -> Path:
    """The file appears whole or not at all, so processes that start together agree on it."""
    if not path.exists():
        with path.with_name("setup.lock").open("w") as lock:
            locks.lock(lock, locks.LOCK_EX)
            if not path.exists():
                create(draft := path.with_name(f".{path.name}"))
                draft.replace(path)
    return path
