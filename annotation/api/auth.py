"""Finding the member behind a request."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import BigIntegerField, QuerySet
from rest_framework import authentication, exceptions, throttling
from rest_framework.request import Request

from annotation import access
from annotation.actions import queue
from annotation.errors import NotFound
from annotation.models import Lease, Member, User
from annotation.models.people import digest
from annotation.queue.counts import member_progress
from annotation.sql import statements


@dataclass
class Caller:
    """A member at work. An authenticator may return a subclass that hands out other work."""

    member: Member
    is_authenticated = True

    @property
    def pk(self) -> str:
        return f"member-{self.member.pk}"

    def next_lease(self) -> Lease | None:
        """Called in a transaction that holds the member's lock."""
        return queue.claim_locked(self.member)

    def look_again(self) -> Lease | None:
        """After `next_lease` has found nothing, and its transaction has ended."""
        if not queue.look_for_work(self.member.study):
            return None
        with transaction.atomic():
            queue.lock_member(self.member)
            return self.next_lease()

    def leases(self) -> QuerySet[Lease]:
        return self.member.leases.all()

    def holds(self, lease_id: int) -> bool:
        """Always true here, which saves a query: every action checks that the lease is the member's own."""
        return True

    def progress(self) -> dict[str, int]:
        return member_progress(self.member)


class MemberToken(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[Any, None]:
        member, study = statements.MEMBER_OF_TOKEN.first(digest=digest(key))
        if member:
            member.study = study
            return Caller(member), None
        # A personal token does what its user's session does.
        if user := User.objects.filter(tokens__digest=digest(key), is_active=True).first():
            return user, None
        raise exceptions.AuthenticationFailed("This token is not valid.")


class CallerRate(throttling.UserRateThrottle):
    scope = "caller"


def caller_in_study(request: Request, slug: str, *roles: str) -> Caller:
    caller: Any = request.user
    if not isinstance(caller, Caller):
        return Caller(access.membership(caller, roles=roles, study__slug=slug))
    if caller.member.study.slug != slug:
        raise NotFound("There is no such study, or this token is not for it.")
    access.require(caller.member, roles)
    return caller


def caller_of_lease(request: Request, lease_id: int) -> Caller:
    caller: Any = request.user
    if lease_id > BigIntegerField.MAX_BIGINT:
        raise NotFound("You hold no such lease.")
    if isinstance(caller, Caller):
        if caller.holds(lease_id):
            return caller
    else:
        member, study = statements.MEMBER_OF_LEASE.first(lease=lease_id, user=caller.pk)
        if member:
            member.study = study
            return Caller(member)
    raise NotFound("You hold no such lease.")
