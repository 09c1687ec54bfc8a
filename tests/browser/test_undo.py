"""Taking an answer back, and thinking better of it."""

import pytest
from playwright.sync_api import expect

from annotation.models import Judgement
from tests.support.browser import press, reload, shown_lease, stored
from tests.support.studies import OPTIONAL, REQUIRED

pytestmark = pytest.mark.django_db(transaction=True)


def chosen(page):
    return page.locator(".explained [aria-pressed=true]")


def test_an_abandoned_change_does_not_come_back(at_work, annotator):
    page = at_work(annotator)
    press(page, "1", "2", "u", "4", "u", "s", "h", "Enter")
    expect(chosen(page)).to_contain_text("Optional argument")


def test_a_reload_keeps_an_undo_its_draft_and_its_place_in_the_history(at_work, annotator):
    page = at_work(annotator)
    press(page, "1", "2")
    waiting = shown_lease(page)
    press(page, "u", "4", "Home", " ")
    assert shown_lease(page) == reload(page) != waiting
    expect(page.locator("#status")).to_contain_text("earlier answer stands")
    press(page, "End", " ")
    expect(page.locator(".revision .words")).to_have_text("cook opened shop")
    press(page, "u")
    expect(chosen(page)).to_contain_text("Required argument")
    press(page, "2")
    assert (reload(page), stored()) == (waiting, [OPTIONAL, OPTIONAL])


def test_a_reload_keeps_a_skipped_item_that_was_taken_back(at_work, annotator):
    page = at_work(annotator)
    press(page, "s", "u")
    expect(page.locator("#progress")).to_have_text("0 answered · 3 left")
    assert shown_lease(page) == reload(page)


def test_a_reload_says_why_an_undo_is_gone_and_goes_on(at_work, annotator):
    page = at_work(annotator)
    press(page, "1")
    waiting = shown_lease(page)
    press(page, "u")
    annotator.leases.exclude(replaces=None).update(outcome="expired")
    Judgement.objects.update(locked=True)
    assert reload(page) == waiting
    expect(page.locator("#alert")).to_contain_text("gone to review")


def test_undo_passes_an_answer_that_has_gone_to_review_and_says_so(at_work, annotator):
    page = at_work(annotator)
    press(page, "1", "1")
    earlier, reviewed = Judgement.objects.order_by("pk")
    Judgement.objects.filter(pk=reviewed.pk).update(locked=True)
    press(page, "u")
    expect(page.locator("#alert")).to_contain_text("earlier item")
    press(page, "2")
    assert (stored(), stored("item")) == ([REQUIRED, OPTIONAL], [reviewed.item_id, earlier.item_id])
