"""No page or API reply gives away gold or another person's answer before a blind answer is in."""

import pytest

from annotation.actions import queue
from qc.loop.models import Draw
from qc.loop.reporting.report import report
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, planned_study, waiting, work
from tests.support.studies import OPTIONAL, REQUIRED, add_member, api, signed_in

pytestmark = pytest.mark.django_db

STUDY = "/studies/study"
PAGES = ["items/", "quality/", "quality/inbox/", "quality/gold/"]
REPORTS = ["quality/report/", "quality/report.json"]
LEASE_KEYS = {"lease", "level", "guidelines", "item"}


def shown(member, item_id):
    """Everything that the member can read, but for a manager's totals and the protocol's own options."""
    browser, client = signed_in(member), api(member)
    replies = [browser.get(f"{STUDY}/{path}") for path in [*PAGES, f"items/{item_id}/"]]
    reports = [browser.get(f"{STUDY}/{path}") for path in REPORTS]
    if member.is_manager:  # They have the shares of the labels, and must name no item.
        key = member.study.items.get(pk=item_id).key
        assert not any(key in one.text or f"/items/{item_id}/" in one.text for one in reports)
    else:
        replies += reports
    replies += [client.get(f"/api/v1{STUDY}/{path}/") for path in ("history", "progress", "queues")]
    lease = client.post(f"/api/v1{STUDY}/next/")
    if lease.status_code == 200:
        assert lease.json().keys() == LEASE_KEYS
        replies += [
            client.post(f"/api/v1/leases/{lease.json()['lease']}/{deed}/") for deed in ("compare", "conclude")
        ]
        assert {reply.status_code for reply in replies[-2:]} <= {403, 409}
    return " ".join(reply.content.decode() for reply in [*replies, lease]).lower()


@pytest.mark.parametrize("misses", [0, 2])
def test_a_candidate_sees_no_gold_during_the_test_or_after_failing_it(misses):
    study = planned_study(gold=2, test_items=2)
    candidate = add_member(study)
    work(candidate, OPTIONAL, misses)
    text = shown(candidate, study.items.latest("pk").pk)
    assert "required argument" not in text
    assert "because the event needs it" not in text


def test_no_reviewer_sees_an_answer_before_giving_their_own():
    team = make_team(1, staff=2, expert=1, final_check=1)
    [annotation] = work(team.annotator, OPTIONAL)
    for reviewer in (*team.inspectors, team.expert, team.manager):
        assert "optional argument" not in shown(reviewer, annotation.item_id)
        [review] = work(reviewer, OPTIONAL)
        opinions = api(reviewer).post(f"/api/v1/leases/{review.lease_id}/compare/").json()["opinions"]
        assert (opinions[0]["level"], opinions[0]["answers"]) == ("annotation", OPTIONAL)


def test_a_manager_sees_no_answer_that_an_audit_may_still_draw():
    team = make_team(2, inspect=0, audit=0.05, audit_minimum=1)
    [first] = work(team.annotator, OPTIONAL, 1)
    assert "optional argument" not in shown(team.manager, first.item_id)
    work(team.annotator, OPTIONAL)
    assert "optional argument" not in shown(team.manager, first.item_id)
    work(team.manager, OPTIONAL)
    assert "optional argument" in signed_in(team.manager).get(f"{STUDY}/items/{first.item_id}/").text.lower()


def test_only_the_items_drawn_for_the_final_check_stay_hidden_until_then():
    team = make_team(4, stages=1, inspect=0, final_check=0.25)
    work(team.annotator, OPTIONAL)
    browser = signed_in(team.manager)
    hidden = [
        item
        for item in team.study.items.all()
        if "hidden for now" in browser.get(f"{STUDY}/items/{item.pk}/").text
    ]
    assert hidden == [Draw.objects.get(sample__level="final_check").item]


def test_a_manager_who_chooses_to_look_is_not_asked_and_the_report_says_so():
    team = make_team(1, inspect=0, audit=1)
    colleague = add_member(team.study, "manager")
    [annotation] = work(team.annotator, OPTIONAL)
    queue.claim(team.manager)
    page = signed_in(team.manager).post(f"{STUDY}/quality/items/{annotation.item_id}/reveal/", follow=True)
    assert "Optional argument" in page.text
    advance(team.study)
    assert (waiting(team.study, "audit"), queue.claim(team.manager)) == (1, None)
    assert queue.claim(colleague).item == annotation.item
    assert report(team.study)["seen_early"] == 1


def test_annotators_and_strangers_cannot_compare():
    team = make_team(1)
    [annotation] = work(team.annotator)
    [inspection] = work(team.inspectors[0], REQUIRED)
    client = api(team.annotator)
    assert client.post(f"/api/v1/leases/{annotation.lease_id}/compare/").status_code == 403
    assert client.post(f"/api/v1/leases/{inspection.lease_id}/compare/").status_code == 404
    adopt = {"adopt": annotation.pk}
    assert (
        api(team.inspectors[0]).post(f"/api/v1/leases/{inspection.lease_id}/conclude/", adopt).status_code
        == 403
    )


def test_a_manager_who_will_review_a_standing_in_expert_sees_no_answer():
    team = make_team(1, staff=0, expert=1)
    [annotation] = work(team.annotator, OPTIONAL)
    assert "optional argument" not in shown(team.manager, annotation.item_id)


def test_an_audited_item_is_hidden_until_the_auditor_gives_up_the_chance_to_undo():
    team = make_team(2, inspect=0, audit=1)
    work(team.annotator, REQUIRED)
    [audit] = work(team.manager, OPTIONAL, 1)
    browser = signed_in(team.manager)
    text = browser.get(f"{STUDY}/items/{audit.item_id}/").text
    assert ("still undo your own review" in text, "Required argument" in text) == (True, False)
    assert api(team.manager).get(f"/api/v1{STUDY}/history/").data[0]["changeable"]
    for _ in range(2):
        page = browser.post(f"{STUDY}/quality/items/{audit.item_id}/reveal/", follow=True)
    assert "Required argument" in page.text
    assert api(team.manager).post(f"/api/v1/leases/{audit.lease_id}/undo/").status_code == 409
    assert report(team.study)["seen_early"] == 0
