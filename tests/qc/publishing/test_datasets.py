"""A dataset opens in `datasets` and `mlcroissant`, says what the study holds, and imports again."""

import json
import zipfile

import pytest
import yaml
from django.core.management import CommandError, call_command
from markdown_it import MarkdownIt

from annotation.actions.studies import create_study
from annotation.actions.withdrawal import withdraw_items
from annotation.errors import InputError
from annotation.formats.records import GoldRecord, JudgementRecord, SentenceRecord
from annotation.protocols import Subject, builtin_names, builtin_protocol
from qc.exports import export_to, start_export
from tests.support.marking import SENSES, SPANS, WHY, protocol_of, span
from tests.support.pilots import PAST, TENSE, vendler
from tests.support.publishing import assert_libraries_read, by_key, item, publish, study_of
from tests.support.studies import add_items, add_member, answer_next, row_counts
from tests.support.transfer import Desk

pytestmark = pytest.mark.django_db

YES, NO = {"ok": 1}, {"ok": 0}
PLAIN = protocol_of({"name": "ok", "kind": "binary", "prompt": "All right?"})
# Its names are those of a row's own fields, and its values mix numbers and words.
AWKWARD = protocol_of(
    {
        "name": "key",
        "kind": "choice",
        "prompt": "A | b?",
        "confidence": True,
        "options": [{"value": 1}, {"value": "x"}],
    },
    {
        "name": "text",
        "kind": "range",
        "prompt": "Long?",
        "show_if": {"key": [1]},
        "options": [{"value": n} for n in (1, 2)],
    },
    SPANS | {"name": "where"},
    SENSES,
    WHY,
)
FULL = {"key": 1, "text": [1, 2], "where": [span("who", 0, 1)], "senses": ["cause", "enable"], "why": "因为"}
BARE = {"key": "x", "where": [], "senses": [], "why": "so"}


def awkward_study():
    """The first split has no answer at all, and the second none in its first row."""
    rated = JudgementRecord("Rater", FULL, {"key": 4}, {"explanation": "Plain."}, seconds=2.5)
    pair = item(6, FULL, document="doc-5", split="test")
    pair.sentences.append(SentenceRecord("doc-5", 7, ["Then", "rain", "."], [1], split="test"))
    items = [
        item(0, split="train"),
        item(1, split="test"),
        item(2, FULL, BARE, split="test", text="渡轮 黎明 a\u2028b 🚢 مرحبا"),
        item(3, rated, FULL, BARE, split="test"),
        item(4, BARE, split="test", gold=GoldRecord(FULL, "Because.")),
        item(5, FULL, split="test"),
        pair,
    ]
    items[2].sentences[0].tokens[2:4] = ["a\u2028b"]
    study = study_of(AWKWARD, items)
    withdraw_items(study, [study.items.get(key="k5").pk])
    return study


def answers_of(protocol, spans, tokens, pick):
    given = {}
    for question in protocol.questions:
        if question.is_asked(given):
            given[question.name] = question.rules.possible(Subject(protocol.marks, spans, tokens))[pick]
    return given


@pytest.mark.one_database
@pytest.mark.parametrize("name", builtin_names())
def test_every_built_in_protocol_opens_in_both_libraries(name, tmp_path):
    protocol, tokens = builtin_protocol(name), list("abcde")
    spans = {mark.name: [n] for n, mark in enumerate(protocol.marks)}
    spans |= {mark.extent: [0, 1, 2] for mark in protocol.marks if mark.extent}
    first, last = (answers_of(protocol, spans, tokens, pick) for pick in (0, -1))
    given = [(), (first, last), (first,), (last, last, first)]
    study = study_of(protocol, [item(n, *own, document="only", spans=spans) for n, own in enumerate(given)])
    splits, warnings = publish(study, tmp_path / "out")
    assert len(splits) == 1
    assert "2 splits got no document" in warnings
    assert_libraries_read(tmp_path / "out", splits)
    rows = by_key(splits)
    assert {name: rows["k3"][name] for name in last} == last
    assert rows["k1"][f"{protocol.questions[0].name}_tied"]
    assert (rows["k0"]["settled_by"], rows["k0"]["judgements"]) == (None, [])


