"""Whether the site could store an answer just now."""

import tempfile
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from annotation.models import Study

# Several times what an answer writes.
PROBE = bytes(256 * 1024)


@require_safe
def health(request: HttpRequest) -> JsonResponse:
    if fault := _disk_fault() or _database_fault():
        return JsonResponse({"status": fault}, status=503)
    return JsonResponse({"status": "ok"})


def _disk_fault() -> str | None:
    """A full disk can still be read, and its free space says nothing of a quota or a read-only mount."""
    folders = {settings.DATA: "the data folder"}
    if connection.vendor == "sqlite":
        folders.setdefault(Path(connection.settings_dict["NAME"]).parent, "the database's folder")
    for folder, name in folders.items():
        try:
            with tempfile.TemporaryFile(dir=folder, prefix=".health-") as probe:
                probe.write(PROBE)
        except OSError as error:
            return f"{name} cannot be written: {error.strerror}"
    return None


def _database_fault() -> str | None:
    try:
        Study.objects.exists()
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                # Hosted services turn this on when their disk is full.
                cursor.execute("SHOW transaction_read_only")
                if cursor.fetchone() == ("on",):
                    return "the database is read-only"
    except DatabaseError:
        return "the database cannot be used"
    return None
