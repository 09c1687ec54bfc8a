"""What the manager's routes share: who may call them, strict bodies, pages, and jobs as replies."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from django import forms
from drf_spectacular.utils import extend_schema
from rest_framework import pagination, viewsets
from rest_framework import serializers as s
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import require_unarchived
from annotation.api.auth import caller_in_study
from annotation.errors import NotAllowed
from annotation.jobs import lacks_worker
from annotation.models import Job, Member, Role, Study, User


class Body(s.Serializer):
    """Refuses unknown keys, so that a misspelt one is not passed over in silence."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            _check_keys(data, self.fields)
        return super().to_internal_value(data)


def _check_keys(given: Mapping[str, Any], known: Any) -> None:
    if unknown := [name for name in given if name not in known]:
        reason = f"There is no such key. The keys are: {', '.join(known) or 'none'}."
        raise s.ValidationError({name[:100]: [reason] for name in unknown[:10]})


def through_form(make: Callable[[Any], forms.Form], data: Any) -> dict[str, Any]:
    """Clean a JSON body as a page's form would. Keys that it leaves out get the form's initial values."""
    blank = make(None)
    if not isinstance(data, Mapping):
        raise s.ValidationError({"detail": "The body must be a JSON object."})
    _check_keys(data, blank.fields)
    initial = {field.name: value for field in blank if (value := field.value()) is not None}
    if not (form := make(initial | dict(data))).is_valid():
        raise s.ValidationError({name: list(map(str, errors)) for name, errors in form.errors.items()})
    return form.cleaned_data


class Pages(pagination.CursorPagination):
    ordering = "pk"
    page_size, max_page_size, page_size_query_param = 100, 1000, "limit"

    def decode_cursor(self, request: Request) -> pagination.Cursor | None:
        cursor = super().decode_cursor(request)
        position = str(cursor.position or 0) if cursor else "0"
        if not (position.isascii() and position.isdecimal() and len(position) < 19):
            raise s.ValidationError({"cursor": ["Use the address that `next` gave."]})
        return cursor


class JobReply(s.ModelSerializer):
    study = s.SlugRelatedField[Study](slug_field="slug", read_only=True)
    stranded = s.SerializerMethodField(help_text="It waits, and no worker is running.")
    result = s.SerializerMethodField()

    class Meta:
        model = Job
        fields = (
            "id",
            "study",
            "kind",
            "state",
            "progress",
            "step",
            "result",
            "error",
            "created",
            "stranded",
        )

    def get_stranded(self, job: Job) -> bool:
        return lacks_worker(job)

    def get_result(self, job: Job) -> dict[str, Any]:
        return {name: value for name, value in job.result.items() if name != "changed_ids"}


class Count(s.Serializer):
    items = s.IntegerField(help_text="How many were changed.")


def account_of(request: Request) -> User:
    """A member's token must not reach beyond its study, since that study's managers can issue one."""
    if not isinstance(request.user, User):
        raise NotAllowed("This takes a personal token. A token for one study cannot reach others.")
    return request.user


@extend_schema(tags=["managing"])
class Routes(viewsets.GenericViewSet):
    pagination_class = Pages
    lookup_value_converter = "int"

    def body(self, serializer: type[s.Serializer], **options: Any) -> dict[str, Any]:
        checked = serializer(data=self.request.data, **options)
        checked.is_valid(raise_exception=True)
        return dict(checked.validated_data)

    def started(self, job: Job) -> Response:
        return Response(JobReply(job).data, 202)


class StudyRoutes(Routes):
    """For the managers of the study in the address."""

    # The actions that change nothing of an archived study, or settle what it owes.
    open_while_archived: ClassVar[tuple[str, ...]] = ()
    manager: Member
    study: Study

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.manager = caller_in_study(request, kwargs["slug"], Role.MANAGER).member
        self.study = self.manager.study
        if request.method not in SAFE_METHODS and self.action and self.action not in self.open_while_archived:
            require_unarchived(self.study)
