"""A study that starts from plain text. Its sentences need no parser, so nothing has to be downloaded."""

from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.actions.uploads import start_import
from annotation.models import Role
from vendler.demo import cast

FOLDER = Path(__file__).with_name("articles")


def prepare(slug: str) -> None:
    study = cast.start_study(
        slug, "Demo: from plain text", str(FOLDER / "time.toml"), replicas=2, in_order=True
    )
    files = [SimpleUploadedFile(path.name, path.read_bytes()) for path in sorted(FOLDER.glob("*.txt"))]
    # As a job, like any upload: the process that starts the server must not load spaCy.
    start_import(study.members.get(role=Role.MANAGER), {"corpus": files}, language="en")
