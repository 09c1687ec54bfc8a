"""brat folders in and out."""

import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.actions.studies import create_study
from annotation.errors import InputError
from annotation.formats.records import ItemRecord, JudgementRecord, SentenceRecord
from annotation.models import Study
from qc.exports import export_to
from tests.shared import shared
from tests.support.marking import SENSES, SPANS, protocol_of, span
from tests.support.studies import add_items
from tests.support.transfer import Desk, items_of
from tests.support.treebanks import DOGS

STORM = "The storm broke.\nNobody slept.\n"
BROKE, SLEPT = "T1\tEVENT 10 15\tbroke\n", "T2\tEVENT 24 29\tslept\n"


def spans_of(path):
    """Label and offsets, without ids."""
    return sorted(line.split("\t")[1] for line in path.read_text().split("\n") if line.startswith("T"))


def said(study):
    return [
        {j.annotator: next(iter(j.answers.values())) for j in item.judgements} for item in items_of(study)
    ]


def written(desk, study, name="out"):
    return desk.folder / name, export_to(study, "brat", desk.folder / name).warnings


@pytest.mark.parametrize(("name", "count"), [("events", 1655), ("entities", 725)])
def test_litbank_goes_in_and_out_unchanged(desk, name, count):
    source = shared(f"litbank/{name}")
    imported = desk.load("novels", source)
    out, warnings = written(desk, imported.study)
    texts = sorted(source.glob("*.txt"), key=lambda path: int(path.name.partition("_")[0]))
    for text in texts:
        assert (out / text.name).read_bytes() == text.read_bytes()
        assert spans_of(out / f"{text.stem}.ann") == spans_of(text.with_suffix(".ann"))
    assert sum(len(spans_of(path)) for path in out.glob("*.ann")) == count
    assert items_of(imported.study)[1].tokens == texts[0].read_text().split("\n")[1].split()
    assert (warnings, sum(imported.report.oddities.values())) == ([], 3 * (name == "events"))


def test_lines_are_items_and_the_labels_imply_the_protocol(desk):
    files = {
        "a.txt": STORM,
        "a.ann": "T1\tEVENT 11 15\troke\n",
        "b.txt": "Calm.",
        "b.ann": "",
        "c.txt": "Later.",
    }
    imported = desk.load("s", desk.files("ann", files | {"README.txt": "Ours.", "visual.conf": ""}))
    [question] = imported.study.protocol.questions
    assert (question.kind, [option.value for option in question.options]) == ("spans", ["EVENT"])
    assert items_of(imported.study)[0].tokens == ["The", "storm", "b", "roke", "."]
    assert said(imported.study) == [{"ann": [span("EVENT", 3)]}, {"ann": []}, {"ann": []}, {}]
    assert imported.report.warnings == [
        "1 case: files in another format were passed over (ann/README.txt)",
        "1 case: texts have no .ann file, and so got no judgement (ann/c.txt)",
    ]
    out, warnings = written(desk, imported.study)
    assert sorted(path.name for path in out.glob("?.*")) == sorted([*files, "c.ann"])
    assert "no final label" in warnings[0]


@st.composite
def documents(draw):
    bits = [
        "rain",
        "fell",
        ".",
        " ",
        " ",
        "  ",
        "\n",
        "\r\n",
        "\n\n",
        "\t",
        "😀",
        "e\u0301",
        "雨が",
        "\xa0",
        "\u2028",
    ]
    text = (
        draw(st.sampled_from(["", "\ufeff"]))
        + "".join(draw(st.lists(st.sampled_from(bits), max_size=14)))
        + "x"
    )
    text += draw(st.sampled_from(["", "\n", " \r\n\r\n"]))
    lines = []
    for number in range(draw(st.integers(0, 4))):
        edges = sorted(draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=4)))
        pieces = list(zip(edges[::2], edges[1::2], strict=False))
        words = " ".join(" ".join(text[a:b] for a, b in pieces).split())
        if words.strip("\ufeff "):
            lines.append(f"T{number}\tL{number} {';'.join(f'{a} {b}' for a, b in pieces)}\t{words}\r\n")
    return text, "".join(lines)


@pytest.mark.django_db
@settings(max_examples=40)
@given(documents())
def test_any_text_and_any_spans_come_back(document):
    with tempfile.TemporaryDirectory() as folder, transaction.atomic():
        desk = Desk(Path(folder))
        source = desk.files("in", dict(zip(("a.txt", "a.ann"), document, strict=True)))
        study = desk.load("s", source).study
        out, _ = written(desk, desk.load("copy", desk.export(study, "jsonl")).study)
        assert (out / "a.txt").read_bytes() == document[0].encode()
        assert spans_of(out / "a.ann") == spans_of(source / "a.ann")
        again = desk.load("s", source)
        assert (again.items, again.judgements) == (0, 0)
        transaction.set_rollback(True)


