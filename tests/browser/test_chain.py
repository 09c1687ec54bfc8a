"""From pasted text to its triggers, and on to the order of its events, with everybody on the pages."""

from playwright.sync_api import expect

from annotation import jobs
from annotation.models import Study
from qc.loop.actions.managing import change_plan, choose_plan
from qc.loop.scheduling.advance import advance
from tests.support.browser import assert_accessible, press
from tests.support.loop import BARE, work
from tests.support.marking import CREW, SPANS, marking_study, protocol_of, span
from tests.support.studies import add_member
from tests.support.transfer import Desk


def test_three_annotators_an_inspector_and_an_expert(visit, at_work, manager, settings, tmp_path):
    settings.DATA = tmp_path
    desk = visit(manager, "/new/")
    desk.get_by_label("Title").fill("Storm")
    desk.locator("[value=triggers]").check()
    desk.get_by_label("Or paste text").fill("Rain fell and the flood closed roads.")
    desk.get_by_label("Judgements per item").fill("3")
    desk.get_by_role("button", name="Create study").click()
    expect(desk.get_by_role("region", name="Preview")).to_contain_text("Reading")
    jobs.run_due_jobs()
    desk.get_by_role("button", name="Add to the study").click()
    expect(desk.get_by_text("Importing…")).to_be_visible()
    jobs.run_due_jobs()

    study = Study.objects.get(slug="storm")
    choose_plan(study, "eder")
    change_plan(study, **BARE | {"expert": 1, "gate": 0})
    annotators = [add_member(study) for _ in range(3)]
    inspector, expert = add_member(study, "inspector"), add_member(study, "expert")

    def mark(member, *words):
        advance(study)
        page = at_work(member)
        for word in words:
            page.locator("[data-word]", has_text=word).click()
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.keyboard.press("Enter")
        return page

    for member, words in zip(annotators, (["fell", "closed"], ["fell", "closed"], ["fell"]), strict=True):
        mark(member, *words)
    mark(inspector, "fell", "flood")
    page = mark(expert, "closed")
    page.get_by_role("checkbox", name="fell").first.check()
    page.get_by_role("checkbox", name="flood").check()
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Your ruling is saved.")
    advance(study)

    desk.goto("/studies/storm/agreement/")
    expect(desk.locator(".f1 tbody td").first).to_have_text("0.800")
    assert_accessible(desk)
    desk.get_by_role("link", name="Derive").click()
    desk.get_by_label("Title").fill("Order")
    desk.get_by_role("button", name="Derive the study").dblclick()
    expect(desk.get_by_text("Deriving…")).to_be_visible()
    jobs.run_due_jobs()
    expect(desk.get_by_text("Added 3 items")).to_be_visible()
    assert_accessible(desk)

    order = Study.objects.exclude(slug__in=["study", "storm"]).get()
    page = at_work(add_member(order))
    press(page, "1", "1", "1")
    expect(page.locator("#item")).to_be_hidden()
    items = Desk(tmp_path).lines(order, "item")
    assert [item["final"]["answers"] for item in items] == [{"order": "before"}] * 3
    assert [[link["offsets"] for link in item["meta"]["derived"]] for item in items] == [
        [[[5, 9]], [[18, 23]]],
        [[[5, 9]], [[24, 30]]],
        [[[18, 23]], [[24, 30]]],
    ]


def test_spans_are_reworked_and_audited(at_work, transactional_db):
    study = marking_study(protocol_of(SPANS), [CREW] * 2, plan="eder")
    change_plan(study, **BARE | {"inspect": 0.5, "expert": 1, "audit": 1, "audit_minimum": 1})
    team = [add_member(study, role) for role in ("annotator", "inspector", "expert", "manager")]
    advance(study)
    for member, word in zip(team, (4, 1, 1), strict=False):
        work(member, {"parts": [span("who", word)]})

    for member, level, word in ((team[0], "Rework", "crew"), (team[3], "Audit", "harbour")):
        page = at_work(member)
        expect(page.locator("#level")).to_have_text(level)
        expect(page.get_by_text("Lacks: Who")).to_have_count(2 if level == "Rework" else 0)
        page.locator("[data-word]", has_text=word).click()
        page.keyboard.press("Enter")
        expect(page.locator("#status")).to_contain_text(word)
        advance(study)
    given = study.judgements.filter(level__in=["rework", "audit"]).values_list("level", "answers")
    assert dict(given) == {"rework": {"parts": [span("who", 1)]}, "audit": {"parts": [span("who", 7)]}}
