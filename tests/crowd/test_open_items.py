"""Batches in a study that asks until sure."""

from collections import Counter
from itertools import count

import pytest

from annotation.actions.studies import update_study
from annotation.errors import Conflict, InputError
from crowd import ledger
from crowd import sync as syncing
from crowd.actions import batches, bonuses, reviews
from qc.loop import replication
from tests.crowd.paid import at_link, complete, desk, draft, launch, open_slots, run_jobs, sync
from tests.support.studies import INDEPENDENT, OPTIONAL, REQUIRED, add_member, make_study

CONDITION = INDEPENDENT | {"relation": "condition"}
ALL_DIFFERENT = [REQUIRED, OPTIONAL, INDEPENDENT, CONDITION]


@pytest.fixture
def study(db):
    return make_study(items=2, certainty=0.9, replicas=4)


def background(batch):
    """What a site does by itself within seconds."""
    replication.decide_all(batch.study)
    syncing.tick()
    run_jobs()
    batch.refresh_from_db()


def split_at_link(study, **changes):
    """A batch whose first two lists disagree on both items."""
    batch = launch(study, per_item=4, **changes)
    visitors = [at_link(batch, "Ada"), at_link(batch, "Ben")]
    for visitor, given in zip(visitors, ALL_DIFFERENT, strict=False):
        visitor.answer(given=given)
    return batch, visitors


def on_platform(platform, name):
    if platform.name == "prolific":
        return platform.visit(name)
    hits = enumerate(platform.postings.values())
    return platform.visit(name, next(n for n, hit in hits if hit.available(platform.stand_in.now())))


def test_the_draft_shows_both_costs_and_the_greatest_is_agreed_to(db):
    study = make_study(items=40, certainty=0.95, replicas=10)
    manager, batch = add_member(study, "manager"), draft(study, per_item=10, list_length=10)
    page = desk(manager, f"{batch.pk}/")
    assert (batch.places, batch.most_places) == (8, 40)
    assert 'id="total">$20.00' in page
    assert 'id="expected">$11.50' in page
    with pytest.raises(Conflict, match="cost has changed"):
        batches.launch(batch, 8 * 50, "http://localhost")
    update_study(study, certainty=None)
    with pytest.raises(Conflict, match="turned on or off"):
        batches.launch(batch, 40 * 50, "http://localhost")


def test_clear_items_get_no_further_list(study, manager):
    batch = launch(study, per_item=4)
    for name in ("Ada", "Ben"):
        at_link(batch, name).answer()
    background(batch)
    assert (batch.places, open_slots(study), ledger.committed(batch)) == (2, 0, 100)
    assert "No item is open just now" in desk(manager, f"{batch.pk}/")


def test_whoever_comes_to_the_link_finds_the_next_list_unless_they_have_had_its_items(study, manager):
    batch, visitors = split_at_link(study)
    assert "No item is free for you" in at_link(batch, "Ada").refusal
    for name, given in (("Cy", INDEPENDENT), ("Di", CONDITION)):
        visitors.append(at_link(batch, name))
        assert len(visitors[-1].answer(given=given)) == 2
    background(batch)
    assert (batch.places, open_slots(study), replication.disputed(study).count()) == (4, 0, 0)
    for visitor in visitors:
        reviews.decide(visitor.attempt, "approve", manager)
    background(batch)
    assert replication.disputed(study).count() == 2


def test_a_platform_gets_further_lists_until_the_last_item_is_done(db, platform):
    study = make_study(items=4, certainty=0.9, replicas=4)
    batch, names = launch(study, platform.name, per_item=4, auto_approve=True), count(1)
    hard, answers = study.items.first().pk, iter(ALL_DIFFERENT)
    assert (batch.places, batch.most_places) == (4, 8)
    while open_slots(study):
        visitor = on_platform(platform, f"AWORKER{next(names)}")
        while lease := visitor.next():
            visitor.send(lease, next(answers) if lease["item"]["id"] == hard else REQUIRED)
        complete(visitor, batch)
        background(batch)
    assert sorted(Counter(study.judgements.values_list("item", flat=True)).values()) == [2, 2, 2, 4]
    assert [quota.item_id for quota in replication.disputed(study)] == [hard]
    assert ledger.places(batch) == ledger.Places(taken=6, free=0, beyond=0)
    assert ledger.spent(batch)["total"] == 6 * batch.list_cost


