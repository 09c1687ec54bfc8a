"""Inviting people, their links and tokens, roles and departures."""

import secrets
import unicodedata
from dataclasses import dataclass
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.access import require_unarchived
from annotation.actions.queue import give_back
from annotation.actions.studies import check_choice, lock_study, mark_changed
from annotation.errors import Conflict, InputError, NotFound
from annotation.models import Invitation, Lease, Level, Member, Role, Slot, Study, Token, User
from annotation.models.people import digest

LINK_LIFETIME = timedelta(days=14)


@dataclass(frozen=True)
class Invited:
    member: Member
    # The last part of the link. Shown once: only its hash is stored.
    secret: str


def folded(username: str) -> str:
    """The form in which usernames are compared: without case or Unicode variants."""
    return unicodedata.normalize("NFKC", username).strip().casefold()


def find_user(username: str) -> User | None:
    """The account of this name, in whatever case it is typed. SQLite's `iexact` knows only A to Z."""
    if exact := User.objects.filter(username=username).first():
        return exact
    wanted, names = folded(username), User.objects.order_by("pk").values_list("pk", "username")
    return next((User.objects.get(pk=pk) for pk, name in names if folded(name) == wanted), None)


def create_account(username: str) -> User:
    """One that may create studies. It has no password until `sign_in_link` is opened."""
    user = User(username=username, may_create_studies=True)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    user.save()
    return user


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= 150 or not name.isprintable():
        raise InputError("A name has 1 to 150 printable characters.")
    return name


def find_member(study: Study, name: str) -> Member:
    """By name, or else by pseudonym."""
    member = study.members.filter(name=name).first() or study.members.filter(pseudonym=name).first()
    if member is None:
        raise NotFound(f"The study {study.slug!r} has no member called {name!r}.")
    return member


@transaction.atomic
def invite(
    study: Study, name: str, role: str | None = None, *, secret: str = "", new: bool = False
) -> Invited:
    """Add a member, or give one a new link in place of their unused ones. The secret is random by default.

    With `new`, someone who has been invited before is refused, so that a namesake cannot get their place.
    """
    check_choice("role", role or None, Role.values)
    name = checked_name(name)
    require_unarchived(lock_study(study))
    member = study.members.filter(name=name).first()
    if member is None:
        role = role or Role.ANNOTATOR
        screened = role == Role.ANNOTATOR and study.plan != Study.Plan.NONE
        status = Member.Status.CANDIDATE if screened else Member.Status.ACTIVE
        member = Member.objects.create(study=study, name=name, role=role, status=status)
        mark_changed(study)
    elif new and member.joins_by_link:
        raise Conflict(f"{name} is already a member. “New link” below invites them again.")
    elif member.status == Member.Status.REMOVED:
        raise Conflict(f"{name} was removed from this study. Bring them back on the Members page.")
    elif member.is_machine:
        raise Conflict(f"{name} is a machine, which works with a token and needs no invitation.")
    elif not member.can_be_invited:
        raise Conflict(f"{name} is a crowd worker, who needs no invitation.")
    else:
        member.origin = Member.Origin.INVITED
        member.save(update_fields=["origin"])
        update_member(member, role=role)
    member.invitations.filter(used=None).delete()
    return Invited(member, _new_link(secret, member=member))


def sign_in_link(user: User, *, reusable: bool = False) -> str:
    """For commands only: whoever opens this link becomes the user, in all their studies."""
    user.invitations.all().delete()
    return _new_link(user=user, reusable=reusable)


def _new_link(secret: str = "", **fields: object) -> str:
    secret = secret or secrets.token_urlsafe(24)
    Invitation.objects.create(digest=digest(secret), expires=timezone.now() + LINK_LIFETIME, **fields)
    return secret


def find_invitation(secret: str) -> Invitation:
    key = digest(secret)
    invitation = Invitation.objects.select_related("member__study", "user").filter(digest=key).first()
    if invitation is None or (invitation.member and invitation.member.status == Member.Status.REMOVED):
        raise NotFound("This link is not valid. Check that it is complete, or ask for a new one.")
    if invitation.used:
        raise Conflict("This link has been used. Sign in, or ask for a new one.")
    if invitation.expires < timezone.now():
        raise Conflict("This link has expired. Ask for a new one.")
    return invitation


def used_by(secret: str, user: User) -> Invitation | None:
    """The link, if it has been used and led to this account."""
    used = Invitation.objects.filter(digest=digest(secret), used__isnull=False)
    return used.filter(Q(user=user) | Q(member__user=user)).first()


def link_restores_account(member: Member) -> bool:
    """Whether the member's link may set their account's password: only if that opens no other study.

    A study from which they were removed counts, since they can be brought back.
    """
    others = Member.objects.filter(user=member.user_id).exclude(pk=member.pk)
    return member.user_id is not None and not others.exists()


