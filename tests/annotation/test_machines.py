"""A machine's labels never pass as a person's."""

import json

import pytest
from django.core.management import CommandError
from rest_framework.test import APIClient

from annotation import jobs
from annotation.actions import answers, machines, people, queue
from annotation.actions.machine_uses import choose_uses
from annotation.actions.studies import update_study
from annotation.errors import Conflict
from annotation.models import Gold, Judgement, Study
from learning.classifiers.actions import read_examples
from qc.loop.reporting import machine_words
from qc.loop.scheduling.advance import advance
from qc.publishing import public_names
from tests.support.loop import make_team, waiting, work
from tests.support.pilots import FUTURE, PAST, counts, finals, keys, vendler
from tests.support.studies import OPTIONAL, REQUIRED, add_member, answer_next, api, make_study, signed_in

PEOPLE = {"ann": lambda n: "past" if n % 2 else "present", "bob": lambda n: "past" if n % 3 else "present"}


def figures(slug="study"):
    study = Study.objects.get(slug=slug)
    alpha = vendler("agreement", slug, "--bootstrap", 0)["questions"]["tense"]["alpha"]
    return counts(slug), finals(study), alpha, len(read_examples(study))


def with_token(name):
    client = APIClient(headers={"Authorization": f"Token {vendler('machine', 'study', name)['token']}"})
    client.default_format = "json"
    return client


@pytest.fixture
def before(pilot):
    """Two people have answered six items of eight, each of which wants three judgements."""
    pilot.bring(range(8), None, "--replicas", 3)
    pilot.bring(range(6), PEOPLE)
    return figures()


@pytest.mark.parametrize("labels", [{"": "future"}, {"gpt-x": "future"}, PEOPLE | {"GPT": "future"}], ids=len)
def test_imported_machine_labels_change_no_figure(pilot, before, labels):
    assert pilot.bring(range(6), labels, "--machine", "gpt")["judgements"] == 6
    assert pilot.bring(range(8), {"gpt": "future"})["judgements"] == 2
    assert figures() == before
    assert pilot.study.members.get(name="gpt").judgements.filter(standing="machine").count() == 8


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (PEOPLE, ["gpt"], "none is called 'gpt'"),
        (None, ["gpt"], "hold no labels"),
        (PEOPLE, ["ann"], "ann is a person"),
        ({"gpt": "past"}, ["gpt", "--labels", "gold"], "never become gold"),
    ],
)
def test_an_import_that_would_blur_the_line_is_refused(pilot, before, labels, options, cause):
    with pytest.raises(CommandError, match=cause):
        pilot.bring(range(9), labels, "--machine", *options)
    assert (counts(), pilot.study.members.count()) == (before[0], 2)


@pytest.mark.parametrize("format_name", ["jsonl", "csv", "xlsx"])
def test_a_machine_is_one_again_after_an_export(pilot, before, format_name):
    pilot.bring(range(6), {"gpt": "future"}, "--machine", "gpt")
    copy = pilot.load(
        "copy", pilot.export(pilot.study, format_name), protocol=str(pilot.folder / "tense.toml")
    )
    assert copy.study.members.get(name="gpt").is_machine
    assert figures("copy")[2:] == before[2:]


def test_a_machines_token_gets_every_item_and_takes_none_from_people(pilot, before):
    vendler("withdraw", "study", keys(pilot.study)[0])
    before, machine = figures(), with_token("gpt")
    assert machine.get("/api/v1/studies/study/progress/").data["left"] == 7
    lease, replies = machine.post("/api/v1/studies/study/next/").data, []
    assert counts() == before[0]
    assert (
        machine.post(f"/api/v1/leases/{lease['lease']}/answer/", {"answers": {"tense": "x"}}).status_code
        == 400
    )
    lease = machine.post(f"/api/v1/leases/{lease['lease']}/skip/").data["next"]
    while lease:
        last = lease["lease"]
        replies.append(machine.post(f"/api/v1/leases/{last}/answer/", {"answers": FUTURE}).data)
        lease = replies[-1]["next"]
    assert [reply["standing"] for reply in replies] == ["machine"] * 6
    again = machine.post(f"/api/v1/leases/{last}/undo/").data["lease"]
    assert machine.post(f"/api/v1/leases/{again}/answer/", {"answers": PAST}).data["standing"] == "machine"
    assert figures() == before
    with pytest.raises(CommandError, match="cannot count as a person"):
        vendler("machine", "study", "gpt", "--undo")


