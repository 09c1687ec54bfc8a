import random
import sys
from dataclasses import replace
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest

from annotation.errors import InputError
from annotation.formats import answer_csv, jsonl, registry
from annotation.formats.records import Report
from annotation.formats.registry import READERS, WRITERS, Reader, sort_by_format, writers_for
from annotation.formats.sources import Source
from tests.support.formats import BAKER, conll, written

SAMPLES = {
    "conll": Source.of("a.txt", conll(BAKER)),
    "conllu": Source.of("b.txt", "1\tHi\thi\tINTJ\tUH\t_\t0\troot\t_\t_\n"),
    "eder": Source.of("c.json", '[\n {"Event 1": "'),
    "jsonl": Source.of("d.jsonl", written(jsonl, [])[0]),
    "table": Source.of("e.jsonl", '{"text": "Hi"}\n'),
}
PICTURE = Source.of("f.png", b"\x89PNG\r\n\x1a\n\0\0")


def test_each_format_is_told_from_its_start():
    assert sort_by_format(list(SAMPLES.values()), None, Report()) == {n: [s] for n, s in SAMPLES.items()}


def test_stray_files_in_a_folder_are_passed_over_with_a_warning():
    report = Report()
    assert list(sort_by_format([replace(PICTURE, named=False), SAMPLES["conll"]], None, report)) == ["conll"]
    assert report.warnings == ["1 case: files in another format were passed over (f.png)"]


@pytest.mark.parametrize(
    ("source", "wanted", "message"),
    [
        (SAMPLES["conllu"], "conll", "this is CoNLL-U, not CoNLL-2012"),
        (SAMPLES["conll"], "eder", "this is CoNLL-2012, not EDeR JSON"),
        (SAMPLES["conll"], "xml", "no import format"),
        (Source.of("g", "Dear reader"), None, "the format is none that Vendler reads"),
        (Source.of("h", conll(BAKER).encode("utf-16")), None, "not UTF-8"),
        (Source.of("i", " \n"), None, "the file is empty"),
        (replace(PICTURE, named=False), None, "No file is in a format"),
    ],
)
def test_the_wrong_format_is_named(source, wanted, message):
    with pytest.raises(InputError, match=message):
        sort_by_format([source], wanted, Report())


def test_every_writer_exists_and_is_offered_to_its_protocols_only():
    assert all(callable(resolve_name(writer.path)) for writer in WRITERS.values())
    assert list(writers_for("eder")) == ["eder", "conll", "csv", "jsonl"]
    assert list(writers_for("my-own")) == ["csv", "jsonl"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\nAn outstanding measurement, marked by the annotator.\n"),
        ("a.jsonl", '{"text": "Her understanding of the measurement marked a change.", "annotator": "a"}\n'),
    ],
)
def test_words_in_a_text_do_not_make_a_table_an_export(name, content):
    assert list(sort_by_format([Source.of(name, content)], None, Report())) == ["table"]


def test_a_stray_workbook_that_cannot_be_opened_does_not_stop_a_folder():
    locked, report = Source.of("budget.xlsx", b"\xd0\xcf\x11\xe0"), Report()
    assert list(sort_by_format([replace(locked, named=False), SAMPLES["conll"]], None, report)) == ["conll"]
    assert "budget.xlsx: this is no .xlsx workbook" in report.warnings[0]
    with pytest.raises(InputError, match="protected by a password"):
        sort_by_format([locked], None, Report())


def test_the_order_of_the_readers_decides_nothing(monkeypatch):
    """Each of these files is recognised by two readers or more."""
    mturk = "WorkerId,Input.text,Answer.tone\n"
    files = {
        "jsonl": SAMPLES["jsonl"],
        "mturk": Source.of("a.csv", mturk),
        "answers": Source.of("b.csv", ",".join(answer_csv.COLUMNS) + "\n" + mturk),
        "conllu": Source.of("c.tsv", "1\t1\t1\tNUM\tCD\t_\t0\troot\t_\t_\n"),
        "conll": Source.of("d.tsv", conll(BAKER)),
        "eder": Source.of("e.json", '[{"Event 1": "", "sentence": ""}]'),
        "uds-raw": Source.of("f.jsonl", '{"data": {"a": {"b": {"event_structure": {}}}}}'),
    }
    for seed in range(20):
        shuffled = random.Random(seed).sample(list(READERS.items()), len(READERS))
        monkeypatch.setattr(registry, "READERS", dict(shuffled))
        assert sort_by_format(list(files.values()), None, Report()) == {n: [s] for n, s in files.items()}


def test_a_scripts_reader_beats_the_table_reader_and_a_tie_is_the_users_to_settle(monkeypatch):
    monkeypatch.setitem(sys.modules, "own", SimpleNamespace(recognises=lambda name, head: "ours" in head))
    monkeypatch.setitem(READERS, "own", Reader("Ours", "own", ("tone",)))
    ours = [Source.of("a.csv", "ours\n")]
    assert list(sort_by_format(ours, None, Report())) == ["own"]
    assert [registry.serves(READERS["own"], name) for name in ("tone", "eder")] == [True, False]
    monkeypatch.setitem(READERS, "twin", Reader("Twin", "own"))
    with pytest.raises(InputError, match="this may be Ours or Twin"):
        sort_by_format(ours, None, Report())
    assert list(sort_by_format(ours, "twin", Report())) == ["twin"]
