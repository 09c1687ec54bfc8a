"""Imports, exports, and the jobs that carry them out."""

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, parsers
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.actions import uploads
from annotation.actions.imports import LABEL_USES
from annotation.actions.setting_aside import imports_of, start_setting_aside
from annotation.actions.withdrawal import JOB as WITHDRAWAL
from annotation.actions.withdrawal import start_reversal
from annotation.errors import Conflict, NotFound
from annotation.formats.registry import READERS, WRITERS
from annotation.models import Intake, Job
from qc.deriving.actions import DERIVE, start_withdrawing
from qc.exports import export_path, start_export
from vendler.api.base import Body, JobReply, StudyRoutes, account_of

SIDE_FILES = ("text", "documents", "time", "wordsense")


def _files(help_text: str, *, required: bool = False) -> s.ListField:
    one = s.FileField(allow_empty_file=True)
    return s.ListField(child=one, required=required, allow_empty=False, help_text=help_text)


class Upload(Body):
    """The options of `vendler import`."""

    files = _files("Zip a folder to send it.", required=True)
    text = _files("CoNLL-U files that UDS ids point into, or a corpus's parses.")
    documents = _files("ud_ids.json")
    time = _files("UDS-Time")
    wordsense = _files("UDS wordsense")
    format = s.ChoiceField(list(READERS), required=False)
    labels = s.ChoiceField(LABEL_USES, required=False)
    sample = s.IntegerField(required=False, min_value=1, max_value=10**9)
    seed = s.IntegerField(required=False, min_value=0, max_value=2**31 - 1)
    machine = s.CharField(required=False, max_length=150)
    parser = s.CharField(required=False, help_text="An installed spaCy pipeline.")
    language = s.CharField(required=False, max_length=20)
    encoding = s.CharField(required=False, max_length=40)
    pairs_per_sentence = s.IntegerField(required=False, min_value=1, max_value=1000)
    columns = s.ListField(child=s.RegexField("="), required=False, help_text="Each is FIELD=HEADER.")
    preview = s.BooleanField(default=False, help_text="Only read the files. Then accept or discard the job.")


class Import(s.ModelSerializer):
    class Meta:
        model = Intake
        fields = ("id", "files", "items", "repeated", "judgements", "set_aside")


class Imports(mixins.ListModelMixin, StudyRoutes):
    queryset = Intake.objects.none()
    serializer_class = Import
    lookup_url_kwarg = "intake_id"
    parser_classes = (parsers.MultiPartParser,)

    def get_queryset(self) -> QuerySet[Intake]:
        return imports_of(self.study)

    @extend_schema(request=Upload, responses={202: JobReply})
    def create(self, request: Request, slug: str) -> Response:
        options = self.body(Upload)
        files = {"corpus": options.pop("files")} | {n: options.pop(n) for n in SIDE_FILES if n in options}
        pairs = (one.split("=", 1) for one in options.get("columns", ()))
        options["columns"] = {field.strip(): header.strip() for field, header in pairs}
        start = uploads.start_preview if options.pop("preview") else uploads.start_import
        return self.started(start(self.manager, files, **options))

    @extend_schema(request=None, responses={202: JobReply})
    @action(["POST", "DELETE"], detail=True, url_path="set-aside")
    def set_aside(self, request: Request, slug: str, intake_id: int) -> Response:
        """Take the import's items, labels and gold out of the study. DELETE brings them back."""
        return self.started(start_setting_aside(self.get_object(), request.method == "POST", self.manager))


class Export(Body):
    format = s.ChoiceField(list(WRITERS))
    names = s.BooleanField(default=False, help_text="People's names in place of pseudonyms.")
    # The rest are for the format `dataset`.
    splits = s.CharField(required=False, help_text="Such as 80,10,10.")
    no_text = s.BooleanField(required=False)
    comments = s.BooleanField(required=False, help_text="Include what annotators typed.")
    licence = s.CharField(required=False)
    authors = s.CharField(required=False, help_text="With semicolons between them.")
    citation = s.CharField(required=False)
    homepage = s.CharField(required=False)


class Exports(StudyRoutes):
    open_while_archived = ("create",)

    @extend_schema(request=Export, responses={202: JobReply})
    def create(self, request: Request, slug: str) -> Response:
        """Once the job is done, its `file` has the export."""
        options = self.body(Export)
        return self.started(start_export(self.manager, options.pop("format"), **options))


class Jobs(mixins.ListModelMixin, mixins.RetrieveModelMixin, StudyRoutes):
    queryset = Job.objects.none()
    serializer_class = JobReply
    lookup_url_kwarg = "job_id"
    open_while_archived = ("withdraw_changed",)

    def get_queryset(self) -> QuerySet[Job]:
        return self.study.jobs.defer("arguments")

    def _job(self, *kinds: str) -> Job:
        if (job := self.get_object()).kind not in kinds:
            raise Conflict(f"This is for a job of the kind {' or '.join(kinds)}, not {job.kind}.")
        return job

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def file(self, request: Request, slug: str, job_id: int) -> FileResponse:
        """What an export wrote. It is kept for a week."""
        if (job := self._job("export")).state != Job.State.DONE:
            raise Conflict(f"This export is {job.state}, so it has no file.")
        if not export_path(job).exists():
            raise NotFound("This file is no longer kept. Export the study again.")
        return FileResponse(
            export_path(job).open("rb"), as_attachment=True, filename=job.arguments["filename"]
        )

    @extend_schema(request=None, responses={202: JobReply})
    @action(["POST"], detail=True)
    def accept(self, request: Request, slug: str, job_id: int) -> Response:
        """Store what a preview found."""
        uploads.accept_preview(self.manager, self._job("preview", "import").pk)
        return self.started(self.get_object())

    @extend_schema(request=None, responses={204: None})
    @action(["POST"], detail=True)
    def discard(self, request: Request, slug: str, job_id: int) -> Response:
        """Throw a preview away."""
        uploads.discard_preview(self.study, self._job("preview", "import").pk)
        return Response(status=204)

    @extend_schema(request=None, responses={202: JobReply})
    @action(["POST"], detail=True)
    def undo(self, request: Request, slug: str, job_id: int) -> Response:
        """Reverse a withdrawal or a restoring of items."""
        return self.started(start_reversal(self.manager, self._job(WITHDRAWAL)))

    @extend_schema(request=None, responses={202: JobReply})
    @action(["POST"], detail=True, url_path="withdraw-changed")
    def withdraw_changed(self, request: Request, slug: str, job_id: int) -> Response:
        """Withdraw the derived items whose span this run found changed. It takes a personal token."""
        job = self._job(DERIVE)
        account_of(request)
        return self.started(start_withdrawing(self.manager, job))
