"""Classifiers and induced ontologies."""

import io

from django.db.models import QuerySet
from django.forms import model_to_dict
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.errors import Conflict
from annotation.models import Job
from frontend.classifiers.forms import ScheduleForm
from frontend.classifiers.mistakes import listed_mistakes
from frontend.ontologies.forms import NamesForm, StartForm
from learning.classifiers import schedule
from learning.classifiers.models import Prediction, Version
from learning.estimators.settings import LINEAR
from learning.ontologies import actions as ontologies
from learning.ontologies.archive import named_archive
from learning.ontologies.models import Ontology
from vendler.api.base import Body, JobReply, StudyRoutes, account_of, through_form


class VersionReply(s.ModelSerializer):
    class Meta:
        model = Version
        fields = ("number", "model", "serving", "scores", "notes", "created")


class Training(Body):
    model = s.CharField(default=LINEAR)


class Mistake(s.ModelSerializer):
    key = s.CharField(source="item.key")

    class Meta:
        model = Prediction
        fields = ("item", "key", "target", "label", "probabilities", "doubt")


class Models(mixins.ListModelMixin, StudyRoutes):
    queryset = Version.objects.none()
    serializer_class = VersionReply

    def get_queryset(self) -> QuerySet[Version]:
        return self.study.versions.all()

    @extend_schema(request=Training, responses={202: JobReply})
    def create(self, request: Request, slug: str) -> Response:
        """Train a classifier."""
        return self.started(schedule.start_training(self.study, self.body(Training)["model"], self.manager))

    @extend_schema(request=OpenApiTypes.OBJECT, responses=OpenApiTypes.OBJECT)
    @action(["GET", "PATCH"], detail=False, url_path="schedule")
    def retraining(self, request: Request, slug: str) -> Response:
        """`every`, `model` and `uncertain_first`, as on the Models page."""
        now = model_to_dict(schedule.schedule_of(self.study), list(ScheduleForm.base_fields))
        if request.method == "PATCH":
            initial = now
            now = through_form(lambda data: ScheduleForm(self.study, data, initial=initial), request.data)
            schedule.update_schedule(self.study, **now)
        return Response(now)

    @extend_schema(responses=Mistake(many=True))
    @action(detail=False)
    def mistakes(self, request: Request, slug: str) -> Response:
        """The final labels that the classifier contradicts."""
        page = self.paginate_queryset(listed_mistakes(self.manager).shown.select_related("item"))
        return self.get_paginated_response(Mistake(page, many=True).data)


class OntologyReply(s.ModelSerializer):
    job = JobReply()

    class Meta:
        model = Ontology
        fields = ("id", "names", "job")


class Ontologies(mixins.ListModelMixin, StudyRoutes):
    """An induction rests on several studies, so these take a personal token."""

    queryset = Ontology.objects.none()
    serializer_class = OntologyReply
    lookup_url_kwarg = "ontology_id"
    open_while_archived = ("create", "partial_update", "destroy")

    def get_queryset(self) -> QuerySet[Ontology]:
        account_of(self.request)
        return ontologies.visible_ontologies(self.manager).defer("summary_json")

    def _finished(self) -> Ontology:
        if (ontology := self.get_object()).job.state != Job.State.DONE:
            raise Conflict(f"This induction is {ontology.job.state}.")
        return ontology

    @extend_schema(request=OpenApiTypes.OBJECT, responses={202: OntologyReply})
    def create(self, request: Request, slug: str) -> Response:
        """Induce types: from `studies`, with a `seed` and numbers of `event`, `role` and `relation` types."""
        account_of(request)
        usable = ontologies.usable_studies(self.manager)
        form = StartForm(self.study, usable)
        form.cleaned_data = through_form(lambda data: StartForm(self.study, usable, data), request.data)
        return Response(OntologyReply(ontologies.start_induction(self.manager, *form.choices())).data, 202)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def retrieve(self, request: Request, slug: str, ontology_id: int) -> Response:
        """The induction's summary."""
        return Response(self._finished().summary())

    @extend_schema(request=OpenApiTypes.OBJECT)
    def partial_update(self, request: Request, slug: str, ontology_id: int) -> Response:
        """Name types, by keys such as `event-1`."""
        summary = (ontology := self._finished()).summary()
        names = through_form(lambda data: NamesForm(summary, data), request.data)
        ontologies.name_types(ontology, {key: names[key] for key in request.data})
        return Response(OntologyReply(ontology).data)

    def destroy(self, request: Request, slug: str, ontology_id: int) -> Response:
        ontologies.delete_ontology(self.get_object())
        return Response(status=204)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(detail=True)
    def file(self, request: Request, slug: str, ontology_id: int) -> FileResponse:
        return FileResponse(io.BytesIO(named_archive(self._finished())), filename=f"types-{ontology_id}.zip")
