"""A worker's list, at the open link."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.actions import queue
from annotation.actions.people import update_member
from annotation.errors import Conflict
from annotation.models import Lease, Study
from crowd import auth, ledger
from crowd.actions import attempts, batches, reviews
from crowd.models import Attempt
from tests.crowd.paid import at_link, launch, open_slots, standings
from tests.support.studies import OPTIONAL, make_study


def wait(minutes):
    Attempt.objects.update(touched=timezone.now() - timedelta(minutes=minutes))
    Lease.objects.update(expires=timezone.now() + timedelta(minutes=10 - minutes))
    queue.expire_overdue()
    attempts.lapse_idle()


def test_looking_stores_nothing_and_consent_is_needed(study):
    url = launch(study).postings.get().url
    assert "We store your answers." in Client().get(url).text
    assert Client().post(url, {"worker": "Ada"}).status_code == 400
    assert not study.members.exists()


def test_work_at_a_link_ends_with_a_code_and_counts_once_accepted(study, manager):
    worker = at_link(launch(study))
    assert worker.attempt.code not in worker.page()
    worker.answer()
    assert (worker.attempt.code in worker.page(), standings(study)) == (True, ["pending"] * 2)
    reviews.decide(worker.attempt, "approve", manager)
    assert standings(study) == ["current"] * 2
    assert worker.api.post(f"{worker.study}/next/").status_code == 403


def test_a_list_is_held_for_ten_minutes_and_its_rest_then_goes_to_others(db):
    study = make_study(items=5)
    batch = launch(study, list_length=5, wanted=2)
    answered = at_link(batch, "Ada").answer(2)
    assert "No item is free" in at_link(batch, "Ben").refusal
    assert Lease.objects.latest("expires").expires <= timezone.now() + timedelta(minutes=10)
    wait(11)
    others = at_link(batch, "Ben").answer()
    assert (len(others), set(others) & set(answered), study.judgements.count()) == (3, set(), 5)


def test_an_abandoned_list_returns_to_the_queue_and_an_open_tab_takes_it_up_again(study):
    worker = at_link(launch(study))
    worker.answer(1)
    shown = worker.next()
    wait(31)
    assert (worker.attempt.state, standings(study), open_slots(study)) == ("lapsed", ["excluded"], 3)
    assert worker.send(shown).data["next"] is None
    assert (worker.attempt.state, standings(study), open_slots(study)) == ("finished", ["pending"] * 2, 1)


def test_an_answer_renews_the_list_and_asking_does_not(study):
    worker = at_link(launch(study))
    lease = worker.next()
    wait(8)
    soon = timezone.now() + timedelta(minutes=3)
    worker.next()
    assert Lease.objects.filter(outcome="live", expires__lt=soon).count() == 2
    worker.send(lease)
    assert Lease.objects.get(outcome="live").expires > soon


def test_people_who_arrive_at_once_get_no_more_than_the_places_and_share_no_item(transactional_db):
    batch = launch(make_study(items=20), wanted=3)

    def work(name):
        try:
            worker = at_link(batch, name)
            return worker.answer() if worker.reply.status_code == 302 else []
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        items = [item for items in pool.map(work, "abcdefgh") for item in items]
    assert (len(items), len(set(items)), batch.attempts.count()) == (6, 6, 3)


def test_nobody_gets_an_item_twice_however_they_type_their_name(study):
    batch = launch(study, per_item=3)
    items = at_link(batch, "Ada  Lovelace").answer() + at_link(batch, " ada lovelace").answer()
    assert len(items) == len(set(items)) == 3
    assert "No item is free" in at_link(batch, "ADA LOVELACE").refusal


def test_someone_elses_name_opens_none_of_their_answers(study):
    batch = launch(study)
    real = at_link(batch)
    lease = real.next()
    real.send(lease)
    other = at_link(batch)
    assert len(real.api.get(f"{real.study}/history/").data) == 1
    assert other.api.get(f"{other.study}/history/").data == []
    assert other.api.post(f"/api/v1/leases/{lease['lease']}/undo/").status_code == 404
    assert other.api.get(f"{other.study}/status/").status_code == 403


def test_an_answer_can_be_changed_until_the_work_is_accepted(study, manager):
    worker = at_link(launch(study))
    first = worker.next()
    worker.answer()
    worker.send(worker.api.post(f"/api/v1/leases/{first['lease']}/undo/").data, OPTIONAL)
    reviews.decide(worker.attempt, "approve", manager)
    assert standings(study) == ["current", "current", "superseded"]
    assert study.judgements.get(item=first["item"]["id"], standing="current").answers == OPTIONAL


def test_skipping_does_not_shorten_a_list(db):
    worker = at_link(launch(make_study(items=20)))
    worker.answer(1)
    skips = 0
    while lease := worker.next():
        worker.api.post(f"/api/v1/leases/{lease['lease']}/skip/")
        skips += 1
    assert (skips, worker.attempt.state) == (3, "working")
    worker.api.post(f"{worker.study}/revisit/")
    assert (len(worker.answer()), worker.attempt.state) == (1, "finished")


@pytest.mark.parametrize("limit", [{"at_once": 1}, {"wanted": 1}])
def test_a_full_batch_makes_room_only_by_dropping_someone_idle(study, limit):
    batch = launch(study, **limit)
    first = at_link(batch, "Ada")
    assert "Try again" in at_link(batch, "Ben").refusal
    wait(11)
    assert (len(at_link(batch, "Ben").answer()), first.attempt.state) == (2, "lapsed")


def test_a_limit_on_lists_holds(study):
    batch = launch(study, lists_per_worker=1)
    at_link(batch).answer()
    assert "as many lists" in at_link(batch).refusal


def test_a_second_tab_does_not_get_round_a_limit_on_lists(db):
    batch = launch(make_study(items=8), lists_per_worker=1)
    first = at_link(batch)
    first.answer(1)
    assert at_link(batch).reply.status_code == 409
    wait(11)
    assert len(at_link(batch).answer()) == 2
    assert ("as many lists" in first.page(), first.attempt.state) == (True, "lapsed")


@pytest.mark.parametrize("successor", ["working", "finished", "approved"])
def test_overturning_a_rejection_needs_a_free_place(study, manager, successor):
    batch = launch(study, budget=50)
    first = at_link(batch, "Ada")
    first.answer()
    reviews.decide(first.attempt, "reject", manager, "No.")
    second = at_link(batch, "Ben")
    if successor != "working":
        second.answer()
    if successor == "approved":
        reviews.decide(second.attempt, "approve", manager)
    with pytest.raises(Conflict, match="place has gone to someone else"):
        reviews.decide(first.attempt, "approve", manager)
    batches.extend(batch, places=2, budget=100)
    reviews.decide(first.attempt, "approve", manager)
    assert ledger.spent(batch)["total"] == (100 if successor == "approved" else 50)


def test_a_pause_keeps_newcomers_out_and_lets_others_finish(study):
    batch = launch(study)
    worker = at_link(batch, "Ada")
    batches.pause(batch)
    assert ("paused" in at_link(batch, "Ben").refusal, len(worker.answer())) == (True, 2)


def test_a_worker_who_is_removed_midway_can_still_hand_in(study):
    worker = at_link(launch(study))
    worker.answer(1)
    update_member(worker.attempt.member, status="removed")
    assert worker.attempt.code in worker.page()


def test_a_workers_token_never_carries_a_higher_role(study):
    worker = at_link(launch(study))
    update_member(worker.attempt.member, role="manager")
    assert worker.api.get(f"{worker.study}/status/").status_code == 403


def test_a_token_must_be_whole_and_fresh(study, monkeypatch):
    worker = at_link(launch(study))
    assert Client().get(f"/crowd/work/{worker.token[:-1]}/").status_code == 404
    monkeypatch.setattr(auth, "TOKEN_LIFETIME", timedelta(seconds=-1))
    assert "expired" in worker.page()
    assert worker.api.post(f"{worker.study}/next/").status_code == 403


def test_an_answer_costs_the_same_queries_in_any_list(db, django_assert_max_num_queries):
    worker = at_link(launch(make_study(items=30), list_length=30))
    lease = worker.next()
    with django_assert_max_num_queries(25):
        assert worker.send(lease).status_code == 200


EVENTS = st.tuples(
    st.sampled_from(["enter", "answer", "answer", "skip", "idle", "leave", "reject"]), st.integers(0, 2)
)


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(events=st.lists(EVENTS, min_size=10, max_size=20))
def test_no_order_of_events_repeats_an_item_or_loses_an_answer_or_a_slot(manager, events):
    study = make_study(items=4, slug=f"study-{Study.objects.count()}")
    batch, acknowledged = launch(study, per_item=2, wanted=20), 0
    tabs = {name: at_link(batch, str(name)) for name in range(3)}
    for event, name in events:
        tab = tabs[name]
        if event == "enter" and (new := at_link(batch, str(name))).reply.status_code == 302:
            tabs[name] = new
        elif event in ("idle", "leave"):
            wait(11 if event == "idle" else 31)
        elif event == "reject" and tab.attempt.state == "finished":
            reviews.decide(tab.attempt, "reject", manager, "No.")
        elif event in ("answer", "skip") and tab.attempt.state != "rejected" and (lease := tab.next()):
            if event == "skip":
                tab.api.post(f"/api/v1/leases/{lease['lease']}/skip/")
            else:
                acknowledged += tab.send(lease).status_code == 200
    pairs = list(study.judgements.values_list("member", "item"))
    assert len(pairs) == len(set(pairs)) == acknowledged
    for item in study.items.all():
        assert (
            item.judgements.filter(standing="pending").count()
            + item.slots.filter(state__in=["open", "leased"]).count()
            >= 2
        )
    assert all(attempt.judgements().count() <= 2 for attempt in batch.attempts.all())
