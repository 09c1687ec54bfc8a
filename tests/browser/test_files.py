"""Encodings, workbooks and copies, on the pages."""

import openpyxl
from playwright.sync_api import expect

from annotation import jobs
from annotation.actions.studies import edit_guidelines
from annotation.models import Study
from qc.agreement.actions import choose_aggregation
from tests.support.browser import assert_accessible
from tests.support.formats import workbook
from tests.support.studies import answer_next
from tests.support.transfer import Desk


def upload(page, name, content):
    page.get_by_label("Files", exact=True).set_input_files({"name": name, "mimeType": "", "buffer": content})
    with page.expect_navigation():
        page.get_by_role("button", name="Upload and preview").click()
    if (agree := finished(page).get_by_role("button", name="Add to the study")).count():
        with page.expect_navigation():
            agree.click()
    return finished(page)


def finished(page):
    jobs.run_due_jobs()
    page.reload()
    return page.locator("section.card").first


def test_a_manager_names_an_encoding_imports_a_workbook_and_exports_one(visit, manager):
    page = visit(manager, "/studies/study/import/")
    table = "text;relation\nI [hope] to [see] the café;optional argument\n".encode("cp1252")
    expect(upload(page, "a.csv", table)).to_contain_text("name its encoding")
    page.get_by_text("Side files and options").click()
    page.get_by_label("Files", exact=True).set_input_files({"name": "a.csv", "mimeType": "", "buffer": table})
    page.get_by_label("Encoding").fill("ansi-ish")
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.locator("form [role=alert]")).to_contain_text("is no text encoding")
    page.get_by_label("Encoding").fill("Windows-1252")
    assert_accessible(page)
    expect(upload(page, "a.csv", table)).to_contain_text("Added 1 item and 1 judgement")
    again = upload(page, "a.xlsx", workbook(Items=[["Text"], ["I [hope] to [see] the café"]]))
    expect(again).to_contain_text("the study already has every item")

    page.goto("/studies/study/export/")
    page.get_by_label("Excel").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        finished(page).get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "study-xlsx.xlsx"
    with download.value.path().open("rb") as file:
        assert "I hope to see the café" in list(openpyxl.load_workbook(file).active.values)[1]


def test_new_study_takes_an_export_and_refuses_a_cut_one(visit, manager, annotator, tmp_path):
    answer_next(annotator)
    edit_guidelines(manager.study, "# Read twice")
    choose_aggregation(manager.study, "ridit")
    desk = Desk(tmp_path)
    export = desk.export(manager.study, "jsonl")
    page = visit(manager, "/new/", viewport={"width": 375, "height": 700})
    page.get_by_label("Title").fill("The copy")
    page.get_by_label("Your own, or an export").check()
    page.get_by_label("Protocol file").set_input_files(desk.save("cut.jsonl", export.read_bytes()[:-60]))
    page.get_by_role("button", name="Create study").click()
    expect(page.get_by_text("cut.jsonl: the file is truncated")).to_be_visible()
    assert Study.objects.count() == 1

    page.get_by_label("Protocol file").set_input_files(export)
    with page.expect_popup() as popup:
        page.get_by_role("button", name="Preview").click()
    expect(popup.value.locator(".step button").first).to_be_visible()
    with page.expect_navigation():
        page.get_by_role("button", name="Create study").click()
    expect(finished(page)).to_contain_text("Added 3 items and 1 judgement")
    copy = Study.objects.get(slug="the-copy")
    assert (copy.aggregation, copy.current_guidelines().text) == ("ridit", "# Read twice")
    assert copy.protocol == manager.study.protocol
