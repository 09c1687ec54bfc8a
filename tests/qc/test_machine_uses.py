"""The four uses of a machine: each off by default, reversible, and stated."""

import csv
import json
import random

import pytest
from scipy.stats import binomtest, ttest_ind

from annotation import jobs
from annotation.actions import answers, machine_uses, machines, queue
from annotation.actions.machine_uses import choose_uses
from annotation.api.payloads import lease_payload
from annotation.errors import Conflict
from annotation.models import Gold, Member
from learning.classifiers.actions import read_examples
from learning.classifiers.labels import read_labelled
from qc.loop import replication
from qc.loop.models import Draw
from qc.loop.reporting.machine_words import effect_in_words, find, sentences
from qc.loop.reporting.machines import machine_figures
from qc.loop.scheduling.advance import advance
from qc.stats.suggestions import Trial, effect
from tests.support.loop import make_team, work
from tests.support.pilots import FUTURE, PAST, counts, finals, vendler
from tests.support.studies import OPTIONAL, REQUIRED, add_member, api, make_study, signed_in

pytestmark = pytest.mark.django_db


def labelled_by_machine(study, given):
    """`given` is a function of the item's place among the study's."""
    machine = machines.add_machine(study, "gpt")
    for number, item in enumerate(study.items.order_by("pk")):
        machines.store_machine_answer(machine, item, given(number))
    return machine


def fresh(member):
    return Member.objects.get(pk=member.pk)


def test_inspection_is_aimed_at_what_the_machine_disagrees_with():
    team = make_team(40, inspect=0.25)
    machine = labelled_by_machine(team.study, lambda n: OPTIONAL if n < 4 else REQUIRED)
    choose_uses(team.study, aiming_machine=machine)
    work(fresh(team.annotator))
    doubted = set(team.study.items.order_by("pk").values_list("pk", flat=True)[:4])
    draws = Draw.objects.filter(sample__level="inspection")
    assert set(draws.values_list("item", flat=True)) >= doubted
    assert set(draws.filter(sample__guided=True).values_list("item", flat=True)) <= doubted
    assert draws.filter(sample__guided=False).count() == 6


def test_the_machines_doubts_are_listed_as_likely_mistakes_and_can_be_sent():
    team = make_team(3, inspect=0)
    machine = labelled_by_machine(team.study, lambda n: REQUIRED if n else OPTIONAL)
    work(team.annotator)
    client, page = signed_in(team.manager), "/studies/study/models/mistakes/"
    assert "disagrees with" not in client.get(page).text
    choose_uses(team.study, aiming_machine=machine)
    [row] = client.get(page).context["doubt_rows"]
    client.post(page, {"item": row["item"].pk})
    assert team.study.referrals.get().item == team.study.items.earliest("pk")


def test_a_use_that_could_do_nothing_is_refused(study):
    machine = machines.add_machine(study, "gpt")
    with pytest.raises(Conflict, match="Set a certainty"):
        choose_uses(study, voting_machine=machine)
    with pytest.raises(Conflict, match="is a person"):
        choose_uses(study, suggesting_machine=add_member(study))


@pytest.mark.parametrize(("right", "saves"), [(0.97, True), (0.34, False)])
def test_a_machines_vote_weighs_as_its_record_does(pilot, right, saves):
    """Two people have answered 150 items, and one of them 30 more."""
    values, chance = ["past", "present", "future"], random.Random(0)

    def rater(accuracy):
        return lambda n: values[(n + (chance.random() > accuracy) * chance.choice([1, 2])) % 3]

    pilot.bring(range(150), {"ann": rater(0.92), "bob": rater(0.92)}, "--certainty", 0.97)
    pilot.bring(range(150, 180), {"ann": rater(1)})
    pilot.bring(range(180), {"gpt": rater(right)}, "--machine", "gpt")
    manager = api(add_member(pilot.study, "manager"))
    manager.patch("/api/v1/studies/study/settings/", {"least_replicas": 1})

    def still_open(machine):
        manager.patch("/api/v1/studies/study/machines/uses/", {"voting_machine": machine})
        jobs.run_due_jobs()
        replication.decide_all(pilot.study)
        return pilot.study.slots.filter(state="open", item__in=pilot.study.items.order_by("-pk")[:30]).count()

    def learnt():
        items = read_labelled(pilot.study, pilot.study.items.values_list("pk", flat=True))
        return [item.final for chunk in items for item in chunk.values()]

    before, labels, examples = still_open(None), finals(pilot.study), learnt()
    assert before == 30
    assert (still_open(pilot.study.members.get(name="gpt").pk) < 5) == saves
    assert learnt() == examples
    assert machine_figures(pilot.study)["voting"] == {"name": "gpt", "labels": 180}
    assert {line["final"]["notes"]["machine"] for line in pilot.lines(pilot.study, "item")} == {"gpt"}
    assert (still_open(None), finals(pilot.study)) == (before, labels)


