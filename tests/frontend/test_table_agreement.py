import os
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client

from annotation import jobs
from annotation.models import Job, User
from qc.agreement import uploads
from vendler.backup.folder import kept_files

pytestmark = pytest.mark.django_db

PAGE = "/agreement/"
TABLE = b"item,Ann,Bob\n1,u,u\n2,v,v\n3,u,v\n4,99,u\n"


def client_of(name, **options):
    client = Client(**options)
    client.force_login(User.objects.create(username=name))
    return client


@pytest.fixture
def client():
    return client_of("owner")


@pytest.fixture
def stored(settings, tmp_path):
    """The names of the folders of tables."""
    settings.DATA = tmp_path
    return lambda: [path.name for path in tmp_path.glob("cache/tables/*")]


def send(client, content=TABLE, name="pilot.csv", **options):
    return client.post(PAGE, {"table": SimpleUploadedFile(name, content), **options})


def computed(client, *arguments, **options):
    address = send(client, *arguments, **options).url
    jobs.run_due_jobs()
    return address


def test_somebody_without_a_study_gets_figures_from_a_job(client, stored):
    assert PAGE in client.get("/").text
    address = send(client, missing="99").url
    assert "Computing agreement" in client.get(address).text
    assert not client.get(address + "state/").json()["finished"]
    assert client.get(address + "alpha.csv").status_code == 404
    assert jobs.run_due_jobs() == 1

    page = client.get(address).text
    assert "0.444" in page
    assert "Read as missing: &#x27;99&#x27;" in page
    assert "pilot.csv" in client.get(PAGE).text
    sheet = client.get(address + "alpha.csv")
    assert sheet["Content-Disposition"] == 'attachment; filename="pilot-alpha.csv"'
    assert b"value,nominal,0.444" in sheet.getvalue()
    assert client.get(address + "confusion.pdf").getvalue().startswith(b"%PDF")


def test_reloading_and_repeating_start_no_more_work(client, stored):
    address = send(client, missing="99").url
    for _ in range(2):
        client.get(address)
        assert client.post(address, {"missing": "99"}).url == address
        jobs.run_due_jobs()
    assert list(Job.objects.values_list("attempts", flat=True)) == [1]


def test_a_refused_table_can_be_read_with_other_options(client, stored):
    address = computed(client, "item,Zoë,Bob\n1,é,é\n2,v,v\n3,é,v\n".encode("cp1252"))
    assert "pilot.csv: this is not UTF-8" in client.get(address).text
    assert "no text encoding" in client.post(address, {"encoding": "klingon"}).text
    client.post(address, {"encoding": "cp1252"})
    assert "still being read" in client.post(address, {"level": "ratio"}).text
    jobs.run_due_jobs()
    assert "0.444" in client.get(address).text

    client.post(address, {"encoding": "cp1252", "missing": "v"})
    assert client.get(address + "alpha.csv").status_code == 404


def test_a_separator_may_be_typed_as_a_warning_shows_it(client, stored):
    address = computed(client, b"item,A,B\n1,u;v,u;w\n2,x,x\n", sets="';'")
    assert client.get(address).context["questions"][0]["level"] == "masi"


def test_nobody_else_reaches_a_table(client, stored):
    address, other = computed(client), client_of("other")
    for path in ("", "state/", "delete/", "alpha.csv", "confusion.svg", "figures.json"):
        assert {other.get(address + path).status_code, other.post(address + path).status_code} == {404}
        assert Client().get(address + path).url.startswith("/sign-in/")
    assert "pilot.csv" not in other.get(PAGE).text
    assert send(Client()).url.startswith("/sign-in/")
    assert len(stored()) == 1


def test_an_upload_needs_its_csrf_token(stored):
    assert send(client_of("owner", enforce_csrf_checks=True)).status_code == 403


def test_text_from_a_table_stays_text(client, stored):
    rows = (
        "item,annotator,question,value\n1,=cmd,<i>q/1,<b>\n1,<u>,<i>q/1,v\n2,=cmd,<i>q/1,v\n2,<u>,<i>q/1,v\n"
    )
    address = computed(client, rows.encode(), '<s>"é.csv')
    page = client.get(address).text
    assert "&lt;i&gt;q/1" in page
    assert not [tag for tag in ("<i>", "<u>", "<s>") if tag in page]
    assert b",'=cmd," in client.get(address + "people.csv").getvalue()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"x" * 2000, {}, "MB at most"),
        (b"", {}, "empty"),
        (TABLE, {"column": "who"}, "NAME=HEADER"),
        (TABLE, {"protocol": "mine.toml"}, "valid choice"),
    ],
    ids=["too large", "empty", "column", "protocol"],
)
def test_a_refused_upload_stores_nothing(client, stored, monkeypatch, content, options, message):
    monkeypatch.setattr(uploads, "MAX_BYTES", 1000)
    reply = send(client, content, **options)
    assert (reply.status_code, message in reply.text) == (400, True)
    assert not stored()
    assert not Job.objects.exists()


def test_answers_and_tables_are_limited(client, stored, monkeypatch):
    for name, limit in (("MAX_ANSWERS", 5), ("MAX_WAITING", 1), ("MAX_KEPT", 2)):
        monkeypatch.setattr(uploads, name, limit)
    address = send(client).url
    assert "still being read" in send(client).text
    jobs.run_due_jobs()
    assert "5 answers at most" in client.get(address).text
    computed(client)
    assert "Delete one first" in send(client).text
    assert len(stored()) == 2


@pytest.mark.parametrize("ran", [False, True])
def test_a_deleted_table_is_gone(client, stored, ran):
    address = computed(client) if ran else send(client).url
    assert client.get(address + "delete/").status_code == 405
    assert client.post(address + "delete/").url == PAGE
    jobs.run_due_jobs()
    assert (client.get(address).status_code, stored(), Job.objects.count()) == (404, [], 0)


@pytest.mark.parametrize("content", [TABLE, b"no table"])
def test_a_table_stays_out_of_backups_and_goes_after_a_day(client, stored, content):
    address = computed(client, content)
    assert not list(kept_files())
    jobs.tick()
    assert client.get(address).status_code == 200
    Job.objects.update(created=F("created") - timedelta(hours=25))
    assert client.get(address).status_code == 404
    jobs.tick()
    assert (stored(), Job.objects.filter(kind=uploads.KIND).count()) == ([], 0)


def test_a_folder_that_a_crash_left_is_cleared(stored, tmp_path):
    for name in ("old", "new"):
        (tmp_path / "cache/tables" / name).mkdir(parents=True)
    os.utime(tmp_path / "cache/tables/old", (0, 0))
    jobs.tick()
    assert stored() == ["new"]
