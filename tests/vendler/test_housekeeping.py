import os
import time
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation import jobs
from annotation.actions.uploads import start_import
from annotation.models import Intake, Item, Job
from qc.exports import export_path, start_export
from tests.support.studies import add_items, sample_item, signed_in


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA = tmp_path


def age(path, **span):
    then = time.time() - timedelta(**span).total_seconds()
    os.utime(path, (then, then))


def keep_house():
    jobs.tick()
    jobs.run_due_jobs()


def test_an_export_is_kept_for_seven_days(manager):
    young, old = start_export(manager, "jsonl"), start_export(manager, "jsonl")
    jobs.run_due_jobs()
    age(export_path(young), days=6.9)
    age(export_path(old), days=7.1)
    keep_house()
    replies = [signed_in(manager).get(f"/studies/study/export/{job.pk}/") for job in (young, old)]
    assert [reply.status_code for reply in replies] == [200, 404]


def test_an_upload_goes_after_an_hour_unless_its_job_still_needs_it(manager, tmp_path):
    folders = {}
    for name, state, hours in [("waits", "queued", 50), ("young", "failed", 0.9), ("old", "failed", 1.1)]:
        job = start_import(manager, {"corpus": [SimpleUploadedFile("a.csv", b"text")]})
        Job.objects.filter(pk=job.pk).update(state=state, due=timezone.now() + timedelta(hours=1))
        folders[name] = tmp_path / "uploads" / job.arguments["folder"]
        age(folders[name], hours=hours)
    keep_house()
    assert [name for name, folder in folders.items() if folder.exists()] == ["waits", "young"]


@pytest.mark.parametrize(("minutes", "stored"), [(9, 4), (11, 3)])
def test_the_hidden_rows_of_a_killed_import_go_after_ten_minutes(study, minutes, stored):
    intake = add_items(study, [sample_item(99)])
    Intake.objects.filter(pk=intake.pk).update(
        done=False, touched=timezone.now() - timedelta(minutes=minutes)
    )
    keep_house()
    assert (Item.objects.count(), Item.stored.count()) == (3, stored)


def test_a_tidy_site_gets_no_housekeeping_job(study):
    jobs.tick()
    assert not Job.objects.filter(kind="housekeeping").exists()
