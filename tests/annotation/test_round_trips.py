"""From every reader through every writer and back."""

import csv
import io
import json
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from django.db import transaction
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.formats.registry import READERS, WRITERS, sort_by_format, writers_for
from annotation.formats.sources import open_sources
from tests.support.formats import BAKER, conll, workbook
from tests.support.studies import add_member, answer_next
from tests.support.transfer import Desk
from tests.support.treebanks import DOGS

pytestmark = pytest.mark.django_db

WORDS = st.sampled_from(
    ["bun", "=1+1", "'@a", '"so', 'a,b;"c"', "007", "雨", "שלום", "👩‍👧", "a\\b", "_x0041_", "NA"]
)
NAMES = st.lists(
    st.sampled_from(["Ann", "-b", "007", "Zoë, Li", "<r>&</r>"]), min_size=1, max_size=3, unique=True
)
ANSWERS = {
    "triggers": [({"events": spans}, None) for spans in ([], [{"label": "EVENT", "tokens": [0, 2]}])],
    "eder": [({"relation": "required argument"}, None), ({"relation": "optional argument"}, None)],
    "subevent": [
        (
            {"natural_parts": 0, "telic": telic, "dynamic": 1, "situation_duration": [2, 3 + telic]},
            {"natural_parts": 5, "telic": 4, "dynamic": 1, "situation_duration": 2},
        )
        for telic in (0, 1)
    ],
}


@dataclass
class Start:
    path: Path
    protocol: str
    # The CoNLL-U file that UDS ids point into.
    text: list[Path] = field(default_factory=list)


def as_csv(rows):
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def as_objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


SAVERS = {
    "csv": as_csv,
    "tsv": lambda rows: "".join("\t".join(row) + "\n" for row in rows),
    "jsonl": lambda rows: "\n".join(map(json.dumps, as_objects(rows))),
    "json": lambda rows: json.dumps(as_objects(rows)),
    "xlsx": lambda rows: workbook(Items=rows),
}


def table(desk, draw):
    rows = [["document", "id", "text", "annotator", "relation", "revision"]]
    for number in range(draw(st.integers(1, 4))):
        item = [draw(st.sampled_from(["", "d1", "-d2"])), f"i{number}", f"We [left] if {draw(WORDS)} [fell]."]
        labels = st.sampled_from([["condition", "We left"], ["optional argument", ""]])
        rows += [[*item, name, *draw(labels)] for name in draw(NAMES)]
    suffix = draw(st.sampled_from(list(SAVERS)))
    return Start(desk.save(f"t.{suffix}", SAVERS[suffix](rows)), "eder")


def mturk(desk, draw):
    rows = [["WorkerId", "SubmitTime", "Input.document", "Input.text"]]
    rows[0] += [f"Answer.{name}" for name in ("natural_parts.on", "telic", "dynamic", "situation_duration")]
    for word in draw(st.lists(WORDS, min_size=1, max_size=3, unique=True)):
        hit = ["Tue Mar 05 10:01:02 PST 2019", "d", f"It [fell] {word}", "false", "1", "0", "2-4"]
        rows += [[name, *hit] for name in draw(NAMES)]
    return Start(desk.save("batch.csv", as_csv(rows)), "subevent")


def corpus(desk, draw):
    tables = [BAKER.replace("bread", word) for word in draw(st.lists(WORDS, min_size=1, max_size=2))]
    text = conll(*tables, part=draw(st.integers(-1, 1)), propbank=draw(st.booleans()))
    return Start(desk.save("dev.gold_conll", text), "eder")


def treebank(desk, draw):
    text = f"# newdoc id = {draw(WORDS)}\n" * draw(st.booleans()) + DOGS * draw(st.integers(1, 2))
    path = desk.save("dev.conllu", text)
    return Start(path, "subevent", [path])


def exported(format_names, *origins):
    def make(desk, draw):
        start = draw(st.sampled_from(origins))(desk, draw)
        path = desk.export(worked_on(desk, "origin", start, draw), draw(st.sampled_from(format_names)))
        return Start(path, start.protocol, start.text)

    return make


def plain_text(desk, draw):
    text = "\r\n\r\n".join(f"It fell {word}." for word in draw(st.lists(WORDS, min_size=1, max_size=3)))
    return Start(desk.save("a.txt", text), "triggers")


