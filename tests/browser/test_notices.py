"""What the annotator's page says is so, and can be seen."""

import pytest
from playwright.sync_api import expect

from annotation.actions import studies
from tests.crowd.paid import at_link, launch
from tests.support.browser import PHONE, WORK, press, reload, shown_lease, stored
from tests.support.studies import OPTIONAL, add_member, answer_next, make_study

pytestmark = pytest.mark.django_db(transaction=True)

NEWS = "The guidelines have changed"


def change_guidelines(study):
    studies.edit_guidelines(study, f"Read twice. Version {study.guidelines_version + 1}.")


def test_someone_who_was_away_is_told_of_new_guidelines_until_they_read_them(at_work, annotator):
    answer_next(annotator)
    change_guidelines(annotator.study)
    page = at_work(annotator)
    expect(page.locator("#alert")).to_contain_text(NEWS)
    press(page, "g")
    expect(page.get_by_role("dialog")).to_contain_text("Read twice.")
    reload(page)
    expect(page.locator("#alert")).to_be_hidden()

    change_guidelines(annotator.study)
    press(page, "1", "1")
    expect(page.locator("#alert")).to_contain_text(NEWS)


def test_a_newcomer_hears_of_no_change(at_work, annotator):
    change_guidelines(annotator.study)
    expect(at_work(annotator).locator("#alert")).to_be_hidden()


def test_a_worker_who_comes_back_is_told_of_new_guidelines(study, new_page, live_server):
    worker = at_link(launch(study))
    worker.answer(1)
    change_guidelines(study)
    page = new_page()
    page.goto(f"{live_server.url}{worker.reply.url}items/")
    expect(page.locator("#alert")).to_contain_text(NEWS)


def test_a_stale_tab_does_not_say_saved_when_a_later_answer_stands(at_work, annotator):
    page, stale = at_work(annotator), at_work(annotator)
    press(page, "1", "u", "2")
    press(stale, "1")
    expect(stale.locator("#alert")).to_contain_text("the later answer stands")
    expect(stale.locator("#status")).to_be_empty()
    expect(stale.locator("#progress")).to_have_text("1 answered · 2 left")
    assert stored() == [OPTIONAL]


@pytest.mark.parametrize("key", "12s", ids=["the same answer", "another", "a skip"])
def test_a_stale_tab_catches_up_with_the_item_and_the_count(at_work, key):
    page = at_work(add_member(make_study(5)))
    stale = page.context.new_page()
    stale.goto(WORK)
    shown_lease(stale)
    press(page, "1", "1")
    press(stale, key)
    assert shown_lease(stale) == shown_lease(page)
    expect(stale.locator("#progress")).to_have_text("2 answered · 3 left")


def test_an_answer_that_came_too_late_is_not_counted(at_work, annotator):
    page = at_work(annotator)
    lease = annotator.leases.get()
    annotator.leases.update(outcome="expired")
    annotator.study.slots.filter(pk=lease.slot_id).update(state="done")
    press(page, "1")
    expect(page.locator("#alert")).to_contain_text("too late")
    expect(page.locator("#progress")).to_have_text("0 answered · 2 left")
    expect(page.locator("#status")).to_be_empty()


def test_a_count_that_is_overtaken_by_an_answer_is_not_shown(at_work):
    page = at_work(add_member(make_study(5)))
    late = []
    page.route("**/progress/", lambda route: late.append((route, route.fetch())), times=1)
    press(page, "s")
    while not late:
        page.wait_for_timeout(20)
    press(page, "1")
    expect(page.locator("#progress")).to_have_text("1 answered · 3 left")
    with page.expect_request_finished():
        late[0][0].fulfill(response=late[0][1])
    press(page, "1")
    expect(page.locator("#progress")).to_have_text("2 answered · 2 left")


def test_on_a_phone_messages_are_in_sight_and_the_next_item_starts_at_its_top(at_work):
    page = at_work(
        add_member(make_study(protocol="subevent")), **PHONE | {"viewport": {"width": 360, "height": 480}}
    )
    press(page, *"n5y4y3342")
    assert page.evaluate("scrollY") > 200
    page.context.set_offline(True)
    page.get_by_role("button", name="Save").tap()
    expect(page.locator("#alert")).to_be_in_viewport(ratio=1)
    page.context.set_offline(False)
    expect(page.locator("#status")).to_contain_text("Saved")
    shown_lease(page)
    assert page.evaluate("scrollY") == 0
    expect(page.locator("#status")).to_be_in_viewport(ratio=0.9)
