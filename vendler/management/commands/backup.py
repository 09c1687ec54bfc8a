from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import connection

from annotation.management import base
from vendler.backup.writing import write_backup


class Command(base.Command):
    help = "Copy the database, the secret key and the data folder into one zip file, while the site runs."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def run(self, **options: Any) -> dict[str, Any]:
        # PostgreSQL is copied as it is, so that a backup can come between an upgrade and its migration.
        if connection.vendor == "sqlite":
            base.prepare_database()
        with self.progress() as progress:
            manifest = write_backup(options["file"], progress)
        return {"file": str(options["file"]), "bytes": options["file"].stat().st_size, **manifest.counts()}

    def describe(self, result: dict[str, Any]) -> str:
        return (
            "Wrote {file} (studies: {studies:,}, judgements: {judgements:,}, files: {files:,}).\n"
            "It holds the secret key and password hashes, so keep it private."
        ).format(**result)
