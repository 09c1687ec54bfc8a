"""Bringing a backup into an empty site, wholly or not at all."""

import filecmp
import io
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, OperationalError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.utils import ConnectionHandler

from annotation.errors import Conflict, InputError, VendlerError
from annotation.management.base import prepare_database
from vendler.backup.manifest import Manifest, file_member, table_member
from vendler.backup.reading import Backup, open_backup
from vendler.backup.tables import Table, known_migrations, tables_after
from vendler.backup.writing import write_backup
from vendler.data_folder import SECRET_KEY_FILE, write_key

Progress = Callable[[float, str], None]

# A site still counts as empty with rows in these: migrating, starting and visiting it make them.
INCIDENTAL = ("auth.permission", "annotation.job", "axes.", "contenttypes.", "sessions.")


def restore(path: Path, progress: Progress = lambda share, step: None) -> Manifest:
    with ExitStack() as stack:
        progress(0, "Checking the backup")
        original = backup = stack.enter_context(open_backup(path))
        if connection.introspection.table_names():
            prepare_database()
        else:
            call_command("migrate", verbosity=0, skip_checks=True)
        _require_no_data(tables_after(known_migrations()))
        # In the data folder, so that a file takes its place by a rename.
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix=".restore-", dir=settings.DATA)))
        files = _unpack(original, scratch / "files")
        if set(backup.manifest.migrations) != known_migrations():
            backup = stack.enter_context(_upgraded(backup, scratch, progress))
        with ExitStack() as undo:
            with transaction.atomic():
                _on_postgresql("LOCK TABLE {} IN EXCLUSIVE MODE", backup.tables)
                _require_no_data(backup.tables)
                _replace_rows(backup, progress)
                _place(files, scratch / "files", undo)
                _place_key(original.manifest.secret_key, scratch, undo)
            undo.pop_all()
    return original.manifest


def _require_no_data(tables: list[Table]) -> None:
    for table in tables:
        if not table.model._meta.label_lower.startswith(INCIDENTAL) and table.rows.exists():
            raise Conflict(
                "This site already has accounts or studies, and a restore never overwrites them. "
                "Point VENDLER_DATA, or DATABASE_URL, at an empty one."
            )


def _on_postgresql(statement: str, tables: list[Table]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(statement.format(", ".join(table.quoted for table in tables)))


def _replace_rows(backup: Backup, progress: Progress) -> None:
    """In a transaction. Foreign keys are checked at its end, so neither order nor circles matter."""
    total, done = sum(entry.rows for entry in backup.manifest.tables.values()), 0
    with connection.cursor() as cursor:
        for table in backup.tables:
            cursor.execute(f"DELETE FROM {table.quoted}")
        for table in backup.tables:
            entry, before = backup.manifest.tables[table.name], done
            with _blaming(backup, table.name), backup.archive.open(table_member(table.name)) as lines:
                for count in table.write(entry.columns, io.TextIOWrapper(lines, "utf-8")):
                    done += count
                    progress(done / max(total, 1), table.name)
                if done - before != entry.rows:
                    raise ValueError(f"{done - before:,} rows are there, not {entry.rows:,}")
        with _blaming(backup, "references"):
            connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), [t.model for t in backup.tables]):
            cursor.execute(statement)
    _on_postgresql("ANALYZE {}", backup.tables)  # Or the first requests would be planned for empty tables.


@contextmanager
def _blaming(backup: Backup, part: str) -> Iterator[None]:
    try:
        yield
    except OperationalError:
        raise  # The database's fault, such as a full disk.
    except (DatabaseError, OverflowError, RecursionError, TypeError, ValidationError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"its {part} cannot be restored: {cause}", backup.name) from error


@contextmanager
def _upgraded(backup: Backup, scratch: Path, progress: Progress) -> Iterator[Backup]:
    """The same rows after the migrations that came since, which run in a database of their own."""
    with _standing_in(scratch / "database.sqlite3"):
        executor = MigrationExecutor(connection)
        every = executor.migration_plan(executor.loader.graph.leaf_nodes())
        plan = [step for step in every if (step[0].app_label, step[0].name) in backup.manifest.migrations]
        executor.migrate(None, plan)
        with transaction.atomic():
            _replace_rows(backup, progress)
        progress(0, "Migrating")
        call_command("migrate", verbosity=0, skip_checks=True)
        write_backup(scratch / "upgraded.zip", with_files=False)
    with open_backup(scratch / "upgraded.zip") as upgraded:
        yield replace(upgraded, name=backup.name)


@contextmanager
def _standing_in(path: Path) -> Iterator[None]:
    """Make a new SQLite file the default database, since data migrations know no other."""
    real = connections["default"]
    databases = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections["default"] = scratch = ConnectionHandler(databases)["default"]
    try:
        yield
    finally:
        scratch.close()
        connections["default"] = real


def _unpack(backup: Backup, folder: Path) -> list[str]:
    """Unpack the files, and name those that the data folder lacks. It may have served this site before."""
    names = sorted(set(backup.manifest.files))
    size = sum(backup.archive.getinfo(file_member(name)).file_size for name in names)
    if size > shutil.disk_usage(settings.DATA).free:
        raise VendlerError(f"The backup's files need {size / 1e6:,.0f} MB, which {settings.DATA} lacks.")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with backup.archive.open(file_member(name)) as member, (folder / name).open("wb") as out:
            shutil.copyfileobj(member, out)
        present = settings.DATA / name
        if present.exists() and not filecmp.cmp(present, folder / name, shallow=False):
            raise Conflict(f"{present} differs from the backup's. Move it away, or use an empty data folder.")
    return [name for name in names if not (settings.DATA / name).exists()]


def _place(names: Iterable[str], folder: Path, undo: ExitStack) -> None:
    for name in names:
        target = settings.DATA / name
        for parent in reversed(target.parents):
            if not parent.exists():
                parent.mkdir()
                undo.callback(parent.rmdir)
        shutil.move(folder / name, target)
        undo.callback(target.unlink)


def _place_key(key: str, scratch: Path, undo: ExitStack) -> None:
    path = settings.DATA / SECRET_KEY_FILE
    if path.exists():
        undo.callback(write_key, path, path.read_text())
    else:
        undo.callback(path.unlink, missing_ok=True)
    write_key(scratch / SECRET_KEY_FILE, key)
    (scratch / SECRET_KEY_FILE).replace(path)
