"""Clearing away files and rows that have served their purpose, or that a crash left behind."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import cast

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import jobs
from annotation.actions.uploads import discard_preview
from annotation.errors import Conflict
from annotation.importing import intake
from annotation.models import Intake, Job, Study

KEEP_EXPORTS = timedelta(days=7)
KEEP_UPLOADS = timedelta(hours=1)
KEEP_PREVIEWS = timedelta(days=1)
KEEP_DEAD_IMPORTS = timedelta(minutes=10)

_UNDECIDED = Q(kind="preview", state=Job.State.DONE)


def on_tick() -> None:
    # Removing may take long, so it is a job. One that fails is not tried again at once.
    is_due = _expired_exports() or _spent_uploads() or _dead_imports().exists() or _left_previews().exists()
    if is_due and not jobs.running_or_failed("housekeeping"):
        jobs.enqueue("housekeeping", key="housekeeping")


def clean_up(job: Job) -> None:
    for dead in _dead_imports():
        intake.discard(dead)
    for preview in _left_previews():
        with suppress(Conflict):  # Its manager has agreed just now.
            discard_preview(cast(Study, preview.study), preview.pk)
    for export in _expired_exports():
        export.unlink(missing_ok=True)
    for folder in _spent_uploads():
        shutil.rmtree(folder)


def _expired_exports() -> list[Path]:
    return _older(settings.DATA.glob("exports/*/*"), KEEP_EXPORTS)


def _spent_uploads() -> list[Path]:
    old = _older([*settings.DATA.glob("uploads/*/"), *settings.DATA.glob("cache/previews/*/")], KEEP_UPLOADS)
    needing = Job.objects.filter(Q(state__in=[Job.State.QUEUED, Job.State.RUNNING]) | _UNDECIDED)
    return [folder for folder in old if not needing.filter(arguments__folder=folder.name).exists()]


def _left_previews() -> QuerySet[Job]:
    return Job.objects.filter(_UNDECIDED, heartbeat__lt=timezone.now() - KEEP_PREVIEWS)


def _dead_imports() -> QuerySet[Intake]:
    return Intake.objects.filter(done=False, touched__lt=timezone.now() - KEEP_DEAD_IMPORTS)


def _older(paths: Iterable[Path], age: timedelta) -> list[Path]:
    limit, old = time.time() - age.total_seconds(), []
    for path in paths:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < limit:
                old.append(path)
    return old
