from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.views import defaults

from annotation.api.replies import error_reply, is_for_api
from annotation.api.schema import schema
from vendler.health import health

View = Callable[..., HttpResponse]

urlpatterns = [
    path("api/v1/", include("annotation.api.urls")),
    path("api/v1/", include("vendler.api.urls")),
    path("api/v1/schema/", schema, name="schema"),
    path("health/", health, name="health"),
    path("", include("frontend.urls")),
]


def _page_or_json(page: View, status: int, message: str) -> View:
    def handler(request: HttpRequest, *args: Exception, **kwargs: Exception) -> HttpResponse:
        return error_reply(message, status) if is_for_api(request) else page(request, *args, **kwargs)

    return handler


handler400 = _page_or_json(
    defaults.bad_request, 400, "The request is malformed, or names a host that this site does not serve."
)
handler404 = _page_or_json(defaults.page_not_found, 404, "The API has no such address. See /api/v1/schema/.")
handler500 = _page_or_json(
    defaults.server_error,
    500,
    "Something went wrong on the server, whose log has the details. It is safe to send the request again.",
)
