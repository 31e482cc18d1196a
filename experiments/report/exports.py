"""Tables for a spreadsheet and for a paper, in which a user's text stays text."""

import re
from typing import Any

import pandas as pd

from experiments.report.blocks import cell_text

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "–": "--",
    "−": "$-$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "ε": r"$\varepsilon$",
    "“": "``",
    "”": "''",
}


def as_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula, such as `+ white 10`, gets a `'` first."""
    safe = frame.copy()
    for column in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[column]):
            safe[column] = safe[column].astype(object).map(_inert)
    text = safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")
    return text if text.isascii() else f"\N{BYTE ORDER MARK}{text}"  # Excel needs it for UTF-8.


def as_latex(frame: pd.DataFrame) -> str:
    """A `tabular` with the rules of the booktabs package."""
    columns = "".join("r" if numeric else "l" for numeric in numeric_columns(frame))
    rows = [_latex_row(map(cell_text, row)) for row in frame.itertuples(index=False)]
    head = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", _latex_row(map(str, frame.columns))]
    return "\n".join([*head, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """Those that hold figures, formatted or not, and so align to the right."""
    figures = re.compile(r"([-+−–<±%\d.,/\[\]() ]|of|to)*")
    return [all(figures.fullmatch(cell_text(cell)) for cell in cells) for _, cells in frame.items()]


def _inert(cell: Any) -> Any:
    risky = isinstance(cell, str) and re.match(r"[\t\r]|\s*[-+=@]", cell)
    return f"'{cell}" if risky else cell


def _latex_row(cells: Any) -> str:
    line = " & ".join(" ".join(cell.split()).translate(str.maketrans(_LATEX)) for cell in cells)
    # After a line's end, LaTeX would take [ or * for an argument of it.
    return f"{'{}' if line.startswith(('[', '*')) else ''}{line} \\\\"