def test_the_rest_is_left_to_a_machine_whose_part_is_measured_and_marked(pilot):
    pilot.bring(range(5), {"ann": "future"})
    pilot.bring(range(105), {"gpt": "past"}, "--machine", "gpt")
    study = pilot.study
    machine, manager = study.members.get(name="gpt"), add_member(study, "manager")
    client, page = signed_in(manager), "/studies/study/machines/rest/"
    assert client.post(page, {"machine": machine.pk, "checks": 100}).status_code == 409
    for _ in range(2):
        client.post(page, {"machine": machine.pk, "checks": 40})
        jobs.run_due_jobs()
        assert counts() == (105, 5, 40)
    assert "accuracy is not known" in " ".join(sentences(find(pilot.study)))
    choose_uses(pilot.study, suggesting_machine=machine)
    checker = fresh(add_member(study))
    assert "suggestion" not in lease_payload(queue.claim(checker))
    work(checker, lambda turn: PAST if turn % 4 else FUTURE, then_advance=False)

    assert "can only grow" in client.post(page, {"machine": machine.pk, "checks": 30}).text
    part, exact = machine_figures(pilot.study)["labelling"], binomtest(30, 40).proportion_ci()
    assert (part["labels"], part["checked"], part["accuracy"]) == (60, 40, 0.75)
    assert (part["low"], part["high"]) == pytest.approx(exact)
    assert [line["final"]["level"] for line in pilot.lines(pilot.study, "item")].count("machine") == 60
    with pilot.export(pilot.study, "csv").open() as file:
        assert sum(row["final_machine"] == "gpt" for row in csv.DictReader(file)) == 60
    assert len(read_examples(pilot.study)) == 45
    vendler("import", "gold", pilot.export(pilot.study, "jsonl"), "--labels", "gold")
    assert Gold.objects.count() == 45

    vendler("export", "study", "--format", "dataset", "-o", folder := pilot.folder / "dataset")
    rows = [json.loads(line) for split in folder.glob("*.jsonl") for line in split.read_text().splitlines()]
    assert [(row["machine"], row["judgements"]) for row in rows if row["settled_by"] == "machine"] == [
        ("gpt", [])
    ] * 60
    for text in ((folder / "README.md").read_text(), vendler("report", "study")["methods"]):
        assert "60 final labels were made by gpt alone" in text
        assert "labelled partly in Vendler and partly elsewhere" in text
        assert "105 items have a final label" in text
        assert f"75.0% (95% interval {exact.low:.1%} to {exact.high:.1%})" in text
    again = pilot.load("again", folder).study
    assert (again.judgements.filter(standing="machine").count(), counts("again")[1]) == (105, 45)
    for options, still_wanted in (([], 60), (["--undo"], 0)):
        vendler("setaside", "study", "--member", "gpt", *options)
        assert counts()[2] == still_wanted
    client.post(page, {"back": 1})
    assert sum(map(bool, finals(pilot.study).values())) == 45
    jobs.run_due_jobs()
    assert counts() == (105, 45, 60)


