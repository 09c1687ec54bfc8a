"""A database and data folder that last for one simulation."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.utils import ConnectionHandler
from django.test import override_settings


@contextmanager
def scratch_site() -> Iterator[None]:
    """Point this thread at an empty SQLite database. Nothing real is within reach, and no worker is told."""
    real = connections[DEFAULT_DB_ALIAS]
    with tempfile.TemporaryDirectory(prefix="vendler-simulation-") as folder:
        database = {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": Path(folder, "scratch.sqlite3"),
            "OPTIONS": {
                "init_command": "PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY; "
                "PRAGMA locking_mode=EXCLUSIVE; PRAGMA cache_size=-100000"
            },
        }
        scratch = ConnectionHandler({DEFAULT_DB_ALIAS: database})[DEFAULT_DB_ALIAS]
        connections[DEFAULT_DB_ALIAS] = scratch
        try:
            with scratch.schema_editor() as editor:  # Quicker than the migrations.
                for model in apps.get_models():
                    editor.create_model(model)
            with override_settings(DATA=Path(folder), JOB_SENDER=None):
                yield
        finally:
            scratch.close()
            connections[DEFAULT_DB_ALIAS] = real
