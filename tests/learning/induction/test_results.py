import csv
import json
import re

import numpy as np
import pytest
from scipy.special import expit

from annotation.errors import InputError
from annotation.formats.records import Report
from annotation.formats.sources import Source
from learning.induction.labels import read_labels
from learning.induction.pipeline import run
from tests.learning.induction.planted import SIZES, Planted, graphs_of, layer_of
from tests.shared import shared

HOSTILE = "<script>x</script>"


@pytest.fixture(scope="module")
def planted():
    return Planted(120)


@pytest.fixture(scope="module")
def folder(planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("induction")
    layer, text = planted.write(folder, [HOSTILE, "bake", "bread", "."])
    coin = np.random.default_rng(0)
    rows = ["VerbNet roles", "ID;Label"]
    for uds_id, role in planted.types.items():
        if "%%" in uds_id and "semantics" in uds_id:
            rows += [f"{uds_id};{('Agent', '')[role]}", f"{uds_id};{HOSTILE if coin.random() < 0.3 else ''}"]
    (folder / "labels.csv").write_text("\n".join(rows))
    run(folder / "out", [layer], text=text, labels=[folder / "labels.csv"], types=SIZES, restarts=2)
    return folder / "out"


@pytest.fixture(scope="module")
def summary(folder):
    return json.loads((folder / "types.json").read_text())


def test_types_have_priors_and_means_on_the_answers_scales(summary):
    for kind, types in summary["types"].items():
        assert len(types) == SIZES[kind]
        assert sum(found["prior"] for found in types) == pytest.approx(1)
    patient, agent = sorted(summary["types"]["role"], key=lambda found: found["means"]["volition"])
    assert 0 < patient["means"]["volition"] < 1.2 < 2.8 < agent["means"]["volition"] < 4
    assert patient["applies"]["volition"] == pytest.approx(expit(1), abs=0.12)
    relation = summary["types"]["relation"][0]["means"]
    assert sum(relation[f"starts_first={which}"] for which in ("both", "e1", "e2")) == pytest.approx(1)


def test_posteriors_cover_every_item_and_agree_with_the_examples(planted, folder, summary):
    rows = {row["id"]: row for row in csv.DictReader((folder / "posteriors.csv").read_text().splitlines())}
    assert rows.keys() == planted.types.keys()
    for types in summary["types"].values():
        for number, found in enumerate(types, 1):
            assert len(found["examples"]) == 5
            for example in found["examples"]:
                assert rows[example["id"]]["type"] == str(number)
                assert float(rows[example["id"]][f"p{number}"]) > 0.99
    assert summary["types"]["relation"][0]["examples"][0]["marks"] == [1, 5]


def test_the_parameters_reproduce_the_means(folder, summary):
    telic = json.loads((folder / "parameters.json").read_text())["variables"]["event"]["telic"]
    means = [found["means"]["telic"] for found in summary["types"]["event"]]
    assert expit(np.ravel(telic["means"]) + telic["centre"]) == pytest.approx(means)
    assert sorted(telic["annotators"]) == [f"p{number}" for number in range(8)]


def test_the_report_stands_alone_and_keeps_text_as_text(folder):
    page = (folder / "report.html").read_text()
    assert "<script" not in page
    assert '<mark class="mark-2">&lt;script&gt;x' in page
    assert set(re.findall(r'(?:src|href)="(#|\w+:)?', page)) == {"#", "data:"}
    assert page.count('class="heat"') == 4


def test_a_label_that_follows_the_types_is_predicted_and_a_random_one_is_not(summary):
    noise, agent = summary["comparison"]
    assert (agent["label"], agent["split"], agent["items"]) == ("Agent", "dev", 60)
    assert agent["f1"] > 0.95
    assert agent["majority_f1"] == pytest.approx(2 * agent["share"] / (1 + agent["share"]))
    assert noise["f1"] < 0.4
    assert noise["majority_f1"] == 0


PROPBANK = """#begin document (d); part 000
d 0 0 Cooks NNS * - - (ARG0*)
d 0 1 re AFX * - - *
d 0 2 - HYPH * - - *
d 0 3 heat VBP * heat 01 (V*)
d 0 4 old JJ * - - (C-ARG1*
d 0 5 bread NN * - - *)
d 0 6 now RB * - - *

#end document
"""
EDGE = "a-{0}-semantics-pred-2%%a-{0}-semantics-arg-{1}"


def labels_of(content, text):
    edges = [EDGE.format(number, head) for number in range(1, 21) for head in (1, 4, 5)]
    graphs = graphs_of(layer_of({edge: {"distributive": {"p": (1, 4)}} for edge in edges}))
    labels = read_labels([Source.of("labels", content)], graphs, text, report := Report())
    return {place.id: own for place, own in labels.items()}, report


def test_propbank_is_aligned_by_words_across_tokenisations():
    text = {
        "a-1": ["Five", "other", "words", "stand", "here"],
        "a-2": ["Cooks", "re-heat", "old", "bread", "now"],
    }
    labels, report = labels_of(PROPBANK, text)
    assert labels == {EDGE.format(2, 1): {"A0"}, EDGE.format(2, 4): {"A1"}}
    assert list(report.oddities.values()) == [1, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PROPBANK, "give --text"),
        ("id,label\nseven,Agent\n", "labels, line 2: 'seven' is no UDS node or edge"),
        ("id,label\nb-1-semantics-pred-1,Agent\n", "None of the labels"),
    ],
    ids=range(3),
)
def test_labels_that_cannot_be_used_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        labels_of(content, {})


def test_released_protoroles_part_into_agents_and_patients(tmp_path):
    summary = run(
        tmp_path,
        [shared("uds/sentence/protoroles.zip")],
        text=[shared("ud-ewt-1.2/en-ud-dev.conllu")],
        labels=[shared("propbank-ewt/ewt-dev.gold_conll")],
        types={"role": 2},
        restarts=2,
    )
    patient, agent = sorted(
        (found["means"] for found in summary["types"]["role"]), key=lambda m: m["volition"]
    )
    assert min(agent[name] - patient[name] for name in ("volition", "awareness", "sentient")) >= 2
    scores = {row["label"]: row for row in summary["comparison"]}
    assert scores["A0"]["f1"] > scores["A0"]["always_f1"]


def test_labels_that_differ_in_case_or_unicode_form_are_one():
    labels, _ = labels_of(f"id,label\n{EDGE.format(1, 1)},Thème\n{EDGE.format(2, 1)},THE\u0300ME\n", {})
    assert list(labels.values()) == [{"Thème"}] * 2


def test_a_label_column_with_nothing_in_it_is_refused():
    with pytest.raises(InputError, match="all empty"):
        labels_of(f"id,label\n{EDGE.format(1, 1)},\n", {})
