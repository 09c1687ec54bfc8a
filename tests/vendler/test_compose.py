import json
import re
import shlex
import shutil
import subprocess
import tomllib

import httpx
import pytest
from django.conf import settings
from packaging.requirements import Requirement

from tests.shared import ROOT
from tests.support.services import wait_for
from tests.support.stack import ENV_FILE, Stack, compose_services, python

OURS = ("web", "worker", "bulk", "training", "beat")


@pytest.fixture
def compose_config(tmp_path):
    """`docker compose config` on a copy of the file, with .env.example and these lines as its env file."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(command[0])
            and not subprocess.run([*command, "version"], capture_output=True).returncode
        ):
            break
    else:
        pytest.skip("neither `docker compose` nor `docker-compose` is installed")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def config(lines):
        (tmp_path / ".env").write_text((ROOT / ".env.example").read_text() + lines)
        return subprocess.run(
            [*command, "config", "--format", "json"], cwd=tmp_path, capture_output=True, text=True
        )

    return config


def test_compose_accepts_the_file_and_reads_it_as_these_tests_do(compose_config):
    done = compose_config(f"POSTGRES_PASSWORD={ENV_FILE['POSTGRES_PASSWORD']}\nPROLIFIC_API_TOKEN=token\n")
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    for name in (*OURS, "migrate"):
        expected = compose_services()[name]
        assert services[name]["command"] == shlex.split(expected["command"])
        assert services[name]["environment"].items() >= expected["environment"].items()
        assert services[name]["environment"]["PROLIFIC_API_TOKEN"] == "token"


def test_compose_refuses_to_start_without_a_password(compose_config):
    done = compose_config("")
    assert done.returncode != 0
    assert "POSTGRES_PASSWORD" in done.stderr


def test_only_the_web_port_is_published():
    ports = {name: service["ports"] for name, service in compose_services().items() if "ports" in service}
    assert ports == {"web": ["127.0.0.1:8000:8000"]}


def test_every_process_waits_for_the_migration_and_shares_the_data_volume():
    for service in map(compose_services().get, OURS):
        assert service["depends_on"]["migrate"] == {"condition": "service_completed_successfully"}
        assert f"data:{service['environment']['VENDLER_DATA']}" in service["volumes"]


def test_the_image_gets_every_package_and_nothing_private_and_drops_root():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]["packages"]
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule[0] == "!"} == {
        *packages,
        "README.md",
        "pyproject.toml",
        "requirements.txt",
        "requirements-transformers.txt",
    }
    assert re.findall(r"^USER (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["vendler"]


@pytest.mark.parametrize("extras", ["", "transformers"])
def test_the_image_installs_the_pinned_versions_before_vendler(extras):
    """The Dockerfile's own lines in a shell, with a pip that prints its arguments."""
    copied, installed = set(), set()
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        copied.update(re.findall(r"^COPY (\S+) /src/", line))
        if line.startswith("RUN") and "pip install" in line:
            script = f'pip() {{ echo "$@"; }}; {line.removeprefix("RUN")}'
            call = subprocess.check_output(["/bin/sh", "-c", script], env={"EXTRAS": extras}, text=True)
            assert set(re.findall(r"/src/(\S+)", call)) <= copied
            if "." not in copied:
                installed.update(re.findall(r"--requirement /src/(\S+)", call))
    assert installed == {"requirements.txt", *(["requirements-transformers.txt"] if extras else [])}
    assert call.split() == ["install", "/src[transformers]" if extras else "/src"]


def test_each_extra_has_pins_for_what_it_asks():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for extra, wanted in extras.items():
        pins = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / f"requirements-{extra}.txt").read_text(), re.M))
        assert all(pins[one.name] in one.specifier for one in map(Requirement, wanted))


def test_every_worker_has_minutes_to_finish_its_jobs():
    workers = [one for one in compose_services().values() if " worker " in one.get("command", "")]
    assert len(workers) == len(settings.JOB_QUEUES)
    assert all(re.fullmatch(r"[1-9]\d*m", worker["stop_grace_period"]) for worker in workers)


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path, url=ENV_FILE["VENDLER_URL"]) as stack:
        yield stack


@pytest.mark.full_stack
def test_the_compose_commands_make_a_healthy_site_that_runs_every_queue(stack, tmp_path):
    stack.up("web")
    token, session, export = python(
        stack,
        f"""
        from annotation.models import Job
        from learning.ontologies.actions import start_induction
        from qc.exports import start_export
        from tests.learning.ontologies.answered import answered_study
        from tests.support.loop import make_team, work
        team = make_team()
        work(team.annotator, then_advance=False)
        events = answered_study()
        start_induction(add_member(events, "manager"), [events], dict(event=2), 0)
        export = start_export(team.manager, "csv")
        # Rows with no message, so they run only if beat's tick finds them.
        for queue in {settings.JOB_QUEUES}:
            Job.objects.create(kind="slots", queue=queue, study=team.study)
        session = signed_in(team.manager).cookies["vendler_session"].value
        print(json.dumps([people.new_token(team.inspectors[0]), session, export.pk]))
        """,
    )
    proxied = {"Host": "vendler.example.org", "X-Forwarded-Proto": "https"}

    def page(path):
        headers = proxied | {"Cookie": f"vendler_session={session}"}
        return (
            httpx.get(f"{stack.url}/studies/study/{path}", headers=headers, timeout=60)
            .raise_for_status()
            .text
        )

    stack.sql("UPDATE annotation_job SET due = due - interval '1 minute'")
    assert re.search(r"data-stranded\s*>\s*No worker is running", page("export/"))
    inspections = "SELECT count(*) FROM annotation_slot WHERE level = 'inspection'"
    assert stack.sql(inspections) == [(0,)]

    for name in OURS[1:]:
        stack.launch(name)
    unfinished = "SELECT 1 FROM annotation_job WHERE state IN ('queued', 'running')"
    wait_for(lambda: not stack.sql(unfinished), 120, "the jobs")
    assert not stack.sql("SELECT kind, error FROM annotation_job WHERE state <> 'done'")
    assert stack.sql("SELECT result FROM annotation_job WHERE kind = 'induce'") == [
        ({"types": [["event", 2]]},)
    ]
    assert stack.sql(inspections) == [(4,)]
    assert page(f"export/{export}/").count("\nitem-") == 4

    checks = {
        name: stack.check_health(name) for name, service in stack.services.items() if "healthcheck" in service
    }
    assert {name: check.wait() for name, check in checks.items()} == dict.fromkeys(
        ["web", "worker", "bulk", "training", "postgres", "redis"], 0
    )

    reply = httpx.post(
        f"{stack.url}/api/v1/studies/study/next/", headers=proxied | {"Authorization": f"Token {token}"}
    )
    assert reply.status_code == 200
    assert "max-age" in reply.headers["Strict-Transport-Security"]
    assert httpx.get(f"{stack.url}/sign-in/").headers["Location"] == "https://vendler.example.org/sign-in/"
    assert (tmp_path / "appendonlydir").exists() or (tmp_path / "appendonly.aof").exists()

    for name in OURS:
        stack.running[name].terminate()
    assert [stack.running[name].wait(60) for name in OURS] == [0] * len(OURS)
    assert "Traceback" not in stack.log
    assert stack.check_health("web").wait() != 0
