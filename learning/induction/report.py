"""The HTML report: a page of its own, or its sections for a page of the app."""

import base64
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from learning.induction.variables import VARIABLES

Json = dict[str, Any]
# HTML for the heading of a type, given its kind and its number from 1.
Heading = Callable[[str, int], str]

STYLES = Path(__file__).parent
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
SHADES = 8
# The mean of a question that a type is asked more seldom than this says little.
SELDOM = 0.05
ITEMS = {
    "event": "predicates",
    "entity": "arguments",
    "role": "predicate–argument edges",
    "relation": "event pairs",
}
NO_EXAMPLE = "No item has this as its likeliest type."
# Each is shown if a property's name holds its key.
NOTES = {
    "duration": "Durations are places on a scale from 0 (no time at all) to 10 or 11 (forever).",
    "volition": "Proto-role properties run from 0 to 4, where they apply.",
    "pred1_": "Predicate 1 has the single underline.",
    "starts_first": "e1 is the event with the single underline. The inner points are the end of one event "
    "and the start of the other, where neither holds the other.",
}


def page(summary: Json, svg: bytes) -> str:
    """One file with no script, which loads nothing."""
    style = "".join((STYLES / name).read_text("utf-8") for name in ("page.css", "report.css"))
    plot = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>Induced types</title>
<style>{style}</style>
</head>
<body><main>
<h1>Induced types</h1>
<p class="muted">From {escape(", ".join(summary["sources"]))}. Seed {summary["seed"]}.</p>
{sections(summary, plot)}
</main></body>
</html>
"""


def sections(summary: Json, plot_url: str, heading: Heading | None = None) -> str:
    tiles = "".join(
        f'<a href="#{kind}-types"><b>{len(types)}</b> {kind} type{"s" * (len(types) > 1)}</a>'
        for kind, types in summary["types"].items()
    )
    warnings = _each("li", map(escape, summary["warnings"]))
    parts = [
        f'<nav class="tiles" aria-label="Kinds of type">{tiles}</nav>',
        f'<ul class="notice warn">{warnings}</ul>' if warnings else "",
        *(_kind(summary, kind, heading or partial(_heading, summary)) for kind in summary["types"]),
        _evidence(summary, plot_url),
        _comparison(summary["comparison"]),
    ]
    return "\n".join(parts)


def _heading(summary: Json, kind: str, number: int) -> str:
    name = summary["types"][kind][number - 1].get("name")
    return f"Type {number}: {escape(name)}" if name else f"Type {number}"


def _kind(summary: Json, kind: str, heading: Heading) -> str:
    types, sizes = summary["types"][kind], summary["items"][kind]
    counts = ", ".join(f"{size:,} {split}" for split, size in sizes.items() if size)
    notes = " ".join(note for key, note in NOTES.items() if any(key in name for name in types[0]["means"]))
    typical = "".join(
        f'<section><h3>{heading(kind, number)} <span class="badge">{found["prior"]:.0%}</span></h3>'
        f"<ul>{_each('li', [*map(_example, found['examples'])] or [NO_EXAMPLE])}</ul></section>"
        for number, found in enumerate(types, 1)
    )
    return f"""<section class="card" id="{kind}-types">
<h2>{kind.capitalize()} types</h2>
<p class="muted">Of {sum(sizes.values()):,} {ITEMS[kind]} ({counts}).
A cell is what the average annotator answers for that type; from 0 to 1, it is the chance of yes.
{notes}</p>
<div class="types">{_heat_map(kind, types)}<div class="typical">{typical}</div></div>
</section>"""


def _heat_map(kind: str, types: list[Json]) -> str:
    tops = {variable.name: len(variable.labels) - 1 for variable in VARIABLES[kind]}
    rows = [
        f'<tr><th scope="row">{escape(name.removeprefix("supersense-").replace("=", ": "))}</th>'
        f"{''.join(_cell(found, name, tops.get(name, 1)) for found in types)}</tr>"
        for name in types[0]["means"]
    ]
    return _table("heat", f"Means of the {kind} types", ["Type", *map(str, range(1, len(types) + 1))], rows)


def _cell(found: Json, name: str, top: int) -> str:
    mean, applies = found["means"][name], found["applies"].get(name, 1)
    if applies < SELDOM:
        return '<td title="Seldom applies to this type">–</td>'
    title = f' title="Applies to {applies:.0%}"' if name in found["applies"] else ""
    return f'<td class="shade-{round(SHADES * mean / top)}"{title}>{mean:.{2 if top == 1 else 1}f}</td>'


def _example(example: Json) -> str:
    words = [escape(token) for token in example["tokens"]]
    if not words:
        return f"<code>{escape(example['id'])}</code>"
    for number, index in enumerate(example["marks"], 1):
        words[index] = f'<mark class="mark-{number}">{words[index]}</mark>'
    return f'<span class="words" title="{escape(example["id"])}">{" ".join(words)}</span>'


def _evidence(summary: Json, plot_url: str) -> str:
    history = summary["joint"]["dev_evidence"]
    rows = [
        f'<tr><th scope="row">{kind}</th><td>{point["types"]}</td>'
        f"{_each('td', (format(point[key], '.2f') for key in ('median', 'low', 'high')))}</tr>"
        for kind, curve in summary["evidence"].items()
        for point in curve
    ]
    return f"""<section class="card" id="evidence">
<h2>Evidence by number of types</h2>
<p class="muted">How well each kind's own mixture predicts held-out answers, with 95% bootstrap intervals.
Higher is better. The diamond is the number in use: unless it was given, the smallest that reaches every
larger one's interval. Fitting the kinds jointly then took the weighted evidence
from {history[0]:.3f} to {max(history):.3f} per item.</p>
<img class="plot" src="{escape(plot_url)}" alt="Dev evidence by number of types. The figures follow.">
<details><summary>Figures</summary>
{_table("figures", "Evidence", ["Kind", "Types", "Median", "2.5%", "97.5%"], rows)}</details>
</section>"""


def _comparison(scores: list[Json]) -> str:
    if not scores:
        return ""
    columns = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
    columns |= {"majority_f1": "F1 of majority", "always_f1": "F1 of always"}
    rows = [
        f'<tr><th scope="row">{escape(row["label"])}</th>'
        f"{_each('td', [row['kind'], row['split'], format(row['items'], ',')])}"
        f"{_each('td', (format(row[key], '.2f') for key in columns))}</tr>"
        for row in scores
    ]
    return f"""<section class="card" id="comparison">
<h2>Comparison with other labels</h2>
<p class="muted">An RBF SVM per label, trained on the posteriors of the train split.
The majority baseline gives every item the commonest label; “always” gives every item the row's label.</p>
{_table("figures", "Scores", ["Label", "Kind", "Split", "Items", *columns.values()], rows)}
</section>"""


def _table(style: str, label: str, header: list[str], rows: list[str]) -> str:
    return (
        f'<div class="scroll" role="region" tabindex="0" aria-label="{label}"><table class="{style}">'
        f"<thead><tr>{_each('th', header)}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def _each(tag: str, contents: Iterable[str]) -> str:
    return "".join(f"<{tag}>{content}</{tag}>" for content in contents)
