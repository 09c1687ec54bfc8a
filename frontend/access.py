"""The role check in front of every study page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.cache import never_cache

from annotation.access import membership
from annotation.models import Role

View = Callable[..., HttpResponseBase]


def study_view(*roles: str) -> Callable[[View], View]:
    """Turn the URL's `slug` into the visitor's Member, who must have one of the roles if any is given."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            member = membership(request.user, roles=roles, study__slug=slug)
            request.member = member  # type: ignore[attr-defined]
            return view(request, member, **arguments)

        return never_cache(login_required(checked))

    return decorate


manager_view = study_view(Role.MANAGER)
