from playwright.sync_api import expect

from annotation.jobs import run_due_jobs
from tests.learning.ontologies.answered import answered_study
from tests.support.browser import assert_accessible
from tests.support.studies import add_member


def test_a_manager_starts_an_induction_and_names_a_type(visit):
    page = visit(add_member(answered_study(), "manager"), "/studies/events/ontologies/")
    page.get_by_role("spinbutton", name="Event types").fill("2")
    page.get_by_role("button", name="Induce types").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_due_jobs()
    page.get_by_role("link", name="Read and name").click()
    page.get_by_label("Name of event type 1").fill("States")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The names are saved.")).to_be_visible()
    expect(page.get_by_label("Name of event type 1")).to_have_value("States")
    expect(page.locator("td.shade-8").first).to_have_css("color", "rgb(255, 255, 255)")
    assert page.locator("img.plot").evaluate("image => image.decode().then(() => image.naturalWidth)")
    assert_accessible(page)
