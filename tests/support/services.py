"""PostgreSQL and Redis of the tests' own, on free loopback ports."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psycopg2
import pytest

# Below the ports that systems hand out, or a stand-in could be given one before its own server has started.
PORTS = range(12_000, 32_000)


def free_port():
    """Each pytest worker has a share of its own, so two tests that run at once never get the same port."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    share = PORTS[worker :: int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))]
    for _ in range(100):
        with suppress(OSError), socket.create_server(("127.0.0.1", secrets.choice(share))) as listener:
            return listener.getsockname()[1]
    raise OSError("found no free port on the loopback address")


def wait_for(condition, seconds=60, what="the condition"):
    """Poll until `condition()` is true, and return its value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(*names):
    """The first of these on PATH. Debian keeps PostgreSQL's server programs off it."""
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), os.environ["PATH"]]
    for name in names:
        if found := shutil.which(name, path=os.pathsep.join(folders)):
            return found
    pytest.skip(f"{names[0]} is not installed")


class Postgres:
    def __init__(self):
        self.bin = Path(program("initdb")).parent
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="vendler-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "vendler", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")

    def _run(self, name, *arguments, check=True):
        command = [self.bin / name, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self, durable=False):
        options = (
            f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c fsync={'on' if durable else 'off'}"
        )
        self._run("pg_ctl", "-o", options, "-l", self.folder / "log", "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-m", "immediate", "-w", "stop", check=False)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://vendler@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template1"):
        name = f"site_{secrets.token_hex(4)}"
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name


class Redis:
    def __init__(self, folder):
        self.port, self.folder = free_port(), folder
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port), what="Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    server.start()
    yield server
    server.remove()


@pytest.fixture
def redis_server(tmp_path):
    server = Redis(tmp_path)
    server.start()
    yield server
    server.stop()
