import csv
import io
import json

import pytest
from playwright.sync_api import expect

from annotation.actions.imports import ImportOptions, import_files
from qc.exports import export
from tests.shared import ROOT
from tests.support.browser import assert_accessible, press, shown_lease
from tests.support.studies import add_member, make_study

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def work_on(visit):
    def ready(study):
        page = visit(add_member(study), f"/studies/{study.slug}/work/")
        shown_lease(page)
        return page

    return ready


def exported_rows(study):
    out = io.StringIO()
    export(study, "csv", out)
    return list(csv.DictReader(io.StringIO(out.getvalue().removeprefix("\ufeff"))))


def exported(study):
    return {row["question"]: (row["value"], row["confidence"]) for row in exported_rows(study)}


def test_a_subevent_item_takes_ten_keys_and_fits_a_laptop(work_on):
    study = make_study(protocol="subevent")
    page = work_on(study)
    press(page, *"n5y4y334")
    assert page.evaluate("document.documentElement.scrollHeight") <= 768
    assert_accessible(page)
    press(page, "2", "Enter")
    assert exported(study) == {
        "natural_parts": ("0", "5"),
        "telic": ("1", "4"),
        "dynamic": ("1", "3"),
        "situation_duration_lbound": ("2", "2"),
        "situation_duration_ubound": ("3", "2"),
    }


def test_switching_branch_midway_drops_its_answers_and_confidences(work_on):
    study = make_study(protocol="subevent")
    page = work_on(study)
    press(page, *"n5y4y33", *["ArrowUp"] * 7, "y", "Enter")
    assert exported(study) == {}
    press(page, *"3n1w52", "Enter")
    assert exported(study) == {
        "natural_parts": ("1", "3"),
        "telic": ("1", "4"),
        "part_similarity": ("0", "1"),
        "avg_part_duration_lbound": ("4", "2"),
        "avg_part_duration_ubound": ("11", "2"),
    }


def test_an_event_pair_takes_five_keys_and_its_answers_are_read_back(work_on):
    study = make_study(protocol="event-event")
    page = work_on(study)
    press(page, *"y5y2")
    expect(page.locator(".finish .notice")).to_contain_text("same event")
    assert_accessible(page)
    press(page, "Enter")
    assert sorted(exported(study).values()) == [("1", "2"), ("1", "5")]


def test_awkward_text_shows_and_exports_unchanged(work_on, tmp_path):
    text = "😀 Cafe\u0301 שלום עולם [predicate: <script>alert(1)</script>] the [argument: cats], twice."
    plain = "😀 Cafe\u0301 שלום עולם <script>alert(1)</script> the cats, twice."
    (tmp_path / "items.tsv").write_text(f"id\tsentence\n1\t{text}\n", encoding="utf-8")
    study = import_files("study", [tmp_path / "items.tsv"], ImportOptions("event-entity")).study
    page = work_on(study)
    assert page.locator("#sentence").text_content() == plain
    assert page.locator("#sentence mark").all_text_contents() == ["<script>alert(1)</script>", "cats"]
    press(page, "y", "3", "Enter")
    [row] = exported_rows(study)
    assert (row["question"], row["value"], row["confidence"], row["sentence"]) == (
        "distributive",
        "1",
        "3",
        plain,
    )


@pytest.mark.parametrize(
    ("start", "index", "characters"),
    [("😀 a cat", 2, (4, 7)), ("a\r\nb cat", 2, (5, 8))],
    ids=["emoji", "CRLF"],
)
def test_a_clicked_word_keeps_its_place_after_a_reload_and_in_the_export(
    work_on, tmp_path, start, index, characters
):
    (tmp_path / "items.csv").write_bytes(f'text\r\n"{start} [ran] and [hid]"\r\n'.encode())
    study = import_files("study", [tmp_path / "items.csv"], ImportOptions("eder")).study
    page = work_on(study)
    press(page, "4", "a")
    page.locator(".tokens").get_by_role("button", name="cat").click()
    page.reload()
    shown_lease(page)
    expect(page.locator(".tokens [aria-pressed=true]")).to_have_text(["cat"])
    assert page.locator("#sentence mark").all_text_contents() == ["ran", "hid"]
    press(page, "Enter")

    out = io.StringIO()
    export(study, "jsonl", out)
    _, sentence, item, _ = map(json.loads, out.getvalue().splitlines())
    kept = item["judgements"][0]["answers"]["revision"]
    assert [(n, token) for n, token in enumerate(sentence["tokens"]) if n not in kept] == [(index, "cat")]
    assert sentence["source"]["text"][slice(*characters)] == "cat"


def test_a_protocol_file_is_previewed_and_its_mistake_is_placed(visit, manager):
    page = visit(manager, "/new/")
    page.get_by_label("Your own").check()
    good = (ROOT / "frontend/static/vendler/examples/factuality.toml").read_bytes()
    for content in (good.replace(b"kind =", b"kinds =", 1), good):
        page.get_by_label("Protocol file").set_input_files(
            {"name": "p.toml", "mimeType": "", "buffer": content}
        )
        with page.expect_popup() as popup:
            page.get_by_role("button", name="Preview").press("Enter")
        if content != good:
            expect(popup.value.get_by_role("alert")).to_contain_text("p.toml, line")
    popup.value.locator(".step button").first.click()
    expect(popup.value.locator(".step button").first).to_have_attribute("aria-pressed", "true")
