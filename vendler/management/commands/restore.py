from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.management import base
from vendler import environment
from vendler.backup.restoring import restore


class Command(base.Command):
    help = "Bring a backup into an empty site, on SQLite or PostgreSQL, whichever it came from."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def run(self, **options: Any) -> dict[str, Any]:
        with self.progress() as progress:
            manifest = restore(options["file"], progress)
        warnings = []
        if environment.text("VENDLER_SECRET_KEY") not in ("", manifest.secret_key):
            warnings.append(
                "VENDLER_SECRET_KEY is not the backup's key, so sessions and signed links have ended. "
                "Unset it to use the restored key."
            )
        created = manifest.created.isoformat(timespec="seconds")
        return {"created": created, **manifest.counts(), "warnings": warnings}

    def describe(self, result: dict[str, Any]) -> str:
        summary = (
            "Restored the site as of {created} (studies: {studies:,}, judgements: {judgements:,}, "
            "files: {files:,}).\nIf the server or workers are running, restart them."
        )
        return "\n".join([summary.format(**result), *(f"Warning: {text}" for text in result["warnings"])])