STARTS = {
    "text": plain_text,
    "table": table,
    "mturk": mturk,
    "conll": corpus,
    "conllu": treebank,
    "eder": exported(["eder"], corpus, table),
    "uds-raw": exported(["uds-raw"], treebank),
    "answers": exported(["csv", "xlsx"], table, treebank),
    "jsonl": exported(["jsonl"], table, corpus, treebank),
}


def worked_on(desk, slug, start, draw):
    study = desk.load(slug, start.path, protocol=start.protocol, text=start.text, replicas=9).study
    member = add_member(study, name=f"member of {slug}")
    for _ in range(study.item_count()):
        answer_next(member, *draw(st.sampled_from(ANSWERS[start.protocol])))
    return study


def kept_by(format_name, items):
    """What a format promises to carry of each item."""
    facts = ("annotator", "answers", "confidence", "level", "round", "standing", "seconds", "created")

    def kept(item):
        if format_name == "dataset":  # It renames people, and its times always have a fraction.
            said = [[j[name] for name in facts[1:-1]] for j in item["judgements"]]
            return item["spans"], item["document"], item["position"], said, item["final"]["answers"]
        if format_name == "jsonl":
            return item
        if format_name == "conll":
            return item["key"], item["spans"]
        if format_name == "eder":
            return item["key"], item["spans"], item["final"]["answers"]
        if format_name == "uds-raw":
            return item["key"], [[j[name] for name in facts[:3]] for j in item["judgements"]]
        said = [[j[name] for name in facts[1:]] for j in item["judgements"]]
        return item["key"], item["spans"], item["document"], item["position"], said, item["final"]["answers"]

    # A tie has no label to carry.
    return {
        item["key"]: kept(item)
        for item in items
        if format_name != "eder" or "relation" in (item["final"] or {}).get("answers", {})
    }


def test_every_reader_has_a_start():
    """Other tools' files hold spans, and make their round trips in tests/annotation/formats/tools/.

    Datasets make theirs in tests/qc/publishing/.
    """
    assert STARTS.keys() == READERS.keys() - {"brat", "label-studio", "prodigy", "dataset"}
    assert WRITERS.keys() - {"brat"} == {
        name for protocol in ANSWERS for name in writers_for(protocol, binary=True)
    }


@pytest.mark.parametrize("reader", STARTS)
# Each example makes a dozen imports, so shrinking one would take minutes.
@settings(max_examples=6, phases=[Phase.generate])
@given(st.data())
@pytest.mark.one_database
def test_what_any_reader_gave_comes_back_through_every_writer(reader, data):
    with tempfile.TemporaryDirectory() as folder, transaction.atomic():
        desk = Desk(Path(folder))
        start = STARTS[reader](desk, data.draw)
        with open_sources([start.path]) as sources:
            assert list(sort_by_format(sources, None, Report())) == [reader]
        study = worked_on(desk, "first", start, data.draw)
        for writer in writers_for(start.protocol, binary=True):
            check_way_back(desk, study, start, writer, names=data.draw(st.booleans()) and writer != "uds-raw")
        transaction.set_rollback(True)


def check_way_back(desk, study, start, writer, names):
    sentences, items = desk.lines(study, "sentence"), desk.lines(study, "item", names=names)
    options = {"protocol": start.protocol, "text": start.text}
    if writer == "conll" and "conll" not in sentences[0]["source"]:
        with pytest.raises(InputError, match="this study has none"):
            desk.export(study, writer)
        return
    path = desk.export(study, writer, names=names)
    if writer == "uds-normalized" or (writer == "uds-raw" and not start.text):
        with pytest.raises(InputError, match=r"Only raw UDS files|UDS files hold no text"):
            desk.load(writer, path, **options)
        return
    copy = desk.load(writer, path, **options).study
    assert kept_by(writer, desk.lines(copy, "item", names=names)) == kept_by(writer, items)
    if writer != "eder":  # Which guesses the spacing.
        words = {(s["document"], s["position"]): (s["tokens"], s["glued"]) for s in sentences}
        for sentence in desk.lines(copy, "sentence"):
            assert words[sentence["document"], sentence["position"]] == (
                sentence["tokens"],
                sentence["glued"],
            )
    for target in (study, copy):
        again = desk.load(target.slug, path, **options)
        assert (again.items, again.judgements) == (0, 0)
    assert desk.lines(study, "sentence") == sentences
