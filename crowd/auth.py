"""Workers have no account and no cookie. A signed token stands for one attempt."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core import signing
from django.db.models import QuerySet
from drf_spectacular.authentication import TokenScheme
from rest_framework import authentication, exceptions
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from annotation.api.auth import Caller
from annotation.errors import NotAllowed, NotFound
from annotation.models import Lease, Role
from crowd.actions import lists
from crowd.actions.attempts import attempts, resume
from crowd.models import UNCONFIRMED, Attempt, Posting

TOKEN_LIFETIME = timedelta(days=7)
SALT = "crowd.attempt.1"


def token_for(attempt: Attempt) -> str:
    # The id alone would not do: after a backup is restored, new attempts reuse the ids of lost ones.
    return signing.TimestampSigner(salt=SALT, sep=".").sign(f"{attempt.pk}-{attempt.key[:12]}")


def attempt_of(token: str) -> Attempt:
    return _attempt(token, TOKEN_LIFETIME)


def attempt_to_show(token: str) -> Attempt:
    """At an open link the token is the only way to a completion code, so for that it does not expire."""
    attempt = _attempt(token, None)
    return attempt if attempt.finished and not attempt.batch.platform.has_api else attempt_of(token)


def own_attempts(posting: Posting, worker: str, tokens: Iterable[str]) -> list[Attempt]:
    """Of the attempts that a browser remembers, those under this name. Others may use the browser too."""
    identity, found = posting.batch.platform.identity(worker), set()
    for token in tokens:
        with suppress(NotFound):
            attempt = attempt_to_show(token)
            if (attempt.posting, attempt.worker.identity) == (posting, identity):
                found.add(attempt)
    return sorted(found, key=lambda attempt: -attempt.pk)


def _attempt(token: str, max_age: timedelta | None) -> Attempt:
    try:
        pk, key = signing.TimestampSigner(salt=SALT, sep=".").unsign(token, max_age=max_age).split("-")
        return attempts().get(pk=pk, key__startswith=key, worker__erased=None)
    except (signing.BadSignature, Attempt.DoesNotExist):
        raise NotFound(
            "This link is incomplete or has expired. Open the work again where you found it."
        ) from None


@dataclass(kw_only=True)
class WorkerCaller(Caller):
    """Reaches the leases of one attempt only, since anyone can put a worker's id into an address."""

    attempt: Attempt

    def next_lease(self) -> Lease | None:
        # The attempt may have ended since the token was checked. Raising rolls back this request's answer.
        self.attempt.refresh_from_db(fields=["state", "finished"])
        if self.attempt.is_resumable:
            raise exceptions.Throttled  # A 429 makes the page retry, which resumes the attempt.
        _check_unconfirmed(self.attempt)
        return lists.next_lease(self.attempt)

    def leases(self) -> QuerySet[Lease]:
        return self.attempt.leases()

    def holds(self, lease_id: int) -> bool:
        return self.leases().filter(pk=lease_id).exists()

    def progress(self) -> dict[str, int]:
        return lists.progress(self.attempt)


class WorkerToken(authentication.TokenAuthentication):
    keyword = "Worker"

    def authenticate_credentials(self, key: str) -> tuple[Any, None]:
        try:
            attempt = attempt_of(key)
        except NotFound as error:
            raise NotAllowed(str(error)) from None
        if attempt.member.role != Role.ANNOTATOR:
            raise NotAllowed("A worker's link is for annotating only.")
        return WorkerCaller(attempt.member, attempt=attempt), None

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        if found := super().authenticate(request):
            attempt = found[0].attempt
            if attempt.is_resumable and request.method not in SAFE_METHODS:
                resume(attempt)
            if not attempt.is_resumable:
                _check_unconfirmed(attempt)
        return found


class WorkerTokenScheme(TokenScheme):
    target_class = "crowd.auth.WorkerToken"
    name = "workerToken"
    priority = 1


def _check_unconfirmed(attempt: Attempt) -> None:
    if attempt.state not in UNCONFIRMED:
        raise NotAllowed("This list is closed. Reload the page to see where it stands.")
