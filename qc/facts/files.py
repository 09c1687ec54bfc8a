"""What a paper takes from the report, as files: each table, each plot and the methods paragraph."""

from collections.abc import Callable
from functools import partial

from qc.facts import latex
from qc.facts.sections import Plot
from qc.facts.topics import Account


def paper_files(account: Account) -> dict[str, Callable[[], str | bytes]]:
    """By name, the function that makes each."""
    files: dict[str, Callable[[], str | bytes]] = {
        "methods.txt": lambda: account.methods + "\n",
        "methods.tex": lambda: latex.paragraph(account.methods),
    }
    for section in account.report_sections:
        if table := section.table:
            files |= {f"{table.name}.tex": partial(latex.table, table), f"{table.name}.csv": table.csv}
        if plot := section.plot:
            files |= {f"{plot.name}.{kind}": partial(_drawn, plot, kind) for kind in ("svg", "pdf")}
    return files


def _drawn(plot: Plot, file_format: str) -> bytes:
    from qc.stats.plots import render_panels

    return render_panels(plot.name, plot.panels, file_format)
