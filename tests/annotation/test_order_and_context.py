import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation import jobs
from annotation.actions import answers, queue
from annotation.actions.studies import create_study, update_study
from annotation.protocols import load_protocol
from qc.loop.scheduling.stages import deal
from tests.support.loop import work
from tests.support.studies import add_items, add_member, answer_next, api, make_study, sample_item
from tests.support.transfer import Desk

pytestmark = pytest.mark.django_db


def in_turns(people):
    """The sentence numbers that each gets. A document has ten."""
    got = {member: [] for member in people}
    while working := [member for member in people if queue.claim(member)]:
        for member in working:
            got[member].append(answer_next(member).item.sentence.position)
            queue.claim(member)
    return list(got.values())


def test_each_person_works_through_a_document_of_their_own():
    study = make_study(40, in_order=True)
    first, second = in_turns([add_member(study), add_member(study)])
    assert first == [*range(10), *range(20, 30)]
    assert second == [*range(10, 20), *range(30, 40)]


def test_as_many_people_share_a_document_as_its_items_want():
    study = make_study(20, in_order=True, replicas=2)
    got = in_turns([add_member(study) for _ in range(4)])
    assert sorted(got) == 2 * [list(range(10))] + 2 * [list(range(10, 20))]


def test_passing_a_colleagues_document_costs_one_query():
    study, counts = make_study(60, in_order=True), []
    for member in [add_member(study) for _ in range(6)]:
        with CaptureQueriesContext(connection) as queries:
            queue.claim(member)
        counts.append(len(queries))
    assert counts[5] - counts[1] == 4


def test_a_sentences_items_come_together_and_a_skipped_one_keeps_its_place():
    study = make_study(3, in_order=True)
    twin = sample_item(0)
    twin.key = "twin"
    add_items(study, [twin])
    skipper = add_member(study)
    answers.skip(skipper, queue.claim(skipper).pk)
    assert in_turns([add_member(study)]) == [[0, 0, 1, 2]]


def test_the_order_can_be_changed_and_changed_back():
    study = make_study(12)
    shuffled = dict(study.slots.values_list("pk", "position"))
    for in_order in (True, False):
        update_study(study, in_order=in_order)
        jobs.run_due_jobs()
        numbers = list(study.slots.order_by("position").values_list("item__sentence__position", flat=True))
        assert (numbers == list(range(12))) == in_order
    assert dict(study.slots.values_list("pk", "position")) == shuffled


def test_a_document_stays_in_one_stage():
    study, stages = make_study(30, in_order=True, plan="eder"), defaultdict(set)
    deal(study, 3, 1)
    for stage, document in study.slots.values_list("stage", "item__sentence__document__name"):
        stages[stage].add(document)
    assert stages == {1: {"document-0"}, 2: {"document-1"}, 3: {"document-2"}}


def test_context_is_the_words_around_the_item_in_its_own_document():
    protocol = load_protocol("eder").model_copy(update={"context": 1, "show": ["Head line", "absent"]})
    study, items = create_study("study", protocol, in_order=True), [sample_item(n) for n in range(8, 12)]
    items[0].meta["columns"] = {"head_line": "Bread", "gold": "secret"}
    add_items(study, items)
    client = api(add_member(study))
    lease = client.post("/api/v1/studies/study/next/").json()
    around = client.get(f"/api/v1/leases/{lease['lease']}/context/").json()
    assert lease["item"]["columns"] == [["Head line", "Bread"]]
    assert lease["context"] == around
    assert (around["before"], [one["tokens"][7] for one in around["after"]]) == ([], ["9"])


@pytest.mark.parametrize("form", ["folder", "zip", "brat"])
def test_chapter_2_comes_before_chapter_10(tmp_path, form):
    desk, files = Desk(tmp_path), {f"chapter{n}.txt": f"Part {n} began." for n in (10, 2, 1)}
    spans = {"chapter1.ann": "T1\tEVENT 7 12\tbegan\n"} if form == "brat" else {}
    path = desk.files("book", files | spans)
    if form == "zip":
        path = Path(shutil.make_archive(str(path), "zip", path))
    study = desk.load("s", path, in_order=True, replicas=2, **{} if spans else {"protocol": "triggers"}).study
    assert [
        one.item.sentence.tokens[1] for one in work(add_member(study), {study.protocol.questions[0].name: []})
    ] == ["1", "2", "10"]
