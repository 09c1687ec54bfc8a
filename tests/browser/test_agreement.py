from playwright.sync_api import expect

from tests.support.agreement import answered_study, two_good_and_a_contrary
from tests.support.browser import assert_accessible
from tests.support.studies import add_member


def test_a_manager_follows_a_low_alpha_to_the_person_behind_it(visit):
    study = answered_study(two_good_and_a_contrary())
    page = visit(add_member(study, "manager"), "/studies/study/agreement/")
    plot = page.get_by_role("img", name="Alpha by confidence")
    plot.scroll_into_view_if_needed()
    expect(plot).not_to_have_js_property("naturalWidth", 0)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Alpha by confidence as SVG").click()
    assert download.value.suggested_filename == "study-thresholds.svg"

    page.get_by_role("link", name="distributive", exact=True).click()
    page.get_by_role("link", name="cy", exact=True).click()
    expect(page.locator(".disputes .said.own")).to_have_count(4)
    assert_accessible(page)
