"""Who may enter a study, and whether it may be changed."""

from collections.abc import Collection
from typing import Any

from annotation.errors import Conflict, NotAllowed, NotFound
from annotation.models import Member, Study


def membership(user: Any, *, roles: Collection[str] = (), **study: Any) -> Member:
    """The user's place in a study. To an outsider, the study does not exist."""
    member = Member.objects.select_related("study").filter(user=user, **study).first()
    if member is None:
        raise NotFound("There is no such study, or you are not one of its members.")
    require(member, roles)
    return member


def require(member: Member, roles: Collection[str] = ()) -> None:
    if member.status == Member.Status.REMOVED:
        raise NotAllowed("You no longer take part in this study.")
    if roles and member.role not in roles:
        raise NotAllowed(f"This is for the study's {' and '.join(f'{role}s' for role in roles)}.")


def require_unarchived(study: Study) -> None:
    """An archived study can still be read, exported, copied and paid for."""
    if study.archived:
        raise Conflict(
            f"The study {study.slug!r} is archived, so it cannot be changed. A manager can bring it back "
            "in its settings, or with `vendler archive --undo`."
        )


def require_undeleted(study: Study) -> None:
    if study.deleting:
        raise NotFound(f"The study {study.slug!r} is being deleted. `vendler delete` finishes that.")
