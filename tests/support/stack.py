"""The services of docker-compose.yml as local processes, and ways to look inside a running site."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import textwrap
from contextlib import closing

import httpx
import psycopg2
import yaml

from tests.shared import ROOT
from tests.support.services import Postgres, free_port, is_listening, program, wait_for
from tests.support.site import Site

ENV_FILE = {"POSTGRES_PASSWORD": "0a1b2c3d", "VENDLER_URL": "https://vendler.example.org"}
PRELUDE = """
import django.core.management, json
django.setup()
from annotation import jobs
from annotation.actions import people
from tests.support.studies import *
"""


def compose_services(variables=ENV_FILE):
    def value(match):
        return "$" if match[0] == "$$" else variables.get(match[1], match[3] if match[2] == "-" else None)

    text = re.sub(r"\$\$|\$\{(\w+):([-?])([^}]*)\}", value, (ROOT / "docker-compose.yml").read_text())
    return yaml.safe_load(text)["services"]


def python(site, code):
    """Run code inside the site, with the helpers of tests.support.studies. Return the JSON it prints."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    done = subprocess.run(command, env=site.env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "null")


class Stack(Site):
    """Each command is the compose file's own. Only hosts, ports and folders are changed, to local ones."""

    def __init__(self, folder, url=None, **env):
        super().__init__(folder, **env)
        self.postgres, self.redis_port, self.running = Postgres(), free_port(), {}
        self.services = compose_services(
            ENV_FILE | {"VENDLER_URL": url or self.url, "VENDLER_WEB_WORKERS": "1"}
        )
        self.env |= {name: self._local(value) for name, value in self.services["web"]["environment"].items()}
        self.env |= {"VENDLER_DATA": str(folder / "data"), "HOSTNAME": socket.gethostname()}
        self.env["PATH"] = os.pathsep.join([str(folder), str(self.postgres.bin), self.env["PATH"]])
        for name, module in {"vendler": "vendler", "celery": "celery", "python": None}.items():
            start = shlex.join([sys.executable, *(["-m", module] if module else [])])
            (folder / name).write_text(f'#!/bin/sh\nexec {start} "$@"\n')
            (folder / name).chmod(0o755)

    def _local(self, text):
        places = {"8000": self.port, "5432": self.postgres.port, "6379": self.redis_port}
        text = re.sub(r"0\.0\.0\.0|(?<=[@/])(postgres|redis)(?=:)", "127.0.0.1", text)
        return re.sub(r"\b(8000|5432|6379)\b", lambda port: str(places[port[0]]), text)

    def up(self, *names):
        """Start the databases, migrate, and start these services, in the order of `depends_on`."""
        program("redis-server")
        self.postgres.start()
        with closing(psycopg2.connect(self.postgres.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(
                f"CREATE DATABASE {self.services['postgres']['environment']['POSTGRES_USER']}"
            )
        self.launch("redis")
        assert self.launch("migrate").wait() == 0, self.log
        del self.running["migrate"]
        for name in names:
            self.launch(name)
        wait_for(self.is_serving, 120, "the web service")

    def launch(self, name):
        command = shlex.split(self._local(self.services[name]["command"]))
        command += ["--bind", "127.0.0.1"] if name == "redis" else []
        with (self.folder / "log").open("a") as log:
            self.running[name] = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(self.running[name])
        if name == "redis":
            wait_for(lambda: is_listening(self.redis_port), what="Redis")
        return self.running[name]

    def is_serving(self):
        return is_listening(self.port) and httpx.get(f"{self.url}/health/", timeout=60).is_success

    def check_health(self, name):
        test = self.services[name]["healthcheck"]["test"]
        command = ["sh", "-c", test] if isinstance(test, str) else test[1:]
        return subprocess.Popen(list(map(self._local, command)), env=self.env, stdout=subprocess.DEVNULL)

    def connect(self):
        connection = psycopg2.connect(self.env["DATABASE_URL"])
        connection.autocommit = True
        return connection

    def sql(self, query, *values):
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            cursor.execute(query, values or None)
            return cursor.fetchall() if cursor.description else None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        self.postgres.remove()
