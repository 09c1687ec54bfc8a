"""Exports that come back: into a new study, into their own, or twice."""

import csv
import json
from typing import get_args

import pytest

from annotation.actions.studies import create_study, edit_guidelines
from annotation.errors import InputError
from annotation.formats.jsonl_schema import Aggregation
from annotation.formats.records import FlagRecord, JudgementRecord
from annotation.importing import preparing
from annotation.models import Gold
from annotation.protocols import load_protocol
from qc.agreement.actions import choose_aggregation
from qc.weighing import METHODS
from tests.support.formats import BAKER, conll
from tests.support.studies import (
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    answer_next,
    make_study,
    row_counts,
    sample_item,
)
from tests.support.transfer import Desk

pytestmark = pytest.mark.django_db

SHORT = {"natural_parts": 0, "telic": 1, "dynamic": 1, "situation_duration": [2, 3]}


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def story(desk, slug, *verbs):
    rows = [("tale", f"She [{verb}].") for verb in verbs]
    return desk.load(slug, desk.table("document text", rows), protocol="subevent")


def places(desk, study):
    return [(sentence["position"], sentence["tokens"][1]) for sentence in desk.lines(study, "sentence")]


@pytest.mark.parametrize("portion", [2, 6000])
def test_a_tables_document_keeps_its_order_through_later_tables_and_a_copy(desk, monkeypatch, portion):
    monkeypatch.setattr(preparing, "ROWS_A_TRANSACTION", portion)
    study = story(desk, "first", "woke", "ate", "woke", "left").study
    assert story(desk, "first", "ran", "ate", "hid").items == 2
    copy = desk.load("copy", desk.export(study, "jsonl")).study
    assert story(desk, "copy", "hid", "woke").items == 0
    assert (
        places(desk, study) == places(desk, copy) == list(enumerate(["woke", "ate", "left", "ran", "hid"], 1))
    )


def test_an_export_with_hashes_for_positions_opens_and_knows_its_table(desk):
    text = desk.export(story(desk, "first", "woke", "ate").study, "jsonl").read_text()
    old = text.replace('"position":1,', '"position":1987654321,').replace(
        '"position":2,', '"position":2900000001,'
    )
    copy = desk.load("copy", desk.save("old.jsonl", old)).study
    assert story(desk, "copy", "woke", "ate", "left").items == 1
    assert [verb for _, verb in places(desk, copy)] == ["woke", "ate", "left"]


def test_an_export_opens_whatever_the_length_of_its_names_and_lines(desk):
    item = sample_item(0)
    item.sentences[0].document, item.meta["columns"] = "d" * 500, {"note": "x" * 5_000_000}
    add_items(study := make_study(0), [item])
    assert desk.load("copy", desk.export(study, "jsonl")).items == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_copy_keeps_the_aggregation_method_and_every_version_of_the_guidelines(desk, study, method):
    assert get_args(Aggregation) == tuple(METHODS)
    choose_aggregation(study, method)
    edit_guidelines(study, "# Second")
    edit_guidelines(study, "")
    copy = desk.load("copy", desk.export(study, "jsonl")).study
    copy.refresh_from_db()
    assert (copy.aggregation, copy.guidelines_version) == (method, 3)
    versions = [list(s.guidelines.order_by("version").values_list("version", "text")) for s in (study, copy)]
    assert versions[0] == versions[1]


def test_an_unknown_aggregation_method_is_refused(desk, study):
    path = desk.save("a.jsonl", desk.export(study, "jsonl").read_text().replace('"majority"', '"dice"'))
    before = row_counts()
    with pytest.raises(InputError, match=r"line 1: study\.aggregation: .*'dice'"):
        desk.load("copy", path)
    assert row_counts() == before


def test_an_empty_study_says_that_it_keeps_its_own_guidelines(desk, study):
    edit_guidelines(study, "# Ours")
    create_study("empty", load_protocol("eder"))
    [warning] = desk.load("empty", desk.export(study, "jsonl")).report.warnings
    assert "keeps its own guidelines" in warning


@pytest.fixture
def labelled(desk):
    study = desk.load("first", desk.save("a.gold_conll", conll(BAKER, BAKER))).study
    member = add_member(study)
    for _ in range(study.item_count()):
        answer_next(member)
    return study


def test_an_eder_export_adds_nothing_to_its_own_study_and_says_why(desk, labelled):
    before = desk.export(labelled, "jsonl").read_text()
    result = desk.load("first", desk.export(labelled, "eder")).as_json()
    assert desk.export(labelled, "jsonl").read_text() == before
    assert "final labels were left out" in result["warnings"][-2]
    assert "the study already has every item" in result["warnings"][-1]


