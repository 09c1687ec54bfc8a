from playwright.sync_api import expect

from annotation import jobs
from qc.agreement import uploads
from tests.support.browser import assert_accessible
from tests.support.studies import add_member, make_study


def choose(page, content):
    file = {"name": "pilot.csv", "mimeType": "text/csv", "buffer": content}
    page.get_by_label("Table", exact=True).set_input_files(file)


def test_an_annotator_measures_a_table_and_corrects_how_it_is_read(visit, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_BYTES", 1000)
    page = visit(add_member(make_study()), "/")
    page.get_by_role("link", name="Compute its agreement").click()
    page.wait_for_load_state()
    assert_accessible(page)
    choose(page, b"x" * 1001)
    assert "MB at most" in page.get_by_label("Table", exact=True).evaluate("input => input.validationMessage")
    choose(page, b"item,Ann,Bob\n1,1,1\n2,2,2\n3,1,2\n4,-99,1\n")
    page.get_by_role("button", name="Compute agreement").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    jobs.run_due_jobs()
    expect(page.get_by_text("Counted as answers: '-99'")).to_be_visible()

    page.get_by_text("Read this table with other options").click()
    page.get_by_label("Marks for no answer").fill("-99")
    page.get_by_role("button", name="Compute again").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    jobs.run_due_jobs()
    expect(page.locator(".alphas")).to_contain_text("0.444")
    plot = page.get_by_role("img", name="Which answers are confused")
    plot.scroll_into_view_if_needed()
    expect(plot).not_to_have_js_property("naturalWidth", 0)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Krippendorff's alpha as CSV").click()
    assert download.value.suggested_filename == "pilot-alpha.csv"
