"""The client's address behind a reverse proxy, for everything that counts attempts or requests."""

from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

Respond = Callable[[HttpRequest], HttpResponse]


def client_address(get_response: Respond) -> Respond:
    if not settings.PROXIES:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        # Each proxy appends the address that it saw. Whatever stands before those, the client wrote.
        forwarded = request.headers.get("X-Forwarded-For", "").split(",")
        with suppress(IndexError, ValueError):
            address = forwarded[-settings.PROXIES].strip().partition("%")[0]
            request.META["REMOTE_ADDR"] = str(ip_address(address))
        return get_response(request)

    return middleware
