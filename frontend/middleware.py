"""What holds for every page: limits on requests, a content security policy, and errors in words."""

from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from annotation.api.replies import error_reply, is_for_api
from annotation.errors import NotAllowed, NotFound, VendlerError

POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class Guards:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or "0"
        if str(length).isdecimal() and int(length) > settings.MAX_UPLOAD_BYTES:
            limit = settings.MAX_UPLOAD_BYTES // 1024**2
            response = error_page(
                request, f"This upload is too large: the limit is {limit} MB. Zip it, or split it.", 413
            )
        elif "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            response = error_page(request, "An address cannot hold a NUL character.", 400)
        else:
            response = self.get_response(request)
        if isinstance(response, HttpResponseNotAllowed) and request.method == "GET":
            # Happens when a button is pressed after the session has ended: signing in leads to a GET of it.
            page = error_page(request, "This address only takes a form. Go back, and use its button.", 405)
            page["Allow"], response = response["Allow"], page
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, VendlerError):
            return None
        back = request.headers.get("Referer", "")
        correctable = request.method == "POST" and not isinstance(error, NotAllowed | NotFound)
        if (
            correctable
            and request.user.is_authenticated
            and url_has_allowed_host_and_scheme(back, request.get_host())
        ):
            messages.error(request, str(error))
            return redirect(back)
        return error_page(request, str(error), error.status)


def error_page(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if is_for_api(request):
        return error_reply(message, status)
    return render(request, "error.html", {"message": message}, status=status)
