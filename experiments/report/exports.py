"""Tables for a spreadsheet, in which a user's text stays text."""

import re
from typing import Any

import pandas as pd

from experiments.report.blocks import cell_text


def as_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula, such as `+ white 10`, gets a `'` first."""
    safe = frame.copy()
    for column in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[column]):
            safe[column] = safe[column].astype(object).map(_inert)
    text = safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")
    return text if text.isascii() else f"\N{BYTE ORDER MARK}{text}"  # Excel needs it for UTF-8.


def numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """Those that hold figures, formatted or not, and so align to the right."""
    figures = re.compile(r"([-+−–<>±%\d.,/\[\]() ]|of|to|inf|(?<=\d)e)*")
    return [all(figures.fullmatch(cell_text(cell)) for cell in cells) for _, cells in frame.items()]


def _inert(cell: Any) -> Any:
    risky = isinstance(cell, str) and re.match(r"[\t\r]|\s*[-+=@]", cell)
    return f"'{cell}" if risky else cell
