"""Tables and paragraphs as LaTeX. Imports no Django."""

import re

from qc.facts.sections import Style, Table

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    # At the start of a row, these would be read as arguments of the line break before them.
    "[": "{[}",
    "*": "{*}",
    "–": "--",
}


def escape(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return "".join(_ESCAPES.get(character, character) for character in " ".join(printable.split()))


def paragraph(text: str) -> str:
    return escape(text).replace("“", "``").replace("”", "''") + "\n"


def table(table: Table) -> str:
    header = [escape(title) for title in table.columns]
    rows = [[_cell(*cell) for cell in row] for row in table.shown()]
    head, *body = (f"    {' & '.join(cells)} \\\\" for cells in (header, *rows))
    alignment = "".join("r" if style.is_number else "l" for style in table.columns.values())
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table*}",
        r"  \centering\small",
        rf"  \begin{{tabular}}{{{alignment}}}",
        r"    \toprule",
        head,
        r"    \midrule",
        *body,
        r"    \bottomrule",
        r"  \end{tabular}",
        rf"  \caption{{{escape(table.caption)}}}",
        rf"  \label{{tab:{table.name}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _cell(text: str, style: Style) -> str:
    if style.is_code:
        return rf"\texttt{{{escape(text)}}}"
    return re.sub(r"-(?=\d)", "$-$", escape(text)) if style.is_number else escape(text)
