"""The actions refuse what the pages refuse, so that commands and scripts get the same rules."""

import pytest

from annotation.actions.founding import start_study
from annotation.actions.people import create_account, invite, update_member
from annotation.actions.studies import create_study, edit_guidelines, update_study
from annotation.errors import Conflict, InputError, NotAllowed
from annotation.models import Study, User
from annotation.protocols import load_protocol

pytestmark = pytest.mark.django_db


def test_only_a_founder_starts_a_study_and_each_gets_a_free_slug():
    eder, founder = load_protocol("eder"), create_account("founder")
    with pytest.raises(NotAllowed):
        start_study(User.objects.create(username="other"), "Verbs", protocol=eder)
    slugs = [start_study(founder, title, protocol=eder).slug for title in ("Verbs", "verbs!", "動詞")]
    assert slugs == ["verbs", "verbs-2", "study"]
    assert [member.role for member in founder.memberships.all()] == ["manager"] * 3


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("title", " ", "title"),
        ("title", "x" * 201, "title"),
        ("title", "a\0b", "title"),
        ("lease_minutes", 0, "minutes"),
        ("lease_minutes", 2**31, "minutes"),
        ("plan", "strict", "quality plan"),
        ("replicas", 0, "judgements"),
    ],
)
def test_a_bad_setting_is_refused_and_changes_nothing(study, name, value, cause):
    before = list(Study.objects.values())
    with pytest.raises(InputError, match=cause):
        create_study("other", study.protocol, **{name: value})
    with pytest.raises(InputError, match=cause):
        update_study(study, **{name: value})
    assert list(Study.objects.values()) == before


def test_a_role_or_status_must_exist(annotator):
    with pytest.raises(InputError, match="role"):
        invite(annotator.study, "newcomer", "boss")
    for name in ("role", "status"):
        with pytest.raises(InputError, match=name):
            update_member(annotator, **{name: "boss"})


def test_a_member_is_invited_again_only_on_purpose(annotator):
    with pytest.raises(Conflict, match="already a member"):
        invite(annotator.study, f" {annotator.name} ", new=True)
    assert invite(annotator.study, annotator.name).member == annotator


def test_scripts_keep_what_the_first_release_allowed_them(study):
    update_study(study, lease_minutes=30 * 24 * 60)
    assert edit_guidelines(study, "x" * 150_000).version == 2
    assert create_study("other", study.protocol, manager=User.objects.create(username="other")).members.get()
