import io
import json
import zipfile

import pytest
from django.urls import reverse

from annotation.jobs import run_due_jobs
from annotation.models import Member
from learning.ontologies.models import Ontology
from tests.learning.ontologies.answered import answered_study
from tests.support.studies import add_member, signed_in

LIST = "/studies/events/ontologies/"


@pytest.fixture
def events(db):
    return answered_study(items=3)


def body(response):
    return b"".join(response.streaming_content)


def test_a_manager_induces_names_and_downloads_and_nobody_else_can_look(db, django_assert_max_num_queries):
    events, roles = answered_study(), answered_study("roles", "event-entity")
    manager = add_member(events, "manager")
    Member.objects.filter(pk=add_member(roles, "manager").pk).update(user=manager.user)
    client = signed_in(manager)
    client.post(LIST, {"studies": ["events", "roles"], "event": 2, "role": 2})
    report = reverse("ontologies:report", args=["events", Ontology.objects.get().pk])
    assert client.get(report).status_code == 404
    run_due_jobs("training")
    with django_assert_max_num_queries(6):
        assert "2 event types, 2 role types" in client.get(LIST).text

    client.post(report, {"event-1": "<b>States</b>"})
    # A page that was opened before that name was saved does not take it away.
    client.post(report, {"event-1": "", "initial-event-1": "", "role-2": "Each"})
    assert client.post(report, {"role-2": "x" * 61}).status_code == 400
    assert 'value="&lt;b&gt;States&lt;/b&gt;"' in client.get(report).text
    archive = zipfile.ZipFile(io.BytesIO(body(client.get(f"{report}download/"))))
    types = json.loads(archive.read("types.json"))["types"]
    assert [found["name"] for found in types["event"] + types["role"]] == ["<b>States</b>", "", "", "Each"]
    assert b"Type 1: &lt;b&gt;States" in archive.read("report.html")
    assert len(archive.read("posteriors.csv").splitlines()) == 121
    assert body(client.get(f"{report}evidence.pdf")).startswith(b"%PDF")

    pages = [report, f"{report}download/", f"{report}evidence.svg"]
    colleague, annotator = signed_in(add_member(events, "manager")), signed_in(add_member(events))
    assert report not in colleague.get(LIST).text
    assert {colleague.get(page).status_code for page in pages} == {404}
    assert {annotator.get(page).status_code for page in [LIST, *pages]} == {403}
    assert colleague.post(f"{report}delete/").status_code == 404
    client.post(f"{report}delete/")
    assert not Ontology.objects.exists()


def test_too_little_data_is_explained_on_the_page(events):
    client = signed_in(add_member(events, "manager"))
    client.post(LIST, {"studies": ["events"]})
    run_due_jobs()
    assert "at least 50 answered items of one kind. Found: 3 for event types" in client.get(LIST).text


def test_a_second_click_starts_nothing(events):
    client = signed_in(add_member(events, "manager"))
    for _ in range(2):
        client.post(LIST, {"studies": ["events"]})
    assert Ontology.objects.count() == 1


def test_a_study_that_one_only_annotates_cannot_be_chosen(events):
    manager = add_member(events, "manager")
    Member.objects.filter(pk=add_member(answered_study("other", items=0)).pk).update(user=manager.user)
    assert signed_in(manager).post(LIST, {"studies": ["events", "other"]}).status_code == 400
    assert not Ontology.objects.exists()


def test_a_manager_without_uds_studies_is_told_what_is_needed(manager):
    assert "Types need a UDS-E study" in signed_in(manager).get("/studies/study/ontologies/").text
