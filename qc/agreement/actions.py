from django.core.files.uploadedfile import UploadedFile

from annotation import jobs
from annotation.actions.studies import update_study
from annotation.errors import InputError
from annotation.formats.sources import Source
from annotation.models import Job, Member, Study
from qc.weighing import METHODS, weigher

MAX_LABELS_BYTES = 50 * 1024**2


def compare_with_upload(manager: Member, upload: UploadedFile) -> Job:
    name = str(upload.name)
    if (upload.size or 0) > MAX_LABELS_BYTES:
        raise InputError(f"a table of labels may have {MAX_LABELS_BYTES >> 20} MB at most.", name)
    return start_comparison(manager, Source.of(name, upload.read()))


def start_comparison(manager: Member, source: Source) -> Job:
    from qc.stats.reading import read_labels

    arguments = {"file": source.name, "labels": read_labels(source)}
    return jobs.enqueue("comparison", manager.study, arguments, by=manager)


def choose_aggregation(study: Study, method: str) -> None:
    if method not in METHODS:
        raise InputError(f"The aggregation must be one of {', '.join(METHODS)}.")
    update_study(study, aggregation=method)
    weigher(study)  # Sets off the first fit.
