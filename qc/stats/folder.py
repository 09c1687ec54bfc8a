"""Every table and plot of a report as files."""

from pathlib import Path

from annotation.files import replacing
from qc.stats.aggregation import label_rows
from qc.stats.plots import render
from qc.stats.sheets import SHEETS, Json, plotted, write_csv
from qc.stats.table import Table


def write_folder(folder: Path, report: Json, table: Table) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sheets = {name: sheet(report) for name, sheet in SHEETS.items()} | {"item-labels": label_rows(table)}
    for name, rows in sheets.items():
        with replacing(folder / f"{name}.csv") as out:
            write_csv(rows, out)
    for name in plotted(report):
        for file_format in ("svg", "pdf"):
            (folder / f"{name}.{file_format}").write_bytes(render(report, name, file_format))
