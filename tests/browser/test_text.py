"""From text to items, on the pages."""

from playwright.sync_api import expect

from annotation import jobs
from annotation.models import Item
from tests.support.browser import assert_accessible
from tests.support.texts import PARSER, needs_parser


@needs_parser
def test_a_manager_pastes_text_looks_discards_and_then_agrees(visit, manager, settings, tmp_path):
    settings.DATA = tmp_path
    page = visit(manager, "/new/")
    page.get_by_label("Title").fill("News")
    page.locator("[value=subevent]").check()
    page.get_by_label("Or paste text").fill("Frost struck the orchards. Growers lit fires.")
    page.get_by_role("button", name="Create study").click()
    expect(page.locator(".errorlist")).to_contain_text("Choose a parser")
    expect(page.get_by_label("Parser")).to_be_focused()
    page.get_by_label("Parser").select_option(PARSER)
    page.get_by_role("button", name="Create study").press("Enter")
    preview = page.get_by_role("region", name="Preview")
    expect(preview).to_contain_text("Reading")
    jobs.run_due_jobs()
    expect(preview.locator(".words mark")).to_have_text(["struck", "lit"])
    assert_accessible(page)
    preview.get_by_role("button", name="Discard").click()
    expect(page.get_by_text("The files are discarded")).to_be_visible()

    files = [
        {"name": f"{n}.txt", "mimeType": "", "buffer": f"We counted {n} trees.".encode()} for n in range(7)
    ]
    page.get_by_label("Files", exact=True).set_input_files(files)
    page.get_by_label("Parser").select_option(PARSER)
    page.get_by_role("button", name="Upload and preview").click()
    expect(preview).to_contain_text("Reading")
    jobs.run_due_jobs()
    expect(preview).to_contain_text("7 documents")
    assert not Item.objects.filter(study__slug="news").exists()
    preview.get_by_role("button", name="Add to the study").dblclick()
    expect(page.get_by_text("Importing…")).to_be_visible()
    jobs.run_due_jobs()
    expect(page.get_by_text("Added 7 items")).to_be_visible()
