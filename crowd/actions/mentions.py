"""Taking a person's ids out of the free text and the files that a study keeps."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.models import Exclusion, Flag, Gold, Judgement, Member, Study
from crowd.models import Attempt, Payment
from qc.exports import export_path
from qc.loop.models import Remark, Verdict

MARK = "[erased]"
# A shorter id, such as the name Ada, also occurs by chance inside other words.
DISTINCTIVE_LENGTH = 8
# Digits, and the Latin, Greek and Cyrillic letters. Scripts without spaces have no word edges to look for.
LETTER = "[0-9A-Za-z\u00c0-\u052f]"
# In other people's texts these are words and numbers, as in "Event 1 is a condition".
ORDINARY = re.compile("[0-9]{1,4}|[A-Za-z]{1,2}")

# Rows, and their fields that hold text.
Texts = list[tuple[QuerySet[Any], list[str]]]


def _own_text(**member: Any) -> Texts:
    """What the members who match the filter wrote, or was written about them."""
    members = Member.objects.filter(**member)
    return [
        (Flag.stored.filter(member__in=members), ["comment"]),
        (Judgement.stored.filter(member__in=members, notes__has_key="explanation"), ["notes"]),
        (Remark.objects.filter(judgement__member__in=members), ["text"]),
        (Verdict.objects.filter(member__in=members), ["explanation"]),
        (Exclusion.objects.filter(member__in=members), ["reason"]),
    ]


def _free_text(study: Study) -> Texts:
    """All but what was put before annotators: the corpus, the guidelines and the consent must not change."""
    return [
        *_own_text(study=study),
        (Gold.stored.filter(item__study=study), ["explanation"]),
        (study.intakes.all(), ["files"]),
        # A leave-group job needs the worker's id for its call, and then blanks it itself.
        (study.jobs.exclude(kind="leave-group"), ["arguments"]),
        (study.jobs.all(), ["result", "error", "step"]),
        (study.batches.all(), ["title", "description", "problem", "delay_reason"]),
        (Attempt.objects.filter(batch__study=study), ["feedback", "note"]),
        (Payment.objects.filter(batch__study=study), ["reason", "note"]),
    ]


def remove(member: Member, ids: Iterable[str]) -> None:
    """Replace the member's ids, in any case and spacing, and drop the copies that can be made again."""
    study = member.study
    if spellings := sorted(filter(None, set(ids)), key=len, reverse=True):
        pattern = re.compile("|".join(map(_expression, spellings)), re.IGNORECASE)
        # Someone who gave their name as Will is not meant by "will".
        words = {s.lower() for s in spellings if s.isalpha() and s.istitle() and len(s) < DISTINCTIVE_LENGTH}

        def unless_ordinary(found: re.Match[str]) -> str:
            return found[0] if found[0] in words or ORDINARY.fullmatch(found[0]) else MARK

        _rewrite(_own_text(pk=member.pk), partial(pattern.sub, MARK))
        _rewrite(_free_text(study), partial(pattern.sub, unless_ordinary))
    study.summaries.all().delete()
    _delete_exports(study)
    transaction.on_commit(lambda: _delete_exports(study))  # An export may have read the old text meanwhile.


def _expression(spelling: str) -> str:
    words = r"\s+".join(map(re.escape, spelling.split()))
    return words if len(spelling) >= DISTINCTIVE_LENGTH else f"(?<!{LETTER}){words}(?!{LETTER})"


def _rewrite(texts: Texts, clean: Callable[[str], str]) -> None:
    for rows, fields in texts:
        for field in fields:
            limit = rows.model._meta.get_field(field).max_length
            for pk, old in rows.values_list("pk", field):
                if (new := _cleaned(old, clean)) != old:
                    rows.filter(pk=pk).update(**{field: new[:limit] if limit else new})


def _cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(inner, clean) for key, inner in value.items()}
    if isinstance(value, list):
        return [_cleaned(inner, clean) for inner in value]
    return clean(value) if isinstance(value, str) else value


def _delete_exports(study: Study) -> None:
    """Also the half-written files of running exports, whose jobs then fail once and start afresh."""
    if job := study.jobs.filter(kind="export").first():
        for path in export_path(job).parent.glob("*"):
            path.unlink(missing_ok=True)
