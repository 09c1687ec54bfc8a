"""Files that a manager sends from the browser, kept in the data folder for their job."""

import secrets
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import UploadedFile

from annotation import jobs
from annotation.actions.imports import ImportOptions, import_files
from annotation.formats.sources import Source
from annotation.importing.copies import create_copy
from annotation.models import Job, Member, Study, User


def _folder(name: str) -> Path:
    return settings.DATA / "uploads" / name


def start_import(manager: Member, files: Mapping[str, Sequence[UploadedFile]], **options: Any) -> Job:
    """`files` has the corpus under "corpus", and side files under the names of their ImportOptions."""
    folder = secrets.token_hex(8)
    storage = FileSystemStorage(_folder(folder))
    saved = {
        kind: [storage.save(f"{kind}/{number}/{file.name}", file) for number, file in enumerate(group)]
        for kind, group in files.items()
    }
    names = [Path(path).name for path in saved["corpus"]]
    arguments = {"folder": folder, "saved": saved, "names": names, "options": options}
    return jobs.enqueue("import", manager.study, arguments, by=manager)


def start_copy(user: User, slug: str, header: Source, export: UploadedFile, **settings: Any) -> Study:
    """Create a study from the header of a JSONL export, and start importing the rest."""
    study = create_copy(slug, export=header, manager=user, **settings)
    start_import(study.members.get(user=user), {"corpus": [export]})
    return study


def import_upload(job: Job) -> dict[str, Any]:
    assert job.study
    folder = _folder(job.arguments["folder"])
    paths = {kind: [folder / name for name in names] for kind, names in job.arguments["saved"].items()}
    files = paths.pop("corpus")
    options = ImportOptions(**job.arguments["options"] | paths)
    return import_files(job.study.slug, files, options, partial(jobs.report_progress, job)).as_json()
