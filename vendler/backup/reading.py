"""Opening a backup, and refusing one that is foreign, damaged, unsafe or from a newer release."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError

from annotation.errors import InputError
from vendler.backup.folder import is_safe
from vendler.backup.manifest import MANIFEST, VERSION, Heading, Manifest, file_member, table_member
from vendler.backup.tables import Table, known_migrations, tables_after

MAX_MANIFEST_BYTES = 64 * 1024**2
FOREIGN = "this is not a backup made by `vendler backup`."
NEWER = "a newer release of Vendler made this backup. Upgrade, and then restore it."


@dataclass(frozen=True)
class Backup:
    name: str
    archive: ZipFile
    manifest: Manifest
    # As they were when the backup was made.
    tables: list[Table]


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    name = str(path)
    try:
        archive = ZipFile(path)
    except (BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError("this is not a backup, or its end is missing.", name) from error
    with archive:
        try:
            manifest = _read_manifest(archive, name)
            damaged = archive.testzip()
        except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error) as error:
            raise InputError(f"this backup is damaged: {error}", name) from error
        if damaged:
            raise InputError(f"this backup is damaged: {damaged} fails its checksum.", name)
        backup = Backup(name, archive, manifest, tables_after(manifest.migrations))
        _check_contents(backup)
        yield backup


def _read_manifest(archive: ZipFile, name: str) -> Manifest:
    if MANIFEST not in archive.namelist() or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise InputError(FOREIGN, name)
    text = archive.read(MANIFEST)
    try:
        if Heading.model_validate_json(text).version > VERSION:
            raise InputError(NEWER, name)
        manifest = Manifest.model_validate_json(text)
    except ValidationError as error:
        raise InputError(FOREIGN, name) from error
    if not known_migrations().issuperset(manifest.migrations):
        raise InputError(NEWER, name)
    return manifest


def _check_contents(backup: Backup) -> None:
    manifest = backup.manifest
    for path in manifest.files:
        if not is_safe(path):
            raise InputError(f"this backup names the unsafe path {path!r}.", backup.name)
    listed = {name: sorted(entry.columns) for name, entry in manifest.tables.items()}
    if not listed or listed != {table.name: sorted(table.fields) for table in backup.tables}:
        raise InputError("this backup's tables do not fit the migrations that it names.", backup.name)
    members = {*map(table_member, manifest.tables), *map(file_member, manifest.files)}
    if missing := members.difference(backup.archive.namelist()):
        raise InputError(f"this backup is damaged: {min(missing)} is missing.", backup.name)
