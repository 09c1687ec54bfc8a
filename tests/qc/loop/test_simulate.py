import json

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from annotation.actions.studies import update_study
from annotation.formats.records import JudgementRecord
from annotation.models import Gold, Judgement
from qc.loop.actions.managing import change_plan
from qc.loop.review import guidance
from qc.loop.simulation.running import Scenario, simulate
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED, add_items, make_study, sample_item

pytestmark = pytest.mark.django_db


def labelled(count, protocol="eder", answers=(REQUIRED, OPTIONAL, INDEPENDENT)):
    study = make_study(0, protocol, plan="eder")
    change_plan(study, stages=1)
    given = [[JudgementRecord("source", answers[n % len(answers)])] for n in range(count)]
    add_items(study, [sample_item(n, study.protocol, judgements=given[n]) for n in range(count)])
    return study


def everything():
    return {model: list(model._base_manager.order_by("pk").values()) for model in apps.get_models()}


def test_a_simulation_removes_the_careless_improves_the_labels_and_leaves_the_study_untouched():
    labelled(80)
    before = everything()
    result = json.loads(call_command("simulate", "study", "--annotators=3", "--careless=1", "--json"))
    assert everything() == before
    assert result["removed"] == [{"name": "careless-1", "careless": True}]
    assert result["judgements"]["annotation"] == 100
    assert all(result["judgements"][level] for level in ("inspection", "expert", "rework", "audit"))
    accuracy = result["accuracy"]
    assert accuracy["first_pass"] < accuracy["final"]
    assert accuracy["low"] <= accuracy["final"] <= accuracy["high"]
    # The four final checks alone would give an interval of this width.
    assert 0 < accuracy["high"] - accuracy["low"] < 0.6


def test_a_seed_repeats_itself_with_any_protocol():
    lasting = {"natural_parts": 0, "telic": 1, "dynamic": 1, "situation_duration": [2, 3]}
    study = labelled(12, "subevent", [lasting])
    scenario = Scenario(annotators=1, accuracy=0.7, errors="confusable", seed=4)
    result = simulate(study, scenario)
    assert result == simulate(study, scenario)
    assert result["accuracy"]["first_pass"] < 1


def test_sequential_inspection_and_the_studys_adaptive_replication_ask_only_until_sure():
    update_study(labelled(10), replicas=4, certainty=0.5)
    options = "--annotators=4", "--accuracy=1", "--inspect=1", "--sequential", "--json"
    result = json.loads(call_command("simulate", "study", *options))
    assert (result["judgements"]["annotation"], result["judgements"]["inspection"]) == (20, 10)
    assert result["total"] == sum(result["judgements"].values()) == sum(result["by_role"].values())


def test_the_ranker_sees_only_simulated_answers(monkeypatch):
    seen = []

    def ranker(study, judgement_ids):
        seen.append((set(Judgement.objects.values_list("member__name", flat=True)), Gold.objects.count()))
        return dict.fromkeys(judgement_ids, 0.5)

    monkeypatch.setattr(guidance, "rankers", ["ranker"])
    monkeypatch.setattr(guidance, "resolve_name", lambda name: ranker)
    result = simulate(labelled(10), Scenario(annotators=1, accuracy=1, inspect=0.2, guided=True))
    assert seen == [({"annotator-1"}, 0)]
    assert result["judgements"]["inspection"] == 2 * 3


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--accuracy=90", "fraction"), ("--annotators=0", "1 to"), ("--seed=1", "no labels")],
)
def test_a_mistake_is_named(option, cause):
    make_study()
    with pytest.raises(CommandError, match=cause):
        call_command("simulate", "study", option)
