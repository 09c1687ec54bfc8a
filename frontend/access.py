"""The role check in front of every study page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.cache import never_cache

from annotation.access import membership, require_unarchived
from annotation.models import Role

View = Callable[..., HttpResponseBase]

# The routes, or whole groups, that take a form in an archived study: they read it, or settle what it owes.
OPEN_WHILE_ARCHIVED = {
    *(
        "token",
        "batches",
        "deriving",
        "ontologies",
        "agreement:comparison",
        "quality:inbox",
        "quality:reveal",
    ),
    *("studies:export", "studies:copy", "studies:archive", "studies:delete", "protocols:check"),
}


def study_view(*roles: str) -> Callable[[View], View]:
    """Turn the URL's `slug` into the visitor's Member, who must have one of the roles if any is given."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            member = membership(request.user, roles=roles, study__slug=slug)
            request.member = member  # type: ignore[attr-defined]
            route = request.resolver_match
            if (
                request.method == "POST"
                and route
                and not {route.view_name, route.namespace} & OPEN_WHILE_ARCHIVED
            ):
                require_unarchived(member.study)
            return view(request, member, **arguments)

        return never_cache(login_required(checked))

    return decorate


manager_view = study_view(Role.MANAGER)
