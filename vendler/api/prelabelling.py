"""Asking a language model. Its address and key come from the server's environment, never from a request."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from learning.prelabelling import actions
from learning.prelabelling.models import Run
from learning.prelabelling.options import Options
from vendler.api.base import Body, JobReply, StudyRoutes


class RunOptions(Body):
    """As those of `vendler prelabel`."""

    model = s.CharField()
    name = s.CharField(required=False)
    examples = s.IntegerField(required=False)
    limit = s.IntegerField(required=False)
    concurrency = s.IntegerField(required=False)
    timeout = s.FloatField(required=False)
    retries = s.IntegerField(required=False)
    temperature = s.FloatField(required=False, allow_null=True)
    max_tokens = s.IntegerField(required=False)
    allow_change = s.BooleanField(required=False)


class RunReply(s.Serializer):
    run = s.IntegerField()
    state = s.CharField()
    judgements = s.IntegerField()
    failed = s.IntegerField()
    job = JobReply(allow_null=True)

    def to_representation(self, run: Run) -> dict[str, Any]:
        return actions.summary(run) | {"job": run.job and JobReply(run.job).data}


class FailureReply(s.Serializer):
    item = s.CharField(source="item.key")
    cause = s.CharField()
    reason = s.CharField()
    reply = s.CharField()
    hidden = s.BooleanField(help_text="You may yet have to review the item blind, so the reply is left out.")


class Runs(ListModelMixin, RetrieveModelMixin, StudyRoutes):
    queryset = Run.objects.none()
    serializer_class = RunReply
    lookup_url_kwarg = "run_id"
    open_while_archived = ("preview", "cancel")

    def get_queryset(self) -> QuerySet[Run]:
        return self.study.prelabel_runs.select_related("job")

    @extend_schema(request=RunOptions, responses={202: RunReply})
    def create(self, request: Request, slug: str) -> Response:
        run = actions.start(self.study, Options(**self.body(RunOptions)), self.manager)
        return Response(RunReply(run).data, 202)

    @extend_schema(request=RunOptions, responses=OpenApiTypes.OBJECT)
    @action(["POST"], detail=False)
    def preview(self, request: Request, slug: str) -> Response:
        """The `prompt`, its `destination`, and the `requests` and `tokens` to expect. Nothing is sent."""
        return Response(actions.dry_run(self.study, Options(**self.body(RunOptions))))

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, slug: str, run_id: int) -> Response:
        actions.cancel(self.get_object())
        return self.retrieve(request)

    @extend_schema(responses=FailureReply(many=True))
    @action(detail=True)
    def failures(self, request: Request, slug: str, run_id: int) -> Response:
        page = self.paginate_queryset(self.get_object().failures.select_related("item")) or ()
        return self.get_paginated_response(
            FailureReply(actions.failures_of(self.manager, page), many=True).data
        )