@pytest.mark.one_database
@pytest.mark.parametrize("options", [{"comments": True}, {"no_text": True}])
def test_every_kind_opens_with_ties_gaps_gold_and_any_script(options, tmp_path):
    splits, _ = publish(awkward_study(), tmp_path / "out", **options)
    records = assert_libraries_read(tmp_path / "out", splits)["test"]
    assert records[2]["test/where"] == [{"test/where/label": b"who", "test/where/tokens": [0, 1]}]
    rows = by_key(splits)
    assert sorted(rows) == ["k0", "k1", "k2", "k3", "k4", "k6"]
    assert (rows["k2"]["key_answer"], rows["k2"]["key_answer_tied"]) == (None, ["1", "x"])
    assert rows["k3"]["key_answer_distribution"] == [{"value": "1", "count": 2}, {"value": "x", "count": 1}]
    assert rows["k3"]["where_distribution"] == [{"value": span("who", 0, 1), "count": 2}]
    assert (rows["k3"]["text_answer"], rows["k3"]["judgements"][0]["key_answer_confidence"]) == ([1, 2], 4)
    assert (rows["k4"]["settled_by"], rows["k4"]["senses"]) == ("gold", ["cause", "enable"])
    assert rows["k6"]["offsets"][-3:] == [[24, 28], [29, 33], [33, 34]]
    assert rows["k6"]["text"] == (None if "no_text" in options else "Ferries leave at dawn . Then rain.")


def test_a_dataset_imports_again_as_a_folder_or_a_zip(tmp_path):
    study, desk = awkward_study(), Desk(tmp_path)
    splits, _ = publish(study, tmp_path / "out", comments=True)
    export_to(study, "dataset", tmp_path / "out.zip", comments=True)
    for slug, path in (("folder", "out"), ("zip", "out.zip")):
        imported = desk.load(slug, tmp_path / path)
        assert imported.report.warnings == []
        assert publish(imported.study, tmp_path / f"from-{slug}", comments=True)[0] == splits
    again = desk.load("study", tmp_path / "out")
    assert (again.items, again.judgements) == (0, 0)


def test_a_damaged_dataset_is_refused_by_file_and_line(tmp_path):
    study, desk, folder = study_of(PLAIN, [item(0, YES), item(1, NO)]), Desk(tmp_path), tmp_path / "out"
    publish(study, folder, splits="100")
    whole, before = (folder / "train.jsonl").read_text(), row_counts()
    for damaged, message in (
        (whole[:-20], "train.jsonl, line 2: the file is truncated"),
        (whole.replace('"ok":0', '"ok":7'), "line 2: 7 is no answer to 'ok'"),
        (whole.replace('"length":5', '"length":4'), "line 1: the tokens, their offsets"),
    ):
        (folder / "train.jsonl").write_text(damaged)
        with pytest.raises(InputError, match=message):
            desk.load("copy", folder)
    publish(study, tmp_path / "bare", no_text=True)
    with pytest.raises(InputError, match="exported without its text"):
        desk.load("copy", tmp_path / "bare")
    assert row_counts() == before
    (folder / "train.jsonl").write_text(whole.splitlines(keepends=True)[0])
    assert "train has 1 of 2" in desk.load("copy", folder).report.warnings[0]


def places(splits):
    return {row["key"]: name for name, rows in splits.items() for row in rows}


def test_splits_are_seeded_share_no_document_and_stay_when_items_are_added(tmp_path):
    items = [item(n, document=f"d{n % 200}") for n in range(500)]
    study = study_of(PLAIN, items[:150] + items[200:250])
    before = places(publish(study, tmp_path / "a", splits="60,20,20")[0])
    add_items(study, items)
    splits, _ = publish(study, tmp_path / "a", splits="60,20,20")
    assert before.items() < places(splits).items()
    documents = {name: {row["document"] for row in rows} for name, rows in splits.items()}
    assert sum(map(len, documents.values())) == 200
    assert [len(documents[name]) / 200 for name in ("train", "dev", "test")] == pytest.approx(
        [0.6, 0.2, 0.2], abs=0.08
    )
    study.seed += 1
    assert places(publish(study, tmp_path / "b", splits="60,20,20")[0]) != places(splits)


def test_the_sources_splits_hold_unless_shares_are_given_and_no_old_split_stays(tmp_path):
    names = ("train", "../held out", "all", "train")
    study = study_of(PLAIN, [item(n, split=name, document=f"d{min(n, 2)}") for n, name in enumerate(names)])
    splits, warnings = publish(study, folder := tmp_path / "out")
    assert places(splits) == {"k0": "train", "k1": "held_out", "k2": "all_items", "k3": "train"}
    assert "share a document with another split" in warnings
    assert "No document is in two splits" not in (folder / "README.md").read_text()
    assert set(places(publish(study, folder, splits="0,0,100")[0]).values()) == {"test"}
    (folder / "test.jsonl").write_text("Mine")
    with pytest.raises(InputError, match="would be lost"):
        publish(study, folder)
    assert [path.name for path in folder.glob("*.jsonl")] == ["test.jsonl"]


