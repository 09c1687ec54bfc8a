"""Errors that arise outside the API's views, in the form that theirs have."""

from django.http import HttpRequest, JsonResponse


def is_for_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def error_reply(message: str, status: int) -> JsonResponse:
    return JsonResponse({"detail": message}, status=status)
