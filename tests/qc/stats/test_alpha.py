import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qc.stats import alpha as module
from qc.stats import distances
from qc.stats.alpha import NO_PAIRS, NO_VARIATION, Patterns, alpha
from qc.stats.collecting import table_of
from qc.stats.scales import Scale

LEVELS = st.sampled_from(["nominal", "ordinal", "interval", "ratio"])
# Items, each a list of answers. The first keeps alpha defined.
ITEMS = st.lists(st.lists(st.sampled_from([0, 1, 2, 5, 9]), min_size=1, max_size=5), max_size=20).map(
    lambda items: [[0, 1], *items]
)
# Krippendorff's own example, a row for each coder.
PUBLISHED = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def rows_of(items):
    return [(item, who, "q", value) for item, values in enumerate(items) for who, value in enumerate(values)]


def measure(rows, level="nominal", scales=(), **options):
    responses = table_of(rows, scales, level).questions["q"]
    return alpha(responses.counts(), responses.scale, **options)


def published(spell=int):
    return [
        (i, who, "q", spell(v)) for who, row in enumerate(PUBLISHED) for i, v in enumerate(row) if v != "."
    ]


@pytest.mark.parametrize("package_cells", [module.PACKAGE_CELLS, 0])
@pytest.mark.parametrize(
    ("level", "expected"), [("nominal", 0.7434), ("ordinal", 0.8154), ("interval", 0.8491), ("ratio", 0.7974)]
)
def test_the_published_example_holds_for_small_and_large_tables(level, expected, package_cells, monkeypatch):
    monkeypatch.setattr(module, "PACKAGE_CELLS", package_cells)
    result = measure(published(), level)
    assert (round(result.alpha, 4), result.items) == (expected, 11)


def test_words_follow_their_scale_and_not_the_alphabet():
    words = ("very low", "low", "mid", "high", "very high")
    result = measure(published(lambda v: words[int(v) - 1]), scales=[Scale("q", words, "ordinal")])
    assert round(result.alpha, 4) == 0.8154


@pytest.mark.parametrize(
    ("items", "reason"),
    [([[0], [1]], NO_PAIRS), ([[0], [1], [0, 0]], NO_VARIATION), ([[1, 1], [1, 1]], NO_VARIATION)],
)
def test_an_undefined_alpha_is_none_with_a_reason(items, reason):
    result = measure(rows_of(items), draws=10)
    assert (result.alpha, result.low, result.high, result.reason) == (None, None, None, reason)


def test_raw_agreement_is_the_share_of_equal_pairs():
    assert measure(rows_of([[0, 0, 1], [1, 1, 1], [0]])).agreement == pytest.approx(4 / 6)


@given(ITEMS, LEVELS, st.randoms())
def test_renaming_and_reordering_change_neither_alpha_nor_its_interval(items, level, random):
    rows = rows_of(items)
    renamed = [(f"item {-item}", f"person {(who + item) % 5}", q, value) for item, who, q, value in rows]
    random.shuffle(renamed)
    assert measure(renamed, level, draws=20) == measure(rows, level, draws=20)


@given(ITEMS, st.permutations("abcdefghij"))
def test_nominal_alpha_ignores_what_the_values_are_called(items, names):
    renamed = [[names[value] for value in values] for values in items]
    assert measure(rows_of(renamed)).alpha == pytest.approx(measure(rows_of(items)).alpha)


@given(ITEMS, LEVELS)
def test_each_draw_equals_the_package_on_the_items_drawn(items, level):
    responses = table_of(rows_of(items), level=level).questions["q"]
    patterns = Patterns.of(responses.counts(), responses.scale)
    assert patterns.items.sum() == sum(len(values) > 1 for values in items)
    drawn = np.random.default_rng(1).multinomial(
        patterns.items.sum(), patterns.items / patterns.items.sum(), 5
    )
    for frequencies, ours in zip(drawn, patterns.alphas(drawn), strict=True):
        counts = np.repeat(patterns.counts.toarray(), frequencies, axis=0)
        with np.errstate(invalid="ignore"):
            theirs = krippendorff.alpha(None, counts, patterns.positions, level)
        assert ours == pytest.approx(theirs, abs=1e-9, nan_ok=True)


def test_the_interval_matches_resampling_items_through_the_package():
    rng = np.random.default_rng(0)
    items = np.where(
        rng.random((150, 3)) < 0.7, rng.integers(4, size=(150, 1)), rng.integers(4, size=(150, 3))
    )
    counts = np.array([np.bincount(values, minlength=4) for values in items])
    looped = [
        krippendorff.alpha(None, counts[rng.integers(150, size=150)], None, "ordinal") for _ in range(1500)
    ]
    result = measure(rows_of(items.tolist()), "ordinal", draws=4000)
    assert [result.low, result.high] == pytest.approx(np.quantile(looped, [0.025, 0.975]), abs=0.012)


def test_the_seed_decides_the_interval():
    first, again, other = (measure(published(), draws=200, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@given(st.lists(st.floats(1e-6, 1e9) | st.just(0.0), max_size=8))
def test_the_points_of_the_ratio_level_lie_at_its_distances(values):
    values = np.array([1.0, *values])
    points = distances.ratio_points(values)
    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    assert squares == pytest.approx(distances.ratio(values), abs=1e-9)


def test_ratio_alpha_keeps_its_digits_when_values_lie_close_together(monkeypatch):
    rows = published(lambda value: 10**7 + int(value))
    exact = measure(rows, "ratio").alpha
    monkeypatch.setattr(module, "PACKAGE_CELLS", 0)
    assert measure(rows, "ratio").alpha == pytest.approx(exact, abs=1e-6)
