"""What the answer page has for items from a parser: context, words as they were written, and a way out."""

import pytest
from playwright.sync_api import expect

from annotation.models import Lease
from qc.loop.scheduling.advance import advance
from tests.support.browser import assert_accessible, press, shown_lease, stored
from tests.support.loop import planned_study
from tests.support.marking import SPANS, marking_study, protocol_of, span
from tests.support.studies import add_items, add_member, make_study, sample_item

pytestmark = pytest.mark.django_db(transaction=True)


def test_context_columns_and_written_words(at_work):
    texts = [f"In dem Haus {n} brennt Licht" for n in range(4)]
    meta = {"joined": [[0, 2, "Im"]], "columns": {"Speaker": "<i>Wirt</i>", "gold": "secret"}}
    protocol = protocol_of(SPANS, context=1, show=["speaker"])
    page = at_work(add_member(marking_study(protocol, texts, meta=meta)))
    expect(page.locator(".source")).to_have_text("speaker<i>Wirt</i>")
    expect(page.locator(".context p > span")).to_have_count(1)
    press(page, ".")
    expect(page.locator(".context p > span")).to_have_count(3)
    assert_accessible(page)
    press(page, ".")
    expect(page.locator(".context p > span")).to_have_count(1)
    page.get_by_text("Im", exact=True).click()
    press(page, "-", "ArrowRight", "ArrowRight", "2", "Enter")
    assert stored() == [{"parts": [span("who", 0, 1), span("where", 1)]}]
    expect(page.locator("#status")).to_contain_text("Who “\u2068Im\u2069”, Where “\u2068dem\u2069”")
    expect(page.locator(".context > span")).to_have_text(["Before", "After"])


def test_a_fault_is_reported_once_even_without_a_connection_and_taken_back(at_work, annotator):
    page = at_work(annotator)
    page.context.set_offline(True)
    page.keyboard.press("?")
    expect(page.locator("#alert")).to_be_visible()
    page.close()
    page.context.set_offline(False)
    page = page.context.new_page()
    page.goto("/studies/study/work/")
    shown_lease(page)
    reported = Lease.objects.get(outcome="faulty").item
    press(page, "h")
    expect(page.get_by_role("dialog")).to_contain_text("Reported as faulty")
    press(page, "Escape", "u")
    expect(page.locator("#status")).to_have_text("Your report is taken back.")
    press(page, "1", "u")
    assert stored("item") == [reported.pk]
    expect(page.get_by_role("button", name="Faulty")).to_be_hidden()


def test_a_test_item_cannot_be_reported(at_work):
    study = planned_study(gold=1, test_items=1)
    candidate = add_member(study)
    advance(study)
    page = at_work(candidate)
    expect(page.locator("#level")).to_have_text("Screening")
    expect(page.locator("#tools button", has_text="Faulty")).to_be_hidden()


def test_a_written_word_is_struck_whole(at_work):
    study, item = make_study(0), sample_item(0)
    item.meta["joined"] = [[0, 2, "Thecook"]]
    add_items(study, [item])
    page = at_work(add_member(study))
    press(page, "4", "a")
    words = page.locator(".tokens button")
    expect(words).to_have_text(["Thecook", "who", "baked", "bread", "opened", "shop", "0"])
    words.first.click()
    press(page, "ArrowRight", " ", "Enter")
    assert stored() == [{"relation": "independent", "revision": [3, 4, 5, 6, 7]}]


def test_items_that_come_up_meanwhile_are_counted(at_work):
    study = make_study(1)
    page = at_work(add_member(study))
    expect(page.locator("#progress")).to_have_text("0 answered · 1 left")
    add_items(study, [sample_item(n) for n in (1, 2, 3)])
    press(page, "1")
    expect(page.locator("#progress")).to_have_text("1 answered · 3 left")
