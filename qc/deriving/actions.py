"""Deriving a study, again and again, and withdrawing the items whose span has changed."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation import hooks, jobs
from annotation.access import membership
from annotation.actions import founding
from annotation.actions.studies import create_study
from annotation.actions.withdrawal import withdraw_items
from annotation.context import MOST_APART
from annotation.errors import InputError, NotAllowed
from annotation.formats.options import Progress
from annotation.formats.records import Report
from annotation.importing.intake import store_portions
from annotation.importing.preparing import portions
from annotation.models import Job, Member, Role, Study
from annotation.models.corpus import IN_USE
from annotation.protocols import Protocol
from qc.deriving.finals import Fate, fates, final_records
from qc.deriving.items import SPANS, Deriver, check_protocol, span_questions
from qc.loop.actions.managing import choose_plan
from qc.loop.models import Loop
from qc.loop.replication import decide_recent
from qc.weighing import refit

DERIVE, WITHDRAW = "derive", "withdraw-changed"
# How many keys of changed items a result names.
NAMED = 20


@dataclass
class Derived:
    study: Study
    report: Report
    items: int = 0
    # The items in use whose span is no longer final: all their ids, and the first keys.
    changed: list[int] = field(default_factory=list)
    changed_keys: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {
            "items": self.items,
            "changed": len(self.changed),
            "changed_keys": self.changed_keys,
            "warnings": self.report.warnings,
            "counts": list(self.report.counts.items()),
        }


def labels_of(study: Study) -> dict[str, str]:
    """The values of its span labels, each with its name."""
    return {str(o.value): o.label for question in span_questions(study.protocol) for o in question.options}


def check_deriving(source: Study, protocol: Protocol, window: int, labels: Sequence[str]) -> None:
    if not (known := labels_of(source)):
        raise InputError(f"The study {source.slug!r} marks no spans, so no items can be derived from it.")
    check_protocol(protocol)
    if not 0 <= window <= MOST_APART:
        raise InputError(f"The window is 0 to {MOST_APART} sentences, not {window}.")
    if unknown := [label for label in labels if label not in known]:
        raise InputError(f"{source.slug!r} has no label {unknown[0]!r}. It has {', '.join(known):.300}.")


def _check_pair(source: Study, study: Study) -> None:
    if source.pk == study.pk:
        raise InputError("A study cannot be derived from itself. Name another one.")


def derive(
    source: Study,
    study: Study,
    window: int = 0,
    labels: Sequence[str] = (),
    progress: Progress = lambda share, step: None,
) -> Derived:
    """Add the items that `study` lacks, and find those whose span has changed. Safe to repeat."""
    _check_pair(source, study)
    check_deriving(source, study.protocol, window, labels)
    derived = Derived(study, report := Report())
    earlier = array("q", study.items.filter(IN_USE).order_by("pk").values_list("pk", flat=True).iterator())
    adding = 0.7 if earlier else 1
    decide_recent(source)  # Or an item that is about to get one more annotation would pass for finished.
    report.counts[SPANS] = 0
    finals = final_records(source, report, lambda share: progress(share * adding, "Reading the spans"))
    records = Deriver(source.slug, source.protocol, study.protocol, window, labels, report).records(finals)
    derived.items = store_portions(study, [f"spans of {source.slug}"], portions(records), report).items
    for hook in hooks.after_import:
        hook(study)
    for pk, key, fate in fates(source, _watched(earlier, adding, progress)):
        if fate == Fate.UNDECIDED:
            report.counts["Earlier items whose span is open again"] += 1
        elif fate == Fate.CHANGED:
            derived.changed.append(pk)
            derived.changed_keys += [key][: NAMED - len(derived.changed_keys)]
    if source.plan == Study.Plan.EDER and not Loop.objects.filter(study=source, finished=True).exists():
        report.warn(
            "quality plan is still running, so spans may yet change; derive again when it ends", source.slug
        )
    if window and len(study.protocol.marks) == 1:
        report.warn(f"window was not used: {study.protocol.name} asks about one span at a time")
    return derived


def _watched(item_ids: Sequence[int], start: float, progress: Progress) -> Iterator[int]:
    for done, pk in enumerate(item_ids):
        if done % 1000 == 0:
            progress(start + (1 - start) * done / len(item_ids), "Looking for changed spans")
        yield pk


def derive_into(
    source: Study,
    slug: str,
    protocol: Protocol | None,
    window: int = 0,
    labels: Sequence[str] = (),
    progress: Progress = lambda share, step: None,
    **settings: Any,
) -> Derived:
    """For commands and scripts, which have the server's own rights. `settings` are for a new study."""
    if study := Study.objects.filter(slug=slug).first():
        _check_pair(source, study)
        if protocol and protocol.name != study.protocol.name:
            raise InputError(
                f"The study {slug!r} uses the protocol {study.protocol.name}, not {protocol.name}."
            )
        derived = derive(source, study, window, labels, progress)
        if protocol and protocol.model_dump(exclude={"guidelines"}) != study.protocol.model_dump(
            exclude={"guidelines"}
        ):
            derived.report.warn("protocol was not used: a study keeps the protocol that it started with")
        for name in (name for name, value in settings.items() if value != getattr(study, name)):
            derived.report.warn("setting was not used: the study exists, so change it in its settings", name)
        return derived
    if protocol is None:
        raise InputError("Say what the new study asks with --protocol, such as temporal or arguments.")
    check_deriving(source, protocol, window, labels)
    study = create_study(slug, protocol, **settings)
    try:
        return derive(source, study, window, labels, progress)
    except BaseException:
        if not study.intakes.exists():
            study.delete()
        raise


