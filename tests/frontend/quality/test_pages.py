import re

import pytest

from annotation import jobs
from annotation.actions import queue
from annotation.models import Gold, Member
from frontend.quality.forms import GROUPS, PlanForm
from qc.loop.actions.managing import change_plan
from qc.loop.models import Verdict, plan_of
from qc.loop.plan import Plan
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, planned_study, waiting, work
from tests.support.studies import OPTIONAL, REQUIRED, add_member, make_study, signed_in
from vendler.demo import quality

pytestmark = pytest.mark.django_db

QUALITY = "/studies/study/quality/"


def test_choosing_a_plan_leads_to_a_dashboard_that_says_what_is_missing():
    study = make_study()
    browser = signed_in(add_member(study, "manager"))
    assert "Use the EDeR plan" in browser.get(QUALITY).text
    page = browser.post(f"{QUALITY}plan/switch/", {"plan": "eder"}, follow=True).text
    for gap in ("needs 50 gold items", "Nobody is annotating", "no inspector", "no expert"):
        assert gap in page
    page = browser.post(f"{QUALITY}plan/switch/", {"plan": "uds"}, follow=True).text
    assert "needs 8 gold items" in page
    assert "several judgements an item, and the study asks for one" in page


def test_every_setting_is_on_the_form():
    assert {name for group in GROUPS.values() for name in group} == Plan.model_fields.keys() - {"version"}


def test_settings_are_typed_as_percentages_and_a_bad_one_changes_nothing():
    study = make_study(plan="eder")
    browser = signed_in(add_member(study, "manager"))
    typed = {
        field.name: field.initial for field in PlanForm(study, Plan()) if field.initial not in (None, False)
    }
    typed |= {"revision_tolerance": 0}
    for bad, cause in [
        ({"gate": "950"}, "100"),
        ({"release_dates": "1/3/27"}, "year-month-day"),
        ({"stages": 1, "release_dates": "2030-01-01 2030-01-02"}, "more release dates"),
    ]:
        reply = browser.post(f"{QUALITY}plan/", typed | bad)
        assert (reply.status_code, plan_of(study)) == (400, Plan())
        assert cause in reply.text
    browser.post(f"{QUALITY}plan/", typed | {"inspect": "12.5"})
    assert plan_of(study) == Plan(inspect=0.125)


def test_the_best_candidates_are_proposed_as_inspectors():
    study = planned_study(items=0, gold=2, test_items=2, pass_mark=0.5, proposed_inspectors=1)
    fair, best = add_member(study, name="Fair"), add_member(study, name="Best")
    work(fair, [OPTIONAL, REQUIRED].__getitem__, 2)
    work(best)
    browser = signed_in(add_member(study, "manager"))
    page = browser.get(QUALITY).text
    assert ("Make Best an inspector" in page, "Make Fair" in page) == (True, False)
    assert "Proposed as" not in browser.post(f"{QUALITY}people/{best.pk}/promote/", follow=True).text
    assert Member.objects.get(pk=best.pk).role == "inspector"


def test_the_dashboard_shows_who_waits_for_whom_and_each_persons_interval():
    team = make_team(4)
    work(team.annotator, OPTIONAL)
    browser = signed_in(team.manager)
    [wait] = browser.get(QUALITY).context["waits"]
    assert (wait.label, wait.count, wait.on, wait.held_up) == (
        "Inspection",
        4,
        team.inspectors,
        [team.annotator],
    )
    team.inspect()
    assert "0 of 4 · 0% to 60%" in browser.get(QUALITY).text


def test_a_removal_is_confirmed_and_reversed_by_this_studys_managers_only():
    team = make_team(5, inspect=0, audit=1)
    work(team.annotator)
    work(team.manager, OPTIONAL)
    path = f"audits/{Verdict.objects.get().pk}"
    stranger = signed_in(add_member(make_study(slug="other"), "manager"))
    assert stranger.post(f"/studies/other/quality/{path}/remove/").status_code == 404
    assert signed_in(team.expert).post(f"{QUALITY}{path}/remove/").status_code == 403
    for decision, requeued in (("remove", 5), ("reverse", 0)):
        signed_in(team.manager).post(f"{QUALITY}{path}/{decision}/")
        jobs.run_due_jobs()
        assert waiting(team.study, "annotation") == requeued


