"""Links and tokens on a page that can be reloaded, though the database holds only their digests.

Each secret is made from the browser's CSRF cookie, which the server never stores, and from a random label in
the page's address. Only the browser that asked for a secret can have it made again, until it next signs in.
"""

import secrets
from collections.abc import Callable
from datetime import datetime, timedelta

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlencode

from frontend.resending import is_from_page

PARAMETER = "shown"
LIFETIME = timedelta(hours=1)


class Showing:
    """The secrets of one press of a button: new ones in a POST, and in a GET those that the address names."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.label = secrets.token_hex(8) if request.method == "POST" else request.GET.get(PARAMETER, "")

    @property
    def since(self) -> datetime:
        """Older secrets are not shown again, since a browser's history keeps the address."""
        return timezone.now() - LIFETIME

    def secret(self, name: str) -> str:
        get_token(self.request)  # Makes the cookie if there is none.
        parts = [self.request.META["CSRF_COOKIE"], self.label, name]
        return salted_hmac(__name__, "\n".join(parts), algorithm="sha256").hexdigest()[:40]

    def reply(self, path: str, draw: Callable[[], HttpResponse]) -> HttpResponse:
        """Send a browser on to the page at this path. A script gets the page at once."""
        if not is_from_page(self.request):
            return draw()
        return redirect(f"{path}?{urlencode(self.request.GET.dict() | {PARAMETER: self.label})}")
