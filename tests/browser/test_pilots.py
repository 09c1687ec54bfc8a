from playwright.sync_api import expect

from annotation.actions import machines
from annotation.actions.machine_uses import choose_uses
from tests.support.browser import assert_accessible, press, stored
from tests.support.marking import SPANS, marking_study, protocol_of, span
from tests.support.pilots import PAST, TENSE
from tests.support.studies import add_member, answer_next


def test_the_editor_follows_the_typing_and_offers_a_copy_for_a_new_meaning(visit, pilot):
    pilot.bring(range(3))
    answer_next(add_member(pilot.study), PAST)
    page = visit(add_member(pilot.study, "manager"), "/studies/study/protocol/")
    text, preview = page.get_by_label("Protocol in TOML"), page.locator("#preview")
    expect(preview).to_contain_text("Sentence 0 ends here")
    text.fill(TENSE.replace("kind", "kin"))
    page.get_by_role("button", name="Line 6").press("Enter")
    assert text.evaluate("f => f.value.slice(f.selectionStart, f.selectionEnd)") == 'kin = "choice"'
    text.fill(TENSE.replace("When?", "Which tense?"))
    expect(preview).to_contain_text("Which tense?")
    expect(text).to_be_focused()
    assert_accessible(page)
    page.get_by_role("button", name="Save", exact=True).press("Enter")
    expect(page.locator("main")).to_contain_text("after 1 judgement")
    text.fill(TENSE.replace("future", "later"))
    expect(page.locator("#save")).to_be_hidden()
    page.get_by_role("button", name="Copy the study with this").press("Enter")
    expect(page.locator(".differences")).to_contain_text("past, present, later")
    page.get_by_role("button", name="Make the copy").press("Enter")
    expect(page.locator(".crumb")).to_have_text("study, round 2")


def test_a_suggestion_is_filled_in_and_saved_with_one_key(at_work, transactional_db):
    study, suggested = marking_study(protocol_of(SPANS), unsuggested_share=0), {"parts": [span("who", 1)]}
    machine = machines.add_machine(study, "gpt")
    machines.store_machine_answer(machine, study.items.earliest("pk"), suggested)
    choose_uses(study, suggesting_machine=machine)
    page = at_work(add_member(study))
    expect(page.locator("#aside")).to_contain_text("A machine filled in this answer")
    press(page, "Enter")
    expect(page.locator("#aside")).to_be_empty()
    assert (stored(), stored("notes")) == ([suggested], [{"suggested": "gpt"}])
