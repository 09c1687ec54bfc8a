"""What stays out of a dataset."""

import pytest

from annotation.formats.records import FlagRecord, GoldRecord, JudgementRecord
from annotation.protocols import builtin_protocol
from tests.support.marking import SPANS, WHY, protocol_of, span
from tests.support.publishing import by_key, everything_in, item, publish, study_of
from tests.support.transfer import Desk

pytestmark = pytest.mark.django_db

MARKED = {"parts": [span("who", 0)]}


def test_names_ids_and_free_text_get_in_only_when_asked_for(tmp_path):
    given = [
        JudgementRecord("Quilla", MARKED | {"why": "typed-why"}, notes={"explanation": "typed-note"}),
        JudgementRecord("A3WORKERID", MARKED, notes={"typed_revision": "typed-cut"}, pseudonymous=True),
        JudgementRecord("Candidate", MARKED, level="screening"),
        JudgementRecord("Removed", MARKED, standing="excluded"),
    ]
    extras = {"gold": GoldRecord(MARKED, "typed-gold"), "flags": [FlagRecord("Quilla", "typed-flag")]}
    meta = {"columns": {"worker": "A9COLUMN"}, "reviewer": "A9META"}
    study = study_of(protocol_of(SPANS, WHY), [item(0, *given, meta=meta, **extras), item(1, *given[:2])])
    study.intakes.update(files=["corpus.csv", "quilla_labels.csv"])
    names, typed = {"Quilla", "A3WORKERID"}, {"typed-why", "typed-note", "typed-gold", "typed-flag"}
    never = {"Candidate", "Removed", "A9COLUMN", "A9META", "typed-cut", "quilla_labels"}

    def found(**options):
        splits, warnings = publish(study, tmp_path / "out", **options)
        text = everything_in(tmp_path / "out").replace("\\", "")
        assert "corpus.csv" in text
        return {secret for secret in names | typed | never if secret in text}, by_key(splits), warnings

    secrets, rows, warnings = found()
    assert secrets == set()
    assert "typed answers were left out" in warnings
    [people] = {tuple(one["annotator"] for one in row["judgements"]) for row in rows.values()}
    assert len(set(people)) == 2
    assert found()[1] == rows
    assert found(names=True)[0] == names
    assert found(comments=True)[0] == typed


def test_a_name_in_the_guidelines_is_pointed_out(tmp_path):
    study = study_of(protocol_of(SPANS, guidelines="If in doubt, ask Person0."), [item(0, MARKED)])
    assert (
        "names stand in the guidelines, which the dataset quotes (Person0)"
        in publish(study, tmp_path / "out")[1]
    )


def test_without_the_text_no_word_of_it_stays_anywhere(tmp_path):
    question = SPANS | {"help": "As in: Zebras"}
    protocol = protocol_of(question, WHY, guidelines="Example: Zebras gallop", show=["headline"])
    said = JudgementRecord("One", MARKED | {"why": "Zebras"}, notes={"typed_revision": "gallop"})
    rest = {
        "text": "Zebras gallop 斑马 .",
        "meta": {"columns": {"headline": "Zebras"}, "joined": [[0, 2, "Zebras"]]},
    }
    items = [
        item(0, said, document="wsj_0001", key="wsj_0001:0", gold=GoldRecord(MARKED, "Zebras"), **rest),
        item(1, said, document="wsj_0001", key="wsj_0001:gallop.01", **rest),
        item(2, said, document="zebras-gallop", key="zebras-gallop:2", **rest),
        item(3, said, document="zebras-gallop", key="zebras-gallop:3", text="They rest ."),
        item(4, said, document="斑马", **rest),
    ]
    items[0].sentences[0].name = "Zebras gallop"
    study = study_of(protocol, items)
    study.intakes.update(files=["zebras.txt"])
    publish(study, folder := tmp_path / "out", splits="0,100,0")
    assert "Zebras" in everything_in(folder)
    splits, warnings = publish(study, folder, splits="100", no_text=True)
    assert [word for word in ("zebras", "gallop", "斑马") if word in everything_in(folder).casefold()] == []
    rows = splits["train"]
    assert (rows[0]["key"], rows[0]["parts"], rows[0]["offsets"][1]) == (
        "wsj_0001:0",
        MARKED["parts"],
        [7, 13],
    )
    assert (len({row["key"] for row in rows}), len({row["document"] for row in rows})) == (5, 3)
    assert "replaced by their digests" in warnings


def test_the_offsets_find_each_token_in_ones_own_copy_of_the_text(tmp_path):
    text, desk = "The  ferry left.\n\nIt struck a buoy, and sank.\n", Desk(tmp_path)
    study = desk.load("study", desk.save("log.txt", text), protocol="triggers").study
    whole, bare = (by_key(publish(study, tmp_path / str(b), no_text=b)[0]) for b in (False, True))
    assert len(bare) == 2
    for key, row in bare.items():
        own = text[row["sentences"][0]["start"] : row["sentences"][0]["end"]]
        assert [own[start:end] for start, end in row["offsets"]] == whole[key]["tokens"]
    # Built-in guidelines quote nobody's corpus.
    assert builtin_protocol("triggers").guidelines.strip().splitlines()[0] in everything_in(tmp_path / "True")
