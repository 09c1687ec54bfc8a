"""The report's plots, after Figures 1 to 3 of the UDS-E paper."""

import io
import warnings
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from qc.stats.sheets import Json, plotted

BLUE, ORANGE, GREY = "#0b63a8", "#d9730d", "#5c6470"
MAX_PANELS = MAX_BARS = 24
_STYLE: Any = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "figure.constrained_layout.hspace": 0.08,
    "font.size": 9,
    "legend.frameon": False,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "vendler",
    # Otherwise dollar signs in a label would begin a formula.
    "text.parse_math": False,
}
# Matplotlib's settings are global, and a web worker has several threads.
_drawing = Lock()


def render(report: Json, name: str, file_format: str) -> bytes:
    """One of the plots that `sheets.plotted` lists, as "svg" or "pdf"."""
    return to_file(lambda: draw(report, name), file_format)


def render_panels(name: str, panels: Sequence[Json], file_format: str) -> bytes:
    """A plot of the quality report. In SVG its labels stay text, so that a browser shows any script."""
    return to_file(lambda: _PLOTS[name](panels[:MAX_PANELS]), file_format, {"svg.fonttype": "none"})


def to_file(figure: Callable[[], Figure], file_format: str, style: Json | None = None) -> bytes:
    """Draw a figure in the house style. The same figure always gives the same bytes."""
    out = io.BytesIO()
    with _drawing, rc_context(_STYLE | (style or {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"Date" if file_format == "svg" else "CreationDate": None}
        figure().savefig(out, format=file_format, metadata=undated)
    return out.getvalue()


def draw(report: Json, name: str) -> Figure:
    return _PLOTS[name](plotted(report)[name][:MAX_PANELS])


def _panels(entries: Sequence[Json], across: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    across = min(across, len(entries))
    down = -(-len(entries) // across)
    figure = Figure(figsize=(9.6 if across > 1 else 6, height * down + 0.5), layout="constrained")
    grid = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for axes, entry in zip(grid, entries, strict=False):
        axes.set_title(_short(entry["name"]))
    for axes in grid[len(entries) :]:
        axes.remove()
    return figure, grid[: len(entries)]


def _short(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= 32 else f"{text[:31]}…"


def _thresholds(questions: Sequence[Json]) -> Figure:
    figure, grid = _panels(questions, 4 if len(questions) in (4, 7, 8) else 3, 2.3, sharey=True)
    for axes, question in zip(grid, questions, strict=True):
        x, alpha, low, high = (
            np.array([point[key] for point in question["thresholds"]], float)
            for key in ("threshold", "alpha", "low", "high")
        )
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.vlines(x, low, high, color=BLUE, linewidth=1.2, alpha=0.6)
        axes.plot(x, alpha, color=BLUE, marker="o", markersize=3.5)
        axes.set(xlim=(-0.05, 0.95), xticks=[0, 0.3, 0.6, 0.9])
    grid[0].set_ylim(top=1.04)
    figure.supxlabel("Ridit-scored confidence above", fontsize=9)
    figure.supylabel("Krippendorff's alpha", fontsize=9)
    return figure


def _experts(questions: Sequence[Json]) -> Figure:
    figure, grid = _panels(questions, 3, 2.1)
    for axes, question in zip(grid, questions, strict=True):
        experts = question["experts"]
        alphas = [person["alpha"] for person in experts["people"] if person["alpha"] is not None]
        start = np.floor(min(0, *alphas) * 10) / 10
        bins = np.linspace(start, 1, round((1 - start) * 20) + 1).tolist()
        axes.hist(alphas, bins=bins, color=BLUE, rwidth=0.9)
        for key, style in (("alpha", "-"), ("low", "--"), ("high", "--")):
            if experts[key] is not None:
                axes.axvline(experts[key], color=ORANGE, linestyle=style)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.supxlabel("Alpha among the experts and one annotator", fontsize=9)
    figure.supylabel("Annotators", fontsize=9)
    return figure


def _durations(durations: Sequence[Json]) -> Figure:
    figure, grid = _panels(durations, 2, 3.6)
    for axes, duration in zip(grid, durations, strict=True):
        counts = np.array(duration["counts"])
        labels = list(dict.fromkeys(duration["lower"] + duration["upper"]))
        for bound, axis, shift, colour in (("lower", 1, -0.2, BLUE), ("upper", 0, 0.2, ORANGE)):
            places = [labels.index(label) + shift for label in duration[bound]]
            shares = counts.sum(axis=axis) / max(counts.sum(), 1)
            axes.barh(places, shares, 0.38, color=colour, label=f"{bound.capitalize()} bound")
        axes.set_yticks(range(len(labels)), map(_short, labels))
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_xlabel(f"Share of {counts.sum():,} answers")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _confusion(questions: Sequence[Json]) -> Figure:
    steps = max(len(question["labels"]) for question in questions)
    figure, grid = _panels(questions, 2, 2.2 + 0.22 * min(steps, 20))
    for axes, question in zip(grid, questions, strict=True):
        counts = np.array(question["confusion"])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
        labels = [_short(label) for label in question["labels"]]
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(np.arange(len(labels)) + 0.5, labels, rotation=40, ha="right")
        axes.set_yticks(np.arange(len(labels)) + 0.5, labels)
        axes.invert_yaxis()
        for row, column in np.argwhere(shares >= 0.005) if len(labels) <= 12 else ():
            share = shares[row, column]
            colour = "white" if share > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, f"{100 * share:.0f}", ha="center", va="center", color=colour)
    figure.supxlabel("Another person's answer to the same item (% of the row)", fontsize=9)
    figure.supylabel("One person's answer", fontsize=9)
    return figure


def _label_shares(questions: Sequence[Json]) -> Figure:
    # Panels of like length share a row, which is as high as the longer one.
    questions = sorted(questions, key=lambda question: len(question["labels"]))
    sizes = [min(len(question["labels"]), MAX_BARS) for question in questions]
    rows = [max(sizes[start : start + 2]) for start in range(0, len(sizes), 2)]
    longest = max(
        label["count"] / question["total"] for question in questions for label in question["labels"]
    )
    figure, grid = _panels(questions, 2, 0.4 + 0.24 * sum(rows) / len(rows), height_ratios=rows)
    for number, (axes, question) in enumerate(zip(grid, questions, strict=True)):
        labels, bars = question["labels"], rows[number // 2]
        if len(labels) > MAX_BARS:
            labels = sorted(labels, key=lambda label: -label["count"])[:MAX_BARS]
        shares = [label["count"] / question["total"] for label in labels]
        drawn = axes.barh(range(len(labels)), shares, 0.65, color=BLUE)
        axes.bar_label(drawn, [f"{share:.1%}" for share in shares], padding=3)
        axes.set_yticks(range(len(labels)), [_short(label["label"]) for label in labels])
        axes.set(xlim=(0, 1.2 * longest), ylim=(bars - 0.4, -0.6), xticks=[])
        axes.set_title(f"{_short(question['name'])} (n = {question['total']:,})")
        axes.spines[["bottom", "left"]].set_visible(False)
        axes.tick_params(length=0)
    return figure


def _agreement(panels: Sequence[Json]) -> Figure:
    rows = panels[0]["rows"]
    names, groups = (list(dict.fromkeys(row[key] for row in rows)) for key in ("question", "group"))
    figure = Figure(figsize=(6, 1.1 + (0.16 * len(names) + 0.12) * (len(groups) + 1)), layout="constrained")
    axes = figure.subplots()
    for number, (group, colour, marker) in enumerate(zip(groups, (BLUE, ORANGE, GREY), "osD", strict=False)):
        own = [row for row in rows if row["group"] == group]
        y = [names.index(row["question"]) + 0.25 * (number - (len(groups) - 1) / 2) for row in own]
        alpha, low, high = (np.array([row[key] for row in own], float) for key in ("alpha", "low", "high"))
        axes.hlines(y, low, high, color=colour, linewidth=1.5)
        axes.plot(alpha, y, marker, color=colour, markersize=5, label=f"Between {group}")
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set_yticks(range(len(names)), map(_short, names))
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel="Krippendorff's alpha, with its 95% interval")
    axes.set_xlim(min(axes.get_xlim()[0], -0.05), 1.03)
    axes.grid(axis="x", linewidth=0.4, alpha=0.5)
    figure.legend(loc="outside lower center")
    return figure


def _time(levels: Sequence[Json]) -> Figure:
    figure, grid = _panels(levels, 2 if len(levels) in (2, 4) else 3, 2)
    for axes, level in zip(grid, levels, strict=True):
        axes.stairs(level["counts"], level["edges"], fill=True, color=BLUE)
        axes.axvline(level["median"], color=ORANGE)
        beyond = level["judgements"] - sum(level["counts"])
        axes.set_title(f"{level['name']}: median {level['median']:,.1f} s")
        axes.set_xlabel(f"Seconds ({beyond:,} slower not shown)" if beyond else "Seconds")
        axes.set_xlim(left=0)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.supylabel("Judgements", fontsize=9)
    return figure


_PLOTS: dict[str, Callable[[Sequence[Json]], Figure]] = {
    "thresholds": _thresholds,
    "experts": _experts,
    "durations": _durations,
    "confusion": _confusion,
    "label-shares": _label_shares,
    "agreement": _agreement,
    "time": _time,
}
