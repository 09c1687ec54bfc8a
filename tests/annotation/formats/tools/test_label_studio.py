"""The file is an export of Label Studio 1.23.2: one annotation from its editor, and the rest by its API.

The texts and labels are model-made.
"""

import csv
import json
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import jobs
from annotation.actions.studies import create_study
from annotation.actions.uploads import accept_preview
from annotation.errors import InputError
from annotation.models import Job, Study
from tests.support.marking import span
from tests.support.studies import signed_in
from tests.support.transfer import items_of

EXPORT = Path(__file__).with_name("label-studio-1.23.2.json")


def task(text, *results, by=1, **data):
    return {"data": {"text": text, **data}, "annotations": [{"completed_by": by, "result": list(results)}]}


def result(kind, name="label", **value):
    return {"from_name": name, "to_name": "text", "type": kind, "value": value}


def marked(start, end, words, label="EVENT"):
    return result("labels", start=start, end=end, text=words, labels=[label])


def said(study):
    return [{j.annotator: j.answers for j in item.judgements} for item in items_of(study)]


def test_a_real_export_gives_its_questions_items_and_judgements(desk):
    imported = desk.load("s", EXPORT)
    kinds = {q.name: q.kind for q in imported.study.protocol.questions}
    assert kinds == {
        "events": "spans",
        "tone": "choice",
        "topics": "multi",
        "clarity": "ordinal",
        "note": "text",
    }
    first = items_of(imported.study)[0]
    assert (first.tokens[3], first.tokens[9], first.meta["columns"]) == (
        "launched",
        "rained",
        {"source": "wire"},
    )
    assert said(imported.study) == [
        {
            "user-1": {"events": [span("Event", 3), span("Event", 9)], "tone": "Good news"}
            | {"topics": ["Travel", "Weather"], "clarity": 4, "note": "Two events."},
            "user-2": {"events": [span("Event", 3), span("Time", 4, 5)], "tone": "Bad news"}
            | {"topics": ["Weather"], "clarity": 2},
        },
        {"user-1": {"events": [], "tone": "Bad news"}},
        {"user-2": {"events": [span("Event", 3, 4)], "topics": ["Sport"], "note": "=1+1\nRain, I think."}},
        {},
    ]
    for what, warning in zip(
        ("single spans", "relations", "cancelled"), imported.report.warnings, strict=True
    ):
        assert what in warning
    again = desk.load("s", EXPORT)
    assert (again.items, again.judgements) == (0, 0)


@pytest.mark.parametrize("format_name", ["jsonl", "csv", "xlsx"])
def test_each_kind_of_answer_comes_back_from_an_export(desk, format_name):
    study = desk.load("s", EXPORT).study
    create_study("copy", study.protocol)
    copy = desk.load("copy", desk.export(study, format_name, names=True)).study
    assert said(copy)[:3] == said(study)[:3]


def test_exports_give_the_characters_that_label_studio_counted(desk):
    study = desk.load("s", EXPORT).study
    offsets = desk.lines(study, "item")[0]["offsets"]
    assert offsets["judgements"] == [{"events": [[[7, 15]], [[35, 41]]]}, {"events": [[[7, 15]], [[16, 25]]]}]
    with desk.export(study, "csv").open(encoding="utf-8", newline="") as file:
        rows = [(r["offsets"], r["final_offsets"]) for r in csv.DictReader(file) if r["question"] == "events"]
    assert (rows[0][0], rows[2], rows[3]) == ("[[[7,15]],[[35,41]]]", ("[]", "[]"), ("[[[14,24]]]",) * 2)


@pytest.mark.parametrize(("start", "words"), [(2, "ran\\noff"), (3, "ran\noff")])
def test_the_quoted_words_tell_how_an_emoji_was_counted(desk, start, words):
    file = desk.save("a.json", json.dumps([task("😀 ran\noff", marked(start, start + 7, words))]))
    assert said(desk.load("s", file, protocol="triggers").study) == [
        {"user-1": {"events": [span("EVENT", 1, 2)]}}
    ]


def test_projects_on_the_same_texts_share_their_items_and_a_repeated_task_stays_one_of_its_own(desk):
    one = desk.save("a.json", json.dumps([task("Rain fell", marked(5, 9, "fell"))] * 2))
    other = desk.save(
        "b.json", json.dumps([task("Rain fell", marked(5, 7, "fe"), by={"email": "b@example.org"})])
    )
    assert said(desk.load("s", one, other).study) == [
        {"user-1": {"label": [span("EVENT", 1)]}},
        {"user-1": {"label": [span("EVENT", 1, 2)]}, "b@example.org": {"label": [span("EVENT", 1)]}},
    ]


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [
        (
            [task("Rain fell", marked(0, 4, "fell"))],
            {},
            "a.json, task 1: the text at 0 4 is 'Rain', not 'fell'",
        ),
        (
            [task("Rain", marked(0, 4, "Rain", "WET"))],
            {"protocol": "triggers"},
            "'WET' is none of the protocol's",
        ),
        ([task("Rain", result("rating", rating=2))], {"protocol": "triggers"}, "is the one for 'label'"),
        (
            [task("Rain", marked(0, 4, "Rain"))],
            {"columns": {"text": "body"}},
            "have no 'body'. They have: text",
        ),
        ([task("Rain")], {}, "no label to make a protocol from"),
        ([task("Rain\0", marked(0, 4, "Rain"))], {}, "NUL"),
        ([task("Rain\ud83d", marked(0, 4, "Rain"))], {}, "half of a character"),
        ([task("Rain", marked(0, 4, "Rain")), 7], {}, "no task of Label Studio's"),
    ],
)
def test_a_fault_is_named_and_stores_nothing(desk, tasks, options, message):
    with pytest.raises(InputError, match=message):
        desk.load("s", desk.save("a.json", json.dumps(tasks)), **options)
    assert not Study.objects.exists()


def test_a_new_study_on_the_page_takes_its_questions_from_the_files(manager):
    manager.user.may_create_studies = True
    manager.user.save()
    browser, form = (
        signed_in(manager),
        {"title": "News", "protocol": "implied", "replicas": 2, "plan": "none"},
    )
    assert "Choose the other tool" in browser.post("/new/", form).text
    assert (
        "no files of brat"
        in browser.post("/new/", form | {"corpus": SimpleUploadedFile("a.txt", b"Rain.")}).text
    )
    browser.post("/new/", form | {"corpus": SimpleUploadedFile("a.json", EXPORT.read_bytes())})
    jobs.run_due_jobs("bulk")
    study = Study.objects.get(slug="news")
    accept_preview(study.members.get(), Job.objects.get(kind="preview").pk)
    jobs.run_due_jobs("bulk")
    assert list(map(len, said(study))) == [2, 1, 1, 0]
