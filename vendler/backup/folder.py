"""Which files of the data folder belong in a backup, and where a restore may put one."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from vendler.data_folder import SECRET_KEY_FILE, SQLITE_FILE

# At the top of the folder: what the manifest and tables carry, or what serves this machine alone.
LEFT_OUT = re.compile(
    rf"{re.escape(SQLITE_FILE)}.*|{SECRET_KEY_FILE}|address|backups|cache|lost\+found|.*\.lock|.*\.zip|\..*",
    re.IGNORECASE,
)


def kept_files() -> Iterator[str]:
    """Paths within the data folder, with forward slashes."""

    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for folder, folders, files in os.walk(settings.DATA, onerror=fail, followlinks=True):
        if Path(folder) == settings.DATA:
            folders[:] = [name for name in folders if not LEFT_OUT.fullmatch(name)]
            files = [name for name in files if not LEFT_OUT.fullmatch(name)]
        for path in (Path(folder, name) for name in sorted(files)):
            if path.is_file():
                yield path.relative_to(settings.DATA).as_posix()


def is_safe(path: str) -> bool:
    """Whether a path from a backup stays inside the data folder, and clear of its database and key."""
    parts = path.split("/")
    plain = all(part not in ("", ".", "..") and "\0" not in part for part in parts)
    # On Windows, a backslash or a drive would make other parts.
    native = Path(path)
    return plain and list(native.parts) == parts and not native.drive and not LEFT_OUT.fullmatch(parts[0])
