"""Seeing an import before it is stored."""

import shutil
import subprocess
import sys
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation import jobs
from annotation.actions.studies import create_study
from annotation.actions.uploads import start_preview
from annotation.errors import InputError
from annotation.formats.text import sentences
from annotation.models import Document, Item, Job, Study
from tests.shared import ROOT
from tests.support.studies import add_member, make_study, signed_in
from tests.support.texts import SENTENCES
from tests.vendler.test_housekeeping import age, keep_house
from vendler.backup.folder import kept_files
from vendler.demo import text as demo

PAGE = "/studies/news/import/"


@pytest.fixture
def manager(db, settings, tmp_path):
    settings.DATA = tmp_path
    return add_member(create_study("news", SENTENCES), "manager")


@pytest.fixture
def client(manager):
    return signed_in(manager)


@pytest.fixture
def loads(monkeypatch):
    """Grows each time that text is read."""
    calls, load = [], sentences.load_pipeline
    monkeypatch.setattr(sentences, "load_pipeline", lambda reading: calls.append(1) or load(reading))
    return calls


def preview(client, name="a.txt", text="It <b> rained. We left.", **fields):
    file = SimpleUploadedFile(name, text.encode())
    assert (
        client.post(PAGE, {"corpus": file, "labels": "judgements", "preview": 1, **fields}).status_code == 302
    )
    jobs.run_due_jobs()
    return Job.objects.filter(kind="preview").latest("pk")


def decide(client, **choice):
    reply = client.post(PAGE, {name: job.pk for name, job in choice.items()})
    jobs.run_due_jobs()
    return reply.status_code


def test_nothing_is_stored_until_the_manager_agrees_and_then_once_without_reading_again(
    client, manager, loads
):
    job, other = preview(client), preview(client, "b.csv", "headline,text\nSnow,One. Two.\n", language="en")
    page = client.get(PAGE).text
    assert all(words in page for words in ("<b>1</b> document<", "<b>2</b> items", "&lt;b&gt; rained."))
    assert "Headline: <bdi>Snow" in page
    assert not Document.stored.exists()
    assert [name for name in kept_files() if not name.startswith("uploads/")] == []

    stranger = signed_in(add_member(make_study(0, slug="other"), "manager"))
    assert stranger.post("/studies/other/import/", {"accept": job.pk}).status_code == 409
    stranger.post("/studies/other/import/", {"discard": job.pk})
    add_member(manager.study)
    assert [decide(client, accept=one) for one in (other, job, job)] == [302] * 3
    assert (Item.objects.count(), manager.study.intakes.count(), len(loads)) == (4, 2, 2)
    assert decide(client, discard=job) == 409
    assert "2 of these items were in the study already" in (preview(client) and client.get(PAGE).text)


def test_an_import_in_between_is_taken_into_account(client):
    first, renamed, changed = preview(client), preview(client, "b.txt"), preview(client, text="It snowed.")
    for job in (first, renamed, changed):
        decide(client, accept=job)
    assert Item.objects.count() == 2
    assert "with other words" in Job.objects.get(pk=changed.pk).error


def test_after_a_restore_the_files_are_read_again(client, tmp_path, loads):
    job = preview(client)
    shutil.rmtree(tmp_path / "cache")
    decide(client, accept=job)
    assert (Item.objects.count(), len(loads)) == (2, 2)


def test_a_preview_that_is_discarded_or_left_for_a_day_leaves_nothing(client, tmp_path):
    discarded, left, young = preview(client), preview(client), preview(client)
    assert [decide(client, discard=discarded) for _ in range(2)] == [302, 302]
    for job, hours in ((left, 25), (young, 23)):
        Job.objects.filter(pk=job.pk).update(heartbeat=timezone.now() - timedelta(hours=hours))
        for folder in tmp_path.rglob(job.arguments["folder"]):
            age(folder, hours=hours)
    keep_house()
    folders = [*tmp_path.glob("uploads/*"), *tmp_path.glob("cache/previews/*")]
    assert [folder.name for folder in folders] == [young.arguments["folder"]] * 2
    assert [decide(client, accept=job) for job in (discarded, left, young)] == [409, 409, 302]


def test_the_form_refuses_a_path_an_unknown_language_and_nothing_at_all(client, manager, tmp_path):
    for fields in ({"pasted": "Hi.", "parser": str(tmp_path)}, {"pasted": "Hi.", "language": "qq"}, {}):
        assert client.post(PAGE, {"labels": "judgements", **fields}).status_code == 400
    with pytest.raises(InputError, match="is not installed"):
        start_preview(manager, {"corpus": []}, parser=str(tmp_path))
    new = {"title": "Pairs", "protocol": "eder", "replicas": 1, "plan": "none", "pasted": "I hope to go."}
    assert "Choose a parser" in client.post("/new/", new).text
    assert (Study.objects.count(), Job.objects.filter(kind__in=["import", "preview"]).count()) == (1, 0)


def test_the_demos_articles_need_no_parser(manager):
    demo.prepare("demo-text")
    jobs.run_due_jobs()
    result = Job.objects.get(kind="import").result
    assert (result["items"], result["warnings"], Document.objects.count()) == (18, [], 3)


def test_pages_never_import_spacy(tmp_path):
    script = """
import sys
from vendler.wsgi import application
import vendler.urls
from frontend.studies.forms import NewStudyForm
form = NewStudyForm({"protocol": "eder", "pasted": "I hope to go.", "language": "de"})
assert "Choose a parser" in form.as_div()
assert not {"spacy", "thinc"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env={"VENDLER_DATA": str(tmp_path)}, check=True)
