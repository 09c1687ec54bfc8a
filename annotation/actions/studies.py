"""Starting a study and changing its settings."""

import re
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F

from annotation import hooks, jobs, versions
from annotation.errors import Conflict, InputError, NotFound
from annotation.guidelines import render_guidelines
from annotation.markup import check_markdown
from annotation.models import Guidelines, Member, Role, Study, User
from annotation.models.studies import MAX_REPLICAS
from annotation.protocols import Protocol


def find_study(slug: str) -> Study:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        raise NotFound(f"There is no study called {slug!r}.")
    return study


def check_slug(slug: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,60}", slug):
        raise InputError(
            f"{slug!r} cannot name a study. Use up to 60 letters, digits, hyphens or underscores."
        )


def check_replicas(replicas: int) -> None:
    if not 1 <= replicas <= MAX_REPLICAS:
        raise InputError(f"An item can have 1 to {MAX_REPLICAS} judgements, not {replicas}.")


@transaction.atomic
def create_study(
    slug: str, protocol: Protocol, *, title: str = "", manager: User | None = None, **settings: Any
) -> Study:
    check_slug(slug)
    check_replicas(settings.get("replicas", 1))
    frozen = protocol.model_dump_json(exclude={"guidelines"})
    try:
        study = Study.objects.create(slug=slug, title=title or slug, protocol_json=frozen, **settings)
    except IntegrityError as error:
        raise Conflict(f"A study called {slug!r} already exists.") from error
    # Not checked against the limits here: an export's guidelines must open, whatever they hold.
    _add_guidelines(study, protocol.guidelines)
    if manager:
        Member.objects.create(study=study, user=manager, name=manager.username, role=Role.MANAGER)
    mark_changed(study)
    return study


@transaction.atomic
def update_study(study: Study, **settings: Any) -> None:
    """Change the title, replicas, plan, aggregation, lease_minutes or paused."""
    check_replicas(settings.get("replicas", 1))
    before = lock_study(study)
    for name, value in settings.items():
        setattr(study, name, value)
    study.save(update_fields=list(settings))
    if settings.get("replicas", before.replicas) != before.replicas:
        jobs.enqueue("slots", study, key=f"slots:{study.pk}")
    mark_changed(study)


def edit_guidelines(study: Study, text: str) -> Guidelines:
    """Add a version. Earlier ones stay, since judgements name the version that they were made under."""
    check_markdown(text, "the guidelines")
    with transaction.atomic():
        current = lock_study(study).current_guidelines()
        if text.strip().splitlines() == current.text.strip().splitlines():
            return current
        study.guidelines_version = current.version + 1
        study.save(update_fields=["guidelines_version"])
        return _add_guidelines(study, text)


def _add_guidelines(study: Study, text: str) -> Guidelines:
    return study.guidelines.create(version=study.guidelines_version, text=text, html=render_guidelines(text))


def lock_study(study: Study) -> Study:
    """Serialise changes to a study's plan and slots. Answers never wait for this lock.

    Whoever takes it means to write, so it outdates the study's stored figures.
    """
    versions.count_write(study)
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def mark_changed(study: Study) -> None:
    """Outdate the study's summaries and let the higher packages catch up."""
    Study.objects.filter(pk=study.pk).update(changes=F("changes") + 1)
    for hook in hooks.after_change:
        hook(study)
