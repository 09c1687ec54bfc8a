"""Starting a study, its settings, guidelines and protocol, its next round, and its end."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import membership
from annotation.actions import archiving, founding, studies
from annotation.actions.imports import LABEL_USES
from annotation.actions.protocols import change_protocol, protocol_version
from annotation.errors import InputError
from annotation.models import Member, ProtocolChange, Role, Study
from annotation.protocols import Protocol, builtin_names, builtin_protocol, parse_protocol
from annotation.protocols.editing import as_toml
from qc.agreement.actions import choose_aggregation
from qc.deriving.actions import start_derived_study, start_deriving
from qc.loop.actions.managing import PLANS, choose_plan
from qc.rounds.actions import start_copy
from vendler.api.base import Body, JobReply, Routes, StudyRoutes, account_of


class ProtocolField(s.CharField):
    """Never a path: a caller must not name the server's files."""

    def __init__(self, **options: Any) -> None:
        super().__init__(help_text="A built-in protocol's name, or the text of a protocol file.", **options)

    def run_validation(self, data: Any = s.empty) -> Protocol:
        text = super().run_validation(data)
        if text in builtin_names():
            return builtin_protocol(text)
        try:
            if "=" not in text:
                raise InputError(f"Give a protocol file's text, or one of {', '.join(builtin_names())}.")
            return parse_protocol(str(data).encode(), "")
        except InputError as error:
            raise s.ValidationError(str(error).splitlines()) from error


class Settings(Body, s.ModelSerializer):
    class Meta:
        model = Study
        read_only_fields = ("slug", "plan", "seed", "archived", "created")
        fields = (
            *read_only_fields,
            *("title", "replicas", "certainty", "least_replicas", "fault_reports", "in_order"),
            *("lease_minutes", "aggregation", "paused"),
        )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if fixed := [name for name in self.initial_data if name in self.Meta.read_only_fields]:
            raise s.ValidationError({name: ["This cannot be changed here."] for name in fixed})
        return attrs


class NewStudy(Body):
    title = s.CharField(help_text="The study's short name is made from it.")
    protocol = ProtocolField()
    replicas = s.IntegerField(required=False)
    certainty = s.FloatField(required=False, allow_null=True)
    plan = s.ChoiceField(list(PLANS), default=Study.Plan.NONE.value)
    seed = s.IntegerField(required=False, min_value=0, max_value=2**31 - 1)


class Studies(mixins.ListModelMixin, Routes):
    """The studies that you manage. It takes a personal token."""

    queryset = Study.objects.none()
    serializer_class = Settings

    def get_queryset(self) -> QuerySet[Study]:
        places = account_of(self.request).memberships.filter(role=Role.MANAGER)
        return Study.objects.filter(pk__in=places.exclude(status=Member.Status.REMOVED).values("study"))

    @extend_schema(request=NewStudy, responses={201: Settings})
    def create(self, request: Request) -> Response:
        founding.check_founder(user := account_of(request))
        plan = (given := self.body(NewStudy)).pop("plan")
        with transaction.atomic():
            choose_plan(study := founding.start_study(user, **given), plan)
        return Response(Settings(study).data, 201)


class GuidelinesText(Body):
    text = s.CharField(max_length=100_000, trim_whitespace=False, help_text="Markdown.")
    version = s.IntegerField(read_only=True)


class ProtocolEdit(Body):
    protocol = ProtocolField()
    version = s.IntegerField(required=False, help_text="The one that you edited. 409 if it is outdated.")


class ProtocolText(s.Serializer):
    protocol = s.CharField(help_text="As TOML, without the guidelines.")
    version = s.IntegerField()


class Change(s.ModelSerializer):
    class Meta:
        model = ProtocolChange
        fields = ("by", "created", "judgements", "differences")


class Copying(Body):
    title = s.CharField()
    protocol = ProtocolField(required=False)
    labels = s.ChoiceField(LABEL_USES, default="gold")
    members = s.BooleanField(default=False)


class Deriving(Body):
    into = s.SlugField(required=False, help_text="A study of yours. Or give a new one's title and protocol.")
    title = s.CharField(required=False)
    protocol = ProtocolField(required=False)
    window = s.IntegerField(default=0)
    labels = s.ListField(child=s.CharField(), default=list)


class Derivation(JobReply):
    into = s.SerializerMethodField()

    class Meta(JobReply.Meta):
        fields = (*JobReply.Meta.fields, "into")  # type: ignore[assignment]

    def get_into(self, job: Any) -> str:
        return Study.objects.get(pk=job.arguments["study"]).slug


