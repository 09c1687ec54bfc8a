"""Agreement for a table that somebody uploads, outside any study.

A job reads the table and writes every figure, plot and download into the table's folder, so that a web
process only hands out files. The Job row holds the options and who owns the table.
"""

import json
import secrets
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import jobs
from annotation.errors import Conflict, InputError, NotFound
from annotation.formats.sources import Source, check_encoding
from annotation.models import Job, User
from qc.stats.machines.wording import SHOWN_CONFUSIONS
from qc.stats.options import TableOptions
from qc.stats.sheets import SHEETS, Json, plotted, questions

KIND = "table-agreement"
MAX_BYTES = 20 * 1024**2
MAX_ANSWERS = 500_000
# For one person: tables that are kept, and those that wait or run.
MAX_KEPT = 20
MAX_WAITING = 3
KEEP = timedelta(hours=24)
TOO_LARGE = f"The page takes {MAX_BYTES >> 20} MB at most. `vendler agreement TABLE` reads larger tables."

# Dawid-Skene holds a matrix for each person and question.
_MAX_MODEL_CELLS = 2_000_000
_SHOWN_PEOPLE = 10
_SHOWN_WARNINGS = 30


@dataclass(frozen=True)
class Upload:
    """A table, with the job that has its present options."""

    job: Job

    @property
    def token(self) -> str:
        return self.job.arguments["token"]

    @property
    def name(self) -> str:
        return self.job.arguments["name"]

    @property
    def options(self) -> dict[str, Any]:
        return self.job.arguments["options"]

    @property
    def expires(self) -> datetime:
        return self.job.created + KEEP

    @property
    def folder(self) -> Path:
        return _root() / self.token

    @property
    def results(self) -> Path:
        return self.folder / str(self.job.pk)


def uploads_of(user: User) -> list[Upload]:
    """This person's tables, the newest first."""
    found = map(Upload, _owned(user).defer("result").order_by("-pk"))
    # A backup has the rows but not the files.
    return [upload for upload in found if upload.folder.exists()]


def find_upload(user: User, token: str) -> Upload:
    if (job := _owned(user).filter(key=_key(user, token)).last()) and Upload(job).folder.exists():
        return Upload(job)
    raise NotFound(f"You have no such table. Tables are deleted after {KEEP // timedelta(hours=1)} hours.")


def start_upload(user: User, file: UploadedFile, options: Mapping[str, Any]) -> Upload:
    """`options` are those of TableOptions, and the encoding."""
    if (file.size or 0) > MAX_BYTES:
        raise InputError(TOO_LARGE)
    _parsed(options)
    token = secrets.token_hex(12)
    folder = _root() / token
    folder.mkdir(parents=True)
    try:
        with (folder / "table").open("wb") as out:
            out.writelines(file.chunks())
        with transaction.atomic():
            _wait_in_line(user)
            if len(uploads_of(user)) >= MAX_KEPT:
                raise Conflict(f"You have {MAX_KEPT} tables here, which is the most. Delete one first.")
            return _enqueue(user, token, file.name or "table", options)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def change_options(user: User, token: str, options: Mapping[str, Any]) -> None:
    _parsed(options)
    with transaction.atomic():
        _lock(user)
        upload = find_upload(user, token)
        if upload.options == options and upload.job.state != Job.State.FAILED:
            return
        if not upload.job.finished:
            raise Conflict("This table is still being read. Change its options once that has ended.")
        _wait_in_line(user)
        _enqueue(user, token, upload.name, options)
        Job.objects.filter(pk=upload.job.pk).delete()
    shutil.rmtree(upload.results, ignore_errors=True)


def delete_upload(upload: Upload) -> None:
    Job.objects.filter(pk=upload.job.pk).delete()
    shutil.rmtree(upload.folder, ignore_errors=True)


def clear_expired() -> None:
    for job in Job.objects.filter(kind=KIND, created__lt=timezone.now() - KEEP).defer("result"):
        delete_upload(Upload(job))
    # What a crash left behind. An hour is ample for a new folder's row to appear.
    kept = set(Job.objects.filter(kind=KIND).values_list("arguments__token", flat=True))
    for folder in _root().glob("*/"):
        with suppress(FileNotFoundError):
            if folder.name not in kept and folder.stat().st_mtime < time.time() - 3600:
                shutil.rmtree(folder)


