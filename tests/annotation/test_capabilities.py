import re
from pathlib import Path

import pytest

from annotation.actions.people import new_token
from annotation.actions.studies import create_study
from annotation.models import Member, Token
from annotation.models.people import Capability
from annotation.protocols import load_protocol

ROOT = Path(__file__).parents[2]
CAPABILITIES = {name: value for name, value in vars(Member).items() if isinstance(value, Capability)}


@pytest.mark.django_db
def test_a_member_and_a_query_agree_and_an_unlisted_origin_can_do_nothing():
    study = create_study("pairs", load_protocol("eder"))
    members = [study.members.create(name=origin, origin=origin) for origin in [*Member.Origin, "other"]]
    for member in members:
        new_token(member)
    assert CAPABILITIES
    for name, capability in CAPABILITIES.items():
        able = {member for member in members if getattr(member, name)}
        assert able
        assert members[-1] not in able
        assert set(Member.objects.filter(capability.q())) == able
        assert {token.member for token in Token.objects.filter(capability.q("member"))} == able


def test_origins_are_named_only_where_they_are_defined_or_given():
    named = re.compile(r"Member\.Origin|\borigin(__in)?=[\"'\[(]|(member|person)(\.|__)origin")
    found = {
        str(path.relative_to(ROOT))
        for package in ("annotation", "crowd", "frontend", "learning", "mturk", "prolific", "qc", "vendler")
        for path in (ROOT / package).rglob("*")
        if path.suffix in (".py", ".html") and named.search(path.read_text())
    }
    assert found == {
        "annotation/models/people.py",
        "annotation/actions/people.py",
        "annotation/actions/machines.py",
        "annotation/actions/queue.py",
        "annotation/importing/authors.py",
        "qc/rounds/actions.py",
        "crowd/actions/attempts.py",
    }