def test_an_eder_export_labels_the_same_corpus_elsewhere_or_makes_gold(desk, labelled):
    path, count = desk.export(labelled, "eder"), labelled.item_count()
    desk.load("other", desk.folder / "a.gold_conll")
    imported = desk.load("other", path)
    assert (imported.items, imported.judgements) == (0, count)
    assert (desk.load("first", path, labels="gold").items, Gold.objects.count()) == (0, count)
    with pytest.raises(InputError, match="both in an eder export and in another of these files"):
        desk.load("third", path, desk.export(labelled, "jsonl"))


def test_an_eder_export_that_was_stored_under_the_keys_of_its_content_is_known(desk, labelled):
    path = desk.export(labelled, "eder")
    rows = [row | {"item": None} for row in json.loads(path.read_text())]
    assert desk.load("other", desk.save("bare.json", json.dumps(rows))).items == len(rows)
    assert desk.load("other", path).items == 0


@pytest.mark.parametrize(("slug", "added"), [("first", 1), ("new", 2)])
def test_an_eder_row_with_other_words_is_a_new_item_despite_its_key(desk, labelled, slug, added):
    row = json.dumps(json.loads(desk.export(labelled, "eder").read_text())[0])
    assert desk.load(slug, desk.save("a.json", f"[{row}, {row.replace('bread', 'buns')}]")).items == added


@pytest.fixture
def crowded():
    """Three people whose judgements one import stored at one moment, two of whom agree."""
    labels = [JudgementRecord(*pair) for pair in (("Ann", REQUIRED), ("Bo", REQUIRED), ("Cy", OPTIONAL))]
    study = make_study(0, replicas=5)
    add_items(study, [sample_item(n, judgements=labels, flags=[FlagRecord("Bo", "Odd")]) for n in range(2)])
    return study


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("second", ["jsonl", "csv"])
@pytest.mark.parametrize("named_first", [False, True])
def test_the_named_and_the_pseudonymous_export_are_one(desk, crowded, named_first, second, together):
    paths = [
        desk.export(crowded, "jsonl", names=named_first),
        desk.export(crowded, second, names=not named_first),
    ]
    for files in [paths] if together else [paths[:1], paths[1:]]:
        imported = desk.load("copy", *files)
    copy = imported.study
    assert (copy.judgements.count(), copy.members.count(), copy.flags.count()) == (6, 3, 2)
    assert dict(imported.as_json()["counts"])["Judgements already in the study"] == 6


def test_a_later_export_under_other_names_adds_new_people_but_never_splits_one(desk, crowded):
    copy = desk.load("copy", desk.export(crowded, "jsonl", names=True)).study
    answer_next(add_member(crowded))
    assert desk.load("copy", desk.export(crowded, "jsonl")).judgements == 1
    add_items(crowded, [sample_item(2, judgements=[JudgementRecord("Ann", REQUIRED)])])
    path, before = desk.export(crowded, "jsonl"), row_counts()
    with pytest.raises(InputError, match="one person would count as two"):
        desk.load("copy", path)
    assert row_counts() == before
    assert desk.load("copy", desk.export(crowded, "jsonl", names=True)).judgements == 1
    assert copy.members.count() == 4


def test_other_people_who_agree_are_no_repeats(desk, crowded):
    other = make_study(0, slug="other")
    add_items(other, [sample_item(0, judgements=[JudgementRecord("Di", REQUIRED)])])
    assert desk.load(crowded.slug, desk.export(other, "jsonl")).judgements == 1


def test_an_inspection_that_comes_back_without_its_level_is_known(study):
    for level, added in (("inspection", 1), ("annotation", 0)):
        item = sample_item(0, judgements=[JudgementRecord("Ann", REQUIRED, level=level)])
        assert add_items(study, [item]).judgements == added


def test_an_import_that_adds_nothing_says_why(desk):
    assert story(desk, "s", "woke").as_json()["warnings"] == []
    again = story(desk, "s", "woke").as_json()
    assert again["warnings"] == [
        "No item or judgement was added: the study already has every item of these files."
    ]
    assert again["counts"] == [("Items already in the study", 1)]
    [why] = desk.load("t", desk.save("a.conll", conll("Hello UH"))).as_json()["warnings"]
    assert "the files hold none" in why