def test_a_machine_takes_no_test_and_its_work_goes_to_no_gate(db):
    team = make_team(3, gold=2, test_items=2)
    with_token("gpt")
    machine = team.study.members.get(name="gpt")
    assert {answer_next(machine).level for _ in range(5)} == {"annotation"}
    advance(team.study)
    assert (queue.claim(machine), team.study.lots.count(), waiting(team.study, "inspection")) == (None, 0, 0)
    reply = api(team.manager).patch(f"/api/v1/studies/study/members/{machine.pk}/", {"role": "expert"})
    assert reply.status_code == 409


def test_marking_a_member_and_undoing_it_leave_the_figures_as_if_it_had_been_so(pilot, before):
    pilot.bring(range(8), {"gpt": "future"})
    mixed = figures()
    assert mixed[2] < before[2]
    for _ in range(2):
        vendler("machine", "study", "gpt", "--mark")
        assert figures() == before
        vendler("machine", "study", "gpt", "--undo")
        assert figures() == mixed


def test_a_marked_members_item_in_hand_goes_back_and_its_later_answers_never_count(study, annotator, manager):
    answer_next(annotator)
    held, client = queue.claim(annotator), signed_in(manager)

    def press(action):
        client.post(f"/studies/study/people/{annotator.pk}/", {"action": action})
        jobs.run_due_jobs()

    press("machine")
    assert answers.answer(annotator, held.pk, REQUIRED).standing == "surplus"
    assert (answer_next(annotator).standing, counts()) == ("machine", (3, 0, 3))
    assert "Machine</span>" in client.get(f"/studies/study/items/{held.item_id}/").text
    press("person")
    assert counts() == (3, 1, 2)


def test_a_machines_import_is_set_aside_and_comes_back_as_a_machines(pilot, before):
    pilot.bring(range(8), {"gpt": "future"}, "--machine", "gpt")
    number, own = pilot.study.intakes.latest("pk").pk, Judgement.objects.filter(member__name="gpt")
    for options, standing in (([], "excluded"), (["--undo"], "machine")):
        vendler("setaside", "study", "--import", number, *options)
        assert (set(own.values_list("standing", flat=True)), figures()) == ({standing}, before)
    vendler("copy", "study", "next", "--labels", "judgements")
    assert figures("next") == before


@pytest.mark.parametrize("format_name", ["jsonl", "csv", "dataset", "table"])
def test_a_machines_labels_never_become_gold(pilot, format_name):
    pilot.bring(range(1), {"ann": "future"})
    pilot.bring(range(3), {"gpt": "past"}, "--machine", "gpt")
    if format_name == "table":
        path = pilot.rows(range(3), {"gpt": "past"})
    else:
        vendler("export", "study", "--format", format_name, "-o", path := pilot.folder / f"out.{format_name}")
    assert "a machine made their label" in " ".join(
        vendler("import", "study", path, "--labels", "gold")["warnings"]
    )
    assert list(Gold.objects.values_list("answers", flat=True)) == [FUTURE] * (format_name != "table")


def test_what_was_given_as_a_machines_does_not_become_a_persons(pilot, before):
    vendler("machine", "study", "ann", "--mark")
    script = with_token("ann")
    pilot.bring([6], {"gpt": "past"}, "--machine", "ann")
    vendler("machine", "study", "ann", "--undo")
    assert figures() == before
    assert script.post("/api/v1/studies/study/next/").status_code == 401
    vendler("machine", "study", "ann", "--mark")
    machines.store_machine_answer(pilot.study.members.get(name="ann"), pilot.study.items.latest("pk"), PAST)
    with pytest.raises(CommandError, match="A language model has answered as ann"):
        vendler("machine", "study", "ann", "--undo")


