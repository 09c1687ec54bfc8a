"""Archiving a study and deleting it, which every app has a part in."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.conf import settings as site
from django.core.management import CommandError
from django.utils import timezone

from annotation import jobs
from annotation.actions import answers, archiving, queue
from annotation.actions.studies import update_study
from annotation.actions.uploads import pasted_file, start_preview
from annotation.errors import Conflict
from annotation.models import Job, Study
from crowd.actions import batches, reviews
from learning.classifiers.actions import train_version
from qc.exports import start_export
from tests.crowd.paid import at_link, launch
from tests.support.classifiers import pairs, study_of
from tests.support.loop import make_team
from tests.support.pilots import counts, keys, vendler
from tests.support.studies import OPTIONAL, REQUIRED, add_member, api, make_study, signed_in

pytestmark = pytest.mark.django_db


def rows():
    models = apps.get_models(include_auto_created=True)
    lasting = [model for model in models if model.__name__ not in ("User", "Session")]
    return {model.__name__: list(model._base_manager.order_by("pk").values()) for model in lasting}


def files():
    return {
        path
        for name in ("exports", "models", "uploads", "cache")
        for path in (site.DATA / name).glob("*/**/*")
    }


def test_an_archived_study_takes_the_answer_on_screen_and_no_change(pilot, study, annotator, manager):
    lease = queue.claim(annotator)
    vendler("archive", "study")
    annotator.study.refresh_from_db()
    answers.answer(annotator, lease.pk, REQUIRED)
    assert api(annotator).post("/api/v1/studies/study/next/").status_code == 204
    assert api(annotator).post(f"/api/v1/leases/{lease.pk}/undo/").status_code == 409
    for command in (
        ["withdraw", keys(study)[0]],
        ["invite", "Ann"],
        ["import", pilot.rows([1])],
        ["machine", "m"],
    ):
        with pytest.raises(CommandError, match="is archived"):
            vendler(command[0], "study", *command[1:])
    client = signed_in(manager)
    assert client.post("/studies/study/pause/", {"paused": "0"}).status_code == 409
    assert api(manager).patch("/api/v1/studies/study/plan/", {"plan": "eder"}).status_code == 409
    assert client.post("/studies/study/export/", {"format": "csv"}).status_code == 302
    assert vendler("copy", "study", "next")["items"] == 3
    assert "/studies/study/" not in signed_in(annotator).get("/").text
    assert counts() == (3, 1, 2)


@pytest.mark.parametrize("paused", [False, True])
def test_a_study_comes_back_as_it_was(study, paused):
    update_study(study, paused=paused)
    for _ in range(2):
        vendler("archive", "study")
    assert vendler("archive", "study", "--undo") == {"study": "study", "archived": False, "paused": paused}


def test_deleting_takes_an_archived_study_and_its_name(study, manager):
    with pytest.raises(CommandError, match="Only an archived study"):
        vendler("delete", "study", "--yes")
    vendler("archive", "study")
    with pytest.raises(CommandError, match="vendler export study"):
        vendler("delete", "study")
    client, page = signed_in(manager), "/studies/study/settings/delete/"
    assert "Export everything" in client.get(page).text
    assert "type its short name" in client.post(page, {"name": "Study 2"}).text
    client.post(page, {"name": "study"})
    assert client.get("/studies/study/").status_code == 404
    with pytest.raises(CommandError, match="is being deleted"):
        counts()
    jobs.run_due_jobs()
    assert not Study.objects.exists()


def test_a_study_that_owes_money_cannot_be_deleted(study, manager):
    batch = launch(study)
    (worker := at_link(batch)).answer()
    archiving.archive(study)
    with pytest.raises(Conflict, match="is not closed"):
        archiving.delete_study(study)
    batches.close(batch)
    with pytest.raises(Conflict, match="may be owed money"):
        archiving.delete_study(study)
    reviews.decide(worker.attempt, "approve", manager)
    archiving.delete_study(study)
    assert not Study.objects.exists()


def busy(study):
    """Give it an export and an upload on disk."""
    manager = add_member(study, "manager", "lead")
    start_export(manager, "csv")
    start_preview(manager, {"corpus": [pasted_file("It rained.")]})
    jobs.run_due_jobs()
    return study


def test_a_deletion_that_dies_halfway_is_finished_and_leaves_other_studies_alone(
    settings, tmp_path, monkeypatch
):
    settings.DATA = tmp_path
    busy(make_study(slug="other"))
    before = rows(), files()
    team = make_team(6, expert=1)
    team.annotate_and_inspect(OPTIONAL)
    modelled = study_of(pairs(60, wrong=[4]), "model")
    train_version(modelled, "linear")
    monkeypatch.setattr(archiving, "PART", 5)
    for study in map(busy, (team.study, modelled)):
        archiving.archive(study)

        def die(share, step):
            if share > 0.3:
                raise SystemExit

        with pytest.raises(SystemExit):
            archiving.delete_study(study, die)
        assert study.documents.exists()
    vendler("delete", "model", "--yes")
    Study.objects.filter(slug="study").update(deleting=timezone.now() - timedelta(minutes=2))
    archiving.resume_deletions()
    assert jobs.run_due_jobs() == 1
    Job.objects.get(kind="delete", state="done").delete()
    assert (rows(), files()) == before


def test_a_deletion_waits_for_a_job_that_is_at_work(study, manager):
    running = start_export(manager, "csv")
    Job.objects.update(state="running", heartbeat=timezone.now())
    archiving.archive(study)
    deletion = archiving.start_deleting(study, "study")
    jobs.run_due_jobs()
    assert study.items.exists()
    Job.objects.filter(pk=running.pk).update(state="done")
    Job.objects.filter(pk=deletion.pk).update(due=timezone.now())
    jobs.run_due_jobs()
    assert not Study.objects.exists()
