import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.protocols import load_protocol
from qc.stats import plots
from qc.stats.collecting import Collector, table_of
from qc.stats.report import report
from qc.stats.scales import Scale, protocol_scales
from qc.stats.sheets import SHEETS, plotted


def rows_of(items, question="q"):
    return [
        (item, who, question, value)
        for item, values in enumerate(items)
        for who, value in enumerate(values)
        if value is not None
    ]


def first(rows, scales=(), level="nominal"):
    return report(table_of(rows, scales, level), draws=0)["questions"][0]


def rated(sure, unsure):
    """Two people who agree when they are sure and differ when they are not."""
    return [
        (item, who, "q", item % 2 if item < sure else who, 5 if item < sure else 1)
        for item in range(sure + unsure)
        for who in (0, 1)
    ]


def test_a_threshold_keeps_the_answers_strictly_above_it():
    # The unsure answers score 0.2 and the sure ones 0.7.
    points = first(rated(6, 4))["thresholds"]
    assert [(p["threshold"], p["items"]) for p in points] == [
        *((0.0, 10), (0.1, 10)),
        *((0.2, 6), (0.3, 6), (0.4, 6), (0.5, 6), (0.6, 6)),
    ]
    assert points[0]["alpha"] < 0.3
    assert points[-1]["alpha"] == 1


@pytest.mark.parametrize(("sure", "unsure", "last"), [(3, 6, 0.8), (3, 7, 0.3)])
def test_a_point_is_dropped_when_under_a_third_of_the_items_keep_two_answers(sure, unsure, last):
    assert first(rated(sure, unsure))["thresholds"][-1]["threshold"] == last


def test_mereology_is_read_directed_and_undirected():
    rows = rows_of([[1, 1], [0, 0], [1, 1]], "pred1_contains_pred2")
    rows += rows_of([[0, 1], [0, 0], [0, 0]], "pred2_contains_pred1")
    table = table_of(rows, protocol_scales(load_protocol("event-event")))
    directed, undirected = report(table, 0)["mereology"]
    assert (directed["agreement"], undirected["agreement"]) == (1, pytest.approx(2 / 3))
    assert (undirected["majorities"]["counts"], undirected["majorities"]["ties"]) == ([1, 1, 0, 0], 1)
    table.second_is_longer.add(0)
    assert report(table, 0)["mereology"][0]["agreement"] == pytest.approx(2 / 3)


def with_experts():
    collector = Collector()
    for item, value in enumerate([0, 1, 0, 1]):
        collector.add(item, "first expert", "q", value, 3, expert=True)
        collector.add(item, "second expert", "q", value, level="expert")
        collector.add(item, "careful", "q", value, item)
        collector.add(item, "contrary", "q", 1 - value, level="screening")
        collector.add(item, "contrary", "q", value, level="rework", round=2)
    collector.add(9, "careful", "q", 1)
    return collector.table([Scale("q", (0, 1))])


def test_each_annotator_is_set_beside_the_experts_alone():
    experts = report(with_experts(), 0)["questions"][0]["experts"]
    contrary = first(rows_of([[0, 0, 1], [1, 1, 0]] * 2))["alpha"]
    assert experts["alpha"] == 1
    assert [(p["annotator"], p["alpha"], p["items"]) for p in experts["people"]] == [
        ("careful", 1, 4),
        ("contrary", contrary, 4),
    ]


def test_the_summary_counts_a_branch_only_where_most_people_took_it():
    rows = rows_of([[0, 0, 1], [1, 1, 0], [0, 0, 0]], "natural_parts")
    rows += rows_of([[1, 1, None], [None, None, 1], [0, 0, 1]], "dynamic")
    questions = report(table_of(rows, protocol_scales(load_protocol("subevent"))), 0)["questions"]
    dynamic = next(question for question in questions if question["name"] == "dynamic")
    assert dynamic["labels"] == ["Yes", "No"]
    assert dynamic["majorities"] == {"counts": [1, 1], "examples": [0, 2], "ties": 0, "total": 3}


