from typing import Any

from django.core.management import CommandParser

from annotation.links import remember_address, site_url
from annotation.management import base
from annotation.models import User
from vendler import server


class Command(base.Command):
    help = "Run the site. Without REDIS_URL, it also runs the background jobs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--workers", type=int, default=2, choices=range(1, 65), metavar="N", help="web processes"
        )

    def run(self, **options: Any) -> dict[str, Any]:
        remember_address(server.check_address(options["host"], options["port"]))
        self.greet(**options)
        self.stdout.flush()
        server.serve(options["host"], options["port"], options["workers"])
        return {}

    def greet(self, **options: Any) -> None:
        self.stdout.write(f"Vendler is at {site_url()}/  (Ctrl+C stops it)")
        if not User.objects.exists():
            self.stdout.write("Nobody has an account yet. `vendler account NAME` makes the first.")
