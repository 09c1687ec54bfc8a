import pytest
from django.conf import settings
from django.db import connection

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.django_db


def test_a_site_that_cannot_write_is_unhealthy_until_it_can(client):
    files, limits = set(settings.DATA.iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64 * 1024, limits[1]))
    try:
        reply = client.get("/health/")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert reply.status_code == 503
    assert reply.json()["status"].startswith("the data folder cannot be written")
    assert client.get("/health/").json() == {"status": "ok"}
    assert set(settings.DATA.iterdir()) == files


def test_the_database_must_take_writes_too(client, monkeypatch, tmp_path):
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET TRANSACTION READ ONLY")
    else:
        monkeypatch.setitem(connection.settings_dict, "NAME", tmp_path / "unmounted" / "vendler.sqlite3")
    reply = client.get("/health/")
    assert reply.status_code == 503
    assert reply.json()["status"].startswith("the database")