@pytest.mark.parametrize("start", [8, 7, 6, 9])
def test_the_quoted_words_tell_how_the_offsets_were_counted(desk, start):
    files = {"a.txt": "\ufeff😀 a\r\nb cat", "a.ann": f"\ufeffT1\tPET {start} {start + 3}\tcat"}
    study = desk.load("s", desk.files("ann", files)).study
    assert said(study) == [{"ann": []}, {"ann": [span("PET", 1)]}]
    assert spans_of(written(desk, study)[0] / "a.ann") == [f"PET {start} {start + 3}"]


def test_what_is_not_held_is_counted(desk):
    rest = "R1\tBefore Arg1:T1 Arg2:T2\nE1\tEVENT:T1\nA1\tNegated E1\n"
    rest += "#1\tAnnotatorNotes T1\tHm\n*\tEquiv T1 T2\n"
    rest += "N1\tRef T1 Wiki:1\tStorm\nT3\tEVENT 10 15\tbroke\n"
    rest += "T4\tEVENT 3 4\t \nT5\tEVENT 10 23\tbroke.\nNobody\n"
    imported = desk.load("s", desk.files("ann", {"a.txt": STORM, "a.ann": BROKE + SLEPT + rest}))
    words = [
        "relations",
        "event frames",
        "attributes",
        "notes",
        "equivalence",
        "normal",
        "repeat",
        "no word",
        "several",
    ]
    for line, (word, warning) in enumerate(zip(words, imported.report.warnings, strict=True), 3):
        assert word in warning
        assert f"ann/a.ann, line {line})" in warning


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.ann": BROKE + "T2\tEVENT 23 28\tslept"},
            "a.ann, line 2: the text at 23 28 is ' slep', not 'slept'",
        ),
        ({"a.ann": "T1\tEVENT 10 99\tbroke"}, "line 1: the offsets 10 99 mark no part of the text"),
        ({"a.ann": "T1\tEVENT 15 10\tbroke"}, "line 1: the offsets 15 10"),
        ({"a.ann": "T1\tEVENT ten\tbroke"}, "line 1: a span is written as"),
        ({"a.ann": BROKE + "Dear reader"}, "line 2: this is no line of brat's"),
        ({"b.ann": BROKE}, "b.ann: its text, b.txt, is missing"),
        ({"a.ann": "", "a.txt": b"caf\xe9 noir"}, "not UTF-8"),
    ],
)
def test_a_fault_is_named_and_stores_nothing(desk, files, message):
    with pytest.raises(InputError, match=message):
        desk.load("s", desk.files("in", {"a.txt": STORM} | files))
    assert not Study.objects.exists()


def test_a_folder_for_each_annotator_gives_several_judgements(desk):
    windows = {"bo/dev/a.txt": STORM.replace("\n", "\r\n"), "bo/dev/a.ann": BROKE + "T2\tEVENT 25 30\tslept"}
    root = desk.files("all", {"ann/dev/a.txt": STORM, "ann/dev/a.ann": BROKE} | windows)
    both = [{"ann": [span("EVENT", 2)], "bo": [span("EVENT", 2)]}, {"ann": [], "bo": [span("EVENT", 1)]}]
    study = desk.load("s", root).study
    assert said(study) == both
    assert [(item.key, item.sentences[0].split) for item in items_of(study)] == [
        ("dev/a:1", "dev"),
        ("dev/a:2", "dev"),
    ]
    desk.load("in-turn", root / "ann")
    assert said(desk.load("in-turn", root / "bo").study) == both
    out, warnings = written(desk, study)
    assert (spans_of(out / "dev/a.ann"), "tied" in warnings[0]) == (["EVENT 10 15"], True)


def test_annotators_may_share_a_folder_of_texts(desk):
    root = desk.files("all", {"texts/a.txt": STORM, "ann/a.ann": BROKE, "bo/a.ann": ""})
    assert said(desk.load("s", root).study)[0] == {"ann": [span("EVENT", 2)], "bo": []}


def test_the_same_work_in_any_form_adds_nothing(desk):
    source = desk.files("ann", {"a.txt": STORM, "a.ann": BROKE, "b.txt": "Calm."})
    study = desk.load("s", source).study
    packed = Path(shutil.make_archive(str(source), "zip", source))
    for paths in (
        [packed],
        sorted(source.iterdir()),
        [written(desk, study)[0]],
        [desk.export(study, "brat")],
    ):
        again = desk.load("s", *paths)
        assert (again.items, again.judgements) == (0, 0)
    assert "exactly the spans of 'ann'" in str(
        desk.load("s", source.rename(desk.folder / "bo")).report.warnings
    )
    with pytest.raises(InputError, match="already a document 'a', with other words"):
        desk.load("s", desk.files("cy", {"a.txt": "Other words.", "a.ann": ""}))


