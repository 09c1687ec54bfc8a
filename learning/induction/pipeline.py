"""The whole of `vendler induce`, for the command, the job and notebooks alike."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from annotation.errors import InputError
from annotation.formats.records import Record, Report
from annotation.formats.sources import open_sources
from annotation.protocols import Protocol
from learning.estimators.examples import Progress
from learning.induction.induce import induce
from learning.induction.labels import read_labels
from learning.induction.output import write_results
from learning.induction.reading import Corpus
from learning.induction.settings import RESTARTS
from learning.induction.summary import summarise


class StudyAnswers(NamedTuple):
    name: str
    protocol: Protocol
    records: Iterable[Record]


def run(
    folder: Path,
    layers: Sequence[Path] = (),
    *,
    text: Sequence[Path] = (),
    studies: Sequence[StudyAnswers] = (),
    labels: Sequence[Path] = (),
    types: Mapping[str, int] | None = None,
    seed: int = 0,
    restarts: int = RESTARTS,
    encoding: str | None = None,
    progress: Progress = lambda share, step: None,
) -> dict[str, Any]:
    """Write the results to `folder`, and return what its types.json holds."""
    if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
        raise InputError("a file is in the way. Give the name of a folder.", str(folder))
    report = Report()
    corpus = Corpus(report)
    with (
        open_sources(layers, encoding) as sources,
        open_sources(text, encoding) as texts,
        open_sources(labels, encoding) as tables,
    ):
        for number, source in enumerate(sources):
            progress(0.2 * number / len(sources), f"Reading {source.name.rpartition('/')[2]}")
            corpus.add_layer(source)
        if text:
            progress(0.2, "Reading the text")
            corpus.add_text(texts)
        for study in studies:
            progress(0.2, f"Reading {study.name}")
            corpus.add_study(*study)
        graphs = corpus.graphs(seed)
        # Labels are read before the slow fit, so that a mistake in them shows at once.
        given = read_labels(tables, graphs, corpus.text, report) if labels else {}

    def fitting(share: float, step: str) -> None:
        progress(0.25 + 0.65 * share, step)

    induction = induce(graphs, types or {}, report, seed=seed, restarts=restarts, progress=fitting)
    comparison = []
    if given:
        from learning.induction.comparison import compare  # scikit-learn takes a second to load.

        progress(0.9, "Comparing with the labels")
        comparison = compare(induction, given, report)
    progress(0.95, "Writing the results")
    summary = summarise(induction, corpus.text) | {
        "sources": [path.resolve().name for path in layers] + [study.name for study in studies],
        "comparison": comparison,
        "warnings": report.warnings,
    }
    write_results(folder, induction, summary)
    return summary
