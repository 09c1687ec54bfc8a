"""A machine's labels never pass as a person's."""

import pytest
from django.core.management import CommandError
from rest_framework.test import APIClient

from annotation import jobs
from annotation.actions import answers, queue
from annotation.models import Judgement, Study
from learning.classifiers.actions import read_examples
from qc.loop.scheduling.advance import advance
from tests.support.loop import make_team, waiting
from tests.support.pilots import FUTURE, PAST, counts, finals, keys, vendler
from tests.support.studies import REQUIRED, answer_next, api, signed_in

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


def test_a_marked_members_item_in_hand_goes_back_and_its_later_answers_follow_the_mark(
    study, annotator, manager
):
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
    assert counts() == (3, 2, 1)


def test_a_machines_import_is_set_aside_and_comes_back_as_a_machines(pilot, before):
    pilot.bring(range(8), {"gpt": "future"}, "--machine", "gpt")
    number, own = pilot.study.intakes.latest("pk").pk, Judgement.objects.filter(member__name="gpt")
    for options, standing in (([], "excluded"), (["--undo"], "machine")):
        vendler("setaside", "study", "--import", number, *options)
        assert (set(own.values_list("standing", flat=True)), figures()) == ({standing}, before)
    vendler("copy", "study", "next", "--labels", "judgements")
    assert figures("next") == before
