"""Agreement on spans and on sets of options, against plain loops and other people's programs."""

import json
import random
from itertools import combinations, permutations

import krippendorff
import numpy as np
import pytest

from annotation.errors import InputError
from annotation.formats.sources import Source
from qc.stats import distances, masi
from qc.stats.collecting import Collector, table_of
from qc.stats.reading import read_table
from qc.stats.report import report
from qc.stats.scales import Scale, protocol_scales
from tests.support.marking import SENSES, protocol_of, span

SPANS = Scale("q", (), "spans")
OPTIONS = [f"o{n}" for n in range(14)]
SETS = protocol_scales(protocol_of(SENSES | {"name": "q", "options": [{"value": o} for o in OPTIONS]}))[0]
WORDS = 7
approx = pytest.approx


def markings(seed, items=25):
    """By item and person. Spans nest, cross and have gaps, and an item has one to four answers."""
    chance = random.Random(seed)

    def some(most):
        return {
            (tuple(sorted(chance.sample(range(WORDS), chance.randint(1, 3)))), chance.choice("ab"))
            for _ in range(chance.randint(0, most))
        }

    def near(truth):
        return truth if chance.random() < 0.5 else {one for one in truth if chance.random() < 0.7} | some(2)

    truths = [some(3) for _ in range(items)]
    return [{p: near(truth) for p in chance.sample("pqrst", chance.randint(1, 4))} for truth in truths]


def choices(seed, items, share):
    chance = random.Random(seed)
    truths = [{o for o in OPTIONS if chance.random() < share} for _ in range(items)]
    return [
        {p: truth ^ {o for o in OPTIONS if chance.random() < 0.08} for p in chance.sample("pqrst", 2 + n % 2)}
        for n, truth in enumerate(truths)
    ]


def written(answer):
    return [part if isinstance(part, str) else span(part[1], *part[0]) for part in sorted(answer)]


def figures(data, scale=SPANS, draws=0, words=WORDS):
    rows = [(n, person, "q", written(own)) for n, item in enumerate(data) for person, own in item.items()]
    return report(table_of(rows, [scale], lengths=dict.fromkeys(range(len(data)), words)), draws)[
        "questions"
    ][0]


def most_matches(one, other):
    one, other = sorted([list(one), list(other)], key=len)
    return max(
        sum(a[1] == b[1] and bool(set(a[0]) & set(b[0])) for a, b in zip(one, order, strict=True))
        for order in permutations(other, len(one))
    )


def plain_f1(pairs):
    total = sum(len(a) + len(b) for a, b in pairs)
    return 2 * sum(len(a & b) for a, b in pairs) / total, 2 * sum(most_matches(*p) for p in pairs) / total


def packages_alpha(data):
    """Each word as a unit of the `krippendorff` package."""
    people, codes = sorted(set().union(*data)), {}
    matrix = np.full((len(people), len(data) * WORDS), np.nan)
    for n, item in enumerate(data):
        for person, own in item.items():
            for word in range(WORDS):
                value = frozenset(label for tokens, label in own if word in tokens)
                matrix[people.index(person), n * WORDS + word] = codes.setdefault(value, len(codes))
    return krippendorff.alpha(matrix, level_of_measurement="nominal")


def without(data, person):
    return [{p: own for p, own in item.items() if p != person} for item in data]


@pytest.mark.parametrize("seed", range(4))
def test_figures_on_spans_are_those_of_a_plain_loop_and_of_the_krippendorff_package(seed):
    data = markings(seed)
    found, pairs = figures(data), [pair for item in data for pair in combinations(item.values(), 2)]
    assert (found["f1"], found["overlap_f1"]) == approx(plain_f1(pairs))
    assert found["alpha"] == approx(packages_alpha(data))
    assert found["items"] == sum(len(item) > 1 for item in data)
    assert found["disputed"]["count"] == sum(len(set(map(frozenset, item.values()))) > 1 for item in data)
    assert {row["label"] for row in found["by_label"]} == {"a", "b"}
    for row in found["by_label"]:
        own = [[{one for one in side if one[1] == row["label"]} for side in pair] for pair in pairs]
        assert (row["f1"], row["overlap_f1"]) == approx(plain_f1(own))
    assert len(found["people"]) == 5
    for row in found["people"]:
        name = row["annotator"]
        own = [(item[name], item[p]) for item in data if name in item for p in item if p != name]
        assert (row["f1"], row["overlap_f1"]) == approx(plain_f1(own))
        assert row["alpha_without"] == approx(packages_alpha(without(data, name)))


def flat_markings():
    """Two people's spans of one or two words, which tags can hold."""
    chance = random.Random(0)
    places = [(0,), (2,), (2, 3), (3,), (5, 6)]

    def one():
        chosen = [places[0], chance.choice(places[1:4]), places[4]]
        return {(tokens, chance.choice("aab")) for tokens in chosen if chance.random() < 0.7}

    return [{"p": one(), "q": one()} for _ in range(60)]


def test_exact_f1_is_seqevals():
    # From seqeval 1.2.2's f1_score on IOB2 tags: the micro average, and each label.
    found = figures(flat_markings())
    assert [found["f1"], *(row["f1"] for row in found["by_label"])] == approx(
        [0.29365079365079366, 0.38150289017341044, 0.10126582278481013]
    )


