import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation import jobs, summaries
from annotation.actions import answers, queue
from annotation.actions.studies import update_study
from annotation.formats.records import JudgementRecord
from annotation.models import Job, Study
from annotation.queue.counts import study_status
from tests.support.corpus import CONLL
from tests.support.studies import (
    OPTIONAL,
    add_items,
    add_member,
    answer_next,
    make_study,
    sample_item,
    signed_in,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def client(manager):
    return signed_in(manager)


def listed(client, **query):
    return [row["item"].key for row in client.get("/studies/study/items/", query).context["rows"]]


def test_studies_with_one_title_get_different_names(client):
    form = {"title": "Study", "protocol": "subevent", "replicas": 3, "plan": "none"}
    assert client.post("/new/", form).url == "/studies/study-2/import/"
    assert Study.objects.get(slug="study-2").protocol.name == "subevent"


def test_items_are_found_by_their_words_in_any_case(study, client):
    odd = sample_item(7)
    odd.sentences[0].tokens[1] = "Ärztin<b>"
    add_items(study, [odd])
    assert listed(client, q="ÄRZTIN bread") == ["item-7"]
    assert listed(client, q="opened shop 7.") == ["item-7"]
    assert listed(client, q="%") == []
    assert "Ärztin&lt;b&gt;" in client.get("/studies/study/items/").text


def test_flagged_and_tied_items_are_listed_as_such(study, annotator, client):
    update_study(study, replicas=2)
    jobs.run_due_jobs()
    first = answer_next(annotator)
    answer_next(add_member(study), OPTIONAL)
    flag = answers.flag(annotator, queue.claim(annotator).pk, "Look <here>")
    assert listed(client, show="tied") == listed(client, show="answered") == [first.item.key]
    assert listed(client, show="flagged") == [flag.item.key]
    assert "Look &lt;here&gt;" in client.get(f"/studies/study/items/{flag.item_id}/").text
    client.post(f"/studies/study/items/{flag.item_id}/resolve/")
    assert listed(client, show="flagged") == []
    [table] = client.get("/studies/study/").context["labels"].data["tables"]
    assert table["rows"] == [{"split": "train", "counts": [0, 0, 0, 0, 1], "total": 1}]


@pytest.mark.parametrize("page", ["", "items/", "people/"])
def test_a_pages_queries_do_not_grow_with_the_study(study, client, page):
    def queries():
        answer_next(add_member(study))
        client.get(f"/studies/study/{page}")
        with CaptureQueriesContext(connection) as captured:
            client.get(f"/studies/study/{page}")
        return len(captured)

    few = queries()
    add_items(study, [sample_item(number) for number in range(3, 60)])
    assert queries() == few


def test_a_large_studys_labels_are_counted_by_a_job(annotator, client, monkeypatch):
    monkeypatch.setitem(summaries.recipes, "labels", summaries.Recipe(summaries.recipes["labels"].path, 1))
    answer_next(annotator)
    assert "Counting labels" in client.get("/studies/study/").text
    jobs.run_due_jobs()
    page = client.get("/studies/study/").text
    assert "Final labels" in page
    assert "Counting labels" not in page


def test_a_large_studys_members_have_their_judgements_counted_by_a_job(annotator, client, monkeypatch):
    def count():
        return re.search(rf'member={annotator.pk}">(.*?)<', client.get("/studies/study/people/").text)[1]

    monkeypatch.setitem(summaries.recipes, "members", summaries.Recipe(summaries.recipes["members"].path, 1))
    answer_next(annotator)
    assert count() == "…"
    jobs.run_due_jobs()
    assert count() == "1"


def test_a_job_with_no_worker_says_so_and_runs_when_one_comes(study, client):
    client.post(
        "/studies/study/import/",
        {"corpus": SimpleUploadedFile("a.conll", CONLL.encode()), "labels": "ignore"},
    )
    job = Job.objects.get(kind="import")
    assert not client.get(f"/studies/study/jobs/{job.pk}/").json()["stranded"]
    Job.objects.update(due=timezone.now() - timedelta(minutes=1))
    assert client.get(f"/studies/study/jobs/{job.pk}/").json()["stranded"]
    assert re.search(r"data-stranded\s*>\s*No worker is running", client.get("/studies/study/import/").text)
    jobs.run_due_jobs()
    assert study_status(study)["items"] == 7


def test_an_oversized_upload_is_refused_unread(client, settings):
    settings.MAX_UPLOAD_BYTES = 2**20
    reply = client.post("/studies/study/import/", {"corpus": SimpleUploadedFile("a.conll", b" " * 2**21)})
    assert (reply.status_code, "the limit is 1 MB" in reply.text) == (413, True)
    assert not Job.objects.filter(kind="import").exists()


def test_editing_the_guidelines_keeps_earlier_versions(study, client):
    for _ in range(2):
        client.post("/studies/study/guidelines/edit/", {"text": "Take your time."})
    assert list(study.guidelines.values_list("version", flat=True).order_by("version")) == [1, 2]
    assert "Take your time." in client.get("/studies/study/guidelines/").text
    assert "Optional argument" in client.get("/studies/study/guidelines/?version=1").text


def test_pausing_stops_the_queue_until_resumed(annotator, client):
    worker = signed_in(annotator)
    for paused, status in [("1", 204), ("0", 200)]:
        client.post("/studies/study/pause/", {"paused": paused})
        assert worker.post("/api/v1/studies/study/next/").status_code == status


def test_a_role_is_changed_but_the_last_manager_stays(manager, annotator, client):
    assert client.post(f"/studies/study/people/{manager.pk}/", {"role": "expert"}).status_code == 409
    client.post(f"/studies/study/people/{annotator.pk}/", {"role": "manager"})
    client.post(f"/studies/study/people/{manager.pk}/", {"role": "expert"})
    assert dict(manager.study.members.values_list("pk", "role")) == {
        manager.pk: "expert",
        annotator.pk: "manager",
    }


def test_words_on_either_side_of_a_gap_in_a_revised_span_stay_apart():
    study, record = make_study(0), sample_item(0)
    record.spans["event1"], record.sentences[0].glued = [0, 1, 5, 6, 7], [1, 6]
    record.judgements = [JudgementRecord("someone", {"relation": "independent", "revision": [0, 1, 5, 6, 7]})]
    add_items(study, [record])
    page = signed_in(add_member(study, "manager")).get(f"/studies/study/items/{study.items.get().pk}/").text
    assert "The cook opened shop0" in page