def compute(job: Job) -> Json:
    from qc.stats.folder import write_folder
    from qc.stats.report import MAX_PEOPLE, report

    upload = Upload(job)
    options, encoding = _parsed(upload.options)
    path = upload.folder / "table"
    try:
        jobs.report_progress(job, 0.1, "Reading the table")
        source = Source(upload.name, path.stat().st_size, lambda: path.open("rb"), encoding=encoding)
        table = options.read(source, MAX_ANSWERS)
        jobs.report_progress(job, 0.4, "Resampling items")
        cells = sum(len(r.scale.values) ** 2 for r in table.questions.values() if r.scale.categorical)
        figures = report(table, max_people=min(MAX_PEOPLE, _MAX_MODEL_CELLS // max(cells, 1)))
        jobs.report_progress(job, 0.8, "Drawing")
        # Without its parents, so that a table that was deleted meanwhile stays so.
        upload.results.mkdir(exist_ok=True)
        write_folder(upload.results, figures, table)
        (upload.results / "figures.json").write_text(json.dumps(figures), encoding="utf-8")
    except FileNotFoundError as error:
        raise NotFound("This table is no longer kept. Upload it again.") from error
    return _shown(figures)


def _shown(figures: Json) -> Json:
    """What the page needs, which is small whatever the table."""
    keys = ("name", "level", "alpha", "low", "high", "agreement", "items", "reason")
    rows = [
        {key: question[key] for key in keys}
        | {"name": question["name"][:200], "people": _some_people(question), "count": len(question["people"])}
        for question in questions(figures)
    ]
    warnings = [warning[:2000] for warning in figures["warnings"]]
    if (more := len(warnings) - _SHOWN_WARNINGS) > 0:
        warnings[_SHOWN_WARNINGS:] = [f"There are {more:,} more warnings in the JSON file."]
    filled = [name for name, sheet in SHEETS.items() if any(islice(sheet(figures), 1, 2))]
    return {key: figures[key] for key in ("answers", "items", "annotators", "draws")} | {
        "questions": rows,
        "revisions": [
            {key: entry[key] for key in ("exact_match", "token_f1", "items")} | {"name": entry["name"][:200]}
            for entry in figures["revisions"]
        ],
        "replacement": [_some_figures(machine) for machine in figures["replacement"]],
        "warnings": warnings,
        "plots": list(plotted(figures)),
        "sheets": filled,
    }


def _some_people(question: Json) -> list[Json]:
    keys = ("alpha_without", "agreement", "accuracy", "items")
    return [
        {key: person[key] for key in keys} | {"name": person["annotator"][:200]}
        for person in question["people"][:_SHOWN_PEOPLE]
    ]


def _some_figures(machine: Json) -> Json:
    questions = [
        one | {"name": one["name"][:200], "people": [], "confusions": one["confusions"][:SHOWN_CONFUSIONS]}
        for one in machine["questions"]
    ]
    return machine | {"name": machine["name"][:200], "questions": questions}


def _parsed(options: Mapping[str, Any]) -> tuple[TableOptions, str]:
    reading = dict(options)
    encoding = check_encoding(reading.pop("encoding", None))
    return TableOptions(**reading), encoding


def _root() -> Path:
    # Backups leave this folder out, so they do not keep a table past its day.
    return settings.DATA / "cache" / "tables"


def _key(user: User, token: str = "") -> str:
    return f"{KIND}:{user.pk}:{token}"


def _owned(user: User) -> QuerySet[Job]:
    return Job.objects.filter(kind=KIND, key__startswith=_key(user), created__gte=timezone.now() - KEEP)


def _lock(user: User) -> None:
    User.objects.select_for_update().get(pk=user.pk)


def _wait_in_line(user: User) -> None:
    _lock(user)
    if _owned(user).filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).count() >= MAX_WAITING:
        raise Conflict(f"{MAX_WAITING} of your tables are still being read. Try again once one is done.")


def _enqueue(user: User, token: str, name: str, options: Mapping[str, Any]) -> Upload:
    arguments = {"token": token, "name": name, "options": dict(options)}
    return Upload(jobs.enqueue(KIND, None, arguments, key=_key(user, token)))
