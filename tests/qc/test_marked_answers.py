"""Spans, several options and typed text in agreement and in a simulation."""

import json
import random
from io import StringIO

import pytest
from django.core.management import call_command

from annotation.errors import InputError
from learning.classifiers.actions import train_version
from qc.loop.simulation.running import Scenario, simulate
from tests.support.loop import work
from tests.support.marking import CREW, SENSES, SPANS, WHY, marking_study, protocol_of, span
from tests.support.studies import add_member, signed_in
from tests.support.transfer import Desk


def answered(people, items=12):
    study = marking_study(protocol_of(SPANS, SENSES, WHY), [CREW] * items, replicas=people)
    chance = random.Random(0)

    def given(turn):
        spans = [span("who", *range(chance.choice([0, 0, 1]), 2)), span("when", 9)][: chance.randint(1, 2)]
        return {"parts": spans, "senses": ["cause", "enable"][: chance.randint(0, 2)], "why": f"={turn}"}

    for _ in range(people):
        work(add_member(study), given)
    return study


def agreement(source):
    call_command("agreement", str(source), "--json", stdout=(out := StringIO()), stderr=StringIO())
    return json.loads(out.getvalue())["questions"]


@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
def test_a_study_and_its_export_have_the_same_agreement(db, tmp_path, format_name):
    study = answered(3)
    own, exported = agreement("study"), agreement(Desk(tmp_path).export(study, format_name))
    assert 0 < own["parts"]["f1_low"] < own["parts"]["f1"] < own["parts"]["overlap_f1"] < 1
    assert (own["senses"]["level"], own["why"]["alpha"]) == ("masi", None)
    for name in ("parts", "senses"):
        keys = ("alpha", "items", "f1", "overlap_f1")
        assert [exported[name][key] for key in keys] == pytest.approx([own[name][key] for key in keys])


def test_every_agreement_page_opens(db):
    study = answered(3)
    browser, page = signed_in(add_member(study, "manager")), "/studies/study/agreement/"
    f1 = f"{agreement('study')['parts']['overlap_f1']:.3f}"
    assert f1 in browser.get(page).text
    assert f1 in browser.get(f"{page}questions/parts/").text
    assert "Typed answers are not compared" in browser.get(f"{page}questions/why/").text
    for name in ("parts", "senses"):
        assert (
            "F1 with others" in browser.get(f"{page}questions/{name}/people/{study.members.first().pk}/").text
        )
    assert "parts,who," in browser.get(f"{page}f1.csv").text


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("errors", "certainty"), [("uniform", None), ("confusable", 0.9)])
@pytest.mark.one_database
def test_a_simulation_makes_mistakes_in_them_and_its_reviews_mend_some(errors, certainty):
    study = answered(1, items=40)
    if certainty:
        study.replicas, study.certainty = 4, certainty
    scenario = Scenario(annotators=5, accuracy=0.75, inspect=1, errors=errors, sequential=True)
    found = simulate(study, scenario)["accuracy"]
    assert 0.5 < found["first_pass"] < found["final"]


@pytest.mark.django_db
def test_a_model_learns_the_choice_beside_spans_and_sets():
    choice = SENSES | {"name": "main", "kind": "choice"}
    study = marking_study(protocol_of(SPANS, SENSES, choice), [f"{CREW} {n}" for n in range(40)])
    marked = {"parts": [span("who", 1)], "senses": ["cause"]}
    work(add_member(study), lambda turn: marked | {"main": ("cause", "enable")[turn % 2]})
    assert [one["name"] for one in train_version(study, "linear").scores["questions"]] == ["main"]


@pytest.mark.django_db
def test_pages_promise_neither_a_model_nor_a_distribution_of_spans():
    study = answered(1)
    manager = signed_in(add_member(study, "manager"))
    assert "nothing to predict" in manager.get("/studies/study/models/").text
    assert "distribution of labels" not in manager.get("/studies/study/", follow=True).text
    with pytest.raises(InputError, match="nothing to predict"):
        train_version(study, "linear")
