"""Taking a person's ids out of the free text and the files that a study keeps."""

import re
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.models import Exclusion, Flag, Gold, Judgement, Study
from crowd.models import Attempt, Payment
from qc.exports import export_path
from qc.loop.models import Remark, Verdict

MARK = "[erased]"
# A shorter id, such as the name Ada, also occurs by chance inside other words.
DISTINCTIVE_LENGTH = 8
# Digits, and the Latin, Greek and Cyrillic letters. Scripts without spaces have no word edges to look for.
LETTER = "[0-9A-Za-z\u00c0-\u052f]"


def _free_text(study: Study) -> list[tuple[QuerySet[Any], list[str]]]:
    """All but what was put before annotators: the corpus, the guidelines and the consent must not change."""
    return [
        (Flag.stored.filter(study=study), ["comment"]),
        (Judgement.stored.filter(study=study, notes__has_key="explanation"), ["notes"]),
        (Gold.stored.filter(item__study=study), ["explanation"]),
        (Remark.objects.filter(judgement__study=study), ["text"]),
        (Verdict.objects.filter(member__study=study), ["explanation"]),
        (Exclusion.objects.filter(member__study=study), ["reason"]),
        (study.intakes.all(), ["files"]),
        # Such a job needs its id, and drops it by itself.
        (study.jobs.exclude(kind="leave-group"), ["arguments"]),
        (study.jobs.all(), ["result", "error", "step"]),
        (study.batches.all(), ["title", "description", "problem", "delay_reason"]),
        (Attempt.objects.filter(batch__study=study), ["feedback", "note"]),
        (Payment.objects.filter(batch__study=study), ["reason", "note"]),
    ]


def remove(study: Study, ids: Iterable[str]) -> None:
    """Replace the ids, in any case and spacing, and drop the copies that can be made again."""
    if spellings := sorted(filter(None, set(ids)), key=len, reverse=True):
        pattern = re.compile("|".join(map(_expression, spellings)), re.IGNORECASE)
        for rows, fields in _free_text(study):
            for field in fields:
                _rewrite(rows, field, pattern)
    study.summaries.all().delete()
    _delete_exports(study)
    transaction.on_commit(lambda: _delete_exports(study))  # One may have begun meanwhile.


def _expression(spelling: str) -> str:
    words = r"\s+".join(map(re.escape, spelling.split()))
    return words if len(spelling) >= DISTINCTIVE_LENGTH else f"(?<!{LETTER}){words}(?!{LETTER})"


def _rewrite(rows: QuerySet[Any], field: str, pattern: re.Pattern[str]) -> None:
    limit = rows.model._meta.get_field(field).max_length
    for pk, old in rows.values_list("pk", field):
        if (new := _without(pattern, old)) != old:
            rows.filter(pk=pk).update(**{field: new[:limit] if limit else new})


def _without(pattern: re.Pattern[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(pattern, inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without(pattern, inner) for inner in value]
    return pattern.sub(MARK, value) if isinstance(value, str) else value


def _delete_exports(study: Study) -> None:
    """With the drafts of running exports, whose jobs then fail once and start afresh."""
    if job := study.jobs.filter(kind="export").first():
        for path in export_path(job).parent.glob("*"):
            path.unlink(missing_ok=True)
