"""Nothing that a person has sent or typed is lost to a reload, a dead line or a fault of the server."""

import json

import pytest
from playwright.sync_api import expect

from annotation.models import Flag, Judgement, Lease
from qc.loop.models import Remark
from tests.crowd.paid import at_link, launch
from tests.support.browser import WORK, press, reload, shown_lease, stored
from tests.support.loop import make_team
from tests.support.studies import OPTIONAL, REQUIRED

pytestmark = pytest.mark.django_db(transaction=True)


def type_offline_and_close(page, keys):
    page.context.set_offline(True)
    page.keyboard.type(keys)
    expect(page.locator("#alert")).to_contain_text("cannot be reached")
    page.close()
    page.context.set_offline(False)
    return page.context.new_page()


def open_work(page, address=WORK):
    page.goto(address)
    page.wait_for_selector(".work[aria-busy=false]")


def test_a_flag_and_a_skip_made_offline_are_sent_by_the_next_page(at_work, annotator):
    page = at_work(annotator)
    lease = shown_lease(page)
    for keys in ("fOdd.\n", "s"):
        page = type_offline_and_close(page, keys)
        open_work(page)
    assert (Flag.objects.get().comment, Lease.objects.get(outcome="skipped").pk) == ("Odd.", lease)
    assert page.evaluate("Object.keys(localStorage)") == []


def test_a_dispute_outlasts_a_reload_while_it_is_typed_and_a_dead_line_when_it_is_sent(at_work):
    team = make_team(1)
    team.annotate_and_inspect(OPTIONAL)
    page = at_work(team.annotator)
    page.keyboard.type("dIt gives")
    reload(page)
    open_work(type_offline_and_close(page, "d a purpose.\n"))
    assert Remark.objects.get().text == "It gives a purpose."


def test_a_reload_in_a_dialog_keeps_the_item_its_draft_and_the_text(at_work, annotator):
    page = at_work(annotator)
    press(page, "1", "4")
    lease = shown_lease(page)
    for keys in ("g", "h", "fThe span"):
        page.keyboard.type(keys)
        expect(page.get_by_role("dialog")).to_be_visible()
        assert reload(page) == lease
        expect(page.locator(".tokens")).to_be_visible()
    expect(page.locator("#status")).to_contain_text("not sent yet")
    page.keyboard.type("f is off.\n")
    press(page, "2")
    page.keyboard.press("f")
    expect(page.get_by_role("textbox")).to_be_empty()
    assert Flag.objects.get().comment == "The span is off."


def test_an_answer_that_the_first_release_left_in_the_browser_is_sent(at_work, annotator):
    page = at_work(annotator)
    key = f"vendler:study:{annotator.pseudonym}:outbox:{shown_lease(page)}"
    body = json.dumps({"answers": OPTIONAL, "confidence": {}, "seconds": 3.5})
    page.evaluate("([key, body]) => localStorage.setItem(key, body)", [key, body])
    reload(page)
    assert (stored(), stored("seconds")) == ([OPTIONAL], [3.5])


def test_a_workers_second_list_leaves_the_waiting_answer_of_the_first(study, new_page, live_server):
    first = at_link(launch(study, list_length=1, budget=60))
    second = at_link(launch(study, list_length=1, budget=60))
    assert first.attempt.member == second.attempt.member
    one, other = (f"{live_server.url}{worker.reply.url}items/" for worker in (first, second))
    page = new_page()
    open_work(page, one)
    page = type_offline_and_close(page, "2")
    open_work(page, other)
    expect(page.locator("#alert")).to_be_hidden()
    open_work(page, one)
    assert Judgement.objects.get().answers == OPTIONAL


def test_an_answer_that_always_meets_a_fault_is_kept_and_leaves_the_page_usable(at_work, annotator):
    page = at_work(annotator)
    lease = shown_lease(page)
    page.route(f"**/leases/{lease}/answer/", lambda route: route.fulfill(status=500))
    press(page, "2")
    expect(page.locator("#alert")).to_contain_text("kept in this browser")
    assert reload(page) == lease
    expect(page.locator("#alert")).to_contain_text("kept in this browser")
    press(page, "s", "1")
    page.unroute_all()
    reload(page)
    assert stored() == [REQUIRED]


def test_an_answer_that_met_a_fault_is_sent_once_the_server_is_well(at_work, annotator):
    page = at_work(annotator)
    for key, faults in (("1", 2), ("2", 5)):
        page.route("**/answer/", lambda route: route.fulfill(status=500), times=faults)
        press(page, key)
        assert stored() == [REQUIRED]
    reload(page)
    assert stored() == [REQUIRED, OPTIONAL]