def test_a_sorted_csv_export_imports_and_one_without_layouts_is_refused(desk, crowded):
    header, *rows = csv.reader(desk.export(crowded, "csv", names=True).read_text().splitlines())
    from_r = [[cell or "NA" for cell in row] for row in rows]
    path = desk.table(" ".join(header), sorted(from_r, key=lambda row: row[1], reverse=True))
    assert desk.load("copy", path, protocol="eder").judgements == 6
    with pytest.raises(InputError, match="line 2: the protocol has no question 'relation'"):
        desk.load("other", path, protocol="subevent")
    with pytest.raises(InputError, match="line 2: no row of the item 'item-0' has a layout"):
        desk.load("other", desk.table(" ".join(header[:-1]), [row[:-1] for row in rows]), protocol="eder")


def test_a_csv_export_is_a_plain_table_when_its_columns_are_named(desk):
    study = make_study(2, "subevent")
    answer_next(add_member(study), SHORT, dict.fromkeys(SHORT, 3))
    path = desk.export(study, "csv")
    assert (
        desk.load("verbs", path, protocol="subevent", labels="ignore", columns={"predicate": "marked"}).items
        == 1
    )


NAMESAKE = """
name = "eder"
title = "Ours"
marks = [{{name = "{mark}", label = "One", extent = "event1"}}, {{name = "predicate2", label = "Two"}}]
[[questions]]
name = "{question}"
kind = "choice"
prompt = "?"
options = [{{value = "a"}}, {{value = "b"}}]
"""


@pytest.mark.parametrize(
    ("mark", "question", "labels", "message"),
    [
        ("predicate1", "tone", "judgements", "no question 'relation'"),
        ("predicate1", "tone", "gold", "no question 'relation'"),
        ("predicate1", "relation", "judgements", "'required argument' is no answer to 'relation'"),
        ("verb", "tone", "ignore", "no mark 'verb'"),
    ],
)
def test_a_namesake_of_a_builtin_protocol_takes_only_what_it_asks(
    desk, labelled, mark, question, labels, message
):
    protocol = str(desk.save("own.toml", NAMESAKE.format(mark=mark, question=question)))
    path, before = desk.export(labelled, "eder"), row_counts()
    with pytest.raises(InputError, match=message):
        desk.load("own", path, protocol=protocol, labels=labels)
    assert row_counts() == before


@pytest.mark.parametrize("format_name", ["eder", "jsonl"])
def test_a_namesake_takes_the_items_without_their_labels(desk, labelled, format_name):
    protocol = str(desk.save("own.toml", NAMESAKE.format(mark="predicate1", question="tone")))
    imported = desk.load("own", desk.export(labelled, format_name), protocol=protocol, labels="ignore")
    assert imported.items == labelled.item_count()
    with pytest.raises(InputError, match="protocol lacks EDeR's marks"):
        desk.export(imported.study, "eder")


TONE = """
name = "tone"
title = "Tone"
questions = [{name = "good", kind = "binary", prompt = "Is it good?"}]
"""


def test_a_csv_export_without_layouts_gives_the_sentences_of_a_protocol_without_marks(desk):
    protocol = str(desk.save("tone.toml", TONE))
    study = desk.load("first", desk.table("text good", [("Fine.", 1), ("Dull.", 0)]), protocol=protocol).study
    header, *rows = csv.reader(desk.export(study, "csv").read_text().splitlines())
    old = desk.table(" ".join(header[:-1]), [row[:-1] for row in rows])
    imported = desk.load("copy", old, protocol=protocol)
    assert (imported.items, imported.judgements) == (2, 0)
    assert "only its sentences were read" in imported.report.warnings[0]


@pytest.mark.parametrize("second", ["jsonl", "csv"])
def test_judgements_do_not_join_the_final_label_that_was_made_from_them(desk, labelled, second):
    copy = desk.load("copy", desk.export(labelled, "eder")).study
    path, before = desk.export(labelled, second), row_counts()
    with pytest.raises(InputError, match="final label from an eder export"):
        desk.load("copy", path)
    assert row_counts() == before
    assert desk.load("copy", desk.export(copy, second)).judgements == 0


def test_a_released_label_that_comes_as_a_final_label_and_as_a_judgement_is_one(desk, labelled):
    rows = [row | {"item": None} for row in json.loads(desk.export(labelled, "eder").read_text())]
    release = desk.load("release", desk.save("dev.json", json.dumps(rows))).study
    desk.load("copy", desk.export(release, "eder"))
    assert desk.load("copy", desk.export(release, "jsonl")).judgements == 0
