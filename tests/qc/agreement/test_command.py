import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotation.actions.studies import create_study
from annotation.formats.records import GoldRecord
from annotation.protocols import parse_protocol
from tests.shared import shared
from tests.support.agreement import answered_study, judged, two_good_and_a_contrary
from tests.support.formats import workbook
from tests.support.studies import INDEPENDENT, REQUIRED, add_items, make_study, sample_item

OWN = b"""
name = "mood"
title = "Mood"
[[questions]]
name = "strength"
kind = "ordinal"
prompt = "How strong?"
options = [{ value = "weak" }, { value = "middling" }, { value = "strong" }]
"""


def printed(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def agreement(*arguments):
    return json.loads(printed("agreement", *arguments, "--json"))


def exported(tmp_path, slug="study"):
    printed("export", slug, "--format", "csv", "-o", tmp_path / "answers.csv")
    return tmp_path / "answers.csv"


def intervals(result):
    keys = ("level", "alpha", "low", "high", "items", "reason")
    return {name: [question[key] for key in keys] for name, question in result["questions"].items()}


@pytest.mark.parametrize(
    ("protocol", "layer", "expected"),
    [
        (
            "subevent",
            "sentence/event_structure_natural_parts.zip",
            {
                "natural_parts": (0.1062, 3281),
                "telic": (0.2092, 3281),
                "dynamic": (0.0311, 2707),
                "part_similarity": (-0.0160, 574),
                "situation_duration_lbound": (0.0040, 2707),
                "situation_duration_ubound": (-0.0281, 2707),
                "avg_part_duration_lbound": (0.4263, 574),
                "avg_part_duration_ubound": (0.6058, 574),
            },
        ),
        ("event-entity", "sentence/event_structure_distributivity.zip", {"distributive": (0.1965, 1004)}),
        (
            "event-event",
            "document/event_structure_mereology.zip",
            {"pred1_contains_pred2": (0.1160, 4840), "pred2_contains_pred1": (0.0715, 4840)},
        ),
    ],
    ids=["subevent", "event-entity", "event-event"],
)
@pytest.mark.one_database
def test_the_released_dev_data_gives_the_known_alphas_as_study_and_export(
    db, tmp_path, protocol, layer, expected
):
    text = shared("ud-ewt-1.2/en-ud-dev.conllu")
    printed("import", "study", shared(f"uds/{layer}"), "--protocol", protocol, "--text", text)
    study, table = (agreement(source, "--bootstrap", 20) for source in ("study", exported(tmp_path)))
    assert {name: (round(q["alpha"], 4), q["items"]) for name, q in study["questions"].items()} == expected
    assert intervals(table) == intervals(study)
    for name in expected:
        assert table["questions"][name]["thresholds"] == study["questions"][name]["thresholds"]


def test_an_export_of_ordered_words_agrees_with_its_study(db, tmp_path):
    study = create_study("study", parse_protocol(OWN, "mood.toml"))
    pairs = [("weak", "middling"), ("strong", "strong"), ("middling", "strong"), ("weak", "weak")]
    judgements = [[judged("ann", {"strength": a}), judged("bob", {"strength": b})] for a, b in pairs]
    add_items(study, [sample_item(n, study.protocol, judgements=js) for n, js in enumerate(judgements)])
    assert intervals(agreement(exported(tmp_path))) == intervals(agreement("study"))
    assert agreement("study", "--level", "nominal")["questions"]["strength"]["alpha"] == pytest.approx(1 / 3)
    assert agreement("study")["questions"]["strength"]["alpha"] == pytest.approx(0.7083, abs=1e-4)


@pytest.mark.parametrize(("options", "raw"), [((), 0.5), (("--rework",), 1)])
def test_study_and_export_count_the_same_judgements(db, tmp_path, options, raw):
    history = [
        judged("ann", REQUIRED),
        judged("bob", REQUIRED, standing="superseded"),
        judged("bob", INDEPENDENT),
        judged("cy", INDEPENDENT, standing="excluded"),
        judged("ina", REQUIRED, level="inspection", role="inspector"),
        judged("bob", REQUIRED, level="rework", round=2),
    ]
    answered_study([history, [judged("ann", INDEPENDENT), judged("bob", INDEPENDENT)]], "eder")
    study, table = agreement("study", *options), agreement(exported(tmp_path), *options)
    assert intervals(study) == intervals(table)
    assert study["questions"]["relation"]["agreement"] == raw
    assert study["revisions"] == table["revisions"]
    assert study["revisions"]["revision"]["exact_match"] == 1


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_an_export_agrees_with_its_study_whatever_its_values_look_like(db, tmp_path, file_format):
    values = ["1.1", "1.10", "-", "None", "NA", "a;b", "b;a"]
    options = ", ".join(f'{{ value = "{value}" }}' for value in values)
    text = OWN.partition(b"options")[0] + f"options = [{options}]".encode()
    study = create_study("study", parse_protocol(text, "mood.toml"))
    judgements = [
        [
            judged("ann", {"strength": value}),
            judged("bob", {"strength": values[n - n % 2]}),
            judged("cy", {"strength": "NA"}, standing="excluded"),
        ]
        for n, value in enumerate(values)
    ]
    add_items(study, [sample_item(n, study.protocol, judgements=js) for n, js in enumerate(judgements)])
    printed("export", "study", "--format", file_format, "-o", path := tmp_path / f"answers.{file_format}")
    assert intervals(agreement(path)) == intervals(agreement("study"))
    assert agreement(path)["questions"]["strength"]["labels"] == values


def test_gold_answers_stand_in_for_an_expert_and_stay_out_of_alpha(db):
    study = make_study(0, "event-entity")
    add_items(
        study,
        [
            sample_item(n, "event-entity", judgements=js[:1], gold=GoldRecord({"distributive": n % 2}))
            for n, js in enumerate(two_good_and_a_contrary(4))
        ],
    )
    question = agreement("study")["questions"]["distributive"]
    assert (question["alpha"], question["reason"]) == (None, "No item has two answers.")
    assert [(p["annotator"], p["alpha"]) for p in question["experts"]["people"]] == [("ann", 1)]


def test_directed_mereology_asks_about_the_longer_event(db):
    def pair(annotator, second_contains):
        return judged(annotator, {"pred1_contains_pred2": 0, "pred2_contains_pred1": second_contains})

    study = answered_study([[pair("ann", 1), pair("bob", 0)]], "event-event")
    assert agreement("study")["mereology"]["mereology_directed"]["agreement"] == 1
    study.items.update(meta={"longer_event": 2})
    assert agreement("study")["mereology"]["mereology_directed"]["agreement"] == 0


def test_a_table_needs_no_database_and_can_be_written_out(tmp_path):
    table = tmp_path / "mine.csv"
    table.write_text("id;worker;value\n1;=a;lo\n1;b;mid\n2;=a;hi\n2;b;hi\n3;\x1b[2J;lo\n3;b;lo\n")
    columns = ("--column", "item=id", "--column", "annotator=worker")
    text = printed(
        "agreement", table, *columns, "--scale", "lo,mid,hi", "--level", "ordinal", "--all", "-o", tmp_path
    )
    assert "0.7778" in text
    assert "\x1b" not in text
    assert (tmp_path / "confusion.pdf").read_bytes().startswith(b"%PDF")
    with (tmp_path / "people.csv").open() as people:
        assert "'=a" in [row["annotator"] for row in csv.DictReader(people)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("codebook-codes.csv", 0.1667),
        ("label-sets.jsonl", 1),
        ("none-among-numbers.csv", 1),
        ("minus-is-a-label.csv", 0.6667),
        ("own-round-column.csv", 0.125),
        ("column-per-coder.csv", 0.4444),
    ],
)
def test_tables_from_other_tools_give_their_known_alphas(name, expected):
    assert round(agreement(shared(f"../cases/{name}"))["questions"]["value"]["alpha"], 4) == expected


