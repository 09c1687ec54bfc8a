"""The folder that holds the SQLite file, the secret key, uploads, exports and models."""

import os
import secrets
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_dir


def data_folder() -> Path:
    folder = Path(os.environ.get("VENDLER_DATA") or user_data_dir("vendler", appauthor=False)).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"{folder} cannot be the data folder: {error.strerror}. Set VENDLER_DATA to another.")
    return folder.resolve()


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # A link appears whole or not at all, so processes that start together agree.
            os.link(draft.name, path)
    return path.read_text()
