"""Clearing away files and rows that have served their purpose, or that a crash left behind."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from annotation import jobs
from annotation.importing import intake
from annotation.models import Intake, Job

KEEP_EXPORTS = timedelta(days=7)
KEEP_UPLOADS = timedelta(hours=1)
KEEP_DEAD_IMPORTS = timedelta(minutes=10)


def on_tick() -> None:
    # Removing may take long, so it is a job. One that fails is not tried again at once.
    is_due = _expired_exports() or _spent_uploads() or _dead_imports().exists()
    if is_due and not jobs.running_or_failed("housekeeping"):
        jobs.enqueue("housekeeping", key="housekeeping")


def clean_up(job: Job) -> None:
    for dead in _dead_imports():
        intake.discard(dead)
    for export in _expired_exports():
        export.unlink(missing_ok=True)
    for folder in _spent_uploads():
        shutil.rmtree(folder)


def _expired_exports() -> list[Path]:
    return _older(settings.DATA.glob("exports/*/*"), KEEP_EXPORTS)


def _spent_uploads() -> list[Path]:
    old = _older(settings.DATA.glob("uploads/*/"), KEEP_UPLOADS)
    unfinished = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return [folder for folder in old if not unfinished.filter(arguments__folder=folder.name).exists()]


def _dead_imports() -> QuerySet[Intake]:
    return Intake.objects.filter(done=False, touched__lt=timezone.now() - KEEP_DEAD_IMPORTS)


def _older(paths: Iterable[Path], age: timedelta) -> list[Path]:
    limit, old = time.time() - age.total_seconds(), []
    for path in paths:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < limit:
                old.append(path)
    return old
