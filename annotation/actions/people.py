"""Inviting people, their links and tokens, roles and departures."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.actions.queue import give_back
from annotation.actions.studies import lock_study, mark_changed
from annotation.errors import Conflict, InputError, NotFound
from annotation.models import Invitation, Lease, Member, Role, Study, Token, User
from annotation.models.people import digest

LINK_LIFETIME = timedelta(days=14)


@dataclass(frozen=True)
class Invited:
    member: Member
    # The last part of the link. Shown once: only its hash is stored.
    secret: str


@transaction.atomic
def invite(study: Study, name: str, role: str | None = None) -> Invited:
    """Add a member, or give one a new link in place of their unused ones."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 150 or not name.isprintable():
        raise InputError("A name has 1 to 150 printable characters.")
    lock_study(study)
    member = study.members.filter(name=name).first()
    if member is None:
        role = role or Role.ANNOTATOR
        screened = role == Role.ANNOTATOR and study.plan != Study.Plan.NONE
        status = Member.Status.CANDIDATE if screened else Member.Status.ACTIVE
        member = Member.objects.create(study=study, name=name, role=role, status=status)
        mark_changed(study)
    elif member.status == Member.Status.REMOVED:
        raise Conflict(f"{name} was removed from this study. Bring them back on the Members page.")
    elif member.origin == Member.Origin.CROWD:
        raise Conflict(f"{name} is a crowd worker, who needs no invitation.")
    else:
        member.origin = Member.Origin.INVITED
        member.save(update_fields=["origin"])
        update_member(member, role=role)
    member.invitations.filter(used=None).delete()
    return Invited(member, _new_link(member=member))


def sign_in_link(user: User, *, reusable: bool = False) -> str:
    """For commands only: whoever opens this link becomes the user, in all their studies."""
    user.invitations.all().delete()
    return _new_link(user=user, reusable=reusable)


def _new_link(**fields: object) -> str:
    secret = secrets.token_urlsafe(24)
    Invitation.objects.create(digest=digest(secret), expires=timezone.now() + LINK_LIFETIME, **fields)
    return secret


def find_invitation(secret: str) -> Invitation:
    invitation = (
        Invitation.objects.select_related("member__study", "user").filter(digest=digest(secret)).first()
    )
    if invitation is None or (invitation.member and invitation.member.status == Member.Status.REMOVED):
        raise NotFound("This link is not valid. Check that it is complete, or ask for a new one.")
    if invitation.used:
        raise Conflict("This link has been used. Sign in, or ask for a new one.")
    if invitation.expires < timezone.now():
        raise Conflict("This link has expired. Ask for a new one.")
    return invitation


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """Use up the link, and give its member's place to the user."""
    unused = Invitation.objects.filter(pk=invitation.pk, used=None)
    if not invitation.reusable and not unused.update(used=timezone.now()):
        raise Conflict("This link has been used. Sign in, or ask for a new one.")
    user.save()
    if member := invitation.member:
        if member.study.members.filter(user=user).exclude(pk=member.pk).exists():
            raise Conflict("You already take part in this study under another name.")
        if member.user_id not in (None, user.pk):
            member.tokens.filter(created__lt=invitation.expires - LINK_LIFETIME).delete()
        member.user = user
        member.save(update_fields=["user"])
        _let_manager_create_studies(member)


@transaction.atomic
def new_token(member: Member, *, replace: bool = False) -> str:
    if replace:
        member.tokens.all().delete()
    secret = secrets.token_hex(20)
    Token.objects.create(member=member, digest=digest(secret))
    return secret


@transaction.atomic
def update_member(member: Member, *, role: str | None = None, status: str | None = None) -> None:
    """Change a role or status. The member's judgements stay, and work in their hands returns to the queue."""
    lock_study(member.study)
    member.refresh_from_db(
        fields=["role", "status"], from_queryset=Member.objects.select_for_update(no_key=True)
    )
    role, status = role or member.role, status or member.status
    if role != Role.ANNOTATOR and status == Member.Status.CANDIDATE:
        status = Member.Status.ACTIVE
    if (role, status) == (member.role, member.status):
        return
    managers = member.study.members.filter(role=Role.MANAGER, status=Member.Status.ACTIVE, user__isnull=False)
    if list(managers) == [member]:
        raise Conflict("A study needs a manager. Make someone else one first.")
    member.role, member.status = role, status
    member.save(update_fields=["role", "status"])
    give_back(Lease.objects.filter(member=member))
    _let_manager_create_studies(member)
    mark_changed(member.study)


def _let_manager_create_studies(member: Member) -> None:
    if member.is_manager and member.user_id:
        User.objects.filter(pk=member.user_id).update(may_create_studies=True)
