"""Work that comes back after others have taken its items."""

import pytest

from crowd.actions import attempts, reviews
from tests.crowd.paid import at_link, launch, open_slots, standings
from tests.support.studies import OPTIONAL, add_member, make_study

pytestmark = pytest.mark.django_db


def overturned(successor_answers):
    study = make_study(2)
    manager, batch = add_member(study, "manager"), launch(study, wanted=2)
    first = at_link(batch, "first")
    first.answer()
    reviews.decide(first.attempt, "reject", manager, "Too quick.")
    successor = at_link(batch, "second")
    successor.answer(successor_answers, OPTIONAL)
    reviews.decide(first.attempt, "approve", manager)
    return study, successor


def test_an_overturned_rejection_keeps_the_quota_and_lets_the_successor_finish():
    study, successor = overturned(0)
    successor.answer(given=OPTIONAL)
    assert (successor.attempt.state, standings(study)) == ("finished", ["current"] * 2 + ["surplus"] * 2)


def test_approved_work_counts_once_the_successor_has_given_up():
    study, successor = overturned(1)
    attempts.lapse(successor.attempt)
    assert (standings(study), open_slots(study)) == (["current", "current", "excluded"], 0)


def test_a_worker_who_returns_puts_no_item_over_its_quota():
    study = make_study(2)
    batch = launch(study, wanted=2)
    away = at_link(batch, "first")
    away.answer(1)
    attempts.lapse(away.attempt)
    at_link(batch, "second").answer(given=OPTIONAL)
    attempts.resume(away.attempt)
    assert standings(study) == ["pending", "pending", "surplus"]