def test_a_given_protocol_must_have_the_labels(desk):
    create_study("s", protocol_of(SENSES, SPANS))
    source = desk.files("ann", {"a.txt": STORM, "a.ann": "T1\tWHO 17 23\tNobody\n" + SLEPT})
    with pytest.raises(InputError, match=r"line 2: the label 'EVENT' is none of the protocol's \(who, where"):
        desk.load("s", source)
    with pytest.raises(InputError, match="--format text"):
        desk.load("pairs", source, protocol="eder")
    assert desk.load("s", source, labels="ignore").items == 2
    desk.save("ann/a.ann", "T1\tWHO 17 21\tNobo\n")
    imported = desk.load("s", source)
    assert said(imported.study)[1] == {"ann": [span("who", 0)]}
    assert "inside a word that the study already has" in imported.report.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.txt", "Dogs  bark. Cats\r\npurr.", None),
        ("a.csv", "text\nDogs  bark.", "Dogs  bark.\n"),
        ("a.conllu", DOGS, ""),
    ],
)
def test_any_spans_study_goes_to_brat_and_takes_the_work_back(desk, name, content, text):
    study = create_study("s", protocol_of(SPANS))
    desk.load("s", desk.save(name, content))
    [path] = written(desk, study, "bo")[0].rglob("*.txt")
    whole, word = path.read_bytes().decode(), items_of(study)[0].tokens[1]
    assert whole == (text or content) or text == ""
    line = f"T1\twho {whole.index(word)} {whole.index(word) + len(word)}\t{word}\n"
    path.with_suffix(".ann").write_text(line)
    assert desk.load("s", desk.folder / "bo").items == 0
    assert said(study)[0] == {"bo": [span("who", 1)]}
    assert (written(desk, study)[0] / path.with_suffix(".ann").name).read_text() == line


def test_a_withdrawn_item_keeps_its_text_and_loses_its_spans(desk):
    study = desk.load("s", desk.files("ann", {"a.txt": STORM, "a.ann": BROKE + SLEPT})).study
    study.items.filter(key="a:1").update(withdrawn="manager")
    out, _ = written(desk, study)
    assert ((out / "a.txt").read_text(), spans_of(out / "a.ann")) == (STORM, ["EVENT 24 29"])


def test_an_export_replaces_only_what_an_export_left(desk):
    source = desk.files("ann", {"a.txt": STORM, "a.ann": SLEPT + "#1\tAnnotatorNotes T2\tHm\n"})
    study = desk.load("s", source).study
    with pytest.raises(InputError, match=r"a\.ann: this is not as an export left it"):
        written(desk, study, "ann")
    assert sorted(path.name for path in source.iterdir()) == ["a.ann", "a.txt"]
    out = desk.files("out", {"notes.md": "Mine", "annotation.conf": "Mine"})
    written(desk, study)
    study.items.update(withdrawn="manager")
    written(desk, study)
    assert [(out / name).read_text() for name in ("a.ann", "notes.md", "annotation.conf")] == [
        "",
        "Mine",
        "Mine",
    ]


def test_no_name_leads_out_of_the_folder(desk):
    names = ["../up", str(desk.folder / "root"), "a/../../b", "C:\\c", "..", "d", "D", "é" * 190]
    study = create_study("s", protocol_of(SPANS))
    answer = [JudgementRecord("ann", {"parts": [span("who", 0)]})]
    sentences = [SentenceRecord(name, 1, [f"word{n}"]) for n, name in enumerate(names)]
    add_items(study, [ItemRecord(one.tokens[0], [one], {}, judgements=answer) for one in sentences])
    out, _ = written(desk, study)
    assert list(desk.folder.iterdir()) == [out]
    assert len({str(path).casefold() for path in out.rglob("*.ann")}) == len(names)
    packed = zipfile.ZipFile(desk.export(study, "brat")).namelist()
    assert sorted(packed) == sorted(p.relative_to(out).as_posix() for p in out.rglob("[!.]*") if p.is_file())
    assert desk.load("s", out).items == 0


def test_a_study_without_spans_says_why_it_has_no_brat(desk):
    with pytest.raises(InputError, match="brat holds only spans"):
        written(desk, create_study("s", protocol_of(SENSES)))


@pytest.mark.parametrize(("with_space", "offsets"), [("a", "10 15"), ("ab", "9 15")])
def test_a_stray_space_is_written_back_only_if_most_marked_it(desk, with_space, offsets):
    files = {f"{who}/d.txt": STORM for who in "abc"}
    files |= {f"{who}/d.ann": "T1\tEVENT 9 15\t broke\n" if who in with_space else BROKE for who in "abc"}
    out, _ = written(desk, desk.load("s", desk.files("ann", files)).study)
    assert spans_of(out / "d.ann") == [f"EVENT {offsets}"]
