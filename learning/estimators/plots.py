"""A version's learning curve, and its accuracy by length and distance (the EDeR paper's Figure 5)."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from qc.stats.plots import BLUE, GREY, to_file

Json = dict[str, Any]

_RANGES = {"by_length": "Words in the sentence", "by_distance": "Words between the two marks"}


def render(question: Json, name: str, file_format: str) -> bytes:
    """`name` is "curve" or "ranges"."""
    return to_file(lambda: _curve(question) if name == "curve" else _ranges(question), file_format)


def _curve(question: Json) -> Figure:
    figure = Figure(figsize=(4.8, 3), layout="constrained")
    axes = figure.subplots()
    points = question["curve"]
    axes.plot([p["labels"] for p in points], [p["accuracy"] for p in points], color=BLUE, marker="o")
    axes.axhline(question["majority"], color=GREY, linestyle="--", linewidth=1, label="Majority answer")
    axes.set(xlabel="Labels trained on", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _accuracy_axis(axes, min(question["majority"], *(point["accuracy"] for point in points)))
    axes.legend(loc="best")
    return figure


def _ranges(question: Json) -> Figure:
    panels = {label: question[key] for key, label in _RANGES.items() if question[key]}
    figure = Figure(figsize=(4.8 * len(panels), 3), layout="constrained")
    lowest = min(row["accuracy"] for rows in panels.values() for row in rows)
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (label, rows) in zip(grid, panels.items(), strict=True):
        names = [f"{row['range']}\nn = {row['items']:,}" for row in rows]
        axes.plot(names, [row["accuracy"] for row in rows], color=BLUE, marker="o", clip_on=False)
        axes.set(xlabel=label, xlim=(-0.5, len(rows) - 0.5))
        _accuracy_axis(axes, lowest)
    return figure


def _accuracy_axis(axes: Axes, lowest: float) -> None:
    # A fixed top keeps a flat curve from looking steep.
    axes.set(ylabel="Held-out accuracy", ylim=(max(lowest - 0.1, 0), 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y", linewidth=0.4)
