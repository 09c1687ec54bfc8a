"""Text files and text columns, into a study."""

import shutil

import pytest

from annotation.actions.imports import ImportOptions, import_files
from annotation.actions.studies import create_study
from annotation.api.payloads import item_payload
from annotation.errors import InputError
from annotation.models import Sentence
from tests.support.formats import BAKER, conll
from tests.support.studies import row_counts
from tests.support.texts import PARSER, SENTENCES, needs_parser
from tests.support.transfer import Desk

pytestmark = pytest.mark.django_db


@pytest.fixture
def desk(tmp_path):
    create_study("news", SENTENCES)
    return Desk(tmp_path)


def folder(desk, name, files):
    for path, content in files.items():
        (desk.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        desk.save(f"{name}/{path}", content)
    return desk.folder / name


def documents(study):
    return list(study.documents.order_by("name").values_list("name", flat=True))


def test_a_folder_its_zip_its_files_and_its_export_are_the_same_documents(desk):
    texts = {"train/a.txt": "It rained. We left.", "dev/a.TXT": "It snowed.", "empty.txt": "\n"}
    strays = {".DS_Store": b"\0\1", "__MACOSX/._a.txt": b"\0\1", "README.txt": "Notes.", "b.png": b"\x89\0"}
    articles = folder(desk, "articles", texts | strays)
    first = desk.load("news", articles)
    assert (first.items, documents(first.study)) == (3, ["articles/dev/a", "articles/train/a"])
    assert sorted(Sentence.objects.values_list("split", flat=True)) == ["dev", "train", "train"]
    assert len(first.report.warnings) == 2
    packed = shutil.make_archive(desk.folder / "articles", "zip", desk.folder, "articles")
    assert desk.load("news", packed).report.warnings[1:] == [
        "1 case: files are empty, and were passed over (articles.zip/articles/empty.txt)"
    ]
    files = [articles / "train/a.txt", articles / "dev/a.TXT"]
    assert desk.load("news", *files).items == 0
    assert first.study.items.count() == 3
    copy = desk.load("copy", desk.export(first.study, "jsonl")).study
    assert (desk.load("copy", *files).items, documents(copy)) == (0, documents(first.study))

    create_study("other", SENTENCES)
    assert len(documents(desk.load("other", *files).study)) == 2

    before = row_counts()
    for changed in ("It rained. We stayed.", "It rained. We left. It cleared.", "It rained."):
        desk.save("articles/train/a.txt", changed)
        with pytest.raises(InputError, match=r"articles/train/a\.txt: .* with other words"):
            desk.load("news", articles)
    assert row_counts() == before


def test_text_beside_a_corpus_is_a_note_and_a_table_beside_text_is_one_too(desk):
    corpus = folder(desk, "corpus", {"dev.txt": conll(BAKER), "notes.txt": "We made this."})
    imported = desk.load("pairs", corpus)
    assert imported.items
    assert "files in another format were passed over (corpus/notes.txt)" in str(imported.report.warnings)
    assert desk.load("news", desk.save("rows.txt", "id\ttext\n1\tOne. Two.\n")).items == 1
    with pytest.raises(InputError, match="--format table"):
        desk.load("news", desk.save("said.txt", "id\tsaid\n1\tOne.\n"), columns={"text": "said"})
    articles = folder(desk, "articles", {"a.txt": "One. Two.", "index.csv": "file,year\na.txt,2020\n"})
    assert desk.load("news", articles, language="en").items == 2


def test_a_tables_text_is_split_and_its_columns_stay_with_the_items(desk):
    rows = [
        ["talk", "Ann", "Hello. Sit down."],
        ["", "Rain", "It\nrained."],
        ["talk", "Bo", "No."],
        ["", "x", ""],
    ]
    table = desk.table("document Headline body", rows)
    imported = desk.load("news", table, language="en", columns={"text": "body"})
    items = imported.study.items.order_by("pk")
    shown = [(" ".join(item.tokens), *item_payload(SENTENCES, item)["columns"][0]) for item in items]
    assert [(words, cell) for words, _, cell in shown] == [
        ("Hello .", "Ann"),
        ("Sit down .", "Ann"),
        ("It rained .", "Rain"),
        ("No .", "Bo"),
    ]
    assert imported.report.warnings == ["1 case: rows have no text, and were passed over (table.csv, line 6)"]
    talk = Sentence.objects.filter(document__name="talk").order_by("position")
    assert "".join(sentence.source["original"] for sentence in talk) == "Hello. Sit down.\n\nNo."
    assert talk[2].source["offsets"] == [[18, 20], [20, 21]]
    assert desk.load("news", table, language="en", columns={"text": "body"}).items == 0


@needs_parser
@pytest.mark.parametrize(
    ("protocol", "marked"),
    [
        ("subevent", {"predicate": ["promised"]}),
    ],
)
def test_each_built_in_protocol_starts_from_text(tmp_path, protocol, marked):
    path, steps = Desk(tmp_path).save("a.txt", "The keepers promised to repair the lamp. Rain!"), []
    options = ImportOptions(protocol, parser=PARSER)
    study = import_files("study", [path], options, lambda *step: steps.append(step)).study
    found = [{mark: [i.tokens[n] for n in i.spans[mark]] for mark in marked} for i in study.items.all()]
    assert marked in found
    assert Sentence.objects.count() == 2
    assert steps == [(0, "Loading the parser"), (0.9, "Parsing: 100%"), (0.9, "Storing")]
