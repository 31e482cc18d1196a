"""The look that every figure shares, unless the user's own matplotlib settings differ."""

import contextlib
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure

from evoplay.errors import EvoplayError
from experiments.store.run import Run

Width = Literal["column", "page"] | float

WIDTHS = {"column": 3.3, "page": 6.9}  # Inches, in a paper of two columns.
DPI = 200
MOST_SETUPS = 48  # In one figure.
GREY = "#555555"

# Okabe and Ito's colours, which stay apart for colour-blind readers, without the faint yellow.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
_MARKERS = "os^DvP*Xp<>h"
# Plain dots are kept for published curves.
_DASHES = ((), (4, 1.5), (5, 1.2, 1, 1.2), (2, 1.2), (8, 2), (4, 1, 1, 1, 1, 1), (7, 1.2, 2.5, 1.2))
_LONGEST_SIDE = 10_000  # Pixels. WebP has a limit, and a huge tree would fill the memory.
_NARROWEST, _WIDEST = 2.5, 20

_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": "#999999",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.minor.size": 0,
    "ytick.minor.size": 0,
    "figure.titlesize": "medium",
    "figure.labelsize": "medium",
}


@dataclass(frozen=True)
class LineStyle:
    """Markers and dashes tell setups apart where colours cannot, as in print."""

    color: Any
    marker: str
    dashes: tuple[float, ...]

    @property
    def line(self) -> dict[str, Any]:
        """As keywords of `Axes.plot`."""
        dashes = (0, self.dashes) if self.dashes else "-"
        return {"color": self.color, "marker": self.marker, "linestyle": dashes}


def line_styles(run: Run) -> dict[str, LineStyle]:
    """Each setup's style. Where colours run out, each group starts the palette again."""
    cycle = matplotlib.rcParams["axes.prop_cycle"].by_key()
    colors = cycle.get("color", PALETTE) if _set_by_user("axes.prop_cycle") else PALETTE
    places: Counter[str] = Counter()
    chosen = {}
    for name, setup in run.setups.items():
        group = setup.group if len(run.setups) > len(PALETTE) else ""
        place = places[group]
        dashes = _DASHES[(place + place // len(_DASHES)) % len(_DASHES)]
        chosen[name] = LineStyle(
            colors[place % len(colors)], _MARKERS[place % len(_MARKERS)], dashes
        )
        places[group] += 1
    return chosen


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Our settings, except those that the user has changed. It is also a decorator: `@style()`."""
    with matplotlib.rc_context({k: v for k, v in _STYLE.items() if not _set_by_user(k)}):
        yield


def inches(width: Width | None) -> float:
    """Without a width: that of the user's `figure.figsize`, or else a page's."""
    if width is None:
        own = _set_by_user("figure.figsize")
        return float(matplotlib.rcParams["figure.figsize"][0]) if own else WIDTHS["page"]
    found = WIDTHS.get(width) if isinstance(width, str) else width
    if not isinstance(found, int | float) or not _NARROWEST <= found <= _WIDEST:
        raise EvoplayError(
            f'a width is "column", "page", or from {_NARROWEST} to {_WIDEST} inches, not {width!r}'
        )
    return float(found)


def default_width(width: Width | None) -> contextlib.AbstractContextManager[None]:
    """Inside this, a plot that is given no width gets this one."""
    return matplotlib.rc_context({"figure.figsize": (inches(width), 3)})


def save_with_truetype(figure: Figure, *arguments: Any, **options: Any) -> None:
    """`Figure.savefig`, but without matplotlib's Type 3 fonts, which publishers refuse."""
    with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        type(figure).savefig(figure, *arguments, **options)


def laid_out(figure: Figure) -> Figure:
    """With its layout fixed. Otherwise each saving draws it twice, to lay it out again."""
    figure.set_dpi(DPI)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with matplotlib.rc_context(
        {"figure.autolayout": False, "figure.constrained_layout.use": False}
    ):
        figure.set_layout_engine(None)  # "none" would leave a placeholder, which still draws.
    return figure


def render(figure: Figure, kind: str, dpi: float = DPI) -> bytes:
    buffer = io.BytesIO()
    dpi = min(dpi, _LONGEST_SIDE / max(figure.get_size_inches()))
    metadata = {"CreationDate": None} if kind == "pdf" else None  # Equal results, equal files.
    save_with_truetype(figure, buffer, format=kind, dpi=dpi, metadata=metadata)
    return buffer.getvalue()


def _set_by_user(key: Any) -> bool:
    return bool(matplotlib.rcParams[key] != matplotlib.rcParamsDefault[key])
