from playwright.sync_api import expect

from annotation import jobs
from tests.support.browser import assert_accessible
from tests.support.classifiers import pairs, study_of
from tests.support.studies import add_member


def test_a_manager_trains_a_model_and_sends_its_likely_mistakes_to_the_expert(visit, settings, tmp_path):
    settings.DATA = tmp_path
    study = study_of(pairs(60, wrong=[4, 9]))
    page = visit(add_member(study, "manager"), "/studies/study/models/")
    expect(page.get_by_role("heading", name="No model yet")).to_be_visible()
    page.get_by_role("button", name="Train now").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    jobs.run_due_jobs("training")
    expect(page.get_by_role("heading", name="Version 1: linear")).to_be_visible()
    page.wait_for_load_state()
    assert page.locator("img.plot").evaluate_all("all => all.map(one => one.naturalWidth > 0)") == [
        True,
        True,
    ]
    assert_accessible(page)

    page.get_by_role("link", name="Likely mistakes").click()
    page.wait_for_load_state()
    assert_accessible(page)
    page.get_by_label("Tick all on this page").check()
    page.get_by_role("button", name="Send to the expert").click()
    expect(page.get_by_text("Sent 2 items to the expert.")).to_be_visible()
    assert set(study.referrals.values_list("item__key", flat=True)) == {"pair-4", "pair-9"}
