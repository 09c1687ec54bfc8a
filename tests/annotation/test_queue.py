from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation import jobs
from annotation.actions import answers, people, queue
from annotation.actions.exclusions import exclude, reverse_exclusion
from annotation.actions.studies import update_study
from annotation.errors import Conflict, NotAllowed
from annotation.formats.records import JudgementRecord
from annotation.models import Judgement, Lease, Slot
from annotation.queue.counts import member_progress, study_status
from tests.support.studies import (
    OPTIONAL,
    REQUIRED,
    add_items,
    add_member,
    answer_next,
    make_study,
    sample_item,
)

pytestmark = pytest.mark.django_db


def drain(member):
    keys = []
    while lease := queue.claim(member):
        keys.append(answers.answer(member, lease.pk, REQUIRED).item.key)
    return keys


def run_out(member):
    member.leases.update(expires=timezone.now() - timedelta(seconds=1))


def test_claiming_twice_gives_the_same_lease(annotator):
    assert queue.claim(annotator).pk == queue.claim(annotator).pk


def test_each_person_gets_each_item_once_until_the_quota_is_full():
    study = make_study(items=4, replicas=2)
    first, second, third = (drain(add_member(study)) for _ in range(3))
    assert sorted(first) == sorted(second) == [f"item-{n}" for n in range(4)]
    assert third == []


def test_the_order_is_shuffled_by_the_seed():
    a, b, c = (drain(add_member(make_study(12, slug=f"s{n}", seed=seed))) for n, seed in enumerate((1, 1, 2)))
    assert a == b != c
    assert a != [f"item-{n}" for n in range(12)]


def test_items_added_behind_the_cursor_are_found(study, annotator):
    drain(annotator)
    add_items(study, [sample_item(n) for n in range(3, 20)])
    assert len(drain(annotator)) == 17


def test_a_dropouts_item_goes_to_the_next_person(study, annotator):
    kept = answer_next(annotator)
    abandoned = queue.claim(annotator)
    other = add_member(study)
    assert len(drain(other)) == 1
    run_out(annotator)
    assert drain(other) == [abandoned.item.key]
    assert Judgement.objects.get(member=annotator) == kept


def test_the_periodic_step_takes_back_overdue_leases(annotator):
    lease = queue.claim(annotator)
    run_out(annotator)
    jobs.tick()
    assert Slot.objects.get(pk=lease.slot_id).state == "open"


def test_a_late_answer_fills_its_slot_if_that_is_still_open(study, annotator):
    lease = queue.claim(annotator)
    run_out(annotator)
    queue.expire_overdue()
    assert answers.answer(annotator, lease.pk, REQUIRED).standing == "current"
    assert study_status(study)["open_slots"] == 2


def test_a_late_answer_to_a_filled_slot_is_kept_as_surplus(study, annotator):
    lease = queue.claim(annotator)
    run_out(annotator)
    drain(add_member(study))
    assert answers.answer(annotator, lease.pk, OPTIONAL).standing == "surplus"
    assert study_status(study) == {"items": 3, "judgements": 3, "open_slots": 0}


def test_a_skipped_item_goes_to_others_and_comes_back_on_request(study, annotator):
    lease = queue.claim(annotator)
    answers.skip(annotator, lease.pk)
    assert lease.item.key not in drain(annotator)
    assert member_progress(annotator) == {"answered": 2, "left": 0, "skipped": 1}
    assert member_progress(add_member(study))["left"] == 1
    queue.revisit_skipped(annotator)
    assert drain(annotator) == [lease.item.key]


def test_a_paused_study_hands_out_nothing_but_takes_answers(study, annotator):
    lease = queue.claim(annotator)
    update_study(annotator.study, paused=True)
    assert queue.claim(annotator) is None
    assert answers.answer(annotator, lease.pk, REQUIRED).standing == "current"


def test_a_removed_members_item_returns_to_the_queue(study, annotator):
    queue.claim(annotator)
    people.update_member(annotator, status="removed")
    with pytest.raises(NotAllowed):
        queue.claim(annotator)
    assert len(drain(add_member(study))) == 3


def test_changing_the_replicas_adds_and_cancels_only_unanswered_slots(study, annotator):
    answer_next(annotator)
    for replicas, open_slots in [(3, 8), (1, 2)]:
        update_study(study, replicas=replicas)
        jobs.run_due_jobs()
        assert study_status(study) == {"items": 3, "judgements": 1, "open_slots": open_slots}


def test_excluded_work_is_queued_again_and_can_be_brought_back(study, annotator):
    drain(annotator)
    exclusion = exclude(annotator, "careless")
    assert study_status(study) == {"items": 3, "judgements": 0, "open_slots": 3}
    assert queue.claim(annotator) is None
    reverse_exclusion(exclusion)
    assert study_status(study) == {"items": 3, "judgements": 3, "open_slots": 0}


MOVES = st.sampled_from(["claim", "claim", "answer", "answer", "skip", "undo", "expire", "revisit"])


@settings(max_examples=25)
@given(events=st.lists(st.tuples(st.integers(0, 2), MOVES, st.integers(0, 3)), min_size=12, max_size=30))
@transaction.atomic
def test_in_any_order_of_events_no_answer_is_lost_and_every_item_ends_at_its_quota(events):
    study = make_study(items=2, replicas=2)
    members = [add_member(study) for _ in range(3)]
    acknowledged = {}
    for who, move, back in events:
        member = members[who]
        leases = list(member.leases.order_by("-pk"))
        lease = leases[back % len(leases)] if leases else None
        try:
            if move == "claim" or not lease:
                queue.claim(member)
            elif move == "answer":
                given_now = (REQUIRED, OPTIONAL)[back % 2]
                acknowledged[answers.answer(member, lease.pk, given_now).pk] = given_now
            elif move == "expire":
                queue.give_back(member.leases.all())
            elif move == "revisit":
                queue.revisit_skipped(member)
            else:
                getattr(answers, move)(member, lease.pk)
        except Conflict:
            pass
    queue.give_back(Lease.objects.all())
    for member in members:
        queue.revisit_skipped(member)
        drain(member)
    assert dict(Judgement.objects.filter(pk__in=acknowledged).values_list("pk", "answers")) == acknowledged
    for item in study.items.all():
        counted = list(item.judgements.filter(standing="current").values_list("member", flat=True))
        assert len(counted) == len(set(counted)) == 2
    transaction.set_rollback(True)


def test_an_answer_that_an_import_got_ahead_of_is_kept_as_surplus():
    study = make_study(items=1, replicas=2)
    member = add_member(study)
    lease = queue.claim(member)
    add_items(study, [sample_item(0, judgements=[JudgementRecord(member.name, OPTIONAL)])])
    assert answers.answer(member, lease.pk, REQUIRED).standing == "surplus"
    assert drain(add_member(study)) == ["item-0"]


def test_a_late_answer_fills_another_open_slot_of_its_item():
    study = make_study(items=1, replicas=2)
    late, other = add_member(study), add_member(study)
    lease = queue.claim(late)
    queue.give_back(late.leases.all())
    Slot.objects.filter(pk=lease.slot_id).update(position=0)
    assert answer_next(other).lease.slot_id == lease.slot_id
    assert answers.answer(late, lease.pk, REQUIRED).standing == "current"
    assert study_status(study)["open_slots"] == 0
    assert answers.undo(late, lease.pk).slot_id != lease.slot_id
