"""The look that every figure shares."""

import contextlib
import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib
import seaborn as sns
from matplotlib.figure import Figure

from experiments.store.run import Run

WIDTH = 9.0  # Inches: the width of the page's text.
MOST_SETUPS = 48  # In one figure.
GREY = "#666666"

# Okabe and Ito's colours, which stay apart for colour-blind readers, without the faint yellow.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
_MARKERS = "os^DvP*Xp<>h"
_DASHES = ("-", "--", "-.")


@dataclass(frozen=True)
class Look:
    color: str
    marker: str
    dashes: str
    """A matplotlib line style."""


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=80)


def looks(run: Run) -> dict[str, Look]:
    """Each setup's look. Where colours run out, each group starts the palette again."""
    places: Counter[str] = Counter()
    chosen = {}
    for name, setup in run.setups.items():
        group = setup.group if len(run.setups) > len(PALETTE) else ""
        lap, color = divmod(places[group], len(PALETTE))
        marker = _MARKERS[places[group] % len(_MARKERS)]
        chosen[name] = Look(PALETTE[color], marker, _DASHES[lap % len(_DASHES)])
        places[group] += 1
    return chosen


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Draw inside this. It is also a decorator: `@style()`."""
    ours = {"grid.color": "#e6e6e6", "axes.edgecolor": "#bbbbbb", "legend.frameon": False}
    ours |= {"axes.spines.top": False, "axes.spines.right": False, "text.usetex": False}
    # One font, which matplotlib ships, so that a figure is the same on every machine.
    ours |= {"font.family": "DejaVu Sans", "axes.titlelocation": "left"}
    context = sns.plotting_context("paper", font_scale=1.05)
    settings: Any = {**sns.axes_style("whitegrid"), **context, **ours}
    with matplotlib.rc_context(settings):
        yield


def new_figure(rows: int = 1, columns: int = 1, height: float | None = None) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its axes as a 2-D array."""
    figure = blank_figure(height or 3.3 * rows)
    return figure, figure.subplots(rows, columns, squeeze=False)


def blank_figure(height: float) -> Figure:
    return NotebookFigure(figsize=(WIDTH, height), layout="constrained")


def literal(text: object, width: int = 60) -> str:
    """A user's text for a label: wrapped, and never read as mathematics."""
    lines = textwrap.wrap(str(text), width, max_lines=4, placeholder=" …", break_on_hyphens=False)
    return "\n".join(lines).replace("$", r"\$")


def capitalized(label: str) -> str:
    return label[:1].upper() + label[1:]


def note_omitted(figure: Figure, shown: int, total: int, things: str = "setups") -> None:
    if shown < total:
        note = f"The first {shown} of {total:,} {things}. The tables have them all."
        figure.suptitle(note, color=GREY, fontsize="small")


def render(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    buffer = io.BytesIO()
    # No date, so that equal results give equal files. Journals ask for TrueType fonts.
    metadata = {"CreationDate": None} if kind == "pdf" else None
    with style(), matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=metadata)
    return buffer.getvalue()
