import os
import subprocess
import sys

import pytest
from django.core.management import call_command
from drf_spectacular.management.commands.spectacular import Command

from annotation.actions import people, queue
from annotation.api import schema  # noqa: F401  Registers the token scheme.
from annotation.models import Job, Study
from tests.support.studies import add_member, make_study
from tests.vendler.test_routes import World

EXAMPLES = int(os.environ.get("VENDLER_TEST_FUZZING", 5))


def test_the_schema_is_valid_and_describes_every_route_without_guessing(tmp_path):
    call_command(Command(), "--validate", "--fail-on-warn", file=tmp_path / "schema.yml")
    assert "/api/v1/studies/{slug}/next/" in (tmp_path / "schema.yml").read_text()


def fuzz(server, folder, token, parameters, *options):
    known = "".join(f'"path.{name}" = {value!r}\n' for name, value in parameters.items())
    (folder / "schemathesis.toml").write_text(f"[parameters]\n{known}")
    done = subprocess.run(
        [
            *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"),
            f"{server.url}/api/v1/schema/",
            f"--header=Authorization: Token {token}",
            *("--checks=not_a_server_error", "--seed=1", *options),
        ],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout.partition("FAILURES")[2][:6000] or done.stdout


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("real", [True, False], ids=["a real study and lease", "any address"])
def test_schemathesis_finds_no_server_error(live_server, tmp_path, real):
    manager = add_member(make_study(), "manager")
    known = {"slug": "study", "lease_id": queue.claim(manager).pk} if real else {}
    options = ("--phases=coverage,fuzzing", "--max-examples=15", "--exclude-tag=managing")
    fuzz(live_server, tmp_path, people.new_token(manager), known, *options)
    # The requests got past authentication and into the actions.
    assert manager.flags.exists() or not real


@pytest.mark.django_db(transaction=True)
def test_schemathesis_finds_no_server_error_in_the_managers_routes(live_server, tmp_path):
    known = World().ids | {"slug": "study", "name": "labels"}
    manager = Study.objects.get(slug="study").members.get(role="manager")
    token, before = people.new_personal_token(manager.user, "fuzzing"), Job.objects.count()
    # Archiving comes last, since the study would then refuse all else.
    options = ("--phases=fuzzing", f"--max-examples={EXAMPLES}", "--include-tag=managing")
    fuzz(live_server, tmp_path, token, known, *options, "--exclude-path-regex=/archive/$")
    assert Job.objects.count() > before
    fuzz(live_server, tmp_path, token, known, "--phases=fuzzing", "--include-path-regex=/(archive|delete)/$")
