"""The plot of dev evidence by number of types."""

from typing import Any

from matplotlib.figure import Figure

from qc.stats.plots import BLUE, GREY, ORANGE, to_file


def evidence_plot(summary: dict[str, Any], file_format: str) -> bytes:
    """As "svg" or "pdf"."""
    return to_file(lambda: _figure(summary), file_format)


def _figure(summary: dict[str, Any]) -> Figure:
    curves = summary["evidence"]
    figure = Figure(figsize=(max(2.6 * len(curves), 4.5), 2.9))
    figure.subplots_adjust(left=0.8 / figure.get_figwidth(), right=0.99, bottom=0.17, top=0.89, wspace=0.3)
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (kind, curve) in zip(panels, curves.items(), strict=True):
        types, median, low, high = (
            [point[key] for point in curve] for key in ("types", "median", "low", "high")
        )
        chosen = len(summary["types"][kind])
        axes.vlines(types, low, high, color=BLUE, alpha=0.45, linewidth=2)
        axes.plot(types, median, color=BLUE, marker="o", markersize=3.5, linewidth=1)
        axes.plot(chosen, median[types.index(chosen)], color=ORANGE, marker="D", markersize=7)
        axes.set(title=kind.capitalize(), xticks=types, xlabel="Types")
        axes.tick_params(labelsize=8, color=GREY)
    panels[0].set_ylabel("Log evidence per dev item")
    return figure
