import subprocess
import sys

import pytest
from django.core.management import call_command
from drf_spectacular.management.commands.spectacular import Command

from annotation.actions import people, queue
from annotation.api import schema  # noqa: F401  Registers the token scheme.
from tests.support.studies import add_member, make_study


def test_the_schema_is_valid_and_describes_every_route_without_guessing(tmp_path):
    call_command(Command(), "--validate", "--fail-on-warn", file=tmp_path / "schema.yml")
    assert "/api/v1/studies/{slug}/next/" in (tmp_path / "schema.yml").read_text()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("real", [True, False], ids=["a real study and lease", "any address"])
def test_schemathesis_finds_no_server_error(live_server, tmp_path, real):
    manager = add_member(make_study(), "manager")
    known = f'[parameters]\nslug = "study"\nlease_id = {queue.claim(manager).pk}\n'
    (tmp_path / "schemathesis.toml").write_text(known if real else "")
    done = subprocess.run(
        [
            *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"),
            f"{live_server.url}/api/v1/schema/",
            f"--header=Authorization: Token {people.new_token(manager)}",
            *("--checks=not_a_server_error", "--phases=coverage,fuzzing", "--max-examples=15", "--seed=1"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout.partition("FAILURES")[2][:3000] or done.stdout
    # The requests got past authentication and into the actions.
    assert manager.flags.exists() or not real
