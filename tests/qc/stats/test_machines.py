"""The alternative annotator test, against its authors' results and against its definition."""

import json
import random
from fractions import Fraction
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from annotation.errors import InputError
from annotation.formats.sources import Source
from qc.stats.machines.figures import replacement
from qc.stats.reading import read_table
from qc.stats.report import report
from tests.shared import shared

MODELS = ("gemini_flash", "gemini_pro", "gpt-4o", "llama-31", "gpt-4o-mini", "mistral-v03")
HEADER = ("item", "annotator", "value")


def read(rows, header=HEADER, machines=("m",), **options):
    text = "\n".join(json.dumps(dict(zip(header, row, strict=False))) for row in rows)
    return read_table(Source.of("t.jsonl", text.encode()), machines=machines, **options)


def figures(rows, epsilon=0.1, **options):
    return replacement(read(rows, **options), epsilon)[0]["questions"][0]


def each(items, **answers):
    """Everybody gives their one answer to all these items."""
    items = range(items) if isinstance(items, int) else items
    return [(item, name, value) for item in items for name, value in answers.items()]


@pytest.mark.parametrize(
    ("name", "level", "epsilon", "rates", "advantages"),
    [
        ("mtbench", "nominal", 0.2, [0] * 6, [0.72, 0.76, 0.77, 0.69, 0.74, 0.68]),
        ("cebab_stars", "interval", 0.1, [0.6, 0.8, 0.9, 0.6, 0.9, 0.5], [0.82, 0.87, 0.9, 0.85, 0.89, 0.83]),
    ],
)
def test_the_authors_results_are_reproduced(name, level, epsilon, rates, advantages):
    source = Source.of("votes.csv", shared(f"model-votes/{name}.csv").read_bytes())
    table = read_table(source, level=level, machines=MODELS)
    found = {machine["name"]: machine["questions"][0] for machine in replacement(table, epsilon)}
    assert [round(found[model]["winning_rate"], 2) for model in MODELS] == rates
    assert [round(found[model]["advantage"], 2) for model in MODELS] == advantages
    assert [found[model]["passed"] for model in MODELS] == [rate >= 0.5 for rate in rates]


def _masi(one, other):
    if one == other:
        return 1
    return Fraction(len(one & other), len(one | other)) * Fraction(2 if one < other or other < one else 1, 3)


def _f1(one, other):
    return Fraction(2 * len(one & other), len(one) + len(other)) if one or other else 1


