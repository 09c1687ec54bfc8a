"""A user starts a study of their own."""

from itertools import count
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils.text import slugify

from annotation.actions import studies, uploads
from annotation.errors import NotAllowed
from annotation.formats.sources import Source
from annotation.models import Study, User


def check_founder(user: User) -> None:
    if not user.may_create_studies:
        raise NotAllowed("Only managers can create studies.")


def start_study(
    user: User, title: str, export: tuple[Source, UploadedFile] | None = None, **settings: Any
) -> Study:
    """The user becomes its manager. `export` is the first line and the whole of a JSONL export to copy."""
    check_founder(user)
    if export:
        return uploads.start_copy(user, _free_slug(title), *export, title=title, **settings)
    return studies.create_study(_free_slug(title), manager=user, title=title, **settings)


def _free_slug(title: str) -> str:
    stem = slugify(title)[:50].strip("-") or "study"
    slugs = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())
