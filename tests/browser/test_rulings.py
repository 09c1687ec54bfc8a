"""The expert's dialog, at a person's pace."""

import pytest
from playwright.sync_api import expect

from qc.loop.scheduling.advance import advance
from tests.support.browser import assert_accessible, press, shown_lease
from tests.support.loop import decisions, labels, make_team
from tests.support.studies import REQUIRED

pytestmark = pytest.mark.django_db(transaction=True)

WORK = "/studies/study/work/"


@pytest.fixture
def team():
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED)
    return team


def dialog_of(page):
    return page.get_by_role("dialog", name="Which answer is right?")


@pytest.mark.parametrize("interruption", ["pause", "reload", "escape"])
def test_the_blind_answer_does_not_count_until_the_expert_has_chosen(visit, team, interruption):
    page = visit(team.expert, WORK)
    shown_lease(page)
    page.keyboard.press("2")
    expect(dialog_of(page)).to_be_visible()
    if interruption == "reload":
        page.reload()
    elif interruption == "escape":
        page.keyboard.press("Escape")
        expect(page.get_by_role("heading", name="A ruling is not finished")).to_be_visible()
        assert_accessible(page)
        press(page)
        page.keyboard.press("c")
    expect(dialog_of(page)).to_be_visible()
    advance(team.study)
    assert (decisions(team.annotator, "inspection"), labels(team.study)[0][1]) == ([], "inspection")
    page.keyboard.press("2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="All done for now")).to_be_visible()
    advance(team.study)
    assert decisions(team.annotator, "inspection") == ["passed"]


def test_an_answer_that_everyone_shares_needs_no_dialog(visit, team):
    page = visit(team.expert, WORK)
    shown_lease(page)
    press(page, "1")
    expect(page.locator("#status")).to_have_text("Saved. Everyone agrees with you.")
    assert labels(team.study) == [("required argument", "expert")]


def test_a_manager_reopens_a_ruling_and_thinks_better_of_it(visit, team):
    expert = visit(team.expert, WORK)
    shown_lease(expert)
    press(expert, "1")
    page = visit(team.manager, f"/studies/study/items/{team.study.items.get().pk}/")
    page.get_by_role("button", name="Reopen the ruling").dblclick()
    expect(page.get_by_text("Waits for a ruling", exact=True)).to_be_visible()
    page.get_by_role("button", name="Withdraw the request").click()
    expect(page.get_by_role("button", name="Reopen the ruling")).to_be_visible()
    assert not team.study.referrals.exists()
