import json
import random
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qc.loop.plan import Plan
from qc.stats import stopping, track_records
from qc.stats.certainty import Certainty, chances, expected_answers, start_model
from qc.stats.track_records import Ballots, fit_records
from tests.support.crowds import KINDS, asking, crowd
from tests.support.marking import WHY, protocol_of, span

PLAN = Plan()
each_kind = pytest.mark.parametrize("kind", KINDS)
# Of one item: by person, the place of their answer.
ITEM = st.dictionaries(st.sampled_from("abcde"), st.integers(0, 11), min_size=1)


def sure(protocol, *answers, plan=PLAN):
    """Before there is any record."""
    return Certainty(protocol, plan, {})([(f"p{n}", answer) for n, answer in enumerate(answers)])


def said(*answers):
    return [{"q": answer} for answer in answers]


def fitted(protocol, answers):
    items = [[(person, {"q": answer}) for person, answer in own] for own in answers.values()]
    return Certainty(protocol, PLAN, fit_records(protocol, PLAN, items))


@pytest.mark.parametrize(
    ("answers", "odds"), [([1], 4), ([1, 1], 16), ([1, 0], 1), ([0, 1, 0], 4), ([0, 0, 0], 64)]
)
def test_at_the_start_each_answer_is_right_four_times_in_five(answers, odds):
    assert sure(asking("binary")[0], *said(*answers)) == pytest.approx(odds / (odds + 1))


@each_kind
def test_agreement_raises_certainty_and_dissent_lowers_it(kind):
    protocol, (one, other, *_) = asking(kind)
    split, alone, two, three = (
        sure(protocol, *said(*answers)) for answers in ([one, other], [one], [one] * 2, [one] * 3)
    )
    assert split < alone < two < three < 1
    assert alone < 0.95 < three
    assert split < sure(protocol, *said(one, other, one)) < two


@each_kind
@settings(max_examples=15)
@given(items=st.lists(ITEM, min_size=1, max_size=12))
def test_any_fit_can_be_stored_and_gives_a_probability_whatever_the_order(kind, items):
    protocol, answers = asking(kind)
    items = [[(person, {"q": answers[n % len(answers)]}) for person, n in own.items()] for own in items]
    stored = json.loads(json.dumps(fit_records(protocol, PLAN, items), allow_nan=False))
    certainty = Certainty(protocol, PLAN, stored)
    for votes in [*items, [("newcomer", items[0][0][1])]]:
        assert 0 < certainty(votes) < 1
        assert certainty(votes[::-1]) == pytest.approx(certainty(votes))


@each_kind
def test_the_careful_count_for_more_than_a_newcomer_and_the_careless_for_less(kind):
    protocol, values = asking(kind)
    certainty = fitted(protocol, crowd([0.97] * 3 + [0.8, 0.45], values, items=120)[0])
    careful, newcomer, careless = (
        fmean(certainty([(person, {"q": value}), ("other", {"q": value})]) for value in values)
        for person in ("p0", "new", "p4")
    )
    assert careless < newcomer < careful


def test_someone_who_always_presses_one_key_settles_nothing():
    certainty = fitted(asking("binary")[0], crowd([0.9] * 4 + [None] * 2, per_item=4)[0])
    assert certainty([("p4", {"q": 0}), ("p5", {"q": 0})]) < 0.7
    assert certainty([("p0", {"q": 0}), ("p1", {"q": 0})]) > 0.95


def test_near_answers_on_a_scale_back_each_other_unless_they_tie():
    protocol, _ = asking("ordinal")
    assert sure(protocol, *said(2, 3, 3), plan=Plan(tolerance=0)) < 0.96 < sure(protocol, *said(2, 3, 3))
    assert sure(protocol, *said(2, 3)) < 0.5


@pytest.mark.parametrize(
    ("kind", "answers", "lenient"),
    [
        ("revision", [[5], [5, 6]], {"revision_tolerance": 1}),
        ("revision", [[5], [0, 1, 5]], {"compare_revisions": False}),
        ("spans", [[span("who", 0, 1)], [span("who", 1)]], {"span_overlap": 0.5}),
    ],
)
def test_the_plan_says_which_answers_agree(kind, answers, lenient):
    protocol, _ = asking(kind)
    assert sure(protocol, *said(*answers)) <= 0.5
    assert sure(protocol, *said(*answers), plan=Plan(**lenient)) > 0.9


def test_one_open_part_keeps_a_set_open():
    protocol, _ = asking("multi")
    assert sure(protocol, *said(["cause"], ["cause", "enable"])) == pytest.approx(0.5)


def test_the_least_certain_question_counts_but_no_typed_answer_and_no_abandoned_branch():
    binary = {"kind": "binary", "prompt": "Is it?"}
    protocol = protocol_of(binary | {"name": "q"}, binary | {"name": "then", "show_if": {"q": [1]}}, WHY)
    no, yes, yes_but = (
        {"q": 0, "why": "a"},
        {"q": 1, "then": 1, "why": "b"},
        {"q": 1, "then": 0, "why": "c"},
    )
    assert sure(protocol, yes, yes | {"why": "other"}) == pytest.approx(16 / 17)
    assert sure(protocol, yes, yes_but) == pytest.approx(0.5)
    assert sure(protocol, yes, yes_but, no, no, no, no) == pytest.approx(16 / 17)


def test_lone_answers_make_no_record():
    ballots = Ballots()
    for code in range(50):
        ballots.add([("ann", code % 2)])
    assert ballots.fit(2) == start_model(2)


def test_where_records_would_take_too_much_room_the_longest_are_kept(monkeypatch):
    monkeypatch.setattr(track_records, "MAX_CELLS", 4)
    ballots = Ballots()
    for item in range(20):
        ballots.add([(f"p{item % 2}", 1), ("ann", 1)])
    assert list(ballots.fit(2)["people"]) == ["ann"]


@pytest.mark.parametrize("certainty", [0.7, 0.9, 0.99])
def test_the_expected_number_of_answers_is_that_of_the_rule(certainty):
    rule, chance = stopping.Rule(2, 8, certainty), random.Random(0)

    def asked():
        votes = [("a", int(chance.random() < 0.8))]
        while stopping.wanted(rule, len(votes), max(chances(start_model(2), votes).values())) > len(votes):
            votes.append(("a", int(chance.random() < 0.8)))
        return len(votes)

    assert expected_answers(rule) == pytest.approx(fmean(asked() for _ in range(1000)), rel=0.04)
