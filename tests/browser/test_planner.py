import pytest
from playwright.sync_api import expect

from annotation import jobs
from annotation.models import Job, Study
from qc.loop.actions import planning
from qc.loop.simulation import planner
from tests.support.browser import assert_accessible
from tests.support.studies import add_member, make_study

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_manager_compares_plans_adopts_one_and_goes_back(visit, monkeypatch):
    monkeypatch.setattr(planner, "MODELLED", 20)
    page = visit(add_member(make_study(20, replicas=2), "manager"), "/studies/study/quality/")
    for role, pay in {"Annotator": "0.1", "Inspector": "0.15", "Expert": "0.5", "Manager": "0.3"}.items():
        page.get_by_label(role, exact=True).fill(pay)
    page.get_by_role("button", name="Compare plans").dblclick()
    expect(page.get_by_role("progressbar", name="Comparing plans")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Expert", exact=True)).to_have_value("0.5")
    jobs.run_due_jobs("bulk")
    own = page.get_by_role("row", name="own settings")
    expect(own).to_contain_text("In use")
    expect(page.locator("#planner svg")).to_be_in_viewport(ratio=0.9)
    assert Job.objects.filter(kind=planning.KIND).count() == 1
    assert_accessible(page)

    page.get_by_role("button", name="Adopt: Sequential inspection of 50%").dblclick()
    expect(page.get_by_text("Adopted: Sequential inspection of 50%.")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    own.get_by_role("button").click()
    expect(own).to_contain_text("In use")
    assert Study.objects.values_list("plan", "replicas").get() == ("none", 2)