@pytest.mark.one_database
def test_the_card_stays_valid_whatever_users_wrote(tmp_path):
    title, citation = 'No: #1 "事件" *b* <i>\n---\n[x]', "@misc{a,\n---\n```\n title={<b>}}"
    protocol = AWKWARD.model_copy(update={"guidelines": "---\n## Rules\n```\nnever closed"})
    study = study_of(protocol, [item(0, FULL, FULL), item(1, BARE, FULL)], title=title)
    options = {"licence": "Ours: v1 | *all*", "authors": ["A. Author", "B_ Author"], "citation": citation}
    splits, _ = publish(study, tmp_path / "out", splits="100", **options)
    assert_libraries_read(tmp_path / "out", splits)
    _, header, body = (tmp_path / "out/README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(header)["pretty_name"] == " ".join(title.split())
    tokens = MarkdownIt("commonmark").enable("table").parse(body)
    texts = ["".join(child.content for child in token.children) for token in tokens if token.children]
    assert {" ".join(title.split()), "A | b?", "Licence: Ours: v1 | *all*", "Guidelines"} <= set(texts)
    assert {"Authors: A. Author; B_ Author", "Homepage: To be filled in.", "Krippendorff's alpha"} <= set(
        texts
    )
    assert f"{citation}\n" in [token.content for token in tokens if token.type == "fence"]
    assert "4 annotations of 2 items from 2 annotators" in body


def test_the_command_writes_a_zip_with_what_the_authors_said(tmp_path):
    study_of(PLAIN, [item(0, YES)])
    said = ("--licence", "CC BY 4.0", "--homepage", "https://example.org/a", "--splits", "1,0,0")
    call_command("export", "study", "--format", "dataset", "-o", tmp_path / "out.zip", *said)
    archive = zipfile.ZipFile(tmp_path / "out.zip")
    assert sorted(archive.namelist()) == ["README.md", "croissant.json", "train.jsonl", "vendler.json"]
    assert "\nlicense: cc-by-4.0\n" in archive.read("README.md").decode()
    assert json.loads(archive.read("croissant.json"))["url"] == "https://example.org/a"
    with pytest.raises(CommandError, match="Only the dataset format takes no-text"):
        call_command("export", "study", "--format", "csv", "--no-text", "-o", tmp_path / "out.csv")


def test_bad_options_are_refused_before_any_job_or_file(tmp_path):
    manager = add_member(study := study_of(PLAIN, [item(0)]), "manager")
    shares = ("80,10", "a,b,c", "110,-10,0", "nan,1,1", "inf,0,0", "25,25,25,25", "0,0,0")
    for options, message in (
        *(({"splits": splits}, "add up to 100") for splits in shares),
        ({"homepage": "example.org"}, "begins with https"),
        ({"licence": 4}, "as text"),
        ({"citation": "a\0"}, "control characters"),
        ({"authors": "a" * 3000}, "at most"),
        ({"no_text": "false"}, "true or false"),
        ({"no_text": True, "comments": True}, "may quote the text"),
        ({"license": "mit"}, "no option"),
    ):
        with pytest.raises(InputError, match=message):
            start_export(manager, "dataset", **options)
        with pytest.raises(InputError, match=message):
            export_to(study, "dataset", tmp_path / "out", **options)
    with pytest.raises(InputError, match="no items to publish"):
        start_export(add_member(create_study("empty", PLAIN), "manager"), "dataset")
    assert not study.jobs.filter(kind="export").exists()
    assert not list(tmp_path.iterdir())


def test_a_dataset_without_typed_answers_adds_nothing_to_its_own_study(pilot):
    why = '\n[[questions]]\nname = "why"\nkind = "text"\nprompt = "Why?"\n'
    vendler("import", "study", pilot.rows(range(1)), "--protocol", pilot.save("why.toml", TENSE + why))
    answer_next(add_member(pilot.study), PAST | {"why": "It ended."})
    vendler("export", "study", "--format", "dataset", "-o", folder := pilot.folder / "dataset")
    assert vendler("import", "study", folder)["judgements"] == 0
