"""Assembling a dataset: the stored records, their final labels, and a writer."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from django.conf import settings

from annotation import jobs
from annotation.errors import InputError
from annotation.files import filling, replacing
from annotation.formats.dataset.publication import Publication
from annotation.formats.options import Writing
from annotation.formats.records import ItemRecord, Record, Report
from annotation.formats.registry import WRITERS, Writer, writers_for
from annotation.importing.copies import describe_study
from annotation.models import Job, Member, Study
from annotation.records import StudyRecords
from annotation.suggesting import SUGGESTED, UNSUGGESTED
from qc.final_labels import settler
from qc.publishing import about, public_names
from qc.ridits import study_scales
from qc.stats.ridit import judgement_ridits
from qc.weighing import refit

# The notes that name a machine.
NAMING = {"machine", SUGGESTED, UNSUGGESTED}


def labelled_records(
    study: Study,
    *,
    names: bool = False,
    ridits: bool = False,
    withdrawn: bool = False,
    public: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Iterator[Record]:
    refit(study)
    protocol, settle = study.protocol, settler(study)
    scales = study_scales(study) if ridits else {}
    # Ridit scales and aggregation look people up by pseudonym, so names are put in last.
    shown = dict(study.members.values_list("pseudonym", "name")) if names else {}
    show: Callable[[str], str] = (
        public_names(study) if public and not names else lambda name: shown.get(name, name)
    )
    disputed = (
        set(study.quotas.filter(disputed=True).values_list("item__key", flat=True)) if study.certainty else ()
    )
    for record in StudyRecords(study).stream(progress, withdrawn=withdrawn):
        if isinstance(record, ItemRecord):
            record.final = settle(record)
            if record.final and record.key in disputed and record.final.level in ("annotation", "rework"):
                record.final.notes = record.final.notes | {"disputed": True}
            for judgement in record.judgements:
                if scale := scales.get(judgement.annotator):
                    judgement.ridits = judgement_ridits(protocol, scale, judgement.confidence)
                judgement.annotator = show(judgement.annotator)
            for noted in (*record.judgements, record.final):
                if noted and noted.notes:
                    noted.notes |= {key: show(str(noted.notes[key])) for key in noted.notes.keys() & NAMING}
            for flag in record.flags:
                flag.annotator = show(flag.annotator)
        yield record


def find_writer(study: Study, format_name: str) -> Writer:
    writers = writers_for(study.protocol, binary=True)
    if format_name not in writers:
        kind = WRITERS[format_name].kind if format_name in WRITERS else ""
        why = f" {WRITERS[format_name].label} holds only {kind}, for which it does not ask." if kind else ""
        raise InputError(
            f"A study of the {study.protocol.name} protocol exports as {', '.join(writers)}.{why}"
        )
    return writers[format_name]


def export(
    study: Study,
    format_name: str,
    out: TextIO,
    *,
    names: bool = False,
    progress: Callable[[float], None] = lambda share: None,
    **options: Any,
) -> Report:
    """A format of several files comes as a zip. `options` are the fields of `Publication`."""
    writer = find_writer(study, format_name)
    records, writing = _prepared(study, writer, names, progress, _publication(study, writer, options))
    writer.write(records, out, writing)
    return writing.report


def export_to(
    study: Study,
    format_name: str,
    path: Path,
    *,
    names: bool = False,
    progress: Callable[[float], None] = lambda share: None,
    **options: Any,
) -> Report:
    """For a format of several files, the path is a folder unless it ends in .zip."""
    writer = find_writer(study, format_name)
    if not writer.folder or path.suffix.lower() == ".zip":
        with replacing(path) as out:
            return export(study, format_name, out, names=names, progress=progress, **options)
    publication = _publication(study, writer, options)
    with filling(path, writer.settings, writer.sweep) as put:
        records, writing = _prepared(study, writer, names, progress, publication)
        writer.write_files(records, put, writing)
    return writing.report


def _publication(study: Study, writer: Writer, options: dict[str, Any]) -> Publication:
    publication = Publication.checked(options)
    if not writer.publishes and (chosen := publication.chosen()):
        raise InputError(f"Only the dataset format takes {', '.join(chosen).replace('_', '-')}.")
    if writer.publishes and not study.item_count():
        raise InputError("This study has no items to publish. Import some first.")
    return publication


def _prepared(
    study: Study, writer: Writer, names: bool, progress: Callable[[float], None], publication: Publication
) -> tuple[Iterator[Record], Writing]:
    records = labelled_records(
        study,
        names=names,
        ridits=writer.needs_ridits,
        withdrawn=writer.keeps_withdrawn,
        public=writer.publishes,
        progress=progress,
    )
    writing = Writing(study.protocol, study=describe_study(study) | {"pseudonyms": not names})
    if writer.publishes:
        writing.publication, writing.about = publication, about(study)
    return (records if writer.marks_machines else _warning_of_machines(records, writing.report)), writing


def _warning_of_machines(records: Iterator[Record], report: Report) -> Iterator[Record]:
    for record in records:
        if isinstance(record, ItemRecord) and record.final and record.final.notes.keys() & NAMING:
            what = (
                "items have a label that a machine made, voted on or suggested, which this format cannot mark"
            )
            report.warn(what, record.key)
        yield record


def start_export(manager: Member, format_name: str, *, names: bool = False, **options: Any) -> Job:
    """`options` are the fields of `Publication`. All is checked here, so that no job fails on a mistake."""
    writer = find_writer(manager.study, format_name)
    if not isinstance(names, bool):
        raise InputError("names is true or false.")
    arguments = {
        "format": format_name,
        "names": names,
        "filename": f"{manager.study.slug}-{format_name}{writer.suffix}",
        "options": _publication(manager.study, writer, options).chosen(),
    }
    return jobs.enqueue("export", manager.study, arguments, by=manager)


def export_path(job: Job) -> Path:
    return settings.DATA / "exports" / str(job.study_id) / str(job.pk)


def export_in_job(job: Job) -> dict[str, Any]:
    assert job.study
    path, format_name, names = export_path(job), job.arguments["format"], job.arguments["names"]
    path.parent.mkdir(parents=True, exist_ok=True)
    options, progress = job.arguments.get("options", {}), partial(jobs.report_progress, job)
    with replacing(path) as out:
        report = export(job.study, format_name, out, names=names, progress=progress, **options)
    return {"bytes": path.stat().st_size, "warnings": report.warnings}


def folders_of(study: Study) -> list[Path]:
    return [export_path(Job(study=study)).parent]
