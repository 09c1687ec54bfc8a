"""Real processes and threads against the database under test."""

import multiprocessing
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from django.db import connection, connections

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


def claim_at_once(members):
    """What each of them is given. Every thread has its own connection, open before the start."""
    start = threading.Barrier(len(members), timeout=60)

    def claim(member):
        try:
            connection.ensure_connection()
            start.wait()
            return queue.claim(member)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(members)) as pool:
        return list(pool.map(claim, map(deepcopy, members)))


def answer_everything(member):
    while lease := queue.claim(member):
        answers.answer(member, lease.pk, REQUIRED)


def test_sixteen_processes_give_exactly_the_wanted_judgements():
    study = make_study(items=80, replicas=3)
    race(answer_everything, [add_member(study) for _ in range(16)])
    pairs = list(Judgement.objects.values_list("item", "member"))
    assert Counter(Counter(item for item, _ in pairs).values()) == {3: 80}
    assert len(set(pairs)) == Lease.objects.count() == 240


def test_one_item_goes_to_exactly_three_of_twenty():
    study = make_study(items=1, replicas=3)
    leases = [lease for lease in claim_at_once([add_member(study) for _ in range(20)]) if lease]
    assert len({lease.member_id for lease in leases}) == len(leases) == Lease.objects.count() == 3


def test_none_of_fifty_is_turned_away_while_there_is_work():
    study = make_study(items=50)
    leases = claim_at_once([add_member(study) for _ in range(50)])
    assert None not in leases
    assert len({lease.item_id for lease in leases}) == Lease.objects.count() == 50


def test_one_person_who_claims_many_times_at_once_gets_one_lease():
    leases = claim_at_once([add_member(make_study(items=10))] * 8)
    assert leases == [Lease.objects.get()] * 8


def test_one_person_in_many_tabs_answers_each_item_once():
    race(answer_everything, [add_member(make_study(items=10, replicas=2))] * 8)
    assert Judgement.objects.count() == Lease.objects.count() == 10