def test_only_annotators_see_suggestions_and_never_in_a_test_or_a_hidden_check():
    team = make_team(12, gold=3, test_items=1, gold_checks=0.5, expert=1)
    choose_uses(team.study, suggesting_machine=labelled_by_machine(team.study, lambda n: REQUIRED))
    shown = set()
    for member in map(fresh, (team.annotator, *team.inspectors, team.expert)):
        while lease := queue.claim(member):
            advance(team.study)
            shown.add((lease.slot.level, "suggestion" in lease_payload(lease)))
            answers.answer(member, lease.pk, REQUIRED)
        advance(team.study)
    assert {level for level, _ in shown} >= {"screening", "check", "inspection", "expert"}
    assert {level for level, suggested in shown if suggested} == {"annotation"}


def test_the_time_saved_and_the_pull_come_from_the_items_shown_without(pilot):
    pilot.bring(range(60), {"gpt": "past"}, "--machine", "gpt")
    choose_uses(pilot.study, suggesting_machine=pilot.study.members.get(), unsuggested_share=0.5)
    annotator, seen = add_member(pilot.study), []
    while lease := queue.claim(annotator):
        seen.append(suggested := "suggestion" in lease_payload(lease))
        given = PAST if suggested or seen.count(False) % 2 else FUTURE
        answers.answer(annotator, lease.pk, given, seconds=(3 if suggested else 4) + len(seen) / 1000)
    first = annotator.leases.filter(suggestion__has_key="answers").first()
    choose_uses(pilot.study, suggesting_machine=None)
    changed = answers.answer(annotator, answers.undo(annotator, first.pk).pk, PAST, seconds=3)
    assert changed.notes == {"suggested": "gpt"}
    [found] = machine_figures(pilot.study)["suggesting"]
    assert 20 < found["judgements"] == seen.count(True) < 40
    assert found["time_saved"]["estimate"] == pytest.approx(0.25, abs=0.01)
    assert found["pull"]["estimate"] == pytest.approx(0.5, abs=0.03)
    assert (
        "Suggestions saved 25% of the time"
        in signed_in(add_member(pilot.study, "manager")).get("/studies/study/machines/").text
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_interval_of_the_pull_is_welchs(seed):
    chance = random.Random(seed)
    trials = [Trial(n, n % 3 > 0, chance.random() < 0.6, None) for n in range(90)]
    sides = ([float(t.agrees) for t in trials if t.shown == shown] for shown in (True, False))
    pull = effect(trials)["pull"]
    assert (pull["low"], pull["high"]) == pytest.approx(
        ttest_ind(*sides, equal_var=False).confidence_interval()
    )
    assert effect(trials[:20])["pull"] is None


def test_a_machines_final_labels_come_back_as_its_own(pilot):
    study = make_study(33)
    machine_uses.start_handing_over(
        add_member(study, "manager"), labelled_by_machine(study, lambda n: REQUIRED), 30
    )
    jobs.run_due_jobs()
    again = pilot.load("again", pilot.export(pilot.study, "eder")).study
    assert list(again.judgements.values_list("member__name", "standing")) == [("gpt", "machine")] * 3


def test_suggestions_that_cost_time_are_not_said_to_save_it():
    said = effect_in_words({"time_saved": {"estimate": -0.05, "low": -0.2, "high": 0.1}, "pull": None})
    assert said == "Suggestions added 5% to the time (95% interval -10% to 20%)."


def test_deriving_from_a_machines_spans_says_so_and_so_does_brat(pilot):
    text = pilot.save("a.txt", " ".join(f"Team {n} won." for n in range(32)))
    vendler("import", "study", text, "--protocol", "triggers")
    [question] = pilot.study.protocol.questions
    given = {question.name: [{"label": question.options[0].value, "tokens": [2]}]}
    machine = labelled_by_machine(pilot.study, lambda n: given)
    machine_uses.start_handing_over(add_member(pilot.study, "manager"), machine, 30)
    jobs.run_due_jobs()
    [warning] = vendler("derive", "study", "next", "--protocol", "subevent")["warnings"]
    assert warning.startswith("2 source items have spans that a machine made")
    [warning] = vendler("export", "study", "--format", "brat", "-o", pilot.folder / "brat")["warnings"][:1]
    assert warning.startswith("2 items have a label that a machine made")
