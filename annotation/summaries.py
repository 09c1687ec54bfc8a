"""Slow figures for pages: computed on the spot for a small study, and by a job for a large one."""

from dataclasses import dataclass
from datetime import datetime
from pkgutil import resolve_name
from typing import Any
from urllib.parse import urlencode

from django.utils import timezone

from annotation import jobs
from annotation.models import Job, Judgement, Study, Summary
from annotation.versions import version


@dataclass(frozen=True)
class Recipe:
    # "module:function". It takes the study and the parameters, and returns JSON values.
    path: str
    # The most items or judgements for which a page can wait.
    quick_up_to: int


recipes: dict[str, Recipe] = {}


@dataclass(frozen=True)
class Figures:
    # None until first computed.
    data: Any
    job: Job | None = None
    # Set if the data is outdated: when the study was as it says.
    as_of: datetime | None = None


def figures(study: Study, name: str, **parameters: Any) -> Figures:
    key, fingerprint = _key(name, parameters), version(study)
    stored = Summary.objects.filter(study=study, key=key).first()
    if stored and stored.fingerprint == fingerprint:
        return Figures(stored.data)
    limit = recipes[name].quick_up_to
    if study.item_count() <= limit and not Judgement.stored.filter(study=study)[limit:].exists():
        return Figures(refresh(study, name, **parameters))
    job_key = f"summary:{study.pk}:{key}"
    job = jobs.running_or_failed(job_key) or jobs.enqueue(
        "summary", study, {"name": name, **parameters}, key=job_key
    )
    return Figures(stored.data, job, stored.computed) if stored else Figures(None, job)


def refresh(study: Study, name: str, **parameters: Any) -> Any:
    # Taken first, so that an answer which arrives meanwhile outdates the result.
    fingerprint, began = version(study), timezone.now()
    data = resolve_name(recipes[name].path)(study, **parameters)
    Summary.objects.update_or_create(
        study=study,
        key=_key(name, parameters),
        defaults={"fingerprint": fingerprint, "data": data, "computed": began},
    )
    return data


def outdate(study: Study, name: str, **parameters: Any) -> None:
    Summary.objects.filter(study=study, key=_key(name, parameters)).update(fingerprint="")


def refresh_in_job(job: Job) -> None:
    assert job.study
    refresh(job.study, **job.arguments)


def _key(name: str, parameters: dict[str, Any]) -> str:
    return f"{name}?{urlencode(sorted(parameters.items()))}"