def test_failed_audits_make_one_proposal_and_the_rest_of_the_page_agrees_with_it():
    study = planned_study(6, gold=1, test_items=1, inspect=0.5, lot_size=2, audit=1, strict_audit=True)
    ben, inspector = add_member(study, name="Ben"), add_member(study, "inspector")
    manager = add_member(study, "manager")
    advance(study)
    work(ben)
    browser = signed_in(manager)
    assert "Make Ben an inspector" in browser.get(QUALITY).text
    work(inspector)
    work(manager, [OPTIONAL, OPTIONAL, REQUIRED].__getitem__)
    page = browser.get(QUALITY).text
    assert (page.count("Remove Ben?"), page.count("agreed in all")) == (1, 1)
    assert "1 of 3 audited answers" in page
    assert ("Removal proposed" in page, "Make Ben" in page) == (True, False)
    browser.post(re.search(r'formaction="([^"]+/keep/)"', page)[1])
    advance(study)
    page = browser.get(QUALITY).text
    assert ("Kept after a failed audit" in page, "Passed the gate" in page) == (True, False)


def test_rework_earns_no_green_badge_and_an_ended_plan_proposes_no_inspector():
    team = make_team(1, gold=1, test_items=1)
    work(team.annotator, [REQUIRED, OPTIONAL].__getitem__)
    team.inspect()
    work(team.annotator)
    page = signed_in(team.manager).get(QUALITY).text
    assert "has run to its end" in page
    assert "Proposed as inspectors" not in page
    assert ("Passed after rework" in page, "Passed the gate" in page) == (True, False)


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({}, "differs by one word"),
        ({"revision_tolerance": 2}, "differs by more than 2 words"),
        ({"compare_revisions": False}, "Revisions are not compared"),
    ],
)
def test_the_manager_is_told_how_revisions_are_marked(settings, rule):
    browser = signed_in(add_member(planned_study(0, test_items=5, **settings), "manager"))
    assert [rule in browser.get(f"{QUALITY}{page}/").text for page in ("gold", "plan")] == [True, True]


def test_an_expert_makes_explains_and_removes_gold():
    study = planned_study(3)
    expert = add_member(study, "expert")
    browser = signed_in(expert)
    browser.post(f"{QUALITY}gold/ask/", {"count": 1})
    [judgement] = work(expert)
    assert "The experts agree on 1" in browser.get(f"{QUALITY}gold/").text
    browser.post(f"{QUALITY}gold/make/", {"item": [judgement.item_id, "x"]})
    page = browser.post(f"{QUALITY}gold/{judgement.item_id}/", {"explanation": "<b>Needed"}, follow=True)
    assert "&lt;b&gt;Needed" in page.text
    browser.post(f"{QUALITY}gold/{judgement.item_id}/", {"remove": ""})
    assert not Gold.objects.exists()


def test_ties_can_be_sent_to_the_expert_without_a_plan():
    study = make_study(2, replicas=2)
    work(add_member(study))
    work(add_member(study), [REQUIRED, OPTIONAL].__getitem__)
    expert = add_member(study, "expert")
    page = signed_in(add_member(study, "manager")).post(f"{QUALITY}ties/send/", follow=True)
    assert len(page.context["rows"]) == 1
    assert queue.claim(expert).slot.level == "adjudication"


def test_a_search_goes_through_a_large_study_window_by_window_but_finds_a_key_at_once(monkeypatch):
    monkeypatch.setattr("frontend.studies.search.WINDOW", 2)
    study = make_study(4)
    browser, path = signed_in(add_member(study, "manager")), "/studies/study/items/"
    first = browser.get(path, {"q": "shop 3"})
    assert (first.context["rows"], "Search further" in first.text) == ([], True)
    for query in ({"q": "shop 3", "after": first.context["further"]}, {"q": "item-3"}):
        page = browser.get(path, query)
        assert [row["item"].key for row in page.context["rows"]] == ["item-3"]
        assert "Search further" not in page.text


def test_feedback_is_new_until_its_reader_reports_it_shown():
    team = make_team(1)
    change_plan(team.study, gate=0)
    team.annotate_and_inspect(OPTIONAL)
    browser = signed_in(team.annotator)
    path = f"{QUALITY}inbox/"
    shown = {"shown": [*browser.get(path).context["unread"], "x", "9" * 30]}
    signed_in(team.manager).post(path, shown)
    assert browser.get(path).context["letters"][0]["new"]
    assert browser.post(path, shown).status_code == 204
    assert not browser.get(path).context["letters"][0]["new"]


def test_every_role_has_something_waiting_in_the_demo():
    quality.prepare("study")
    people = {role: Member.objects.get(name=f"demo {role}") for role in ("annotator", "inspector", "expert")}
    levels = {role: queue.claim(member).slot.level for role, member in people.items()}
    assert (levels["annotator"], levels["inspector"]) == ("rework", "inspection")
    assert levels["expert"] in ("expert", "adjudication")
    assert (
        "Remove simulated annotator 1?"
        in signed_in(Member.objects.get(name="demo manager")).get(QUALITY).text
    )