class Deleting(Body):
    name = s.CharField(help_text="The study's short name, to confirm.")


class OneStudy(StudyRoutes):
    queryset = ProtocolChange.objects.none()
    open_while_archived = ("archive", "unarchive", "remove", "copy", "derive")

    @extend_schema(responses=Settings)
    @action(detail=False, url_path="settings")
    def read_settings(self, request: Request, slug: str) -> Response:
        return Response(Settings(self.study).data)

    @extend_schema(request=Settings, responses=Settings)
    @read_settings.mapping.patch
    def change_settings(self, request: Request, slug: str) -> Response:
        """Change the settings that you name. `paused` pauses and resumes the study."""
        method = (given := self.body(Settings, partial=True)).pop("aggregation", None)
        with transaction.atomic():
            studies.update_study(self.study, **given)
            if method:
                choose_aggregation(self.study, method)
        return Response(Settings(self.study).data)

    @extend_schema(responses=GuidelinesText)
    @action(detail=False, url_path="guidelines/text")
    def guidelines(self, request: Request, slug: str) -> Response:
        return Response(GuidelinesText(self.study.current_guidelines()).data)

    @extend_schema(request=GuidelinesText, responses=GuidelinesText)
    @guidelines.mapping.put
    def edit_guidelines(self, request: Request, slug: str) -> Response:
        """Add a version of the guidelines."""
        return Response(GuidelinesText(studies.edit_guidelines(self.study, **self.body(GuidelinesText))).data)

    @extend_schema(responses=ProtocolText)
    @action(detail=False)
    def protocol(self, request: Request, slug: str) -> Response:
        return self._protocol()

    def _protocol(self) -> Response:
        return Response({"protocol": as_toml(self.study.protocol), "version": protocol_version(self.study)})

    @extend_schema(request=ProtocolEdit, responses=ProtocolText)
    @protocol.mapping.put
    def edit_protocol(self, request: Request, slug: str) -> Response:
        """Change the wording. A change of meaning is a 409 once there are answers: use `copy`."""
        change_protocol(self.study, by=self.manager, **self.body(ProtocolEdit))
        return self._protocol()

    @extend_schema(responses=Change(many=True))
    @action(detail=False, url_path="protocol/changes")
    def changes(self, request: Request, slug: str) -> Response:
        page = self.paginate_queryset(self.study.protocol_changes.all())
        return self.get_paginated_response(Change(page, many=True).data)

    @extend_schema(request=Copying, responses={202: JobReply})
    @action(["POST"], detail=False)
    def copy(self, request: Request, slug: str) -> Response:
        """Make the next round. The job's `study` is the copy. It takes a personal token."""
        account_of(request)
        return self.started(start_copy(self.manager, **self.body(Copying)))

    @extend_schema(request=Deriving, responses={202: Derivation})
    @action(["POST"], detail=False)
    def derive(self, request: Request, slug: str) -> Response:
        """Make another study's items from this one's final spans. It takes a personal token."""
        user, given = account_of(request), self.body(Deriving)
        named = given.keys() & {"into", "title", "protocol"}
        if named == {"into"}:
            target = membership(user, roles=[Role.MANAGER], study__slug=given.pop("into")).study
            job = start_deriving(self.manager, target.pk, **given)
        elif named == {"title", "protocol"}:
            job = start_derived_study(self.manager, **given)
        else:
            raise InputError("Give either `into`, or a new study's `title` and `protocol`.")
        return Response(Derivation(job).data, 202)

    @extend_schema(request=None, responses=Settings)
    @action(["POST"], detail=False)
    def archive(self, request: Request, slug: str) -> Response:
        archiving.archive(self.study)
        return Response(Settings(self.study).data)

    @extend_schema(responses=Settings)
    @archive.mapping.delete
    def unarchive(self, request: Request, slug: str) -> Response:
        """Bring the study back."""
        archiving.unarchive(self.study)
        return Response(Settings(self.study).data)

    @extend_schema(request=Deleting, responses={202: None})
    @action(["POST"], detail=False, url_path="delete")
    def remove(self, request: Request, slug: str) -> Response:
        """Delete an archived study for good. It is out of reach at once, and a job removes its data."""
        archiving.start_deleting(self.study, self.body(Deleting)["name"])
        return Response(status=202)
