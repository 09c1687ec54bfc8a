"""Marking spans in "The crew of the ferry left the harbour at dawn ."."""

import pytest
from playwright.sync_api import expect

from qc.loop.actions.managing import change_plan
from qc.loop.scheduling.advance import advance
from tests.support.browser import PHONE, assert_accessible, double_click, press, reload, stored
from tests.support.loop import BARE, work
from tests.support.marking import CREW, SENSES, SPANS, WHY, marking_study, protocol_of, span
from tests.support.services import wait_for
from tests.support.studies import add_member

pytestmark = pytest.mark.django_db(transaction=True)

RIGHT, EXTEND = "ArrowRight", "Shift+ArrowRight"


def word(page, index):
    return page.locator(f"[data-word='{index}']")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_by_keyboard_with_nesting_a_gap_a_reload_and_both_undos(at_work):
    page = at_work(add_member(marking_study(protocol_of(SPANS))))
    press(page, "Enter")
    expect(page.locator(".tally")).to_contain_text("or choose “Nothing to mark”")
    press(page, RIGHT, EXTEND, EXTEND, EXTEND, EXTEND, "1", "2")
    press(page, "Home", RIGHT, " ", "End", "ArrowLeft", "Enter")
    expect(page.locator(".tally")).to_contain_text("Give the chosen words a label")
    press(page, "3", "Delete", "Control+z")
    expect(page.locator(".bar")).to_have_text(["Who", "When", "Where"])
    assert_accessible(page)
    page.emulate_media(color_scheme="dark")
    assert_accessible(page)
    reload(page)
    press(page, "Enter", "n", "Enter")
    marked = [span("who", 0, 1, 2, 3, 4), span("when", 1, 9), span("where", 4)]
    assert stored() == [{"parts": marked}, {"parts": []}]
    press(page, "u", "u", "[", "3", "]", "Delete", "Enter")
    assert stored()[-1] == {"parts": [span("when", 1, 9), span("when", 4)]}


def test_by_mouse_beside_a_mark_and_a_change_asks_for_its_confidence_anew(at_work):
    protocol = protocol_of(SPANS | {"confidence": True}, marks=[{"name": "verb", "label": "Verb"}])
    page = at_work(add_member(marking_study(protocol, spans={"verb": [5]})))
    expect(page.locator("#sentence mark")).to_have_text("left")
    double_click(page, word(page, 1))
    button(page, "4: Very sure").click()
    expect(page.get_by_role("button", name="Save")).to_be_enabled()
    button(page, "Where").click()
    word(page, 7).drag_to(word(page, 6))
    expect(page.get_by_role("button", name="Save")).to_be_disabled()
    word(page, 9).click(modifiers=["Control"])
    page.locator(".bar button", has_text="Who").click()
    word(page, 4).click(modifiers=["Shift"])
    press(page, "Enter", "2", "Enter")
    assert stored() == [{"parts": [span("who", 1, 2, 3, 4), span("where", 6, 7, 9)]}]
    assert stored("confidence") == [{"parts": 2}]


def test_by_touch_from_right_to_left(at_work):
    text = "הצוות של New York 👩‍👩‍👧 cafe\u0301 עזב את הנמל עם שחר ."
    page = at_work(add_member(marking_study(protocol_of(SPANS), [text + " ושוב חזר אליו בערב"])), **PHONE)
    left = [word(page, index).bounding_box()["x"] for index in range(4)]
    assert left[2] < left[3] < left[1] < left[0]
    word(page, 5).tap()
    button(page, "Add words").tap()
    word(page, 0).tap()
    for index, bar in zip((0, 5), page.locator(".bar i").all()[::-1], strict=True):
        assert (
            bar.bounding_box()["x"] == pytest.approx(word(page, index).bounding_box()["x"], abs=1)
            or page.locator(".bar").count() > 1
        )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Save").tap()
    assert wait_for(stored) == [{"parts": [span("who", 0, 5)]}]


def test_options_and_labels_are_found_by_typing_and_text_keeps_shortcuts_quiet(at_work):
    frames = [{"value": f"Frame_{n}"} for n in range(498)] + [{"value": "Self_motion"}, {"value": "Motion"}]
    frame = {"name": "frame", "kind": "choice", "prompt": "Which frame?", "options": frames}
    protocol = protocol_of(frame, SPANS | {"options": frames}, SENSES | {"most": 2, "confidence": True}, WHY)
    page = at_work(add_member(marking_study(protocol)))
    page.keyboard.type("motion")
    expect(page.get_by_role("option")).to_have_text(["Motion", "Self_motion"])
    assert_accessible(page)
    press(page, "Enter", RIGHT, "l")
    page.keyboard.type("self mo")
    press(page, "Enter", RIGHT, "1", "Enter", "3", "1", "2")
    expect(page.locator(".multi .tally")).to_contain_text("at most 2 options")
    press(page, "Enter")
    page.keyboard.down("5")
    page.keyboard.down("5")  # Held down, into the field.
    page.keyboard.up("5")
    page.keyboard.type("us? <b>fgh.</b> 🙂🙂🙂🙂🙂")
    press(page, "Enter")
    expect(page.locator(".typed .tally")).to_have_text("21 of 20 characters · 1 too many")
    assert_accessible(page)
    press(page, "Backspace")
    page.locator("textarea").dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    press(page)
    assert stored() == []
    press(page, "Enter")
    why = "us? <b>fgh.</b> 🙂🙂🙂🙂"
    parts = [span("Self_motion", 0), span("Self_motion", 1)]
    assert stored() == [{"frame": "Motion", "parts": parts, "senses": ["cause", "prevent"], "why": why}]
    press(page, "Escape", "h")
    expect(page.get_by_role("dialog")).to_contain_text(why)


def test_the_expert_takes_spans_from_several_answers_and_the_annotator_sees_the_difference(at_work):
    study = marking_study(protocol_of(SPANS), [CREW], plan="eder")
    change_plan(study, **BARE | {"expert": 1})
    annotator, inspector, expert = (add_member(study, role) for role in ("annotator", "inspector", "expert"))
    advance(study)
    work(annotator, {"parts": [span("who", 1), span("where", 4)]})
    work(inspector, {"parts": [span("who", 1), span("when", 8, 9)]})
    page = at_work(expert)
    press(page, "2")
    word(page, 7).click()
    page.keyboard.press("Enter")
    page.get_by_role("checkbox", name="crew").check()
    page.get_by_role("checkbox", name="at dawn").check()
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Your ruling is saved.")
    assert stored()[-1] == {"parts": [span("who", 1), span("where", 7), span("when", 8, 9)]}
    advance(study)
    page = at_work(annotator)
    expect(page.locator("#aside .reference ins")).to_have_text(["harbourWhere", "at dawnWhen"])
    assert_accessible(page)
