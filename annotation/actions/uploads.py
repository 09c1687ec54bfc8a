"""Files that a manager sends from the browser, kept in the data folder for their job."""

import secrets
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.db import transaction
from django.utils import timezone

from annotation import jobs
from annotation.access import require_unarchived
from annotation.actions.imports import ImportOptions, import_files, preview_files, protocol_from_labels
from annotation.errors import Conflict, InputError
from annotation.formats.sources import Source
from annotation.formats.text.documents import weigh
from annotation.formats.text.installed import installed_parsers
from annotation.importing.copies import create_copy
from annotation.models import Job, Member, Study, User
from annotation.protocols import Protocol


def _folder(name: str) -> Path:
    return settings.DATA / "uploads" / name


def _spool_folder(name: str) -> Path:
    return settings.DATA / "cache" / "previews" / name


def folders_of(study: Study) -> list[Path]:
    uploads = study.jobs.filter(kind__in=["import", "preview"]).values_list("arguments", flat=True)
    return [place(upload["folder"]) for upload in uploads for place in (_folder, _spool_folder)]


def pasted_file(text: str) -> UploadedFile:
    """Named by its words, so that pasting them again adds nothing."""
    text = text.replace("\r\n", "\n")  # A browser sends every line end so.
    return SimpleUploadedFile(f"pasted-{weigh([text])[0][-8:]}.txt", text.encode())


def start_import(manager: Member, files: Mapping[str, Sequence[UploadedFile]], **options: Any) -> Job:
    """`files` has the corpus under "corpus", and side files under the names of their ImportOptions."""
    return _start("import", manager, files, options)


def start_preview(manager: Member, files: Mapping[str, Sequence[UploadedFile]], **options: Any) -> Job:
    """As `start_import`, but the job only reads. Then `accept_preview` or `discard_preview` follows."""
    return _start("preview", manager, files, options)


def _start(
    kind: str, manager: Member, files: Mapping[str, Sequence[UploadedFile]], options: dict[str, Any]
) -> Job:
    # Loading a pipeline runs its code, so a folder can be named on the server's command line only.
    if (parser := options.get("parser")) and parser not in installed_parsers():
        raise InputError(f"The parser {parser!r:.60} is not installed.")
    require_unarchived(manager.study)
    folder = secrets.token_hex(8)
    storage = FileSystemStorage(_folder(folder))
    saved = {
        use: [storage.save(f"{use}/{number}/{file.name}", file) for number, file in enumerate(group)]
        for use, group in files.items()
    }
    names = [Path(path).name for path in saved["corpus"]]
    arguments = {"folder": folder, "saved": saved, "names": names, "options": options}
    return jobs.enqueue(kind, manager.study, arguments, by=manager)


def protocol_from_uploads(files: Sequence[UploadedFile]) -> Protocol:
    with tempfile.TemporaryDirectory() as folder:
        storage = FileSystemStorage(folder)
        # Wrapped, or the storage would move an upload that the import still needs.
        saved = [storage.save(f"{number}/{file.name}", File(file.file)) for number, file in enumerate(files)]
        return protocol_from_labels([Path(folder, name) for name in saved])


def start_copy(user: User, slug: str, header: Source, export: UploadedFile, **settings: Any) -> Study:
    """Create a study from the header of a JSONL export, and start importing the rest."""
    study = create_copy(slug, export=header, manager=user, **settings)
    start_import(study.members.get(user=user), {"corpus": [export]})
    return study


@transaction.atomic
def accept_preview(manager: Member, job_id: int) -> None:
    """The preview's job becomes the import's, which can happen only once."""
    own = manager.study.jobs.filter(pk=job_id)
    afresh = {"state": Job.State.QUEUED, "attempts": 0, "progress": 0, "result": {}, "due": timezone.now()}
    if own.filter(kind="preview", state=Job.State.DONE).update(kind="import", by=manager, **afresh):
        jobs.wake(jobs.handlers["import"].queue)
    elif not own.filter(kind="import").exists():
        raise Conflict("This preview was discarded, or has expired. Upload the files again.")


def discard_preview(study: Study, job_id: int) -> None:
    """Its files go too. If it is still being read, that stops."""
    with transaction.atomic():
        job = study.jobs.select_for_update().filter(pk=job_id, kind__in=["preview", "import"]).first()
        if job is None:
            return
        if job.kind == "import":
            raise Conflict("These files cannot be discarded any more: their import has been agreed to.")
        job.delete()
    for folder in (_folder(job.arguments["folder"]), _spool_folder(job.arguments["folder"])):
        shutil.rmtree(folder, ignore_errors=True)


def preview_upload(job: Job) -> dict[str, Any]:
    def progress(share: float, step: str) -> None:
        if not Job.objects.filter(pk=job.pk).exists():
            raise Conflict("This preview was discarded.")
        jobs.report_progress(job, share, step)

    assert job.study
    return preview_files(job.study, *_uploaded(job), progress, _spool_folder(job.arguments["folder"]))


def import_upload(job: Job) -> dict[str, Any]:
    assert job.study
    kept, progress = _spool_folder(job.arguments["folder"]), partial(jobs.report_progress, job)
    imported = import_files(job.study.slug, *_uploaded(job), progress, kept if kept.exists() else None)
    shutil.rmtree(kept, ignore_errors=True)
    return imported.as_json()


def _uploaded(job: Job) -> tuple[list[Path], ImportOptions]:
    folder = _folder(job.arguments["folder"])
    paths = {kind: [folder / name for name in names] for kind, names in job.arguments["saved"].items()}
    files = paths.pop("corpus")
    return files, ImportOptions(**job.arguments["options"] | paths)
