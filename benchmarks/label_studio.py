"""Label Studio's community edition on loopback, set up for the EDeR question."""

import json
import os
import secrets
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from annotation.formats.records import ItemRecord
from benchmarks.harness import ANSWER, PROTOCOL, Cycle, call
from tests.support.services import Postgres, free_port, is_listening, wait_for

# By default it reports analytics and looks for updates.
QUIET = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
}
TEXTS = "".join(f'<Text name="{name}" value="${name}"/>' for name in ("sentence", "event1", "event2"))
CHOICES = "".join(f'<Choice value="{value}"/>' for value in PROTOCOL.question("relation").values)
LAYOUT = f'<View>{TEXTS}<Choices name="relation" toName="sentence">{CHOICES}</Choices></View>'


@dataclass
class LabelStudio:
    process: psutil.Process
    port: int
    token: str
    project: int = 0

    def import_items(self, items: Iterator[ItemRecord]) -> float:
        settings = {"title": "pairs", "label_config": LAYOUT, "maximum_annotations": 3}
        self.project = json.loads(call(self.port, self.token, "POST", "/api/projects/", settings))["id"]
        rows = [_row(item) for item in items]
        return self._timed("POST", "import", rows)

    def _timed(self, method: str, path: str, body: object = None) -> float:
        began = time.perf_counter()
        call(self.port, self.token, method, f"/api/projects/{self.project}/{path}", body)
        return time.perf_counter() - began

    def new_client(self) -> Cycle:
        with httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=120, trust_env=False) as browser:
            csrf = browser.get("/user/signup/").cookies["csrftoken"]
            account = {"email": f"{secrets.token_hex(4)}@example.org", "password": secrets.token_hex(8)}
            browser.post(
                "/user/signup/", data={**account, "csrfmiddlewaretoken": csrf, "how_find_us": "Other"}
            )
            token = browser.get("/api/current-user/token").json()["token"]
        value = {"choices": [ANSWER["answers"]["relation"]]}
        answer = {
            "result": [{"from_name": "relation", "to_name": "sentence", "type": "choices", "value": value}]
        }

        def cycle() -> None:
            item = json.loads(call(self.port, token, "GET", f"/api/projects/{self.project}/next/"))["id"]
            call(self.port, token, "POST", f"/api/tasks/{item}/annotations/", answer)

        return cycle


def _row(item: ItemRecord) -> dict[str, str]:
    tokens = item.tokens
    events = {name: " ".join(tokens[index] for index in item.spans[name]) for name in ("event1", "event2")}
    return {"key": item.key, "sentence": " ".join(tokens), **events}


@contextmanager
def running(environment: Path, folder: Path, postgres: Postgres | None) -> Iterator[LabelStudio]:
    """Its own server on SQLite; gunicorn with two workers of four threads on PostgreSQL."""
    port, token = free_port(), secrets.token_hex(8)
    env = os.environ | QUIET | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder / "label-studio")}
    env.pop("DJANGO_SETTINGS_MODULE", None)
    program = str(environment / "bin/label-studio")
    owner = [
        "--username",
        "owner@example.org",
        "--password",
        token,
        "--user-token",
        token,
        "--enable-legacy-api-token",
    ]
    command = [program, "start", "--no-browser", "--internal-host", "127.0.0.1", "-p", str(port), *owner]
    with (folder / "label-studio.log").open("w") as log:
        if postgres:
            database = {
                "HOST": "127.0.0.1",
                "PORT": str(postgres.port),
                "USER": "vendler",
                "NAME": postgres.new_database(),
            }
            env |= {"DJANGO_DB": "default", **{f"POSTGRE_{name}": value for name, value in database.items()}}
            subprocess.run(
                [program, "init", *owner],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                check=True,
            )
            env["DJANGO_SETTINGS_MODULE"] = "core.settings.label_studio"
            package = next(environment.glob("lib/*/site-packages/label_studio"))
            command = [str(environment / "bin/gunicorn"), "core.wsgi:application", f"--pythonpath={package}"]
            command += [f"--bind=127.0.0.1:{port}", "--workers=2", "--threads=4", "--timeout=900"]
        process = subprocess.Popen(
            command, env=env, cwd=folder, stdout=log, stderr=log, start_new_session=True
        )
    try:
        wait_for(lambda: is_listening(port), 900, "Label Studio")
        call(port, token, "GET", "/health")
        yield LabelStudio(psutil.Process(process.pid), port, token)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
