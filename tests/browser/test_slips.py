"""Input that comes twice, early or with a change of mind belongs to the item and question that were seen."""

import pytest
from playwright.sync_api import expect

from annotation.models import Flag, Judgement, Lease
from tests.support.browser import PHONE, WORK, double_click, press, shown_lease, slow, stored
from tests.support.loop import make_team
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED, add_member, make_study

pytestmark = pytest.mark.django_db(transaction=True)

either_device = pytest.mark.parametrize("device", [{}, PHONE], ids=["mouse", "phone"])


def button(scope, name):
    return scope.get_by_role("button", name=name).first


@either_device
def test_each_double_click_on_an_eder_item_counts_once(at_work, device):
    page = at_work(add_member(make_study(6)), **device)
    for name in ("Required argument", "Required argument", "Independent", "Keep all", "bread"):
        double_click(page, button(page, name))
    expect(page.locator(".tokens [aria-pressed=true]")).to_have_text(["bread"])
    for name in ("Back to the suggestion", "Save", "Undo", "Optional argument", "Skip"):
        double_click(page, button(page, name))
    assert stored() == [REQUIRED, REQUIRED, OPTIONAL]
    assert Judgement.objects.get(standing="superseded").answers == INDEPENDENT
    assert Lease.objects.filter(outcome="skipped").count() == 1


def test_a_subevent_item_is_answered_by_double_taps(at_work):
    page = at_work(add_member(make_study(protocol="subevent")), **PHONE)
    for name in ("natural_parts", "telic", "dynamic"):
        question = page.locator(f"[data-question={name}]")
        double_click(page, question.locator("[aria-keyshortcuts=n]"))
        double_click(page, button(question, "4: Very sure"))
    # Here alone twice means something: the least and the most are the same.
    duration = page.locator("[data-question=situation_duration]")
    double_click(page, duration.locator("[aria-keyshortcuts='3']"))
    double_click(page, button(duration, "2: Not very sure"))
    double_click(page, button(page, "Save"))
    assert stored() == [{"natural_parts": 0, "telic": 0, "dynamic": 0, "situation_duration": [2, 2]}]
    assert stored("confidence") == [{"natural_parts": 4, "telic": 4, "dynamic": 4, "situation_duration": 2}]
    expect(page.locator("#questions [aria-pressed=true]")).to_have_count(0)


@either_device
def test_a_double_click_in_a_dialog_does_not_reach_the_page_behind(at_work, annotator, device):
    page = at_work(annotator, **device)
    press(page, "1")
    page.evaluate("""() => {
        window.behind = 0;
        document.querySelector("main").onclick = ({target}) => void (behind += !target.closest("#tools"));
    }""")
    double_click(page, button(page, "Flag"))
    page.keyboard.type("Odd.")
    double_click(page, button(page, "Send"))
    double_click(page, button(page, "History"))
    double_click(page, page.locator(".history button"))
    expect(page.locator("#status")).to_contain_text("earlier answer stands")
    assert (page.evaluate("behind"), Judgement.objects.count(), Flag.objects.get().comment) == (0, 1, "Odd.")


def test_the_second_click_on_the_link_that_led_here_labels_nothing(at_work, annotator):
    page = at_work(annotator)
    button(page, "Required argument").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    shown_lease(page)
    assert stored() == []


def test_an_expert_rules_by_double_clicks_and_a_reload_keeps_their_reason(visit):
    team = make_team(1, expert=1)
    team.annotate_and_inspect(REQUIRED)
    page = visit(team.expert, WORK)
    shown_lease(page)
    double_click(page, button(page, "Optional argument"))
    page.get_by_role("textbox").fill("It only adds detail.")
    page.reload()
    expect(page.get_by_role("textbox")).to_have_value("It only adds detail.")
    double_click(page, button(page.get_by_role("dialog"), "Save"))
    expect(page.get_by_role("heading", name="All done for now")).to_be_visible()
    ruling = team.expert.judgements.get()
    assert (ruling.answers, ruling.remark.text) == (OPTIONAL, "It only adds detail.")


