"""Tables, treebanks and UDS files on their way into a study and out again."""

import csv
import io
import json

import pytest

from annotation.actions.imports import ImportOptions, import_files
from annotation.errors import InputError
from annotation.models import Item, Sentence
from qc.exports import export
from tests.support.studies import add_member, answer_next
from tests.support.treebanks import DOGS, HUNGRY

pytestmark = pytest.mark.django_db

SIDES = ("value", "confidence")
GAPPED = """\
1-2|Du|_|_|_|_|_|_|_|_
1|De|de|ADP|P|_|3|case|3:case|_
2|le|le|DET|D|Definite=Def|3|det|3:det|_
3|a  b|a  b|PROPN|N|_|4|obl|3.1:obl|Gloss=x
3.1|vient|venir|VERB|V|_|_|_|4:conj|CopyOf=4
4|vient|venir|VERB|V|Tense=Pres|0|root|0:root|SpaceAfter=No
5|.|.|PUNCT|S|_|4|punct|4:punct|_
""".replace("|", "\t")


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return [tmp_path / name]

    return save


def exported(study, format_name):
    out = io.StringIO()
    export(study, format_name, out)
    return out.getvalue()


def lines_of(study, kind):
    return [line for line in map(json.loads, exported(study, "jsonl").splitlines()) if line["type"] == kind]


def test_an_empty_span_in_one_row_is_named_and_no_row_is_stored(saved):
    study = import_files("s", saved("a.csv", "text\nIt [fell]"), ImportOptions("subevent")).study
    rows = (json.dumps({"tokens": ["It", "rose", n], "predicate": [1] * (n != "2")}) for n in "123")
    with pytest.raises(InputError, match=r"b\.jsonl, line 2: .*predicate must list token indices"):
        import_files(study.slug, saved("b.jsonl", "\n".join(rows)))
    assert (Item.stored.count(), Sentence.stored.count()) == (1, 1)


def test_every_cell_of_a_sentence_with_a_range_and_an_empty_node_comes_back(saved):
    first = import_files("first", saved("fr.conllu", GAPPED), ImportOptions("subevent")).study
    study = import_files("second", saved("first.jsonl", exported(first, "jsonl"))).study
    [sentence], [item] = lines_of(study, "sentence"), lines_of(study, "item")
    assert sentence["tokens"] == ["De", "le", "a  b", "vient", "."]
    assert item["spans"] == {"predicate": [3]}

    source = sentence["source"]
    columns = [source[name] for name in ("lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")]
    rows = ["\t".join(map(str, row)) for row in zip(range(1, 6), sentence["tokens"], *columns, strict=True)]
    multiword, empty_node = source["other_lines"]
    assert [multiword, *rows[:3], empty_node, *rows[3:]] == GAPPED.splitlines()


def test_sentences_are_exported_with_their_document_their_ids_and_their_order(saved):
    text = f"# newdoc id = d1\n# sent_id = s1\n{HUNGRY}# sent_id = s2\n{DOGS}"
    text += f"# newdoc id = a0\n# sent_id = r1\n{HUNGRY}"
    study = import_files("s", saved("en.conllu", text), ImportOptions("event-entity")).study
    places = [(s["document"], s["position"], s["name"]) for s in lines_of(study, "sentence")]
    assert places == [("d1", 1, "s1"), ("d1", 2, "s2"), ("a0", 1, "r1")]
    member = add_member(study)
    for _ in range(4):
        answer_next(member, {"distributive": 1}, {"distributive": 3})
    rows = csv.DictReader(exported(study, "csv").splitlines())
    assert [f"{row['document']} {row['position']}" for row in rows] == ["d1 1", "d1 2", "d1 2", "a0 1"]


def test_raw_event_pairs_come_back_from_a_study_as_they_were(saved):
    def entry(**people):
        sides = [
            {side: {who: given[at + n] for who, given in people.items()} for n, side in enumerate(SIDES)}
            for at in (0, 2)
        ]
        return {"event_structure": {"pred1_contains_pred2": sides[0], "pred2_contains_pred1": sides[1]}}

    edge = "ewt-dev-{}-document-{}%%ewt-dev-{}-document-{}".format
    data = {
        "blog": {
            edge(1, "pred-3", 1, "pred-5"): entry(a=(1, 4, 0, 0), b=(0, 2, 1, 3)),
            # Across two sentences, the later first, and with an argument as an endpoint.
            edge(2, "pred-6", 1, "arg-2"): entry(b=(1, 1, 0, 2)),
        },
        "mail": {edge(3, "pred-3", 3, "pred-5"): entry(a=(1, 0, 1, 4))},
    }
    options = ImportOptions(text=saved("en-ud-dev.conllu", DOGS + HUNGRY + DOGS))
    study = import_files("first", saved("pairs.json", json.dumps({"data": data})), options).study
    assert lines_of(study, "item")[1]["spans"] == {"predicate1": [8, 9, 10], "predicate2": [1]}
    text = exported(study, "uds-raw")
    assert json.loads(text)["data"] == data
    assert exported(import_files("second", saved("again.json", text), options).study, "uds-raw") == text


def test_a_later_table_finds_a_member_in_any_case_and_keeps_namesakes_apart(saved):
    study = import_files("s", saved("a.csv", "text\nIt [fell]"), ImportOptions("subevent")).study
    for name in ("Ann", "Bob", "bob"):
        add_member(study, name=name)
    rows = "".join(f"It [fell],{name},0,0,0,2\n" for name in ("ann", "Bob", "bob"))
    import_files(
        "s", saved("b.csv", f"text,annotator,natural_parts,telic,dynamic,situation_duration\n{rows}")
    )
    assert sorted(study.judgements.values_list("member__name", flat=True)) == ["Ann", "Bob", "bob"]
