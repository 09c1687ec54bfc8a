"""Copying a study as its next round."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation import hooks, jobs
from annotation.actions import founding
from annotation.actions.archiving import archive, delete_study
from annotation.actions.imports import LABEL_USES
from annotation.actions.protocols import check_items_fit
from annotation.actions.studies import check_choice, create_study, mark_changed
from annotation.errors import NotAllowed
from annotation.formats.options import Progress
from annotation.formats.records import Report
from annotation.importing.intake import store_portions
from annotation.importing.preparing import portions
from annotation.models import Job, Judgement, Member, Role, Study
from annotation.protocols import Protocol
from annotation.records import StudyRecords
from qc.loop.models import Loop
from qc.rounds.fitting import CARRIED, Carrier

JOB = "copy"
SETTINGS = (
    *("replicas", "certainty", "least_replicas", "fault_reports", "in_order"),
    *("plan", "aggregation", "lease_minutes", "seed"),
)


@dataclass(frozen=True)
class Copied:
    study: Study
    judgements: int
    carrier: Carrier

    def as_json(self) -> dict[str, Any]:
        report, unfit = self.carrier.report, self.carrier.unfit_gold
        listed = [f"The gold answer of {one['key']} was left out: {one['reason']}." for one in unfit]
        return {
            "items": self.study.item_count(),
            "judgements": self.judgements,
            "unfit_gold": unfit,
            "warnings": report.warnings + listed,
            "counts": list(report.counts.items()),
        }


def rounds_of(study: Study) -> QuerySet[Study]:
    """The study, those that it was copied from, and all their copies, the oldest first."""
    first = study.first_round or study.pk
    return Study.objects.filter(Q(pk=first) | Q(first_round=first), deleting=None).order_by("pk")


def rounds_seen_by(manager: Member) -> list[tuple[int, Study]]:
    """The rounds that this person manages, each with its number."""
    places = Member.objects.filter(
        Q(pk=manager.pk) | Q(user=manager.user_id, user__isnull=False), role=Role.MANAGER
    )
    own = set(places.exclude(status=Member.Status.REMOVED).values_list("study", flat=True))
    return [(number, study) for number, study in enumerate(rounds_of(manager.study), 1) if study.pk in own]


def copy_study(
    source: Study,
    slug: str,
    protocol: Protocol | None = None,
    labels: str = "gold",
    members: bool = False,
    progress: Progress = lambda share, step: None,
) -> Copied:
    """For commands and scripts, which have the server's own rights. The managers always come along."""
    wanted = _protocol_for(source, protocol, labels)
    # A copy that was killed has left its study without an import.
    empty = rounds_of(source).filter(slug=slug, pk__gt=source.pk).exclude(intakes__done=True)
    study = empty.filter(protocol_json=wanted.model_dump_json(exclude={"guidelines"})).first()
    if study is None:
        with transaction.atomic():
            study = create_study(slug, wanted, **_settings(source))
            _follow_on(source, study, Q() if members else Q(role=Role.MANAGER))
    try:
        return _fill(source, study, labels, progress)
    except BaseException:
        if not study.intakes.exists():
            archive(study)
            delete_study(study)
        raise


@transaction.atomic
def start_copy(
    manager: Member, title: str, protocol: Protocol | None = None, labels: str = "gold", members: bool = False
) -> Job:
    """The job belongs to the new study."""
    if manager.user is None:
        raise NotAllowed("Copying a study takes an account. Open your invitation link first.")
    source = manager.study
    wanted = _protocol_for(source, protocol, labels)
    study = founding.start_study(manager.user, title, protocol=wanted, **_settings(source))
    study.members.update(name=manager.name, pseudonym=manager.pseudonym)
    _follow_on(source, study, ~Q(pk=manager.pk) if members else Q(pk=None))
    arguments = {"source": source.pk, "labels": labels, "names": [f"Copy of {source.title}"]}
    return jobs.enqueue(JOB, study, arguments, by=study.members.get(user=manager.user))


def copy_in_job(job: Job) -> dict[str, Any]:
    assert job.study
    source = rounds_of(job.study).filter(pk=job.arguments["source"]).first()
    if source is None:
        raise NotAllowed("The study that was to be copied has been deleted.")
    return _fill(source, job.study, job.arguments["labels"], partial(jobs.report_progress, job)).as_json()


def _protocol_for(source: Study, protocol: Protocol | None, labels: str) -> Protocol:
    """With the study's guidelines, unless it has new ones: a protocol's file may hold outdated ones."""
    check_choice("use of labels", labels, list(LABEL_USES))
    protocol = protocol or source.protocol
    check_items_fit(source, protocol)
    earlier = {"", *(text.strip() for text in source.guidelines.values_list("text", flat=True))}
    if protocol.guidelines.strip() in earlier:
        return protocol.model_copy(update={"guidelines": source.current_guidelines().text})
    return protocol


def _settings(source: Study) -> dict[str, Any]:
    return {name: getattr(source, name) for name in SETTINGS} | {
        "first_round": source.first_round or source.pk
    }


def _follow_on(source: Study, study: Study, people: Q) -> None:
    """Give the copy the plan's settings, but for its dates, and these of the invited members."""
    # A certainty brings its own method, but the manager may have chosen another since.
    Study.objects.filter(pk=study.pk).update(aggregation=source.aggregation)
    if loop := Loop.objects.filter(study=source).first():
        undated = {name: plan | {"release_dates": []} for name, plan in loop.settings.items()}
        Loop.objects.update_or_create(study=study, defaults={"settings": undated})
    invited = source.members.filter(people, Member.joins_by_link.q()).exclude(status=Member.Status.REMOVED)
    kept = invited.values("user_id", "name", "pseudonym", "role", "status", "unadmitted")
    Member.objects.bulk_create(Member(study=study, **person) for person in kept)
    study.refresh_from_db()


def _fill(source: Study, study: Study, labels: str, progress: Progress) -> Copied:
    _add_authors(source, study, with_judgements=labels == "judgements")
    carrier = Carrier(source.protocol, study.protocol, labels, Report())
    records = StudyRecords(source).stream(
        lambda share: progress(share, "Copying"), withdrawn=True, set_aside=False
    )
    intake = store_portions(
        study, [f"copy of {source.slug}"], portions(carrier.records(records)), carrier.report
    )
    for hook in hooks.after_import:
        hook(study)
    mark_changed(study)
    return Copied(study, intake.judgements, carrier)


def _add_authors(source: Study, study: Study, *, with_judgements: bool) -> None:
    """Under their names and pseudonyms. Whoever is not a member already takes no work.

    Machines come even without their judgements, or files with their labels would be taken for people's.
    """
    wanted = Member.is_machine.q() & Q(former_origin__in=["", Member.Origin.IMPORTED])
    if with_judgements:
        wanted |= Q(Exists(Judgement.objects.filter(member=OuterRef("pk"), standing__in=CARRIED)))
    authors = source.members.filter(wanted).exclude(pseudonym__in=study.members.values("pseudonym"))
    Member.objects.bulk_create(
        (
            Member(
                study=study,
                name=author.name,
                pseudonym=author.pseudonym,
                role=author.role,
                origin=author.origin if author.is_machine else Member.Origin.IMPORTED,
                former_origin=author.former_origin and Member.Origin.IMPORTED,
            )
            for author in authors
        ),
        ignore_conflicts=True,
    )
