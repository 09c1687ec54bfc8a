"""The annotator's page on EDeR items: "The cook who [baked] bread [opened] shop N ."."""

import pytest
from playwright.sync_api import expect

from annotation.models import Flag, Judgement
from tests.support.browser import WORK, assert_accessible, press, shown_lease, stored
from tests.support.services import wait_for
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def open_page(visit, annotator):
    def ready(**options):
        page = visit(annotator, WORK, **options)
        shown_lease(page)
        return page

    return ready


def token(page, index):
    return page.locator(f".tokens [data-index='{index}']")


def test_the_page_is_light_accessible_and_fits_a_laptop(open_page):
    page = open_page()
    loaded = page.evaluate("performance.getEntriesByType('resource').map(r => [r.name, r.decodedBodySize])")
    assert 20_000 < sum(size for name, size in loaded if name.endswith((".js", ".css"))) < 100_000
    press(page, "4")
    assert page.evaluate("document.documentElement.scrollHeight") <= 768
    assert_accessible(page)
    page.emulate_media(color_scheme="dark")
    assert_accessible(page)
    press(page, "g")
    expect(page.get_by_role("dialog")).to_contain_text("Optional argument")
    assert_accessible(page)
    press(page, "1", "g")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert stored() == []


def test_words_are_struck_by_keyboard_with_a_live_preview(open_page):
    page = open_page()
    press(page, "4")
    expect(page.locator(".revision .words")).to_contain_text("The cook opened shop")
    press(page, "a", "Home", " ", "ArrowRight", "ArrowRight", "Shift+ArrowRight")
    expect(page.locator(".revision .words")).to_contain_text("cook bread opened shop")
    press(page, "Enter", "4", "End", " ", "r", "Enter")
    assert stored() == [{"relation": "independent", "revision": [1, 4, 5, 6, 7]}, INDEPENDENT]
    assert [j.notes["suggestion_changed"] for j in Judgement.objects.order_by("pk")] == [True, False]


def test_words_are_struck_by_click_and_drag_but_the_predicate_stays(open_page):
    page = open_page()
    page.get_by_role("button", name="Independent").click()
    token(page, 2).click()
    token(page, 1).drag_to(token(page, 6))
    token(page, 3).click()
    page.get_by_role("button", name="Save").click()
    assert wait_for(stored) == [{"relation": "independent", "revision": [0, 3, 5, 7]}]


def test_words_are_struck_by_touch_on_a_phone(open_page):
    page = open_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.get_by_role("button", name="Independent").tap()
    token(page, 0).tap()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Save").tap()
    assert wait_for(stored) == [{"relation": "independent", "revision": [1, 5, 6, 7]}]


def test_a_condition_without_a_signal_word_waits_for_its_cut_to_be_confirmed(open_page):
    page = open_page()
    press(page, "3")
    assert stored() == []
    press(page, "Enter")
    assert stored() == [{**INDEPENDENT, "relation": "condition"}]


def test_changing_the_label_drops_the_revision(open_page):
    press(open_page(), "4", " ", "2")
    assert stored() == [OPTIONAL]


def test_undo_walks_back_and_history_reopens_any_answer(open_page):
    page = open_page()
    press(page, "1", "1", "u", "u", "2")
    first, second = Judgement.objects.order_by("pk")[:2]
    assert (first.successor.answers, second.standing) == (OPTIONAL, "current")
    expect(page.locator("#progress")).to_have_text("2 answered · 1 left")
    press(page, "h", "ArrowDown", "Enter")
    expect(page.get_by_role("button", name="Required argument")).to_have_attribute("aria-pressed", "true")
    press(page, "2")
    assert stored() == [OPTIONAL, OPTIONAL]


def test_an_item_is_flagged_skipped_and_returned_to(open_page):
    page = open_page()
    page.keyboard.press("f")
    page.get_by_label("What should the manager know?").press_sequentially("1 span is off")
    page.keyboard.press("Enter")
    press(page, "s", "1", "1")
    page.get_by_role("button", name="Return to 1 skipped").click()
    shown_lease(page)
    press(page, "2")
    flag = Flag.objects.get()
    assert (flag.comment, flag.item.judgements.get().answers) == ("1 span is off", OPTIONAL)


def test_a_reload_keeps_the_item_and_the_half_made_revision(open_page):
    page = open_page()
    lease = shown_lease(page)
    press(page, "4", "Home", " ")
    page.reload()
    assert shown_lease(page) == lease
    press(page, "Enter")
    assert stored() == [{"relation": "independent", "revision": [1, 5, 6, 7]}]


def test_an_answer_given_offline_is_sent_when_the_connection_returns(open_page):
    page = open_page()
    page.context.set_offline(True)
    page.keyboard.press("1")
    expect(page.locator("#alert")).to_contain_text("cannot be reached")
    assert stored() == []
    page.context.set_offline(False)
    expect(page.locator("#progress")).to_contain_text("1 answered")
    assert stored() == [REQUIRED]


def test_an_answer_given_offline_outlives_its_tab(open_page):
    page = open_page()
    page.context.set_offline(True)
    page.keyboard.press("2")
    expect(page.locator("#alert")).to_be_visible()
    page.close()
    page.context.set_offline(False)
    later = page.context.new_page()
    later.goto(WORK)
    shown_lease(later)
    assert stored() == [OPTIONAL]


def test_a_lost_reply_makes_no_duplicate(open_page):
    page = open_page()
    page.route("**/answer/", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "1")
    expect(page.locator("#progress")).to_contain_text("1 answered")
    assert Judgement.objects.count() == 1


def test_a_second_tab_cannot_overwrite_the_first(open_page):
    first, second = open_page(), open_page()
    press(first, "1")
    press(second, "2")
    expect(second.locator("#alert")).to_contain_text("another tab")
    assert shown_lease(second) == shown_lease(first)
    assert list(Judgement.objects.values_list("answers", flat=True)) == [REQUIRED]
