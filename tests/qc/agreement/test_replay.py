import json
import random
from statistics import fmean

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from qc.stats import recorded
from qc.stats.replay import ask_until_sure, replay
from qc.stats.stopping import Rule
from tests.qc.agreement.test_command import printed
from tests.shared import shared
from tests.support.crowds import crowd

RULE = Rule(2, 10, 0.95)
HEADER = "item,annotator,value,gold\n"


def replayed(path, *options):
    return json.loads(printed("replay", path, *options, "--json"))


@pytest.fixture
def table(tmp_path):
    def save(text):
        (path := tmp_path / "votes.csv").write_text(text, encoding="utf-8")
        return path

    return save


def rows_of(answers, gold):
    return [
        f"{item},{who},{value},{gold.get(item, '')}\n" for item in answers for who, value in answers[item]
    ]


@pytest.mark.parametrize("name", ["temp", "dog"])
def test_real_crowds_need_under_half_their_answers(name):
    runs = [replayed(shared(f"crowd-votes/{name}.csv"), "--seed", seed) for seed in range(5)]
    assert fmean(run["judgements_per_item"] for run in runs) <= 4.5
    assert fmean(run["accuracy"] - run["majority_accuracy"] for run in runs) >= -0.005


@pytest.mark.parametrize(
    "made_up",
    [
        {"accuracies": [0.7, 0.9] * 20, "values": range(12)},
        {"accuracies": [0.7, 0.9] * 20, "values": range(200)},
        {"accuracies": [0.7, 0.9] * 20, "shares": [9, 1]},
        {"accuracies": [0.9, 0.9, 0.9, 1 / 3, None] * 8, "values": range(3)},
        {"accuracies": [0.7, 0.9] * 500, "values": range(3)},
    ],
    ids=["many classes", "a long list", "skewed", "spammers", "few answers each"],
)
def test_where_people_err_independently_the_certainty_is_reached(made_up):
    figures = replay(*crowd(items=400, **made_up), RULE)
    assert figures["accuracy"] >= RULE.certainty
    assert figures["judgements_per_item"] < 5.5


@given(
    items=st.lists(st.dictionaries(st.sampled_from("abcdefg"), st.integers(0, 2), min_size=1), min_size=1),
    rule=st.builds(Rule, st.integers(1, 3), st.integers(3, 6), st.floats(0.01, 1)),
)
def test_an_item_stops_only_when_it_is_sure_or_has_no_more(items, rule):
    items = [list(own.items()) for own in items]
    for own, outcome in zip(items, ask_until_sure(items, rule), strict=True):
        most = min(len(own), rule.most)
        assert min(rule.least, most) <= outcome.asked <= most
        assert outcome.certainty >= rule.certainty or outcome.asked == most
        assert set(outcome.labels) <= {value for _, value in own[: outcome.asked]}


def test_answers_that_were_not_asked_for_change_nothing():
    items = list(crowd([0.8] * 12, items=60)[0].values())
    outcomes = ask_until_sure(items, RULE)
    turned = [
        own[: outcome.asked] + [(person, 1 - value) for person, value in own[outcome.asked :]]
        for own, outcome in zip(items, outcomes, strict=True)
    ]
    assert [(o.asked, o.labels) for o in ask_until_sure(turned, RULE)] == [
        (o.asked, o.labels) for o in outcomes
    ]


def test_the_gold_changes_only_the_score(table):
    answers, gold = crowd([0.8] * 12, items=40)
    right, wrong, foreign, none = (
        replayed(table(HEADER + "".join(rows_of(answers, truth))))
        for truth in (gold, {item: 1 - value for item, value in gold.items()}, dict.fromkeys(gold, 7), {})
    )
    assert (
        len({(run["judgements_per_item"], run["mean_certainty"]) for run in (right, wrong, foreign, none)})
        == 1
    )
    assert right["accuracy"] == pytest.approx(1 - wrong["accuracy"])
    assert foreign["warnings"] == ["Nobody ever answered with these gold values: 7."]
    assert (none["accuracy"], none["majority_accuracy"], none["scored"]) == (None, None, 0)
    assert "right" not in printed("replay", table(HEADER + "".join(rows_of(answers, {}))))


def test_the_seed_decides_the_order_and_the_rows_do_not(table):
    rows = rows_of(*crowd([0.8] * 12, items=40))
    first = replayed(table(HEADER + "".join(rows)))
    random.Random(0).shuffle(rows)
    assert replayed(path := table(HEADER + "".join(rows))) == first
    assert replayed(path, "--seed", 1) != first


def test_items_have_any_number_of_answers_and_a_tie_scores_half(table):
    long = "".join(f"long,p{n},yes,\n" for n in range(30))
    path = table(f"{HEADER}one,a,yes,yes\ntie,a,yes,\ntie,b,no,no\ntie,c,,\n{long}")
    figures = replayed(path, "--certainty", 1, "--replicas", 6)
    assert (figures["items"], figures["scored"], figures["judgements_per_item"]) == (3, 2, 3)
    assert figures["majority_accuracy"] == 0.75
    assert "line 5" in figures["warnings"][0]
    assert replayed(path, "--replicas", 1)["judgements_per_item"] == 1


def test_other_headers_and_spellings_read_the_same(table):
    plain = replayed(table(f"{HEADER}1,a,1,1\n1,b,1,1\n2,a,0,1\n2,b,0,1\n"))
    saved = table("\ufeffItem;Who;Value;Truth\r\n1;a;1;1.0\r\n1;b;1;NA\r\n2;a;0;\r\n2;b;0;1.0\r\n")
    assert replayed(saved, "--column", "annotator=Who", "--column", "gold=Truth") == plain
    assert plain["accuracy"] == 0.5


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (HEADER, [], "no answers|no rows"),
        ("item,annotator,gold\n1,a,x\n", [], "value"),
        (f"{HEADER}1,a,x,x\n1,b,x,y\n", [], "line 3.*another gold"),
        (f"{HEADER}1,a,x,x\n1,a,y,x\n", [], "line 3.*before"),
        (f"{HEADER}1,,x,x\n", [], "line 2.*annotator is empty"),
        (HEADER + "".join(f"{n},a,x,x\n" for n in range(4)), [], "3 rows at most"),
        (f"{HEADER}1,a,x,x\n", ["--certainty", "95"], "such as 0.95"),
        (f"{HEADER}1,a,x,x\n", ["--certainty", "nan"], "such as 0.95"),
        (f"{HEADER}1,a,x,x\n", ["--replicas", "0"], "not 0"),
        (f"{HEADER}1,a,x,x\n", ["--column", "worker"], "NAME=HEADER"),
    ],
)
def test_a_mistake_is_named(table, monkeypatch, text, options, message):
    monkeypatch.setattr(recorded, "MAX_ROWS", 3)
    with pytest.raises(CommandError, match=message):
        replayed(table(text), *options)


def test_the_marks_for_no_answer_can_be_named(table):
    path = table(HEADER + "a,x,1,1\na,y,NA,1\na,z,99,1\n")
    named = ([], ["--no-missing"], ["--missing", "NA", "--missing", "99"])
    assert [replayed(path, *one)["majority_judgements_per_item"] for one in named] == [2, 3, 1]
