"""A form that is sent twice acts once, and both sendings get the same reply.

`{% csrf_token %}` also draws a random id of the page. The first request with that id and those values makes
a Receipt. Any other waits for its reply and repeats it, with the cookies that carry a new session or a
message, since a browser throws away the reply to the first. A request without the id, as a script sends it,
acts every time.

A view takes part by redirecting once it has acted. Any other reply is taken for a refusal, and is not kept.
"""

import hashlib
import json
import secrets
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CsrfViewMiddleware, rotate_token
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme

from annotation.models.people import digest
from frontend.middleware import error_page
from frontend.models import Receipt

FIELD = "page_id"
KEEP = timedelta(hours=1)
# Longer than a request waits for SQLite. After it, the process that had the first sending is taken for dead.
PATIENCE = timedelta(seconds=90)
POLL_SECONDS = 0.05
UNKNOWN = (
    "This form was sent before, and the server has not finished with it. "
    "Open its page anew, and see whether it took effect before you send it again."
)


def page_id(request: HttpRequest) -> str:
    """The same for all forms of the page that is being drawn."""
    return request.META.setdefault("vendler.page_id", secrets.token_hex(16))


def is_from_page(request: HttpRequest) -> bool:
    """Whether a browser sent this from one of our forms, and not a script."""
    return (
        request.method == "POST"
        and settings.CSRF_COOKIE_NAME in request.COOKIES
        and bool(request.POST.get(FIELD))
    )


class ActOnce:
    """Must come before the middleware that sets cookies, and before CSRF's: a sign-in replaces its token."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self._once(request) if is_from_page(request) else self.get_response(request)
        if "vendler.page_id" in request.META:
            # Back must bring a new id, so that using a form again is not taken for a double click.
            add_never_cache_headers(response)
        return response

    def _once(self, request: HttpRequest) -> HttpResponse:
        content = _content(request)
        sender = digest(json.dumps([request.path, request.COOKIES[settings.CSRF_COOKIE_NAME]]))
        Receipt.objects.filter(created__lt=timezone.now() - KEEP).delete()
        while True:
            receipt, is_first = Receipt.objects.get_or_create(content=content, defaults={"sender": sender})
            if is_first:
                return self._act(request, receipt)
            if receipt.reply:
                if receipt.sender == sender:
                    return _repeat(request, receipt.reply)
                if _has_session_of(request, receipt.reply):
                    return _redirect(request, receipt.reply)
                # Another browser must not get this one's session. The CSRF check turns it away.
                return self.get_response(request)
            if receipt.created < timezone.now() - PATIENCE:
                return error_page(request, UNKNOWN, 409)
            time.sleep(POLL_SECONDS)

    def _act(self, request: HttpRequest, receipt: Receipt) -> HttpResponse:
        response = self.get_response(request)
        own = Receipt.objects.filter(pk=receipt.pk)
        if not isinstance(response, HttpResponseRedirect):
            own.delete()
            return response
        own.update(reply=_kept(request, response))
        # Forget older forms sent to this address: in Pause, Resume, Pause the second Pause must act.
        Receipt.objects.filter(sender=receipt.sender, pk__lt=receipt.pk, reply__isnull=False).delete()
        return response


def _content(request: HttpRequest) -> str:
    """The page's id is stored nowhere, so a password cannot be guessed from this digest."""
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            hashed = hashlib.sha256()
            for chunk in upload.chunks():
                hashed.update(chunk)
            upload.seek(0)
            files.append([field, upload.name, hashed.hexdigest()])
    return digest(json.dumps([request.get_full_path(), list(request.POST.lists()), files]))


def _ways_back(request: HttpRequest) -> list[str]:
    """Addresses that each sending brings along. They are not stored: one may be an invitation's link."""
    return [request.POST.get("next", ""), request.GET.get("next", ""), request.headers.get("Referer", "")]


def _kept(request: HttpRequest, response: HttpResponseRedirect) -> dict[str, Any]:
    # The CSRF cookie stays out of the database, since `frontend.shown_once` makes secrets from it.
    cookies = {name: cookie.OutputString() for name, cookie in response.cookies.items()}
    session = response.cookies.get(settings.SESSION_COOKIE_NAME)
    ways = _ways_back(request)
    return {
        "location": ways.index(response.url) if response.url in ways else response.url,
        "rotated": cookies.pop(settings.CSRF_COOKIE_NAME, None) is not None,
        "cookies": list(cookies.values()),
        "session": session.value if session else "",
    }


def _redirect(request: HttpRequest, reply: dict[str, Any]) -> HttpResponse:
    location = reply["location"]
    if isinstance(location, int):
        way = _ways_back(request)[location]
        location = way if url_has_allowed_host_and_scheme(way, request.get_host()) else "/"
    return HttpResponseRedirect(location)


def _repeat(request: HttpRequest, reply: dict[str, Any]) -> HttpResponse:
    response = _redirect(request, reply)
    for cookie in reply["cookies"]:
        response.cookies.load(cookie)
    if reply["rotated"] and reply["session"]:
        rotate_token(request)
        CsrfViewMiddleware(lambda _: response).process_response(request, response)
    return response


def _has_session_of(request: HttpRequest, reply: dict[str, Any]) -> bool:
    """Whether the first reply signed this browser in, and its old page sent the form again even so."""
    return bool(reply["session"]) and request.COOKIES.get(settings.SESSION_COOKIE_NAME) == reply["session"]