def withdraw_changed(source: Study, study: Study, item_ids: Iterable[int]) -> int:
    """Withdraw those of these items whose span is still not back, and return how many that were."""
    refit(source)
    return withdraw_items(study, [pk for pk, _, fate in fates(source, item_ids) if fate == Fate.CHANGED])


def targets(manager: Member) -> QuerySet[Study]:
    """The other studies that this person manages."""
    own = Member.objects.filter(user=manager.user_id, role=Role.MANAGER).exclude(status=Member.Status.REMOVED)
    return Study.objects.filter(pk__in=own.values("study")).exclude(pk=manager.study_id).order_by("title")


def _managed(member: Member | None, study_id: int) -> Study:
    """The study, if the person manages both it and the member's own."""
    if member is None or member.user is None:
        raise NotAllowed("Whoever asked for this no longer takes part in the study.")
    membership(member.user, roles=[Role.MANAGER], study=member.study_id)
    return membership(member.user, roles=[Role.MANAGER], study=study_id).study


def start_deriving(manager: Member, study_id: int, window: int = 0, labels: Sequence[str] = ()) -> Job:
    """Derive from the manager's study into another one of theirs."""
    study = _managed(manager, study_id)
    _check_pair(manager.study, study)
    check_deriving(manager.study, study.protocol, window, labels)
    arguments = {"study": study.pk, "window": window, "labels": list(labels)}
    return jobs.enqueue(DERIVE, manager.study, arguments, by=manager)


@transaction.atomic
def start_derived_study(
    manager: Member,
    title: str,
    protocol: Protocol,
    window: int = 0,
    labels: Sequence[str] = (),
    plan: str = Study.Plan.NONE,
    **settings: Any,
) -> Job:
    assert manager.user
    study = founding.start_study(manager.user, title, protocol=protocol, **settings)
    choose_plan(study, plan)
    return start_deriving(manager, study.pk, window, labels)


def start_withdrawing(manager: Member, derivation: Job) -> Job:
    """Withdraw the changed items that this run of `derive` reported."""
    _managed(manager, derivation.arguments["study"])
    return jobs.enqueue(
        WITHDRAW, manager.study, derivation.arguments | {"reported": derivation.pk}, by=manager
    )


def derive_in_job(job: Job) -> dict[str, Any]:
    assert job.study
    study, progress = _managed(job.by, job.arguments["study"]), partial(jobs.report_progress, job)
    derived = derive(job.study, study, job.arguments["window"], job.arguments["labels"], progress)
    return derived.as_json() | {"changed_ids": derived.changed}


def withdraw_in_job(job: Job) -> dict[str, Any]:
    assert job.study
    study = _managed(job.by, job.arguments["study"])
    reported = job.study.jobs.get(pk=job.arguments["reported"]).result.get("changed_ids", [])
    withdrawn = withdraw_changed(job.study, study, _watched(reported, 0, partial(jobs.report_progress, job)))
    return {"withdrawn": withdrawn, "spared": len(reported) - withdrawn}