def test_a_bonus_takes_from_the_further_lists_until_the_budget_is_raised(study, manager, platform):
    cost = draft(study, platform.name, per_item=4).list_cost
    batch = launch(study, platform.name, per_item=4, budget=3 * cost, auto_approve=True)
    first = complete(on_platform(platform, "AWORKER1"), batch)
    bonuses.grant(first.attempt, 10, "Careful work.", manager)
    complete(on_platform(platform, "AWORKER2"), batch, given=OPTIONAL)
    background(batch)
    assert (batch.places, batch.most_places, open_slots(study)) == (2, 3, 2)
    assert "items are still open" in desk(manager, f"{batch.pk}/")
    batches.extend(batch, places=3, budget=4 * cost)
    sync(batch)
    assert len(on_platform(platform, "AWORKER3").answer()) == 2


def test_the_budget_bounds_the_lists_and_can_be_raised(study):
    batch, _ = split_at_link(study, budget=120)
    background(batch)
    assert (batch.places, batch.most_places) == (2, 2)
    with pytest.raises(InputError, match=r"budget of \$2.00"):
        batches.extend(batch, places=4, budget=150)
    batches.extend(batch, places=4, budget=200)
    assert (batch.places, batch.most_places) == (3, 4)


@pytest.mark.parametrize("what", ["batch", "study"])
def test_a_pause_holds_further_lists_back(study, what):
    batch, _ = split_at_link(study)
    batches.pause(batch) if what == "batch" else update_study(study, paused=True)
    background(batch)
    assert batch.places == 2
    batches.resume(batch) if what == "batch" else update_study(study, paused=False)
    background(batch)
    assert batch.places == 3


def test_a_closed_batch_grows_no_more_and_a_new_one_takes_over(study):
    batch, _ = split_at_link(study)
    batches.close(batch)
    background(batch)
    assert batch.places == 2
    with pytest.raises(Conflict, match="running batch"):
        batches.extend(batch, places=5, budget=5000)
    later = launch(study, per_item=4)
    assert (later.places, len(at_link(later, "Cy").answer())) == (2, 2)


def test_two_batches_do_not_both_offer_the_same_work(study):
    other = launch(study, per_item=4, wanted=1)
    batch, _ = split_at_link(study)
    background(batch)
    assert (batch.places, len(at_link(other, "Cy").answer())) == (2, 2)


def test_no_short_list_is_bought_while_a_list_under_way_may_fill_it(db):
    study = make_study(items=4, certainty=0.9, replicas=4)
    batch = launch(study, per_item=4)
    ada, ben, cy, di = (at_link(batch, name) for name in ("Ada", "Ben", "Cy", "Di"))
    for visitor in (ada, ben, cy, di):
        visitor.next()
    ada.answer()
    ben.answer(1, OPTIONAL)
    ben.answer()
    cy.answer()
    background(batch)
    assert (batch.places, open_slots(study)) == (4, 1)
    di.answer()
    background(batch)
    assert batch.places == 5


def test_a_batch_with_a_higher_most_takes_up_the_disputed_items(manager):
    first, visitors = split_at_link(study := manager.study)
    update_study(study, replicas=2)
    for visitor in visitors:
        reviews.decide(visitor.attempt, "approve", manager)
    batches.close(first)
    background(first)
    with pytest.raises(InputError, match="No item is open"):
        draft(study, per_item=2)
    background(batch := launch(study, per_item=3))
    assert len(at_link(batch, "Cy").answer()) == 2
