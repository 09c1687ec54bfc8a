"""The main job, from an empty site to a downloaded dataset, against the real server."""

import json
import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, press, shown_lease
from tests.support.corpus import CONLL, LABELS

KEYS = {
    "required argument": ["1"],
    "optional argument": ["2"],
    "condition": ["3"],
    "independent": ["4", "Enter"],
}


def upload(page, name, text):
    page.get_by_label("Files", exact=True).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    )
    page.get_by_role("button", name="Upload and preview").click()


def go(page, name):
    page.get_by_role("navigation", name="Study").get_by_role("link", name=name).click()
    expect(page).to_have_title(re.compile(name))


def test_a_manager_uploads_an_annotator_labels_by_keyboard_and_the_manager_downloads(site, new_page):
    site.serve()
    manager = new_page()
    manager.goto(site.run("account", "lead")["link"])
    manager.get_by_role("button", name="Continue").click()
    manager.get_by_role("link", name="New study").click()
    manager.get_by_label("Title").fill("Event pairs")
    assert_accessible(manager)
    manager.get_by_role("button", name="Create study").click()

    upload(manager, "bad.gold_conll", CONLL.replace("*) -", "* -", 1))
    expect(manager.locator("section .notice.bad")).to_contain_text("bracket")
    upload(manager, "dev.gold_conll", CONLL)
    manager.get_by_role("button", name="Add to the study").click()
    expect(manager.get_by_text("Added 4 items")).to_be_visible()
    assert_accessible(manager)

    go(manager, "Members")
    manager.get_by_label("Names").fill("First annotator")
    manager.get_by_role("button", name="Make links").click()
    link = manager.locator("[data-link]").inner_text()
    assert_accessible(manager)

    annotator = new_page()
    annotator.goto(link)
    expect(annotator.get_by_role("button", name="Join the study")).to_be_focused()
    annotator.keyboard.press("Enter")
    for _ in LABELS:
        shown_lease(annotator)
        press(annotator, *KEYS[LABELS[annotator.locator("#sentence .mark-1").inner_text()]])
    expect(annotator.get_by_text("All done for now")).to_be_visible()
    assert new_page().goto(link).status == 409

    go(manager, "Overview")
    expect(manager.get_by_role("row", name="dev 1 1 1 1 0 4")).to_be_visible()
    assert_accessible(manager)
    go(manager, "Items")
    assert_accessible(manager)
    go(manager, "Export")
    manager.get_by_role("button", name="Export").click()
    with manager.expect_download(timeout=60_000) as download:
        manager.get_by_role("link", name="Download").click()
    assert_accessible(manager)
    rows = json.loads(download.value.path().read_text())
    assert {row["label"]: row["refined Event 1"] for row in rows} == {
        "required argument": None,
        "optional argument": None,
        "condition": "the village will {V: move} its market",
        "independent": "The violinist {V: teaches} my daughter on Saturdays",
    }


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(transactional_db, manager, visit, settings):
    settings.MAX_UPLOAD_BYTES = 2**20
    page = visit(manager, "/studies/study/import/")
    upload(page, "large.gold_conll", " " * 2**21)
    expect(page.get_by_role("alert")).to_contain_text("the limit is 1 MB")
    assert not manager.study.jobs.filter(kind="preview").exists()