@pytest.mark.parametrize("name", ["t.xlsx", "t.json", "t.csv"])
def test_a_table_may_be_a_workbook_an_array_or_in_another_encoding(tmp_path, name):
    rows = [("item", "Zoë", "Bob"), (1, "sí", "sí"), (2, "no", "no"), (3, "sí", "no"), (4, "-", "n/s")]
    content = {
        "t.xlsx": workbook(Answers=rows),
        "t.json": json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]]).encode(),
        "t.csv": "".join(";".join(map(str, row)) + "\n" for row in rows).encode("cp1252"),
    }
    (tmp_path / name).write_bytes(content[name])
    result = agreement(tmp_path / name, "--encoding", "cp1252", "--missing", "-", "--missing", "n/s")
    question = result["questions"]["value"]
    assert (question["alpha"], question["labels"]) == (pytest.approx(4 / 9), ["no", "sí"])


@pytest.mark.parametrize(("level", "cells"), [("masi", ("a;b", "a", "b")), ("ratio", ("0", "1", "3"))])
def test_every_table_and_plot_is_written_at_the_ratio_and_masi_levels(tmp_path, level, cells):
    x, y, z = cells
    (tmp_path / "t.csv").write_text(f"item,A,B,C\n1,{x},{x},{y}\n2,{y},{z},{x}\n3,{z},{z},{z}\n")
    arguments = (tmp_path / "t.csv", "--level", level)
    people = agreement(*arguments, "-o", tmp_path / "out")["questions"]["value"]["people"]
    assert (tmp_path / "out/confusion.svg").exists()
    without = agreement(*arguments, "--coders", "A,B")["questions"]["value"]["alpha"]
    assert next(p for p in people if p["annotator"] == "c")["alpha_without"] == pytest.approx(without)


def test_outside_labels_are_compared(db, tmp_path):
    answered_study([judgements[:2] for judgements in two_good_and_a_contrary()])
    (tmp_path / "labels.csv").write_text("item,label\n" + "".join(f"item-{n},{n % 2}\n" for n in range(13)))
    comparison = agreement("study", "--compare", tmp_path / "labels.csv")["comparison"]
    assert (comparison["micro_f1"], comparison["items"], comparison["unmatched"]) == (1, 12, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "no study called 'nowhere'"),
        (["nowhere.csv"], "nowhere.csv: there is no such file"),
        (["study", "--bootstrap", "-1"], "0 to 100,000"),
        (["study", "--seed", "-1"], "negative"),
        (["study", "--scale", "a,b"], "for tables"),
        (["study", "--level", "interval"], "needs numbers"),
        (["study", "--no-missing"], "--no-missing is for tables"),
        (["study", "--level", "ratio"], "needs numbers"),
        (["x.csv", "--column", "who"], "NAME=HEADER"),
    ],
)
def test_a_mistake_gives_one_message(study, arguments, message):
    with pytest.raises(CommandError, match=message):
        printed("agreement", *arguments)
