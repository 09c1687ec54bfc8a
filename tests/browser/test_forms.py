"""Forms at a person's pace: double clicks, a slow network, reloads, Back, and a phone."""

import time

import pytest
from playwright.sync_api import expect

from annotation import jobs
from annotation.actions import people, studies
from annotation.models import Gold, Job, Study, User
from frontend.navigation import MENU
from tests.support.browser import assert_accessible, shown_lease
from tests.support.loop import planned_study
from tests.support.studies import add_member

pytestmark = pytest.mark.django_db(transaction=True)

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def slowed(monkeypatch, module, name):
    act = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args, **kwargs: (act(*args, **kwargs), time.sleep(1))[0])


def test_join_pressed_twice_on_a_slow_network_and_back(study, live_server, new_page, monkeypatch):
    slowed(monkeypatch, people, "accept_invitation")
    page = new_page()
    page.goto(f"{live_server.url}/join/{people.invite(study, 'Newcomer').secret}/")
    page.evaluate("[0, 400].forEach((ms) => setTimeout(() => document.forms[0].requestSubmit(), ms))")
    shown_lease(page)
    page.go_back()
    shown_lease(page)
    assert User.objects.count() == 1


def test_create_study_acts_once_for_two_sendings_and_again_after_back(manager, visit, monkeypatch):
    slowed(monkeypatch, studies, "create_study")
    page = visit(manager, "/new/")
    for slug in ("verbs", "verbs-2"):
        page.get_by_label("Title").fill("Verbs")
        page.evaluate("[0, 400].forEach((ms) => setTimeout(() => document.forms[0].requestSubmit(), ms))")
        expect(page).to_have_url(f"/studies/{slug}/import/")
        page.go_back()
    assert Study.objects.count() == 3


def test_a_page_that_back_brings_unchanged_gets_a_new_id(manager, visit):
    page = visit(manager, "/new/")
    before = page.locator("[name=page_id]").input_value()
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    assert page.locator("[name=page_id]").input_value() not in ("", before)


def test_the_second_click_of_two_does_not_press_the_next_pages_button(manager, visit):
    page = visit(manager, "/studies/study/export/")
    # The page's clock stands still, so that two clicks are close together on any machine.
    page.clock.set_fixed_time(1000)
    button = page.get_by_role("button", name="Export")
    with page.expect_navigation():
        button.click()
    button.click()
    assert Job.objects.filter(kind="export").count() == 1
    page.clock.set_fixed_time(1001)
    with page.expect_navigation():
        button.click()
    assert Job.objects.filter(kind="export").count() == 2


def test_a_link_outlives_a_double_click_a_reload_and_back(manager, annotator, visit, new_page):
    page = visit(manager, "/studies/study/people/")
    page.get_by_label("Names").fill("Not yet sent")
    page.get_by_role("button", name="New link").dblclick()
    link = page.locator("[data-link]").inner_text()
    expect(page.get_by_label("Names")).to_have_value("Not yet sent")
    assert_accessible(page)
    page.reload()
    page.get_by_role("link", name="Items").click()
    page.go_back()
    expect(page.locator("[data-link]")).to_have_text(link)
    guest = new_page(**PHONE)
    assert guest.goto(link).status == 200
    assert_accessible(guest)


def test_a_form_gets_its_text_back_after_a_refusal_but_not_after_it_has_acted(manager, visit):
    page = visit(manager, "/studies/study/people/")
    page.get_by_label("Names").fill("Colleague")
    page.get_by_role("button", name="Make links").click()
    expect(page.locator("[data-link]")).to_be_visible()
    page.wait_for_load_state()
    expect(page.get_by_label("Names")).to_have_value("")
    own = page.get_by_role("row").filter(has_text=manager.name)
    own.get_by_role("combobox").select_option("expert")
    own.get_by_role("button", name="Set").click()
    expect(page.get_by_text("A study needs a manager")).to_be_visible()
    expect(own.get_by_role("combobox")).to_have_value("expert")


def test_a_job_that_ends_drops_neither_typed_text_nor_chosen_files(manager, visit):
    page = visit(manager, "/studies/study/models/")
    page.get_by_role("button", name="Train now").click()
    expect(page.locator("[data-job]")).to_be_visible()
    page.get_by_label("Retrain after").fill("77")
    jobs.run_due_jobs("training")
    expect(page.get_by_role("alert")).to_contain_text("final labels")
    expect(page.get_by_label("Retrain after")).to_have_value("77")

    jobs.enqueue("import", manager.study, {"names": ["first.conll"]})
    page.goto("/studies/study/import/")
    page.get_by_label("Files", exact=True).set_input_files(
        {"name": "b.conll", "mimeType": "text/plain", "buffer": b"x"}
    )
    Job.objects.filter(kind="import").update(state="failed", error="It went wrong.")
    page.get_by_role("link", name="Show the result").click()
    expect(page.get_by_text("It went wrong.")).to_be_visible()


def test_an_expert_goes_from_work_to_gold_on_a_phone_and_loses_no_explanation(visit):
    page = visit(add_member(planned_study(3, gold=3), "expert"), "/studies/study/", **PHONE)
    page.get_by_role("link", name="Gold").tap()
    fields = page.get_by_label("Explanation")
    fields.nth(0).fill("One")
    page.get_by_role("button", name="Ask the experts").tap()
    expect(page.get_by_text("3 items to answer")).to_be_visible()
    expect(fields.nth(0)).to_have_value("One")
    with page.expect_event("dialog") as warning:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.evaluate("setTimeout(() => location.assign('/'))")
    assert warning.value.type == "beforeunload"
    fields.nth(2).fill("Three")
    fields.nth(2).press("Enter")
    expect(page.get_by_text("2 explanations saved.")).to_be_attached()
    stored = list(Gold.objects.order_by("pk"))
    assert [stored[0].explanation, stored[2].explanation] == ["One", "Three"]
    assert page.url.endswith(f"#item-{stored[2].item_id}")
    assert_accessible(page)


@pytest.mark.parametrize("role", ["annotator", "inspector", "expert", "manager"])
def test_each_role_gets_from_the_work_page_to_its_menu_on_a_phone(visit, role):
    member = add_member(planned_study(3), role)
    studies.update_study(member.study, title="A study with a very long title indeed", paused=True)
    User.objects.update(username="a-username-that-is-much-too-long-for-a-phone")
    page = visit(member, "/studies/study/work/", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".crumb").bounding_box()["width"] > 44
    page.locator(".crumb" if role == "manager" else "a[href$='/inbox/']").tap()
    menu = page.get_by_role("navigation", name="Study").get_by_role("link")
    expect(menu).to_have_text(
        [entry.label for entry in MENU if role in entry.roles and not entry.needs_spans]
    )
