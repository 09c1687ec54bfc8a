import hashlib
import secrets
from typing import Self, overload

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from annotation.models.studies import Study


def digest(secret: str) -> str:
    """Links and tokens are stored hashed, so that a copy of the database opens nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def new_pseudonym() -> str:
    return f"anon-{secrets.token_hex(5)}"


class User(AbstractUser):
    may_create_studies = models.BooleanField(default=False)


class Role(models.TextChoices):
    ANNOTATOR = "annotator"
    INSPECTOR = "inspector"
    EXPERT = "expert"
    MANAGER = "manager"


class Capability:
    """Belongs to members of the given origins.

    Ask one member with `member.may_review`, and a queryset with `filter(Member.may_review.q())`.
    """

    def __init__(self, *origins: str) -> None:
        self.origins = origins

    @overload
    def __get__(self, member: None, owner: type) -> Self: ...
    @overload
    def __get__(self, member: "Member", owner: type) -> bool: ...
    def __get__(self, member: "Member | None", owner: type) -> Self | bool:
        return self if member is None else member.origin in self.origins

    def q(self, through: str = "") -> models.Q:
        """`through` names the relation that leads to the member, when the rows are of another model."""
        return models.Q((f"{through}__origin__in" if through else "origin__in", self.origins))


class Member(models.Model):
    """A person or a machine in one study. Imported annotators and crowd workers have no user."""

    class Status(models.TextChoices):
        CANDIDATE = "candidate"  # Gets reserved work only.
        ACTIVE = "active"
        REMOVED = "removed"

    class Origin(models.TextChoices):
        INVITED = "invited"
        IMPORTED = "imported"
        CROWD = "crowd"
        MACHINE = "machine"

    # What follows from an origin. No other code tests one, so a new origin can do only what it is given here.
    takes_work = Capability(Origin.INVITED, Origin.CROWD)
    may_review = Capability(Origin.INVITED)  # Given the role: inspect, rule as an expert, make gold.
    can_be_called_back = Capability(Origin.INVITED)  # To redo work that failed inspection.
    is_shown_gold = Capability(Origin.INVITED, Origin.IMPORTED)  # A crowd would soon post it on a forum.
    is_screened_on_arrival = Capability(Origin.CROWD)  # Others get their test as soon as there is one.
    can_be_invited = Capability(Origin.INVITED, Origin.IMPORTED)
    is_machine = Capability(Origin.MACHINE)  # Has a queue of its own, and its judgements fill no place.
    joins_by_link = Capability(Origin.INVITED)
    is_deleted_with_import = Capability(Origin.IMPORTED)  # If it is abandoned and they have no other work.

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="memberships")
    name = models.CharField(max_length=150)
    pseudonym = models.CharField(max_length=150, default=new_pseudonym)
    role = models.CharField(max_length=10, choices=Role, default=Role.ANNOTATOR)
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.INVITED)
    # Of a machine that was taken for a person: the origin that it then had.
    former_origin = models.CharField(max_length=10, choices=Origin, blank=True)
    # Their imported labels are out of the study: see `annotation.actions.setting_aside`.
    set_aside = models.BooleanField(default=False)
    # By level: the queue position of the slot last taken, from which the next claim searches on.
    cursors = models.JSONField(default=dict)
    # Stopped being a candidate without passing, as by removal. Undoing that makes them a candidate again.
    unadmitted = models.BooleanField(default=False)
    # Part of the study's version: see `annotation.versions`.
    writes = models.PositiveBigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_member_per_name"),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="one_member_per_pseudonym"),
            models.UniqueConstraint(fields=["study", "user"], name="one_member_per_user"),
        ]

    @property
    def is_manager(self) -> bool:
        return self.role == Role.MANAGER


class Token(models.Model):
    """A member's opens one study, so a manager may issue it. A personal one opens all that its user can."""

    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="tokens")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(member=None) ^ models.Q(user=None), name="one_holder_per_token"
            )
        ]


class Invitation(models.Model):
    """A link that gives a member's place to whoever opens it or, made on the server, signs a user in."""

    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="invitations")
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    reusable = models.BooleanField(default=False)
    expires = models.DateTimeField()
    used = models.DateTimeField(null=True)