def test_keys_pressed_before_the_next_item_appears_do_not_land_on_it(at_work, annotator):
    page = at_work(annotator)
    with slow(page, "**/answer/"):
        page.keyboard.type("12s")
    expect(page.locator("#status")).to_contain_text("was not used")
    press(page, "2")
    assert stored() == [REQUIRED, OPTIONAL]
    assert not Lease.objects.filter(outcome="skipped")


def test_a_correction_typed_ahead_of_a_slow_network_counts_whole(at_work):
    page = at_work(add_member(make_study(protocol="event-entity")))
    with slow(page, "**/answer/"):
        page.keyboard.type("y5\nun1\n")
    shown_lease(page)
    assert (stored(), stored("confidence")) == ([{"distributive": 0}], [{"distributive": 1}])


def test_a_key_for_the_item_on_screen_waits_for_a_request_that_leaves_it_there(at_work, annotator):
    page = at_work(annotator)
    lease = shown_lease(page)
    with slow(page, "**/flag/"):
        page.keyboard.type("fOdd.\n2")
    shown_lease(page)
    assert (stored(), stored("lease")) == ([OPTIONAL], [lease])


def test_keys_typed_after_an_undo_land_on_no_item_that_this_page_has_not_shown(at_work, annotator):
    press(at_work(annotator), "1")
    page = at_work(annotator)
    with slow(page, "**/undo/"):
        page.keyboard.type("u2")
    expect(page.locator("#status")).to_contain_text("was not used")
    assert stored() == [REQUIRED]


def test_a_changed_answer_asks_for_its_confidence_anew(at_work):
    page = at_work(add_member(make_study(9, "event-entity")))
    # ⏎ is Enter. A confidence that is missing keeps it from saving.
    typed = {"y5⏎un1⏎": (0, 1), "yn2⏎": (0, 2), "y5n⏎3⏎": (0, 3), "y5⏎uy4⏎": (1, 4), "y52⏎": (1, 2)}
    for keys in typed:
        press(page, *("Enter" if key == "⏎" else key for key in keys))
    given = zip(stored(), stored("confidence"), strict=True)
    assert [(a["distributive"], c["distributive"]) for a, c in given] == list(typed.values())


def test_the_confidence_of_a_changed_answer_does_not_become_a_duration(at_work):
    page = at_work(add_member(make_study(protocol="subevent")))
    press(page, *"y5y5y5", "ArrowUp", "ArrowUp", *"n2", *"345", "ArrowUp", "ArrowUp", *"12", "Enter")
    assert stored() == []
    press(page, "1", "Enter")
    assert stored() == [{"natural_parts": 1, "telic": 1, "part_similarity": 0, "avg_part_duration": [0, 1]}]
    assert stored("confidence") == [
        {"natural_parts": 5, "telic": 5, "part_similarity": 2, "avg_part_duration": 1}
    ]


def test_a_reopened_item_can_be_typed_over_from_its_start(at_work):
    page = at_work(add_member(make_study(protocol="event-event")))
    press(page, *"y5y5", "Enter", "u", *"y5n3", "Enter")
    assert stored() == [{"pred2_contains_pred1": 1, "pred1_contains_pred2": 0}]
    assert stored("confidence") == [{"pred2_contains_pred1": 5, "pred1_contains_pred2": 3}]


def test_the_cut_editor_keeps_the_keys_after_an_arrow_down_and_a_click_on_a_tool(at_work, annotator):
    page = at_work(annotator)
    press(page, "4", "ArrowDown")
    button(page, "Guidelines").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    press(page, "Escape")
    button(page, "Keep all").click()
    press(page, "Home", " ", "Enter")
    assert stored() == [{"relation": "independent", "revision": [1, 2, 3, 4, 5, 6, 7]}]


def test_an_enter_held_in_a_dialog_does_not_save_the_item_behind(at_work):
    page = at_work(add_member(make_study(protocol="event-entity")))
    page.keyboard.type("y5fOdd.")
    page.keyboard.down("Enter")
    expect(page.locator("#status")).to_contain_text("Flagged")
    page.keyboard.down("Enter")
    shown_lease(page)
    assert stored() == []
