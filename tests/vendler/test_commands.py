"""The commands and routes that outside scripts rely on, from outside."""

import csv
import re

import httpx
import pytest

from tests.support.corpus import CONLL
from tests.support.services import wait_for
from tests.support.site import Site
from tests.support.studies import REQUIRED


def test_a_script_runs_a_study_from_import_to_export(site):
    (site.folder / "a.gold_conll").write_text(CONLL)
    imported = site.run("import", "pairs", "a.gold_conll", "--replicas", 2)
    assert (imported["items"], imported["judgements"], imported["warnings"]) == (4, 0, [])
    site.serve()
    with site.api(site.run("invite", "pairs", "First")["token"]) as api:
        lease = api.post("studies/pairs/next/").json()
        while lease:
            lease = api.post(f"leases/{lease['lease']}/answer/", json={"answers": REQUIRED}).json()["next"]
        assert "/api/v1/leases/{lease_id}/answer/" in api.get("schema/").text
    assert site.run("status", "pairs") == {"items": 4, "judgements": 4, "open_slots": 4}
    site.run("export", "pairs", "--format", "csv", "-o", "out.csv")
    with (site.folder / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["question"], row["value"]) for row in rows] == [("relation", "required argument")] * 4
    assert rows[0]["annotator"].startswith("anon-")


def test_a_mistake_gives_one_message_and_sets_up_an_empty_folder_on_the_way(tmp_path):
    site = Site(tmp_path)
    for arguments, cause in [
        (["status", "nope"], "no study called 'nope'"),
        (["import", "s", "gone.zip"], "no such file"),
    ]:
        done = site.call(*arguments, "--json")
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
        assert cause in done.stderr


def test_text_that_the_terminal_cannot_show_is_escaped(site):
    site.env["PYTHONIOENCODING"] = "ascii"
    assert "Created the account zo\\xeb" in site.call("account", "zoë").stdout


@pytest.mark.full_stack
def test_uploads_and_exports_run_on_a_celery_worker(full_site):
    (full_site.folder / "a.gold_conll").write_text(CONLL)
    full_site.serve()
    with httpx.Client(base_url=full_site.url, follow_redirects=True, timeout=60) as browser:

        def post(path, files=None, **form):
            browser.get(path)
            return browser.post(
                path, data={"csrfmiddlewaretoken": browser.cookies["vendler_csrf"], **form}, files=files
            )

        post(full_site.run("account", "lead")["link"], username="lead")
        post("/new/", title="Pairs", protocol="eder", replicas=1, plan="none")
        post("/studies/pairs/import/", {"corpus": ("a.gold_conll", CONLL)}, labels="ignore")
        assert full_site.run("status", "pairs")["items"] == 0
        full_site.worker()
        wait_for(lambda: "Added 4 items" in browser.get("/studies/pairs/import/").text)
        post("/studies/pairs/export/", format="conll")
        link = wait_for(
            lambda: re.search(r"/studies/pairs/export/\d+/", browser.get("/studies/pairs/export/").text)
        )
        assert browser.get(link[0]).text.split() == CONLL.split()


@pytest.mark.one_database
def test_the_demo_signs_each_role_in_and_can_be_run_again(site):
    site.kill(site.serve("demo"))
    before = site.run("status", "demo")
    site.serve("demo")
    links = dict(re.findall(r"(\w+) +(http\S+/join/\S+)", site.log))
    assert sorted(links) == ["annotator", "expert", "inspector", "manager"]
    for role, link in links.items():
        with httpx.Client(base_url=site.url, follow_redirects=True, timeout=60) as browser:
            assert f"demo {role}" in browser.get(link).text
            assert browser.get("/api/v1/studies/demo/progress/").json()["left"] > 0
    assert site.run("status", "demo") == before
