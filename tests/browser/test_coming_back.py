"""Opening a page stores nothing, so these pages send a POST of their own."""

from playwright.sync_api import expect

from crowd.actions import attempts
from qc.loop.actions.managing import change_plan
from tests.crowd.paid import at_link, launch
from tests.support.loop import make_team
from tests.support.services import wait_for
from tests.support.studies import OPTIONAL


def test_a_letter_is_new_until_the_inbox_has_shown_it(visit):
    team = make_team(1)
    change_plan(team.study, gate=0)
    team.annotate_and_inspect(OPTIONAL)
    page = visit(team.annotator, "/studies/study/quality/inbox/")
    expect(page.locator(".badge.warn")).to_have_text("New")
    wait_for(lambda: team.annotator.feedback.get().read)
    page.reload()
    expect(page.locator(".badge.warn")).to_have_count(0)


def test_a_worker_takes_a_lapsed_list_up_again(live_server, study, new_page):
    worker = at_link(launch(study))
    worker.answer(1)
    attempts.lapse(worker.attempt)
    page = new_page(base_url=live_server.url)
    page.goto(worker.reply.url)
    page.reload()
    assert worker.attempt.state == "lapsed"
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Your 1 answer is saved.")).to_be_visible()