@pytest.mark.parametrize("format_name", ["eder", "csv"])
def test_an_export_comes_back_with_a_machines_labels_in_it(pilot, format_name):
    work(add_member(study := make_study(3)), then_advance=False)
    path = pilot.export(study, format_name)
    path.write_text(path.read_text().replace(REQUIRED["relation"], OPTIONAL["relation"]))
    assert [vendler("import", "study", path, "--machine", "gpt")["judgements"] for _ in range(2)] == [3, 0]
    own = study.judgements.filter(member__name="gpt")
    assert list(own.values_list("answers", "standing")) == [(OPTIONAL, "machine")] * 3


def with_imported_marks(pilot):
    """A study of three labels from an eder export: one that a machine voted on, and one that it suggested."""
    work(add_member(study := make_study(3)), then_advance=False)
    rows = json.loads((path := pilot.export(study, "eder")).read_text())
    path.write_text(json.dumps([rows[0] | {"machine": "gpt"}, rows[1] | {"suggested": "gpt"}, rows[2]]))
    return pilot.load("again", path).study


def test_a_label_that_a_machine_voted_on_keeps_its_mark_and_trains_nothing(pilot):
    again = with_imported_marks(pilot)
    marks = [
        (row.get("machine"), row.get("suggested"))
        for row in json.loads(pilot.export(again, "eder").read_text())
    ]
    assert marks == [("gpt", None), (None, "gpt"), (None, None)]
    assert len(read_examples(again)) == 2


@pytest.mark.parametrize(("column", "cell", "counted"), [("role", "Machine", 0), ("machine", "true", 1)])
def test_a_table_that_speaks_of_a_machine_is_believed_or_warned_of(pilot, column, cell, counted):
    pilot.bring(range(1))
    table = pilot.table(
        f"id sentence annotator tense {column}", [("s0", "Sentence 0 ends here.", "x", "past", cell)]
    )
    warnings = " ".join(vendler("import", "study", table)["warnings"])
    assert (counts()[1], "without --machine" in warnings) == (counted, bool(counted))


def test_a_machine_that_is_in_use_cannot_be_removed(study):
    choose_uses(study, suggesting_machine=(machine := machines.add_machine(study, "gpt")))
    with pytest.raises(Conflict, match="suggesting machine"):
        people.update_member(machine, status="removed")


@pytest.mark.parametrize("name", ["jsonl", "csv", "xlsx", "dataset"])
def test_an_imported_vote_of_a_machine_stays_marked_through_every_export(pilot, name):
    again = with_imported_marks(pilot)
    path = pilot.folder / {"dataset": "out.zip"}.get(name, f"out.{name}")
    vendler("export", "again", "--format", name, "-o", path)
    for labels in ("gold", "judgements"):
        vendler("import", labels, path, "--protocol", "eder", "--labels", labels)
    assert Gold.objects.count() == 2
    rows = json.loads(pilot.export(Study.objects.get(slug="judgements"), "eder").read_text())
    [machine] = [row["machine"] for row in rows if "machine" in row]
    assert machine == (public_names(again)("gpt") if name == "dataset" else "gpt")


def test_an_imported_vote_stays_marked_when_people_outvote_its_label(pilot):
    again = with_imported_marks(pilot)
    update_study(again, replicas=3)
    jobs.run_due_jobs()
    for _ in range(2):
        work(add_member(again), OPTIONAL, then_advance=False)
    rows = json.loads(pilot.export(again, "eder").read_text())
    assert [(row["label"], row["machine"]) for row in rows if "machine" in row] == [
        ("optional argument", "gpt")
    ]


def test_the_report_tells_of_imported_votes_and_suggestions(pilot):
    said = " ".join(machine_words.sentences(machine_words.find(again := with_imported_marks(pilot))))
    name = public_names(again)("gpt")
    assert f"1 final labels rest on an imported label in which the machine {name} had a vote." in said
    assert f"1 annotations were made with the answer of {name} filled in" in said


def test_a_machines_name_is_a_machines_in_the_next_round_too(pilot):
    pilot.bring(range(3), {"bot": "past"}, "--machine", "bot")
    vendler("copy", "study", "next")
    pilot.bring(range(3), {"bot": "past"}, slug="next")
    assert counts("next") == (3, 0, 3)