@pytest.mark.parametrize(
    ("items", "share", "expected"), [(30, 0.2, 0.3037803210846989), (220, 0.55, 0.3809358193378617)]
)
def test_alpha_on_options_is_nltks_for_few_and_for_many_sets(items, share, expected):
    # From NLTK 3.10.4's AnnotationTask with masi_distance. Some earlier versions weigh by 0.67 and 0.33.
    data = choices(0, items, share)
    found = figures(data, SETS)
    assert (found["level"], found["alpha"]) == ("masi", approx(expected, abs=1e-10))
    first = found["people"][0]
    assert first["alpha_without"] == approx(figures(without(data, first["annotator"]), SETS)["alpha"])
    pairs = [pair for item in data for pair in combinations(item.values(), 2)]
    assert found["f1"] == approx(
        2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    )


def test_summing_masi_by_subsets_equals_the_matrix():
    chance = random.Random(0)
    sets = list({frozenset(chance.sample(OPTIONS, chance.randint(0, 13))): 0 for _ in range(500)})
    counts = np.random.default_rng(0).integers(5, size=(3, len(sets))).astype(float)
    assert len(sets) > masi.FEW_SETS
    assert masi.pair_sums(sets)(counts) == approx(
        (counts @ distances.masi(sets) * counts).sum(axis=1), rel=1e-11
    )


def test_the_intervals_are_those_of_resampling_items_whatever_their_order():
    data = [item for item in markings(0, 120) if len(item) == 2]
    found, rng = figures(data, draws=2000), np.random.default_rng(1)
    sides = np.array([(2 * len(a & b), len(a) + len(b)) for a, b in (item.values() for item in data)])
    sums = sides[rng.integers(len(data), size=(4000, len(data)))].sum(axis=1)
    assert [found["f1_low"], found["f1_high"]] == approx(
        np.quantile(sums[:, 0] / sums[:, 1], [0.025, 0.975]), abs=0.025
    )
    alphas = [packages_alpha([data[n] for n in rng.integers(len(data), size=len(data))]) for _ in range(400)]
    assert [found["low"], found["high"]] == approx(np.quantile(alphas, [0.025, 0.975]), abs=0.04)
    turned = figures(data[::-1], draws=2000)
    assert all(turned[key] == found[key] for key in ("alpha", "low", "high", "f1_low", "by_label"))


def test_one_long_span_matches_only_one_of_two_short_ones():
    found = figures([{"p": {((0, 1), "a")}, "q": {((0,), "a"), ((1,), "a")}}, {"p": {((3,), "a")}}])
    assert (found["f1"], found["overlap_f1"], found["alpha"], found["agreement"]) == (0, approx(2 / 3), 1, 0)


@pytest.mark.parametrize(
    ("data", "words", "f1", "reason"),
    [
        ([{"p": {((0,), "a")}}], 3, None, "No item has two"),
        ([{"p": set(), "q": set()}], 3, None, "the same value"),
        ([{"p": {((2,), "a")}, "q": {((2,), "a")}}], 0, 1, "number of words"),
        ([{"p": {((2,), "a")}, "q": set()}], 2, 0, "outside"),
    ],
)
def test_an_undefined_alpha_has_a_reason(data, words, f1, reason):
    found = figures(data, draws=20, words=words)
    assert (found["alpha"], found["low"], found["f1"]) == (None, None, f1)
    assert reason in found["reason"]
    json.dumps(found, allow_nan=False)


def test_each_person_is_compared_with_the_experts_alone():
    data, collector = markings(5, 40), Collector()
    for n, item in enumerate(data):
        collector.lengths[n] = WORDS
        for person, own in item.items():
            collector.add(n, person, "q", written(own), level="expert" if person in "st" else "annotation")
    experts = report(collector.table([SPANS]), 0)["questions"][0]["experts"]
    assert experts["f1"] == approx(plain_f1([(i["s"], i["t"]) for i in data if i.keys() >= {"s", "t"}])[0])
    assert sorted(row["annotator"] for row in experts["people"]) == ["p", "q", "r"]
    for row in experts["people"]:
        name = row["annotator"]
        shared = [{p: item[p] for p in item if p in name + "st"} for item in data if name in item]
        pairs = [(item[name], item[p]) for item in shared for p in item if p != name]
        assert (row["f1"], row["overlap_f1"]) == approx(plain_f1(pairs))
        assert row["alpha"] == approx(packages_alpha(shared))


def test_anybodys_table_of_spans_is_recognised_and_a_bad_cell_is_named():
    rows = [
        {"item": n, "annotator": person, "value": written(own), "words": WORDS}
        for n, item in enumerate(markings(0))
        for person, own in item.items()
    ]

    def read(rows):
        return read_table(Source.of("spans.jsonl", "\n".join(map(json.dumps, rows)).encode()))

    found = report(read(rows), 0)
    assert (found["questions"][0]["alpha"], found["warnings"]) == (figures(markings(0))["alpha"], [])
    with pytest.raises(InputError, match=r"line 1: .* takes spans"):
        read([rows[0] | {"value": [span("a", -1)]}, *rows[1:]])
