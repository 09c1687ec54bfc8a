"""Domain errors and malformed bodies as HTTP replies."""

from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework import exceptions, parsers, renderers, views
from rest_framework.response import Response

from annotation.errors import InvalidAnswer, VendlerError


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    # The schema's view would otherwise answer in YAML.
    request = context["request"]
    request.accepted_renderer, request.accepted_media_type = renderers.JSONRenderer(), "application/json"
    if isinstance(error, InvalidAnswer):
        return Response(error.errors, error.status)
    if isinstance(error, VendlerError):
        return Response({"detail": str(error)}, error.status)
    if isinstance(error, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        return Response({"detail": f"The body is over the limit of {limit:,} bytes."}, 400)
    return views.exception_handler(error, context)


class BoundedJSONParser(parsers.JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise exceptions.ParseError("The JSON is nested too deeply.") from None
