"""Stored figures are current, or say that they are not."""

from dataclasses import replace

import pytest

from annotation import jobs, summaries
from annotation.actions import queue
from annotation.actions.studies import update_study
from annotation.versions import version
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, planned_study, work
from tests.support.studies import OPTIONAL, add_member, answer_next, make_study, signed_in

pytestmark = pytest.mark.django_db

STUDY = "/studies/study/"


@pytest.fixture
def outdated(monkeypatch):
    """The manager of a study that counts as large, and has changed since its figures were worked out."""
    study = make_study(3, replicas=3)
    annotators = [add_member(study) for _ in range(3)]
    manager = signed_in(add_member(study, "manager"))
    work(annotators[0])
    work(annotators[1], OPTIONAL)
    for page in ("", "agreement/", "quality/report/", "people/"):
        assert "data-outdated" not in manager.get(STUDY + page).text
    for name, recipe in summaries.recipes.items():
        monkeypatch.setitem(summaries.recipes, name, replace(recipe, quick_up_to=0))
    answer_next(annotators[2])
    manager.person = annotators[0].pk
    return manager


@pytest.mark.parametrize(
    "page",
    [
        "",
        "agreement/",
        "agreement/questions/relation/",
        "agreement/questions/relation/people/{}/",
        "quality/report/",
        "items/?show=tied",
    ],
)
def test_a_page_gives_the_age_of_outdated_figures(outdated, page):
    address = STUDY + page.format(outdated.person)
    assert "the study has changed since" in outdated.get(address).text
    jobs.run_due_jobs()
    assert "data-outdated" not in outdated.get(address).text


@pytest.mark.parametrize("file", ["agreement/alpha.csv", "quality/report.md", "quality/report.json"])
def test_an_outdated_file_must_be_asked_for_and_has_its_date_in_its_name(outdated, file):
    refusal = outdated.get(STUDY + file)
    assert (refusal.status_code, "Download the older figures" in refusal.text) == (409, True)
    older = outdated.get(f"{STUDY}{file}?outdated=1")
    assert "-as-of-" in older["Content-Disposition"]
    jobs.run_due_jobs()
    current = outdated.get(STUDY + file)
    assert "-as-of-" not in current["Content-Disposition"]
    assert current.content != older.content


def report_of(study):
    return summaries.figures(study, "report").data["markdown"]


def test_the_report_learns_that_the_plan_has_ended():
    team = make_team(1)
    work(team.annotator)
    work(team.inspectors[0], then_advance=False)
    assert "has not run to its end" in report_of(team.study)
    advance(team.study)
    assert "has not run to its end" not in report_of(team.study)


def test_a_candidate_who_never_came_does_not_keep_the_plan_from_ending():
    study = planned_study(1, gold=1, test_items=1, inspect=0)
    annotator, _ = add_member(study), add_member(study)
    advance(study)
    work(annotator)
    assert "has not run to its end" not in report_of(study)


def test_looking_for_work_and_an_idle_advance_outdate_nothing():
    team = make_team(2)
    before = version(team.study)
    queue.claim(team.annotator)
    advance(team.study)
    assert version(team.study) == before


def test_the_report_gives_the_annotations_that_items_have():
    study = make_study(2, replicas=5)
    assert "No item has one yet" in report_of(study)
    for count in (2, 2, 1):
        work(add_member(study), count=count)
    assert "2 items have been annotated, with 2 to 3 annotations each (2.5 on average)" in report_of(study)


def test_a_title_stays_text_in_the_report():
    study = make_study(1)
    update_study(study, title="*Pilot* [two](http://example.org)\n# <b>")
    page = signed_in(add_member(study, "manager")).get(f"{STUDY}quality/report/").text
    assert "<h1>Quality report: *Pilot* [two](http://example.org) # &lt;b&gt;</h1>" in page


def test_candidates_who_wait_for_their_ranking_outdate_nothing():
    study = planned_study(2, gold=2, plan="uds", test_items=2, places=5)
    ranked, _ = add_member(study), add_member(study)
    work(ranked)
    before = version(study)
    advance(study)
    assert version(study) == before


def test_an_answer_that_commits_after_a_later_one_changes_the_version():
    annotator = add_member(make_study(2))
    slow, _ = answer_next(annotator), answer_next(annotator)
    annotator.judgements.filter(pk=slow.pk).delete()
    before = version(annotator.study)
    slow.save(force_insert=True)
    assert version(annotator.study) != before
