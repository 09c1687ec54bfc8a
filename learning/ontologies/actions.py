"""Starting an induction, finding it again, and naming its types."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet

from annotation import jobs
from annotation.errors import Conflict, InputError, NotAllowed
from annotation.models import Job, Member, Role, Study
from annotation.protocols.selectors import TREE_MARKS
from learning.ontologies.models import Ontology


def _managed(manager: Member) -> QuerySet[Study]:
    places = Member.objects.filter(user=manager.user_id, role=Role.MANAGER)
    return Study.objects.filter(pk__in=places.exclude(status=Member.Status.REMOVED).values("study"))


def usable_studies(manager: Member) -> list[Study]:
    return [study for study in _managed(manager).order_by("title") if study.protocol.items in TREE_MARKS]


def visible_ontologies(manager: Member) -> QuerySet[Ontology]:
    """A report quotes every study that went into it, so only a manager of them all may see it."""
    others = Study.objects.exclude(pk__in=_managed(manager))
    return manager.study.ontologies.exclude(sources__in=others).select_related("job").defer("archive")


@transaction.atomic
def start_induction(
    manager: Member, studies: Sequence[Study], types: Mapping[str, int], seed: int
) -> Ontology:
    if not studies:
        raise InputError("Choose at least one study.")
    if not set(studies) <= set(usable_studies(manager)):
        raise NotAllowed("Types are induced from UDS-E studies that you manage.")
    # The lock makes a double click start one induction.
    Study.objects.select_for_update(no_key=True).get(pk=manager.study_id)
    if manager.study.jobs.filter(kind="induce", by=manager, state__in=(Job.State.QUEUED, Job.State.RUNNING)):
        raise Conflict("Your last induction is still at work. Start another when it has finished.")
    job = jobs.enqueue("induce", manager.study, {"types": dict(types), "seed": seed}, by=manager)
    ontology = Ontology.objects.create(study=manager.study, job=job)
    ontology.sources.set(studies)
    return ontology


@transaction.atomic
def name_types(ontology: Ontology, names: Mapping[str, str]) -> None:
    """Change these names and leave the others, which a colleague may just have given."""
    row = Ontology.objects.filter(pk=ontology.pk)
    ontology.names = row.select_for_update().values_list("names", flat=True).get() | dict(names)
    row.update(names=ontology.names)


def delete_ontology(ontology: Ontology) -> None:
    if ontology.job.state == Job.State.RUNNING:
        raise Conflict("This induction is still at work. Delete it when it has finished.")
    ontology.job.delete()
