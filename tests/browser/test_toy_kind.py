"""A kind that is one Python file and one script works everywhere."""

import json
from pathlib import Path

import pytest
from django.core.management import call_command
from playwright.sync_api import expect
from qc.loop.advance import advance

from annotation.actions.studies import find_study
from annotation.records import StudyRecords
from qc.final_labels import settler
from qc.loop.actions.managing import change_plan
from qc.loop.reporting.report import report
from tests.support import toy_kind
from tests.support.browser import press, shown_lease
from tests.support.loop import BARE, decisions, work
from tests.support.studies import add_member

pytestmark = pytest.mark.django_db(transaction=True)

PROTOCOL = """name = "birds"
title = "Counting birds"
[[questions]]
name = "birds"
kind = "count"
prompt = "How many birds?"
"""
WORK = "/studies/study/work/"


def finals(slug):
    study = find_study(slug)
    records = StudyRecords(study).items(list(study.items.values_list("pk", flat=True))).values()
    return {record.key: settler(study)(record).answers for record in records}


def test_on_the_page_and_in_gold_inspection_agreement_export_and_import(visit, settings, tmp_path):
    settings.STATICFILES_DIRS = [Path(toy_kind.__file__).parent / "static"]
    (protocol := tmp_path / "birds.toml").write_text(PROTOCOL)
    (tmp_path / "gold.csv").write_text("text,birds\nThree crows sat there.,3\n")
    (tmp_path / "items.csv").write_text("text\nTwo gulls flew by.\nEight geese landed.\n")
    call_command("import", "study", tmp_path / "gold.csv", protocol=str(protocol), labels="gold", plan="eder")
    call_command("import", "study", tmp_path / "items.csv")
    study = find_study("study")
    change_plan(study, **BARE | {"test_items": 1, "expert": 1})
    annotator, inspector, expert, manager = (
        add_member(study, role) for role in ("annotator", "inspector", "expert", "manager")
    )
    advance(study)

    page = visit(annotator, WORK)
    expect(page.get_by_role("dialog", name="Guidelines")).to_be_visible()
    press(page, "Escape", "4")  # Within the tolerance of the gold's 3.
    assert decisions(annotator, "screening") == ["passed"]
    press(page, "2", "2")
    expect(page.locator("#idle")).to_be_visible()
    advance(study)

    work(inspector, [{"birds": 3}, {"birds": 8}].__getitem__)
    page = visit(expert, WORK)
    shown_lease(page)
    page.keyboard.press("6")
    expect(page.get_by_role("dialog").locator(".answers").first).to_have_text("6")
    page.keyboard.press("Enter")
    press(page)
    work(expert, {"birds": 5})
    assert decisions(annotator, "inspection") == ["rework"]
    assert sorted(answers["birds"] for answers in finals("study").values()) == [3, 5, 6]

    [row] = report(study)["alpha"]
    assert row["alpha"] == pytest.approx(1 - 3 * (1 + 36) / (2 * 1 + 2 * 36 + 25))
    for address in ("", "agreement/", "quality/gold/", f"items/{study.items.first().pk}/"):
        expect(visit(manager, f"/studies/study/{address}").locator("h1")).not_to_contain_text("error")
    assert "birds" in json.loads(call_command("agreement", "study", "--json"))["questions"]
    for name in ("jsonl", "csv", "xlsx"):
        call_command("export", "study", format=name, output=tmp_path / f"out.{name}")
        call_command("import", name, tmp_path / f"out.{name}", protocol=str(protocol))
        copied = sorted(map(str, find_study(name).judgements.values_list("level", "answers")))
        assert copied == sorted(map(str, study.judgements.values_list("level", "answers")))
    assert finals("jsonl") == finals("study")
