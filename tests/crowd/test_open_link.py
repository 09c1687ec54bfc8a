"""Starting twice, coming back, sharing a browser, and the spelling of ids."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client

from annotation.actions import machines
from annotation.errors import NotAllowed
from crowd import auth
from crowd.actions import attempts, batches, reviews
from crowd.platforms import Arrival
from tests.crowd.paid import Visitor, at_link, desk, launch, ledger_rows
from tests.support.studies import make_study


def form(batch):
    url = batch.postings.get().url
    return url, Client().get(url).context["ticket"]


def go_back(batch, name, *visitors):
    remembered = " ".join(visitor.token for visitor in visitors)
    data = {"worker": name, "back": "yes", "remembered": remembered}
    return Client().post(batch.postings.get().url, data, follow=True)


def test_a_form_sent_twice_at_once_starts_one_attempt(transactional_db):
    batch = launch(make_study(), lists_per_worker=1, wanted=1)
    url, ticket = form(batch)

    def start(_):
        try:
            return Visitor(url, worker="Ada", ticket=ticket).attempt
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(start, range(2))) == [batch.attempts.get()] * 2


def test_a_form_opens_no_attempt_of_another_name_and_an_address_holds_no_ticket(db):
    batch = launch(make_study(items=8))
    url, ticket = form(batch)
    ada = Visitor(url, worker="Ada", ticket=ticket)
    ada.answer(1)
    assert Visitor(url, worker="Ben", ticket=ticket).attempt != ada.attempt
    assert Visitor(f"{url}?ticket={ticket}", worker="Ada").attempt != ada.attempt


def test_a_start_whose_reply_was_lost_holds_no_place_against_its_worker(study):
    batch = launch(study, lists_per_worker=1, wanted=1)
    at_link(batch)
    assert len(at_link(batch).answer()) == 2


@pytest.mark.parametrize("withdraw", [batches.pause, batches.close])
def test_a_paused_or_closed_link_leads_back_to_ones_list_and_code(study, withdraw):
    batch = launch(study)
    ada = at_link(batch)
    ada.answer(1)
    withdraw(batch)
    assert "Go back to my list or code" in Client().get(batch.postings.get().url).text
    assert "Go on with the list" in go_back(batch, "ada", ada).text
    ada.answer()
    assert ada.attempt.code in go_back(batch, "ADA", ada).text


def test_a_shared_browser_leads_each_name_to_its_own_lists_only(db):
    batch = launch(make_study(items=8))
    visitors = [at_link(batch, "Ada"), at_link(batch, "Ben")]
    for visitor in visitors:
        visitor.answer()
    visitors.append(at_link(batch, "Ada"))
    visitors[-1].answer()
    for name, own in (("Ada", [True, False, True]), ("Ben", [False, True, False]), ("Cy", [False] * 3)):
        text = go_back(batch, name, *visitors).text
        assert [visitor.attempt.code in text for visitor in visitors] == own
    assert "knows no list" in go_back(batch, "Ben", visitors[0]).text


def test_starting_again_in_the_same_browser_goes_on_with_the_unfinished_list(study):
    batch = launch(study)
    ada = at_link(batch)
    ada.answer(1)
    assert Visitor(ada.url, worker="ada", remembered=f"broken {ada.token}").attempt == ada.attempt


def test_a_code_can_be_fetched_after_its_token_has_expired(study, monkeypatch):
    ada = at_link(launch(study))
    ada.answer()
    code = ada.attempt.code
    monkeypatch.setattr(auth, "TOKEN_LIFETIME", timedelta(seconds=-1))
    assert (code in ada.page(), ada.api.post(f"{ada.study}/next/").status_code) == (True, 403)


@pytest.mark.parametrize("reward", [50, 0])
def test_ids_are_shown_and_exported_as_given_and_their_spellings_are_one_person(study, manager, reward):
    batch, given = launch(study, reward=reward, list_length=1), ["=ZoË x7Q", "=zoe\u0308 X7q"]
    assert 'value="aB1"' in Client().get(f"{batch.postings.get().url}?worker=aB1").text
    for name in given:
        worker = at_link(batch, name)
        worker.answer()
        reviews.decide(worker.attempt, "approve", manager)
        assert f"<h1>{name}" in desk(manager, f"attempts/{worker.attempt.pk}/")
    assert all(f">{name}</a>" in desk(manager, f"{batch.pk}/?q=ZOË") for name in given)
    assert [row["id"] for row in ledger_rows(manager, batch)] == [f"'{name}" for name in given]
    assert study.workers.count() == 1


def test_a_worker_who_is_marked_as_a_machine_gets_no_further_list(db):
    batch = launch(make_study(items=8), lists_per_worker=3)
    url, ticket = form(batch)
    ada = Visitor(url, worker="Ada", ticket=ticket)
    ada.answer()
    machines.mark(ada.attempt.member, True)
    with pytest.raises(NotAllowed, match="no more work for you"):
        attempts.start(batch.postings.get(), Arrival(worker="Ada", ticket="another"))
