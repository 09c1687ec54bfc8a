"""What all of Vendler's commands share: --json, progress, and one message for a user's mistake."""

import gc
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from annotation.errors import VendlerError

# They work, but are left out of --help.
DJANGO_OPTIONS = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback"}
DJANGO_OPTIONS |= {"--no-color", "--force-color"}


def add_encoding(parser: CommandParser) -> None:
    parser.add_argument(
        "--encoding", metavar="E", help="of text files, such as cp1252 or utf-16; default utf-8"
    )


class Command(BaseCommand):
    requires_system_checks = ()
    suppressed_base_arguments = DJANGO_OPTIONS
    # When false, `run` calls `prepare_database` itself if it comes to need one.
    needs_database = True

    def run(self, **options: Any) -> dict[str, Any]:
        """Do the work, and return what --json prints."""
        raise NotImplementedError

    def describe(self, result: dict[str, Any]) -> str:
        """The result for a person."""
        return "\n".join(f"{name}: {value}" for name, value in result.items())

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
        return parser

    def handle(self, *args: Any, **options: Any) -> str:
        # Reading a study makes millions of objects but few cycles, so run the garbage collector less often.
        gc.freeze()
        gc.set_threshold(50_000)
        try:
            if self.needs_database:
                prepare_database()
            result = self.run(**options)
        except VendlerError as error:
            raise CommandError(str(error)) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise CommandError(cause) from error
        return json.dumps(result, allow_nan=False) if options["json"] else self.describe(result)

    @contextmanager
    def progress(self) -> Iterator[Callable[[float, str], None]]:
        """A bar on standard error, fed with a share and the name of the step."""
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            row = bar.add_task("", total=1)
            yield lambda share, step: bar.update(row, completed=share, description=step)


def prepare_database() -> None:
    """Migrate SQLite as needed. PostgreSQL is shared, so there the operator chooses the moment."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if connection.vendor != "sqlite":
        raise VendlerError("The database is not up to date. Run `vendler migrate` first.")
    with (settings.DATA / "migrate.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        call_command("migrate", verbosity=0, skip_checks=True)
