import json
import re
import stat
import subprocess
import sys

import pytest
from django.test import Client

from annotation.models import User
from tests.shared import ROOT
from tests.support.site import Site
from vendler import environment
from vendler.data_folder import data_folder

READERS = {
    "switch": environment.switch,
    "number": lambda name: environment.number(name, 5, int, least=1),
    "seconds": lambda name: environment.number(name, 5.0, float, least=1),
    "rate": lambda name: environment.rate(name, "1/s"),
    "origin": environment.origin,
    "database": environment.database,
}


@pytest.mark.parametrize(
    ("reader", "text", "value"),
    [
        ("switch", "", False),
        ("switch", " True ", True),
        ("switch", "off", False),
        ("number", "", 5),
        ("number", "12\r", 12),
        ("rate", "1000/Minute", "1000/minute"),
        ("origin", "HTTPS://Vendler.Example.org:443/", "https://vendler.example.org"),
        ("origin", "http://[::1]:8000", "http://[::1]:8000"),
        ("database", "", None),
    ],
)
def test_a_setting_is_read_as_people_write_it(monkeypatch, reader, text, value):
    monkeypatch.setenv("NAME", text)
    assert READERS[reader]("NAME") == value


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        ("switch", "ture"),
        ("number", "500MB"),
        ("number", "0"),
        ("seconds", "nan"),
        ("rate", "400"),
        ("origin", "vendler.example.org"),
        ("origin", "https://example.org/vendler"),
        ("database", "mysql://vendler:hunter2@localhost/vendler"),
        ("database", "postgresql://vendler:hunter2/x@localhost/vendler"),
    ],
)
def test_a_malformed_setting_is_named_and_its_value_is_not(monkeypatch, reader, text):
    monkeypatch.setenv("NAME", text)
    with pytest.raises(SystemExit, match=r"^NAME must be") as refusal:
        READERS[reader]("NAME")
    assert "hunter2" not in str(refusal.value)


def test_a_file_is_refused_as_the_data_folder(monkeypatch):
    monkeypatch.setenv("VENDLER_DATA", __file__)
    with pytest.raises(SystemExit, match="Set VENDLER_DATA to another"):
        data_folder()


def test_the_deployment_page_names_every_variable():
    packages = ("annotation", "crowd", "frontend", "learning", "mturk", "prolific", "qc", "vendler")
    sources = [
        ROOT / "docker-compose.yml",
        *(path for name in packages for path in (ROOT / name).rglob("*.py")),
    ]
    pattern = r"""["{]((?:VENDLER|AWS|MTURK|PROLIFIC|POSTGRES|DATABASE|REDIS)_[A-Z_]+)[":]"""
    used = {
        name
        for path in sources
        if "stand_in" not in str(path)
        for name in re.findall(pattern, path.read_text())
    }
    page = (ROOT / "docs/deployment.md").read_text()
    assert "VENDLER_URL" in used
    assert {name for name in used if f"`{name}`" not in page} <= {"PROLIFIC_PID"}  # A URL parameter.


def test_the_deployment_check_is_clean_with_an_https_address(tmp_path):
    site = Site(tmp_path, VENDLER_URL="https://vendler.example.org", DJANGO_ALLOW_ASYNC_UNSAFE="")
    done = site.call("check", "--deploy", "--fail-level", "DEBUG")
    assert (done.returncode, done.stderr) == (0, "")


def test_processes_that_start_together_on_a_fresh_folder_agree(tmp_path):
    # They load Django first and then wait for a line, so that they truly start together.
    code = """
import django.core.management, django.db.models, environ, sys
print(flush=True)
input()
from vendler.cli import main
main()
from django.conf import settings
print(settings.SECRET_KEY)
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env = Site(tmp_path).env
    processes = [
        subprocess.Popen([sys.executable, "-c", code, "account", name, "--json"], env=env, text=True, **pipes)
        for name in "abc"
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    outputs, errors = zip(*(process.communicate(timeout=300) for process in processes), strict=True)
    assert errors == ("", "", "")
    key = tmp_path / "data" / "secret-key"
    for output in outputs:
        result, used_key = output.splitlines()
        assert "/join/" in json.loads(result)["link"]
        assert used_key == key.read_text()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600


def sign_in(password, forwarded):
    form = {"username": "manager", "password": password}
    return Client().post("/sign-in/", form, headers={"X-Forwarded-For": forwarded}).status_code


@pytest.mark.parametrize(("proxies", "from_elsewhere"), [(1, 302), (0, 429)])
def test_wrong_passwords_lock_out_the_address_that_the_proxy_saw(db, settings, proxies, from_elsewhere):
    settings.PROXIES = proxies
    User.objects.create_user("manager", password="right")
    # What stands before the proxy's own entry comes from the client, and counts for nothing.
    for number in range(settings.AXES_FAILURE_LIMIT):
        sign_in("wrong", f"198.51.100.{number}, 192.0.2.1")
    assert sign_in("right", "192.0.2.1") == 429
    assert sign_in("right", "192.0.2.2") == from_elsewhere


@pytest.mark.parametrize("forwarded", ["", "unknown", "fe80::1%eth0"])
def test_a_proxy_that_names_no_plain_address_does_not_break_signing_in(db, settings, forwarded):
    settings.PROXIES = 1
    assert sign_in("wrong", forwarded) == 200


def test_starting_a_process_loads_no_scipy(tmp_path):
    code = "import sys, vendler.wsgi; assert 'scipy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], env=Site(tmp_path).env, check=True)
