"""The demo's four accounts, one for each role, and its simulated annotators."""

from collections.abc import Callable
from typing import Any

from annotation.actions import answers, people, queue
from annotation.actions.studies import create_study
from annotation.models import Lease, Member, Role, Study, User
from annotation.protocols import Answers, Confidence, load_protocol


def account(role: str) -> User:
    # No form accepts a space in a username, so nobody else can hold this one.
    return User.objects.get_or_create(username=f"demo {role}", defaults={"password": "!"})[0]


def start_study(slug: str, title: str, protocol: str, **settings: Any) -> Study:
    """A study in which each of the four accounts has its role."""
    study = create_study(slug, load_protocol(protocol), title=title, **settings)
    for role in Role.values:
        invited = people.invite(study, f"demo {role}", role)
        people.accept_invitation(people.find_invitation(invited.secret), account(role))
    return study


def simulated(study: Study, number: int, role: str = Role.ANNOTATOR) -> Member:
    return people.invite(study, f"simulated {role} {number}", role).member


def work(member: Member, count: int, decide: Callable[[Lease], tuple[Answers, Confidence]]) -> None:
    """Answer up to `count` items from the member's queue."""
    for _ in range(count):
        if lease := queue.claim(member):
            answers.answer(member, lease.pk, *decide(lease))
