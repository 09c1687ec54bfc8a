"""The folder of results."""

import csv
import json
from pathlib import Path
from typing import Any, TextIO

from annotation.files import replacing
from annotation.formats.table.rows import defuse
from learning.induction import report
from learning.induction.graphs import SPLITS
from learning.induction.induce import Induction
from learning.induction.plots import evidence_plot
from learning.induction.summary import parameters


def write_results(folder: Path, induction: Induction, summary: dict[str, Any]) -> None:
    svg = evidence_plot(summary, "svg")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "evidence.pdf").write_bytes(evidence_plot(summary, "pdf"))
    texts = {
        "evidence.svg": svg.decode(),
        "parameters.json": json.dumps(parameters(induction), allow_nan=False),
        "types.json": json.dumps(summary, indent=1, allow_nan=False),
        "report.html": report.page(summary, svg),
    }
    for name, text in texts.items():
        with replacing(folder / name) as out:
            out.write(text)
    with replacing(folder / "posteriors.csv") as out:
        _write_posteriors(induction, out)


def _write_posteriors(induction: Induction, out: TextIO) -> None:
    posteriors = induction.fit.posteriors
    width = max(posteriors[kind].shape[1] for kind in induction.kinds)
    writer = csv.writer(out)
    writer.writerow(["id", "kind", "split", "type", *(f"p{number}" for number in range(1, width + 1))])
    for kind in induction.kinds:
        items = induction.graphs.items[kind]
        for place, split, shares in zip(items.places, items.split, posteriors[kind].tolist(), strict=True):
            cells = [f"{share:.6g}" for share in shares] + [""] * (width - len(shares))
            writer.writerow([defuse(place.id), kind, SPLITS[split], shares.index(max(shares)) + 1, *cells])
