"""Lines as Prodigy's documentation describes them. Prodigy itself did not write them."""

import json

import pytest

from annotation.errors import InputError
from annotation.models import Study
from tests.support.marking import span
from tests.support.transfer import items_of

TEXT = "😀 Ann's boat sank."
SANK = {"start": 13, "end": 17, "label": "EVENT", "token_start": 4, "token_end": 4}


def line(who, *spans, text=TEXT, answer="accept", **more):
    return {"text": text, "_input_hash": 1, "spans": spans, "answer": answer, "_annotator_id": who} | more


def load(desk, *lines, **options):
    return desk.load("s", desk.save("a.jsonl", "\r\n\r\n".join(map(json.dumps, lines))), **options)


def test_lines_about_one_text_are_its_judgements_wherever_they_stand(desk):
    edges = [(0, 1), (2, 5), (5, 7), (8, 12), (13, 17), (17, 18)]
    tokens = [{"text": TEXT[a:b], "start": a, "end": b, "id": n} for n, (a, b) in enumerate(edges)]
    lines = [
        line("ann", SANK, tokens=tokens, meta={"page": 3}),
        line("ann", text="Calm.", answer="ignore"),
        line(None, {"start": 2, "end": 12, "label": "THING"}, _session_id="bo", relations=[{}]),
        line("cy", SANK, answer="reject"),
        line(None, spans=None),
    ]
    imported = load(desk, *lines)
    calm, boat = items_of(imported.study)
    assert (calm.judgements, boat.tokens[1:3], boat.meta["columns"]) == ([], ["Ann", "'s"], {"page": "3"})
    said = {j.annotator: j.answers["spans"] for j in boat.judgements}
    assert said == {"ann": [span("EVENT", 4)], "bo": [span("THING", 1, 2, 3)], "imported": []}
    for what, warning in zip(("'ignore'", "relations", "'reject'"), imported.report.warnings, strict=True):
        assert what in warning
    assert load(desk, *lines).judgements == 0


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (line("bo", SANK | {"end": 99}), "line 3: the offsets 13 99 mark no part"),
        (line("bo", SANK | {"text": "boat"}), "line 3: the text at 13 17 is 'sank'"),
        (line("bo", {"label": "EVENT"}), "line 3: this is no line of Prodigy's.*start"),
    ],
)
def test_a_fault_is_named_and_stores_nothing(desk, second, message):
    with pytest.raises(InputError, match=message):
        load(desk, line("ann", SANK), second)
    assert not Study.objects.exists()


def test_a_protocol_without_spans_reads_the_lines_as_a_table(desk):
    study = load(desk, line("ann", SANK, text="It [sank]."), protocol="subevent").study
    assert items_of(study)[0].spans == {"predicate": [1]}
