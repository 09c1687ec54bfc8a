import pytest
from django.utils import timezone
from playwright.sync_api import expect

from annotation import jobs
from annotation.models import Level, Slot
from learning.prelabelling import actions
from learning.prelabelling.models import SILENCE, Run
from learning.prelabelling.options import Options
from tests.support.browser import PHONE, assert_accessible
from tests.support.model_server import GOOD, KEY, says
from tests.support.studies import add_member, make_study, signed_in

PAGE = "/studies/study/models/prelabel/"
PREVIEW = f"{PAGE}preview/?model=m&examples=0&temperature=0&concurrency=4&timeout=60&retries=4"


def test_a_manager_previews_tries_ten_and_cancels_the_rest(visit, server):
    manager = add_member(make_study(14, "triggers"), "manager")
    server.reply = lambda request: says("<b>No</b>" if request is server.requests[0] else {"events": []})
    page = visit(manager, "/studies/study/models/", **PHONE)
    page.get_by_role("link", name="Ask a language model").click()
    page.get_by_label("Model", exact=True).fill("small/model")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("main")).to_contain_text(f"go to {server.host}")
    expect(page.locator(".prompt").last).to_contain_text('0:"The" 1:"cook"')
    assert KEY not in page.content()
    assert not server.requests

    page.get_by_role("button", name="Try 10 items first").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    jobs.run_due_jobs("training")
    expect(page.locator(".tiles")).to_contain_text("9 judgements 1 failed 5 items left")
    expect(page.locator(".reply")).to_have_text("<b>No</b>")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert_accessible(page)

    page.get_by_role("link", name="Preview the rest").click()
    page.get_by_role("button", name="Ask about all 5 items").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("h1")).to_contain_text("Cancelled")
    jobs.run_due_jobs("training")
    assert len(server.requests) == 10


def test_with_no_server_the_prompt_is_shown_and_nothing_can_start(manager):
    client = signed_in(manager)
    assert PAGE in client.get("/studies/study/models/").text
    text = client.get(PREVIEW).text
    assert "No model server is set" in text
    assert "The prompt" in text
    assert "Ask about" not in text
    assert client.post(PREVIEW).status_code == 409
    assert not Run.objects.exists()


@pytest.mark.parametrize(("more", "message"), [("&examples=2", "too few gold"), ("&timeout=0", "0.1")])
def test_a_bad_choice_comes_back_with_the_form(manager, more, message):
    reply = signed_in(manager).get(PREVIEW + more)
    assert reply.status_code == 400
    assert message in reply.text


def test_a_changed_prompt_starts_only_with_the_tick(manager, server):
    actions.run_now(manager.study, Options("m", limit=1, temperature=1))
    client = signed_in(manager)
    assert "the temperature was 1" in client.get(PREVIEW).text
    assert client.post(PREVIEW).status_code == 409
    assert client.post(PREVIEW, {"allow_change": "on"}).status_code == 302


def test_answers_are_held_back_from_a_manager_who_may_check_the_item_blind(manager, server):
    study = manager.study
    server.reply = lambda request: says({"relation": "condition", "telltale": 1}) if request.number else GOOD
    address = f"{PAGE}{actions.run_now(study, Options('m')).pk}/"
    client = signed_in(manager)

    def shown():
        text = client.get(address).text.partition("How it was asked")[0]
        return "telltale" in text, "Required argument" in text, "Failed the checks: 2" in text

    assert shown() == (True, True, True)
    Slot.objects.update(level=Level.AUDIT, reserved_for=manager)
    assert shown() == (False, False, True)


def test_a_killed_commands_run_shows_as_interrupted_and_can_be_carried_on(manager, server):
    run = actions.run_now(manager.study, Options("m", limit=1))
    Run.objects.update(state="running", heartbeat=timezone.now() - SILENCE)
    client = signed_in(manager)
    assert "Interrupted" in client.get(f"{PAGE}{run.pk}/").text
    assert client.post(PREVIEW).status_code == 302
