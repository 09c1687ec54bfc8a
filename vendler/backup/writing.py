"""Making a backup while the site runs."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotation.errors import InputError, VendlerError
from annotation.sql import bulk
from vendler.backup.folder import kept_files
from vendler.backup.manifest import MANIFEST, VERSION, Manifest, TableEntry, file_member, table_member
from vendler.backup.tables import Migration, Table, tables_after


def write_backup(
    path: Path, progress: Callable[[float, str], None] = lambda share, step: None, *, with_files: bool = True
) -> Manifest:
    with (
        _private_draft(path) as draft,
        _snapshot(),
        ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        created, migrations = timezone.now(), _applied_migrations()
        # Files first, while they are still as the snapshot's rows know them.
        progress(0, "Files")
        own = (path.resolve(), draft.resolve())
        names = kept_files() if with_files else ()
        files = [name for name in names if settings.DATA / name not in own and _add_file(archive, name)]
        tables, entries = tables_after(migrations), {}
        for number, table in enumerate(tables):
            progress(number / len(tables), table.name)
            entries[table.name] = _add_table(archive, table)
        manifest = Manifest(
            format="vendler-backup",
            version=VERSION,
            created=created,
            secret_key=settings.SECRET_KEY,
            migrations=migrations,
            tables=entries,
            files=files,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def _private_draft(path: Path) -> Iterator[Path]:
    """A file that only its owner can read, and that takes the path's place once it is whole and on disk."""
    if path.exists() and not path.is_file():
        raise InputError("this is not a file. Give the name of one.", str(path))
    if not path.parent.is_dir():
        raise InputError("there is no such folder.", str(path.parent))
    path = path.resolve()
    if path.parent == settings.DATA and path.suffix != ".zip":
        # Any other name could be the database's, or would end up inside the next backup.
        raise InputError("in the data folder, a backup's name must end in .zip.", str(path))
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    draft.touch(mode=0o600)
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query sees the database as the first one did, and nobody's writing waits."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # Not atomic(), which would take the write lock.
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield


def _applied_migrations() -> list[Migration]:
    loader = MigrationLoader(connection)
    applied = sorted(key for key in loader.applied_migrations if key[0] in loader.migrated_apps)
    if not applied:
        raise VendlerError("This database holds no site. Check DATABASE_URL.")
    if any(key not in loader.graph.nodes for key in applied):
        raise VendlerError(
            "A newer release of Vendler has migrated this database. Back it up with that release."
        )
    return applied


def _add_file(archive: ZipFile, name: str) -> bool:
    try:
        source = (settings.DATA / name).open("rb")
    except FileNotFoundError:
        return False  # A draft or an expired export that has just gone.
    with source, archive.open(file_member(name), "w", force_zip64=True) as member:
        shutil.copyfileobj(source, member)
    return True


def _add_table(archive: ZipFile, table: Table) -> TableEntry:
    rows = 0
    with archive.open(table_member(table.name), "w", force_zip64=True) as member:
        for lines in bulk.chunks(table.read()):
            member.write("".join(lines).encode())
            rows += len(lines)
    return TableEntry(columns=list(table.fields), rows=rows)
