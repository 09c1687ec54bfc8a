import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from annotation import jobs
from annotation.models import Job, Lease
from qc.loop.actions.gold import ask_panel
from tests.support.browser import assert_accessible, press, shown_lease
from tests.support.loop import planned_study, work
from tests.support.studies import INDEPENDENT, add_member

pytestmark = pytest.mark.django_db(transaction=True)

WORK, QUALITY = "/studies/study/work/", "/studies/study/quality/"


def catch_up():
    """Run the jobs that the pages left, without their few seconds' delay."""
    for job in Job.objects.filter(state="queued"):
        Job.objects.filter(pk=job.pk).update(due=job.created)
    jobs.run_due_jobs()


def resume(page, level):
    catch_up()
    page.goto(WORK)
    expect(page.locator("#level")).to_have_text(level)
    shown_lease(page)


def test_from_screening_through_inspection_correction_rework_and_audit_to_the_export(visit):
    settings = {"inspect": 0.5, "expert": 1, "audit": 0.05, "audit_minimum": 1, "proposed_inspectors": 1}
    study = planned_study(4, gold=2, test_items=2, pass_mark=0.5, **settings)
    people = [
        add_member(study, role, name)
        for role, name in [
            ("annotator", "learner"),
            ("annotator", "best"),
            ("expert", "expert"),
            ("manager", "manager"),
        ]
    ]
    catch_up()
    annotator, inspector = (visit(member, WORK) for member in people[:2])

    # Screening: the guidelines come first, and a miss is explained afterwards.
    for page, keys in ((inspector, "11"), (annotator, "12")):
        expect(page.get_by_role("dialog", name="Guidelines")).to_be_visible()
        press(page, "Escape", *keys)
    expect(annotator.locator("#aside")).to_contain_text("Because the event needs it.")
    manager = visit(people[3], QUALITY)
    manager.get_by_role("button", name="Make best an inspector").click()
    expect(manager.get_by_text("best is now an inspector")).to_be_visible()
    annotator.keyboard.press("2")
    expect(annotator.locator("#alert")).to_contain_text("not the right answer")
    press(annotator, "1", *"2222")
    expect(annotator.locator("#idle")).to_be_visible()

    # The inspector gets one of two items wrong, and may compare only afterwards.
    resume(inspector, "Inspection")
    expect(inspector.get_by_role("button", name="Compare last")).to_be_hidden()
    press(inspector, "2", "4", "Enter")
    inspector.keyboard.press("c")
    expect(inspector.get_by_role("dialog")).to_contain_text("Annotator")
    inspector.keyboard.press("Enter")

    catch_up()
    expert = visit(people[2], WORK)
    for _ in range(2):
        inspected = Lease.objects.get(pk=shown_lease(expert)).item.judgements.get(level="inspection")
        if inspected.answers["relation"] != "independent":
            press(expert, "2")
            continue
        expert.keyboard.press("1")
        dialog = expert.get_by_role("dialog", name="Which answer is right?")
        expect(dialog.locator("h3")).to_contain_text(["You", "Annotator", "Inspector"])
        expect(dialog.locator("del")).to_have_text(["who", "baked", "bread"])
        assert_accessible(expert)
        expert.keyboard.press("e")
        expert.keyboard.type("Event 1 needs it.")
        expert.keyboard.press("Enter")
        expect(expert.locator("#status")).to_have_text("Your ruling is saved.")

    resume(annotator, "Rework")
    expect(annotator.locator("#aside")).to_contain_text("Event 1 needs it.")
    press(annotator, "1")
    inspector.goto(f"{QUALITY}inbox/")
    expect(inspector.locator(".reference")).to_contain_text("Event 1 needs it.")

    resume(manager, "Audit")
    press(manager, "2")
    catch_up()
    manager.goto(QUALITY)
    expect(manager.get_by_role("heading", name="Stage 1 Done")).to_be_visible()
    assert_accessible(manager)

    manager.goto("/studies/study/export/")
    manager.locator("[name=format][value=jsonl]").check()
    manager.get_by_role("button", name="Export").click()
    expect(manager.locator("[data-job]")).to_be_visible()
    catch_up()
    files = []
    for name in ("Download", "Quality report"):
        with manager.expect_download() as download:
            manager.get_by_role("link", name=name).last.click()
        files.append(Path(download.value.path()).read_text())
    rows = [json.loads(line) for line in files[0].splitlines()]
    settled = sorted(row["final"]["level"] for row in rows if row.get("final"))
    assert settled == ["annotation", "audit", "expert", "expert", "gold", "gold"]
    assert "| Rework | 1 | 1 | 0 |" in files[1]


def test_a_proposed_gold_answer_shows_its_cut(visit):
    study = planned_study(1)
    manager = add_member(study, "manager")
    ask_panel(study, 1)
    work(manager, INDEPENDENT)
    expect(visit(manager, f"{QUALITY}gold/").locator(".highlight del")).to_be_visible(timeout=1000)


def test_a_hasty_annotator_is_warned_disputes_and_wins_by_keyboard(visit):
    study = planned_study(5, inspect=0.2, too_fast=600)
    members = [add_member(study, role) for role in ("annotator", "inspector", "expert")]
    catch_up()
    annotator = visit(members[0], WORK)
    shown_lease(annotator)
    press(annotator, *"22222")
    expect(annotator.locator("#alert")).to_contain_text("very fast")
    catch_up()
    work(members[1])
    resume(annotator, "Rework")
    annotator.keyboard.press("d")
    annotator.get_by_role("textbox").fill("It gives a purpose.")
    annotator.keyboard.press("Enter")
    expect(annotator.locator("#status")).to_contain_text("Sent to the expert")

    catch_up()
    expert = visit(members[2], WORK)
    shown_lease(expert)
    expert.keyboard.press("1")
    expect(expert.get_by_role("dialog")).to_contain_text("It gives a purpose.")
    expert.keyboard.press("2")
    expert.keyboard.press("Enter")
    expect(expert.locator("#status")).to_have_text("Your ruling is saved.")
    annotator.get_by_role("link", name="Inbox").click()
    expect(annotator.get_by_text("Your answer stands")).to_be_visible()
    assert_accessible(annotator)
