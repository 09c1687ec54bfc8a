"""A study's stored figures, and the report's files."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import parsers
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import summaries
from annotation.errors import Conflict, NotFound
from annotation.models import Job, Study
from frontend.quality import paper
from qc.agreement.actions import compare_with_upload
from qc.loop.reporting.report import stored_report
from vendler.api.base import Body, JobReply, StudyRoutes

STATISTICS: dict[str, Callable[[Study], summaries.Figures]] = {
    "agreement": partial(summaries.figures, name="agreement", rework=False),
    "labels": partial(summaries.figures, name="labels"),
    "machines": partial(summaries.figures, name="machines"),
    "quality": partial(summaries.figures, name="quality"),
    "report": stored_report,
}


class OutsideLabels(Body):
    labels = s.FileField(help_text="A table with the columns `item` and `label`.")


class Statistics(StudyRoutes):
    """Current figures, or the job that computes them. `?outdated` gives the last ones, with `as_of`."""

    lookup_url_kwarg, lookup_value_converter = "name", "slug"
    open_while_archived = ("comparison",)

    def _reply(self, figures: summaries.Figures, respond: Callable[[Any], HttpResponse]) -> HttpResponse:
        if figures.job and (figures.data is None or "outdated" not in self.request.query_params):
            if figures.job.state == Job.State.FAILED:
                raise Conflict(figures.job.error)
            return self.started(figures.job)
        return respond(figures.data)

    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=list(STATISTICS))],
        responses={200: OpenApiTypes.OBJECT, 202: JobReply},
    )
    def retrieve(self, request: Request, slug: str, name: str) -> HttpResponse:
        if name not in STATISTICS:
            raise NotFound(f"The statistics are: {', '.join(STATISTICS)}.")
        figures = STATISTICS[name](self.study)
        return self._reply(figures, lambda data: Response(data | {"as_of": figures.as_of}))

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY, 202: JobReply})
    @action(detail=False, url_path="report/<str:filename>")
    def file(self, request: Request, slug: str, filename: str) -> HttpResponse:
        """A table, a plot or the methods paragraph of the report. `paper.zip` has them all."""
        return self._reply(stored_report(self.study), lambda report: paper.reply(report, filename))

    @extend_schema(request=OutsideLabels, responses={202: JobReply})
    @action(["POST"], detail=False, parser_classes=[parsers.MultiPartParser])
    def comparison(self, request: Request, slug: str) -> Response:
        """How well the study's answers predict these labels."""
        return self.started(compare_with_upload(self.manager, self.body(OutsideLabels)["labels"]))
