"""Archiving a study, bringing it back, and deleting it."""

import shutil
import time
from datetime import timedelta
from pkgutil import resolve_name

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import hooks, jobs
from annotation.access import require_undeleted
from annotation.actions.studies import lock_study, mark_changed
from annotation.errors import Conflict, InputError
from annotation.formats.options import Progress
from annotation.models import Document, Invitation, Item, Job, Judgement, Sentence, Study, Token
from annotation.sql import bulk
from annotation.sql.pacing import long_write

JOB = "delete"
# A deletion that has shown no sign of life for this long is taken up by a job.
SILENCE = timedelta(minutes=1)
# How many rows of one table a transaction deletes, beside those that hang on them.
PART = 1000


@transaction.atomic
def archive(study: Study) -> None:
    """Pause it, and refuse changes. Items that are on screen can still be answered. Safe to repeat."""
    locked = lock_study(study)
    if not locked.archived:
        _save(study, archived=timezone.now(), ran_until_archived=not locked.paused, paused=True)


@transaction.atomic
def unarchive(study: Study) -> None:
    require_undeleted(locked := lock_study(study))
    if locked.archived:
        _save(study, archived=None, paused=not locked.ran_until_archived)


def _save(study: Study, **fields: object) -> None:
    Study.objects.filter(pk=study.pk).update(**fields)
    study.refresh_from_db()
    mark_changed(study)


def check_deletable(study: Study) -> None:
    if not study.archived:
        raise Conflict(f"Only an archived study can be deleted. Archive {study.slug!r} first.")
    for check in hooks.deletion_checks:
        check(study)


@transaction.atomic
def start_deleting(study: Study, typed: str) -> Job:
    """`typed` must be the study's short name. From here on nobody can enter it; the job removes the rest."""
    if typed.strip() != study.slug:
        raise InputError(f"To delete this study, type its short name: {study.slug}")
    _close(study)
    return _enqueue(study.pk)


def delete_study(study: Study, progress: Progress = lambda share, step: None) -> None:
    """As `start_deleting`, with no job. It also finishes a deletion that was broken off."""
    _close(study)
    while _is_busy(study):
        progress(0, "Waiting for a job of the study to end")
        _touch(study)
        time.sleep(1)
    _remove(study, progress)


@transaction.atomic
def _close(study: Study) -> None:
    if not (locked := lock_study(study)).deleting:
        check_deletable(locked)
    Token.objects.filter(member__study=study).delete()
    Invitation.objects.filter(member__study=study).delete()
    study.members.update(user=None)
    _touch(study)


def _touch(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(deleting=timezone.now())


def _is_busy(study: Study) -> bool:
    """A job that is at work would write rows and files behind the deletion's back. No other can start."""
    return jobs.running().filter(study=study).exists()


def _enqueue(study_id: int) -> Job:
    return jobs.enqueue(JOB, arguments={"study": study_id}, key=f"{JOB}:{study_id}")


def resume_deletions() -> None:
    for pk in Study.objects.filter(deleting__lt=timezone.now() - SILENCE).values_list("pk", flat=True):
        if not jobs.running_or_failed(f"{JOB}:{pk}"):
            _enqueue(pk)


def delete_in_job(job: Job) -> None:
    if study := Study.objects.filter(pk=job.arguments["study"], deleting__isnull=False).first():
        if _is_busy(study):
            raise jobs.RetryLater(5, "Waiting for a job of the study to end")
        _remove(study, lambda share, step: jobs.report_progress(job, share, step))


def _remove(study: Study, progress: Progress) -> None:
    """Files first, since only the rows say where they are. The study's own row goes last."""
    for path in hooks.study_folders:
        for folder in resolve_name(path)(study):
            if folder.exists():
                shutil.rmtree(folder)
    documents = list(Document.stored.filter(study=study).order_by("pk").values_list("pk", flat=True))
    # The tables with many rows, children before parents.
    tables: list[QuerySet] = [Judgement.stored.filter(study=study), Item.stored.filter(study=study)]
    for ids in map(bulk.ids, bulk.chunks(documents, PART)):
        tables += [Sentence.stored.filter(document__in=ids), Document.stored.filter(pk__in=ids)]
    tables.append(study.members.all())
    expected, done = tables[0].count() + 2 * tables[1].count() + len(documents) + 1, 0
    with long_write() as give_way:
        for rows in tables:
            while part := list(rows.values_list("pk", flat=True)[:PART]):
                with bulk.provisional_transaction():
                    _touch(study)
                    bulk.delete_cascading(rows.model, part)
                progress(min((done := done + len(part)) / expected, 0.99), "Deleting")
                give_way()
    # Not in a transaction: it searches whole tables for rows of the study's imports, and finds none.
    Study.objects.filter(pk=study.pk).delete()
