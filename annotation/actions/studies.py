"""Starting a study and changing its settings."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F

from annotation import hooks, jobs, versions
from annotation.access import require_unarchived, require_undeleted
from annotation.errors import Conflict, InputError, NotFound
from annotation.guidelines import render_guidelines
from annotation.markup import check_markdown
from annotation.models import Guidelines, Member, Role, Study, User
from annotation.models.studies import MAX_REPLICAS
from annotation.protocols import Protocol
from annotation.sql import bulk
from annotation.sql.pacing import long_write

MAX_TITLE = 200
# The most that PostgreSQL's column holds.
MAX_LEASE_MINUTES = 2**31 - 1
QUOTA_SETTINGS = {"replicas", "certainty", "least_replicas"}
# Certainty is that of this method's label. A majority of few answers is often another, and less often right.
ADAPTIVE_AGGREGATION = "dawid-skene"


def find_study(slug: str, *, even_in_deletion: bool = False) -> Study:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        raise NotFound(f"There is no study called {slug!r}.")
    if not even_in_deletion:
        require_undeleted(study)
    return study


def check_slug(slug: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,60}", slug):
        raise InputError(
            f"{slug!r} cannot name a study. Use up to 60 letters, digits, hyphens or underscores."
        )


def check_replicas(replicas: int) -> None:
    if not 1 <= replicas <= MAX_REPLICAS:
        raise InputError(f"An item can have 1 to {MAX_REPLICAS} judgements, not {replicas}.")


def check_certainty(certainty: float | None, replicas: int) -> None:
    if certainty is None:
        return
    if not 0 < certainty <= 1:
        raise InputError(f"The certainty is a share above 0 and up to 1, such as 0.95, not {certainty:g}.")
    if replicas < 2:
        raise InputError("To ask until a label is certain, allow two or more judgements per item.")


def _check_settings(settings: dict[str, Any]) -> None:
    """Only those that are given."""
    check_replicas(settings.get("replicas", 1))
    check_replicas(settings.get("least_replicas", 1))
    if not 1 <= (reports := settings.get("fault_reports", 1)) <= MAX_REPLICAS:
        raise InputError(f"An item leaves the queue after 1 to {MAX_REPLICAS:,} reports, not {reports}.")
    title = settings.get("title")
    if title is not None and (not title.strip() or len(title) > MAX_TITLE or "\0" in title):
        raise InputError(f"A title has 1 to {MAX_TITLE} characters, and no null character.")
    if not 1 <= (minutes := settings.get("lease_minutes", 1)) <= MAX_LEASE_MINUTES:
        raise InputError(f"The time to answer is 1 to {MAX_LEASE_MINUTES:,} minutes, not {minutes}.")
    check_choice("quality plan", settings.get("plan"), Study.Plan.values)


def check_choice(name: str, value: str | None, choices: list[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"The {name} must be one of {', '.join(choices)}, not {value!r}.")


@transaction.atomic
def create_study(
    slug: str, protocol: Protocol, *, title: str = "", manager: User | None = None, **settings: Any
) -> Study:
    """For commands and scripts, which have the server's own rights. A user goes through `founding`."""
    check_slug(slug)
    _check_settings(settings | {"title": title or slug})
    check_certainty(settings.get("certainty"), settings.get("replicas", 1))
    if settings.get("certainty"):
        settings["aggregation"] = ADAPTIVE_AGGREGATION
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
    """Change any of the fields of `Study` that a manager sets."""
    _check_settings(settings)
    require_unarchived(before := lock_study(study))
    changed = {name for name, value in settings.items() if value != getattr(before, name)}
    certainty = settings.get("certainty", before.certainty)
    check_certainty(certainty, settings.get("replicas", before.replicas))
    if certainty and not before.certainty:
        settings.setdefault("aggregation", ADAPTIVE_AGGREGATION)
    elif before.certainty and not certainty:
        study.quotas.all().delete()
    for name, value in settings.items():
        setattr(study, name, value)
    study.save(update_fields=list(settings))
    if changed & QUOTA_SETTINGS:
        jobs.enqueue("slots", study, key=f"slots:{study.pk}")
    if "fault_reports" in changed:
        jobs.enqueue("faults", study, key=f"faults:{study.pk}")
    if "in_order" in changed:
        jobs.enqueue("order", study, key=f"order:{study.pk}")
    mark_changed(study)


def edit_guidelines(study: Study, text: str) -> Guidelines:
    """Add a version. Earlier ones stay, since judgements name the version that they were made under."""
    check_markdown(text, "the guidelines")
    with transaction.atomic():
        require_unarchived(locked := lock_study(study))
        current = locked.current_guidelines()
        if text.strip().splitlines() == current.text.strip().splitlines():
            return current
        study.guidelines_version = current.version + 1
        study.save(update_fields=["guidelines_version"])
        return _add_guidelines(study, text)


def _add_guidelines(study: Study, text: str) -> Guidelines:
    return study.guidelines.create(version=study.guidelines_version, text=text, html=render_guidelines(text))


def lock_study(study: Study) -> Study:
    """Hold off other changes to the study's plan and slots until the transaction ends. Answers go on.

    Only writers take this lock, so taking it also marks the study's stored figures as outdated.
    """
    versions.count_write(study)
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def in_turns(
    study: Study,
    ids: Sequence[int],
    change: Callable[[list[int]], object],
    progress: Callable[[float], None] = lambda share: None,
) -> None:
    """Change many rows a few hundred at a time under the study's lock, and let annotators in between."""
    with long_write() as give_way:
        for number, chunk in enumerate(bulk.chunks(ids)):
            progress(number * bulk.CHUNK / len(ids))
            with transaction.atomic():
                lock_study(study)
                change(chunk)
            give_way()


def mark_changed(study: Study) -> None:
    """Mark the stored figures as outdated, and tell the quality loop and others: see `annotation.hooks`."""
    Study.objects.filter(pk=study.pk).update(changes=F("changes") + 1)
    for hook in hooks.after_change:
        hook(study)