def durations():
    rows = rows_of([[2, 2], [0]], "situation_duration_lbound") + rows_of(
        [[3, 3], [11]], "situation_duration_ubound"
    )
    return table_of(rows, protocol_scales(load_protocol("subevent")))


def test_duration_bounds_are_counted_in_pairs():
    (duration,) = report(durations(), 0)["durations"]
    counts = np.array(duration["counts"])
    assert (duration["name"], counts[2, 3], counts[0, 11], counts.sum()) == ("situation_duration", 2, 1, 3)


def test_the_confusion_matrix_holds_the_coincidences():
    assert first(rows_of([[0, 0, 1], [1, 1], [0]]))["confusion"] == [[1, 1], [1, 2]]


def test_the_furthest_items_and_the_costliest_person_come_first():
    question = first(rows_of([[1, 1, 2], [1, 1, 9], [5, 5, 5], [9, 9, 9]]), level="interval")
    worst = question["people"][0]
    assert question["disputed"] == {"count": 2, "items": [1, 0]}
    assert (worst["annotator"], worst["agreement"], worst["alpha_without"]) == (2, 0.5, 1)
    assert worst["disputed"]["items"] == [1, 0]


ITEMS = st.lists(st.lists(st.sampled_from([0, 1, 4, None]), min_size=1, max_size=4), max_size=8)


@given(ITEMS, st.sampled_from(["nominal", "ordinal", "interval"]))
def test_alpha_without_a_person_equals_alpha_of_the_other_rows(items, level):
    rows, scales = rows_of(items), [Scale("q", (0, 1, 4), level)]
    for person in first(rows, scales)["people"][:1]:
        others = first([row for row in rows if row[1] != person["annotator"]], scales)
        assert person["alpha_without"] == pytest.approx(others["alpha"])


@pytest.mark.filterwarnings("error")
@given(ITEMS)
def test_any_table_gives_strict_json_and_rectangular_sheets(items):
    figures = report(table_of([(*row, row[0] % 3) for row in rows_of(items)]), draws=5)
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures
    for sheet in SHEETS.values():
        assert len({len(row) for row in sheet(figures)}) == 1


def test_an_implausible_number_of_annotators_gets_alpha_and_a_warning():
    figures = report(table_of((n // 2, n, "q", n // 2 % 2) for n in range(20_002)), 0)
    assert (figures["questions"][0]["alpha"], figures["questions"][0]["people"]) == (1, [])
    assert "over 20,000 annotators" in figures["warnings"][0]


def test_revisions_get_exact_match_and_token_f1():
    rows = rows_of([[(0, 1), (1, 0)], [(0, 1, 2), (0,)], [(4,)]])
    (revision,) = report(table_of(rows, [Scale("q", (), "revision")]), 0)["revisions"]
    assert (revision["items"], revision["exact_match"], revision["token_f1"]) == (2, 0.5, 0.75)
    assert revision["disputed"]["items"] == [1]


def test_the_threshold_plot_draws_the_reports_points():
    figures = report(table_of(rated(6, 4)), 20)
    line = plots.draw(figures, "thresholds").axes[0].lines[-1]
    assert line.get_xydata().tolist() == [
        [p["threshold"], p["alpha"]] for p in figures["questions"][0]["thresholds"]
    ]


def test_every_plot_renders_and_takes_labels_as_plain_text():
    expert, timed = report(with_experts(), 10), report(durations(), 0)
    hostile = report(table_of(rows_of([["$\\nope$", "<script>\x01"]])), 0)
    assert set(plotted(expert)) == {"thresholds", "experts", "confusion"}
    assert plots.render(expert, "experts", "pdf").startswith(b"%PDF")
    assert b"Upper bound" in plots.render(timed, "durations", "svg")
    svg = plots.render(hostile, "confusion", "svg")
    assert b"nope" in svg
    assert b"<script" not in svg