@transaction.atomic
def restore_account(invitation: Invitation, user: User) -> None:
    """Use up a member's link to save their account with a new password, which ends every older way in."""
    member = invitation.member
    # With its row locked, the account cannot join another study between the check and the change.
    User.objects.select_for_update().get(pk=user.pk)
    if not member or member.user_id != user.pk or not link_restores_account(member):
        raise Conflict("This account is also in other studies, so this link cannot set its password.")
    accept_invitation(invitation, user)
    user.invitations.all().delete()
    user.tokens.all().delete()
    _end_earlier_tokens(member, invitation)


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
            _end_earlier_tokens(member, invitation)
        member.user = user
        member.save(update_fields=["user"])
        _let_manager_create_studies(member)


def _end_earlier_tokens(member: Member, invitation: Invitation) -> None:
    """Those made before the link. `vendler invite` prints a token with the link, and that one stays."""
    member.tokens.filter(created__lt=invitation.expires - LINK_LIFETIME).delete()


@transaction.atomic
def new_token(member: Member, *, replace: bool = False, secret: str = "") -> str:
    if replace:
        member.tokens.all().delete()
    secret = secret or secrets.token_hex(20)
    Token.objects.create(member=member, digest=digest(secret))
    return secret


def new_personal_token(user: User, name: str, *, secret: str = "") -> str:
    """It opens all of the user's studies, so only they and the server's commands may ask for one."""
    if not 0 < len(name := " ".join(name.split())) <= 100 or not name.isprintable():
        raise InputError("Name the token in 1 to 100 printable characters, such as “my laptop”.")
    secret = secret or secrets.token_hex(20)
    user.tokens.create(name=name, digest=digest(secret))
    return secret


def tokens_of(user: User) -> QuerySet[Token]:
    """The personal ones, and those of the user's places in studies."""
    return Token.objects.filter(Q(user=user) | Q(member__user=user)).select_related("member__study")


def revoke_token(user: User, token_id: int) -> None:
    """Safe to repeat."""
    tokens_of(user).filter(pk=token_id).delete()


@transaction.atomic
def update_member(member: Member, *, role: str | None = None, status: str | None = None) -> None:
    """Change a role or status. The member's judgements stay, and work in their hands returns to the queue.

    Making a candidate active admits them. Making a removed member active gives them the status that they had.
    """
    check_choice("role", role or None, Role.values)
    check_choice("status", status or None, Member.Status.values)
    study = lock_study(member.study)
    member.refresh_from_db(
        fields=["role", "status", "unadmitted"], from_queryset=Member.objects.select_for_update(no_key=True)
    )
    was_candidate, role = member.status == Member.Status.CANDIDATE, role or member.role
    if was_candidate:
        unadmitted = status != Member.Status.ACTIVE
    else:
        unadmitted = member.unadmitted or status == Member.Status.CANDIDATE
    status = status or member.status
    if status != Member.Status.REMOVED:
        screened = unadmitted and (study.plan != Study.Plan.NONE or status == Member.Status.CANDIDATE)
        status = Member.Status.CANDIDATE if screened and role == Role.ANNOTATOR else Member.Status.ACTIVE
    if member.is_machine:
        if role != Role.ANNOTATOR:
            raise Conflict(f"{member.name} is a machine, which can only annotate.")
        if status == Member.Status.REMOVED:
            check_unused(study, member)
        status = Member.Status.ACTIVE if status == Member.Status.CANDIDATE else status
    if (role, status) == (member.role, member.status):
        return
    managers = member.study.members.filter(role=Role.MANAGER, status=Member.Status.ACTIVE, user__isnull=False)
    if list(managers) == [member]:
        raise Conflict("A study needs a manager. Make someone else one first.")
    member.role, member.status = role, status
    member.unadmitted = unadmitted and status != Member.Status.CANDIDATE
    member.save(update_fields=["role", "status", "unadmitted"])
    give_back(Lease.objects.filter(member=member))
    _shelve_personal_work(member)
    _let_manager_create_studies(member)
    mark_changed(member.study)


def check_unused(study: Study, machine: Member) -> None:
    for use in ("aiming", "voting", "labelling", "suggesting"):
        if getattr(study, f"{use}_machine_id") == machine.pk:
            raise Conflict(f"{machine.name} is the study's {use} machine. End that on the Machines page.")


@transaction.atomic
def bring_back(member: Member) -> None:
    """Undo a removal. Anyone else stays as they are, so that asking twice does not admit a candidate."""
    lock_study(member.study)
    member.refresh_from_db(fields=["status"])
    if member.status == Member.Status.REMOVED:
        update_member(member, status=Member.Status.ACTIVE)


def _shelve_personal_work(member: Member) -> None:
    """Shelve a removed member's test and gold items, which nobody else can take, until they come back."""
    personal = member.reserved.filter(level__in=[Level.SCREENING, Level.CHECK])
    if member.status == Member.Status.REMOVED:
        personal.filter(state=Slot.State.OPEN).update(state=Slot.State.SHELVED)
    else:
        personal.filter(state=Slot.State.SHELVED).update(state=Slot.State.OPEN)


def _let_manager_create_studies(member: Member) -> None:
    if member.is_manager and member.user_id:
        User.objects.filter(pk=member.user_id).update(may_create_studies=True)