def _spans(own):
    return json.dumps([{"label": "AB"[token % 2], "tokens": [token // 2]} for token in sorted(own)])


SETS = [frozenset(own) for own in ([], [1], [2], [1, 2], [1, 2, 3], [0, 3])]
TENTHS = [Fraction(n, 10) for n in (1, 2, 3, 4, 7)]
# By level: its values, how a cell holds one, and how close two are.
LEVELS = {
    "nominal": ("abc", str, lambda a, b: int(a == b)),
    "ordinal": ((1, 2, 5, 10), str, lambda a, b: -((a - b) ** 2)),
    "interval": (TENTHS, float, lambda a, b: -((a - b) ** 2)),
    "ratio": ([10**12 + n for n in range(4)], str, lambda a, b: -((a - b) ** 2)),
    "masi": (SETS, lambda own: json.dumps([f"l{n}" for n in own]), _masi),
    "spans": (SETS, _spans, _f1),
    "revision": (SETS[1:], lambda own: json.dumps(sorted(own)), _f1),
}


def by_definition(answers, closeness, epsilon):
    """Step by step, in exact arithmetic: each tested person's advantage, p-value and whether it rejects."""
    kept = [own for own in answers.values() if "m" in own and len(own) >= 3]
    found = {}
    for person in sorted({name for own in kept for name in own} - {"m"}):
        wins = []
        for own in (own for own in kept if person in own):
            rest = [value for name, value in own.items() if name not in (person, "m")]
            theirs, its = (sum(closeness(own[name], other) for other in rest) for name in (person, "m"))
            wins.append((theirs >= its, its >= theirs))
        if len(wins) >= 30:
            leads = [a - b for a, b in wins]
            varies = len(set(leads)) > 1
            p = ttest_1samp(leads, epsilon, alternative="less").pvalue if varies else leads[0] >= epsilon
            found[person] = mean(its for _, its in wins), float(p)
    ranked = sorted(p for _, p in found.values())
    step = 0.05 / len(ranked) / sum(1 / k for k in range(1, len(ranked) + 1)) if ranked else 0
    limit = max((p for k, p in enumerate(ranked, 1) if p <= k * step), default=-1)
    return {person: (advantage, p, p <= limit) for person, (advantage, p) in found.items()}


def crowd_of(values, chance):
    """People who skip some items, and each are right at a rate of their own."""
    names = ["m", *(f"p{n}" for n in range(chance.randint(2, 6)))]
    habits = {name: (chance.uniform(0.55, 1), chance.uniform(0.3, 1)) for name in names}
    truths = [chance.choice(values) for _ in range(chance.randint(40, 80))]
    return {
        item: {
            name: truth if chance.random() < right else chance.choice(values)
            for name, (present, right) in habits.items()
            if chance.random() < present
        }
        for item, truth in enumerate(truths)
    }


@pytest.mark.parametrize("level", LEVELS)
@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.1, 0.2]))
def test_it_follows_its_definition_in_any_order_of_rows(level, seed, epsilon):
    (values, written, closeness), chance = LEVELS[level], random.Random(seed)
    answers = crowd_of(values, chance)
    rows = [(item, name, written(v), level) for item, own in answers.items() for name, v in own.items()]
    chance.shuffle(rows)
    found = figures(rows, epsilon, header=(*HEADER, "measurement"))
    expected = by_definition(answers, closeness, epsilon)
    assert [person["annotator"] for person in found["people"]] == list(expected)
    for person, own in zip(found["people"], expected.values(), strict=True):
        assert (person["advantage"], person["p_value"], person["replaceable"]) == pytest.approx(own)
    if expected:
        assert found["advantage"] == pytest.approx(mean(own[0] for own in expected.values()))
        assert found["winning_rate"] == mean(own[2] for own in expected.values())
        rates = [found["against"][name]["winning_rate"] for name in ("crowd", "trained", "experts")]
        assert rates == sorted(rates)


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_a_machine_leaves_every_figure_about_people_as_it_is_without_its_rows(seed):
    answers = crowd_of("abc", random.Random(seed))
    people = [(item, name, v) for item, own in answers.items() for name, v in own.items() if name != "m"]
    odd = [("only its own", "m", "a"), (1, "m", "a;b"), (2, "m", "b;a"), (3, "m", "I cannot say")]
    beside, alone = report(read(odd + people), 20), report(read(people, machines=()), 20)
    assert beside.pop("replacement") != alone.pop("replacement")
    assert beside == alone


@pytest.mark.parametrize(
    ("machine", "epsilon", "expected"),
    [("x", 0.1, (1, 1, True)), ("x", 0, (0, 1, False)), ("y", 0.2, (0, 0, False))],
)
def test_one_result_on_every_item_needs_no_variance(machine, epsilon, expected):
    found = figures(each(30, a="x", b="x", c="x", m=machine), epsilon)
    assert (found["winning_rate"], found["advantage"], found["passed"]) == expected
    assert found["verdict"].startswith("It can stand in" if expected[2] else "It is not shown to stand in")


@pytest.mark.parametrize(
    ("rows", "needed", "words"),
    [
        (each(29, a="x", b="x", m="x"), (0, 1, 1), "takes 1 more item."),
        (each(40, a="x", m="x"), (1, 30, 0), "takes 1 more person and 30 more items."),
        (each(40, m="x"), (2, 30, 0), "2 more people"),
        (each(40, a="x", b="x") + each(12, m="x"), (0, 18, 18), "has to answer 18 more"),
        (each(40, a="x", m="x") + each(10, b="x") + each(range(10, 25), c="x"), (0, 5, 0), "5 more items"),
    ],
)
def test_with_too_little_it_says_how_much_more_is_needed(rows, needed, words):
    found = figures(rows)
    assert (found["winning_rate"], found["advantage"], found["passed"]) == (None, None, None)
    assert tuple(found["needed"].values()) == needed
    assert words in found["verdict"]


def test_people_with_few_items_are_not_tested_but_are_among_the_others():
    found = figures(each(30, a="x", m="y") + each(15, b="y") + each(range(15, 30), c="y"))
    assert (found["tested"], found["untested"], found["winning_rate"]) == (1, 2, 1)


def test_agreement_confusions_and_gold():
    rows = [
        (1, "a", "x", "x"),
        (1, "b", "x"),
        (1, "m", "X"),
        (2, "a", "x"),
        (2, "b", "y"),
        (2, "m", "none", "y"),
    ]
    found = figures([*rows, (3, "m", "z", "z"), (4, "a", "x", "x"), (4, "m", "NA")], header=(*HEADER, "gold"))
    assert (found["items"], found["agreement"], found["people_agreement"]) == (2, 0.5, 0.5)
    assert [tuple(row.values()) for row in found["confusions"]] == [("x", "none", 1), ("y", "none", 1)]
    assert (found["gold_items"], found["people_gold_accuracy"]) == (3, 0.75)
    assert (found["gold_low"], found["gold_accuracy"]) == pytest.approx((0.0943, 2 / 3), abs=1e-4)


@pytest.mark.parametrize(
    ("person", "machine", "level", "expected"),
    [
        ('["a", "b"]', "B; c", "masi", {("a", None), (None, "c")}),
        (_spans({0, 2}), _spans({1, 5}), "spans", {("A", "B"), ("A", None), (None, "B")}),
        ("[1, 2]", "[1]", "revision", {("kept", "struck")}),
    ],
)
def test_confusions_of_sets_are_by_their_parts(person, machine, level, expected):
    found = figures([(1, "a", person, level), (1, "m", machine, level)], header=(*HEADER, "measurement"))
    assert {(row["person"], row["machine"]) for row in found["confusions"]} == expected


def test_ordered_words_are_as_far_apart_as_their_steps():
    rows = each(30, a="low", b="top", m="mid")
    found = figures(rows, level="ordinal", values=["low", "mid", "high", "top"])
    assert (found["score"], found["people_score"]) == pytest.approx((2.5**0.5, 3))


def test_a_table_with_a_column_for_each_coder_may_have_one_for_a_machine_and_for_gold():
    content = b"item,Coder1,Coder2,My Model,gold\n1,u,u,u,u\n2,v,v,dunno,v\n3,u,v,,\n"
    table = read_table(Source.of("t.csv", content), machines=["My Model"])
    [machine] = replacement(table)
    assert (table.annotators, machine["name"]) == (["coder1", "coder2"], "My Model")
    assert [machine["questions"][0][key] for key in ("items", "agreement", "gold_accuracy")] == [2, 0.5, 0.5]


def test_a_column_that_only_happens_to_be_called_machine_or_gold_changes_nothing():
    rows = [(1, "a", "x", "lathe", "1 g"), (1, "b", "y", "drill", "2 g")]
    table = read(rows, (*HEADER, "machine", "gold"), machines=())
    assert (table.annotators, table.machines, table.warnings) == (["a", "b"], None, [])


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        ([], {"machines": ["modle"]}, "no annotator 'modle' to test as a machine. Did you mean 'model'"),
        ([], {"machines": ["zzz"]}, "There are 'a', 'm', 'model'"),
        ([(1, "x-1", 1), (1, "x_1", 1)], {"machines": ["x 1"]}, "could be 'x-1', 'x_1'"),
        ([(2, "m", "five")], {"level": "interval"}, "line 4: 'five' is off the scale"),
        ([(1, "m", 2)], {}, "line 4: the machine 'm' has answered item '1' .* on line 2"),
        ([(2, "a", 1, 1), (2, "m", 1, 2)], {}, "line 5: .* another gold on line 4"),
    ],
)
def test_bad_input_is_named(more, options, message):
    with pytest.raises(InputError, match=message):
        read(each([1], a=1, m=1, model=1) + more, (*HEADER, "gold"), **options)
