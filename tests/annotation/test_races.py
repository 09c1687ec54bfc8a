"""Real processes against the database under test."""

import multiprocessing
from collections import Counter

import pytest
from django.db import connections

from annotation.actions import answers, queue
from annotation.models import Judgement, Lease
from tests.support.studies import REQUIRED, add_member, make_study

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def race(work, members):
    context = multiprocessing.get_context("fork")
    start = context.Barrier(len(members))

    def run(member):
        start.wait()
        work(member)
        connections.close_all()

    connections.close_all()
    processes = [context.Process(target=run, args=(member,)) for member in members]
    for process in processes:
        process.start()
    for process in processes:
        process.join(180)
    assert [process.exitcode for process in processes] == [0] * len(members)


def answer_everything(member):
    while lease := queue.claim(member):
        answers.answer(member, lease.pk, REQUIRED)


def test_sixteen_processes_give_exactly_the_wanted_judgements():
    study = make_study(items=80, replicas=3)
    race(answer_everything, [add_member(study) for _ in range(16)])
    pairs = list(Judgement.objects.values_list("item", "member"))
    assert Counter(Counter(item for item, _ in pairs).values()) == {3: 80}
    assert len(set(pairs)) == Lease.objects.count() == 240


def test_one_item_goes_to_exactly_three_of_sixteen():
    study = make_study(items=1, replicas=3)
    race(queue.claim, [add_member(study) for _ in range(16)])
    assert Lease.objects.values("member").distinct().count() == Lease.objects.count() == 3


def test_nobody_is_turned_away_while_there_is_work():
    study = make_study(items=16)
    race(queue.claim, [add_member(study) for _ in range(16)])
    assert Lease.objects.values("item").distinct().count() == 16


def test_one_person_in_many_tabs_answers_each_item_once():
    race(answer_everything, [add_member(make_study(items=10, replicas=2))] * 8)
    assert Judgement.objects.count() == Lease.objects.count() == 10
