"""A whole Vendler in processes of its own, driven from outside as its users drive it."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
from django.db import connection

from tests.shared import ROOT
from tests.support.services import free_port, is_listening, wait_for


class Site:
    def __init__(self, folder, **env):
        self.folder, self.port, self.processes = folder, free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {
            "VENDLER_DATA": str(folder / "data"),
            "DJANGO_SETTINGS_MODULE": "vendler.settings",
            "PYTHONPATH": str(ROOT),
            "DATABASE_URL": "",
            "REDIS_URL": "",
            "VENDLER_TICK_SECONDS": "1",
            **env,
        }

    def call(self, *arguments):
        """Run a command, and return the finished process whether or not it failed."""
        command = [sys.executable, "-m", "vendler", *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=600
        )

    def run(self, *arguments):
        """Run a command that must succeed, and return its JSON."""
        done = self.call(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, module, *arguments):
        """Start `python -m module` in a process group of its own. Its output is in `log`."""
        with (self.folder / "log").open("a") as log:
            command = [sys.executable, "-m", module, *map(str, arguments)]
            process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def serve(self, command="serve", workers=1):
        process = self.start("vendler", command, "--port", self.port, "--workers", workers)
        wait_for(lambda: is_listening(self.port) or process.poll() is not None, 120, "the server")
        assert process.poll() is None, self.log
        httpx.get(f"{self.url}/health/", timeout=60).raise_for_status()
        return process

    def worker(self, queues="default,bulk,training", beat=True):
        options = ["-Q", queues, "--concurrency=1", "--without-mingle", "--without-gossip"]
        return self.start("celery", "-A", "vendler.celery", "worker", *options, *(["--beat"] if beat else []))

    def api(self, token):
        return httpx.Client(
            base_url=f"{self.url}/api/v1/", headers={"Authorization": f"Token {token}"}, timeout=90
        )

    def kill(self, process):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def stop(self):
        for process in self.processes:
            self.kill(process)


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    template = Site(tmp_path_factory.mktemp("template"))
    assert template.call("migrate").returncode == 0
    return template.folder / "data"


@pytest.fixture(scope="session")
def migrated_postgres(tmp_path_factory, postgres):
    name = postgres.new_database()
    assert (
        Site(tmp_path_factory.mktemp("template"), DATABASE_URL=postgres.url(name)).call("migrate").returncode
        == 0
    )
    return name


def _site_on(vendor, request, folder):
    site = Site(folder)
    request.addfinalizer(site.stop)
    if vendor == "postgresql":
        postgres = request.getfixturevalue("postgres")
        site.env["DATABASE_URL"] = postgres.url(
            postgres.new_database(request.getfixturevalue("migrated_postgres"))
        )
    else:
        shutil.copytree(request.getfixturevalue("migrated_sqlite"), folder / "data")
    return site


@pytest.fixture
def site(request, tmp_path):
    """An empty site on the kind of database under test, with nothing started."""
    return _site_on(connection.vendor, request, tmp_path)


@pytest.fixture
def full_site(request, tmp_path, redis_server):
    """An empty site on PostgreSQL and Redis, with no server or worker started."""
    site = _site_on("postgresql", request, tmp_path)
    site.env["REDIS_URL"] = redis_server.url
    return site
