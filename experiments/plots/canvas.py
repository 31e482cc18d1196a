"""Where a plot is drawn: on a new figure of a given width, or in the user's own axes."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ParamSpec

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evoplay.errors import EvoplayError
from experiments.plots import theme
from experiments.plots.lettering import Lettering

Drawn = Any
"""What a plot returns: its new `Figure`, or the `Axes` that it was given."""

_P = ParamSpec("_P")

NARROW = 4.5  # Inches. Below this, panels stand one above the other.
_LEGEND_KEY = 4.0  # The width of a legend's sample line and its gaps, in line heights.


class NotebookFigure(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    redraw: Callable[[], Figure] | None = None

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = super().__getstate__()  # type: ignore[assignment]
        return state | {"redraw": None}  # It holds the whole run.

    def _repr_png_(self) -> bytes:
        return theme.render(self, "png", dpi=110)


@dataclass(frozen=True)
class Panels:
    """A grid of panels, under one title and one legend."""

    heights: Sequence[float]
    """Of its rows, in inches."""
    columns: int = 1
    title: str = ""
    legend: Sequence[str] = ()


class Canvas:
    def __init__(self, width: theme.Width | None, ax: Axes | None) -> None:
        self._ax = ax
        self._panels: list[Axes] = []
        self._across = 1
        self.letters = Lettering()
        if ax is None:
            self.width = theme.inches(width)
            self.figure: Figure = NotebookFigure(figsize=(self.width, 1), layout="constrained")
        elif width is not None:
            raise EvoplayError("give `ax` or `width`, not both: axes have their own size")
        elif not isinstance(ax, Axes):
            raise EvoplayError(f"`ax` should be one matplotlib Axes, not {type(ax).__name__}")
        else:
            self.figure = ax.figure.figure
            self.width = ax.bbox.width / self.figure.dpi
        self.narrow = self.width < NARROW

    @property
    def drawn(self) -> Drawn:
        return self.figure if self._ax is None else self._ax

    def text(self, text: object, share: float = 0.9) -> str:
        """A user's text, wrapped to a share of the width."""
        return self.letters.fit(text, share * self.width)

    def set_two_across(self) -> None:
        """If there is room, blocks will stand in pairs, and `width` becomes that of one."""
        if self._ax is None and not self.narrow:
            self._across, self.width = 2, self.width / 2

    def lay_out(self, blocks: Sequence[Panels]) -> list[Any]:
        """Each block's axes, as a 2-D array."""
        grids = self._in_new_figure(blocks) if self._ax is None else self._in_axes(self._ax, blocks)
        self._panels = [axes for grid in grids for axes in grid.flat]
        for block, grid in zip(blocks, grids, strict=True):
            if block.title and (self._ax is not None or not block.legend):
                grid[0, 0].set_title(self.text(block.title, 0.75))
        return grids

    def legend(self, block: Panels, axes: Axes, lines: Sequence[Any]) -> None:
        """Above the block, so that no name takes width from a panel. In a user's axes, inside."""
        entries, columns = self._entries(block)
        if not entries:
            return
        if self._ax is not None:
            axes.legend(lines, entries, handlelength=3)
            return
        title = {"title": self.text(block.title), "title_fontproperties": {"weight": "bold"}}
        axes.figure.legend(
            lines,
            entries,
            loc="outside upper left",
            ncols=columns,
            alignment="left",
            handlelength=3,
            columnspacing=1.2,
            labelspacing=0.3,
            borderaxespad=0.1,
            **title if block.title else {},
        )

    def note(self, text: str) -> None:
        """A remark below the plot."""
        if self._ax is not None:
            last = self._panels[-1]
            share = 0.8 * last.bbox.width / self.figure.dpi / self.width
            last.set_xlabel(f"{last.get_xlabel()}\n{self.text(text, share)}")
            return
        text = self.text(text, 0.9 * self._across)
        self.figure.supxlabel(f"{self.figure.get_supxlabel()}\n{text}".strip(), color=theme.GREY)
        self.figure.set_figheight(self.figure.get_figheight() + self.letters.height(text))

    def note_omitted(self, shown: int, total: int, things: str = "setups") -> None:
        if shown < total:
            self.note(f"The first {shown} of {total:,} {things}. The tables have them all.")

    def finish(self) -> None:
        for axes in self.figure.axes if self._ax is None else ():
            # Ticks are made when the figure is shown, when our style no longer applies.
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_tick_params(labelsize=axis.majorTicks[0].label1.get_fontsize())
        self.letters.add_fonts(self.figure)
        vars(self.figure)["savefig"] = functools.partial(theme.save_with_truetype, self.figure)

    def _in_new_figure(self, blocks: Sequence[Panels]) -> list[Any]:
        heights = [sum(block.heights) + self._heading_height(block) for block in blocks]
        rows = [max(heights[n : n + self._across]) for n in range(0, len(blocks), self._across)]
        self.figure.set_figheight(sum(rows))
        parts = self.figure.subfigures(len(rows), self._across, squeeze=False, height_ratios=rows)
        return [
            part.subplots(len(b.heights), b.columns, squeeze=False, height_ratios=b.heights)
            for part, b in zip(parts.flat, blocks, strict=False)
        ]

    def _in_axes(self, ax: Axes, blocks: Sequence[Panels]) -> list[Any]:
        """Several panels share the place of `ax`, which becomes the first of them."""
        heights = [height for block in blocks for height in block.heights]
        shape = (len(heights), blocks[0].columns)
        panels = [ax]
        if shape != (1, 1):
            if (place := ax.get_subplotspec()) is None:
                raise EvoplayError("this plot has several panels, so `ax` must be a subplot")
            cells = place.subgridspec(*shape, height_ratios=heights)
            ax.set_subplotspec(cells[0])
            panels += [ax.figure.add_subplot(cells[n]) for n in range(1, shape[0] * shape[1])]
        ends = np.cumsum([len(block.heights) for block in blocks])
        return np.split(np.array(panels).reshape(shape), ends[:-1])

    def _entries(self, block: Panels) -> tuple[list[str], int]:
        """The legend's texts, and how many fit side by side."""
        key = _LEGEND_KEY * self.letters.line
        entries = [self.letters.fit(each, self.width - key - 0.1) for each in block.legend]
        widest = max(map(self.letters.width, entries), default=0) + key
        return entries, max(1, min(len(entries), int(self.width / widest)))

    def _heading_height(self, block: Panels) -> float:
        entries, columns = self._entries(block)
        heights = [self.letters.height(each) + 0.2 * self.letters.line for each in entries]
        legend = max(part.sum() for part in np.array_split(np.array(heights), columns))
        return float(legend) + 1.3 * self.letters.height(self.text(block.title))


@contextlib.contextmanager
def canvas(width: theme.Width | None, ax: Axes | None) -> Iterator[Canvas]:
    """Draw inside this. The user's axes keep their own style."""
    with theme.style() if ax is None else contextlib.nullcontext():
        page = Canvas(width, ax)
        yield page
        page.finish()


def redrawable(plot: Callable[_P, Drawn]) -> Callable[_P, Drawn]:
    """The plot's figure remembers how it was drawn, for `for_a_phone`."""

    @functools.wraps(plot)
    def remembering(*arguments: _P.args, **options: _P.kwargs) -> Drawn:
        drawn = plot(*arguments, **options)
        if isinstance(drawn, NotebookFigure):
            drawn.redraw = functools.partial(plot, *arguments, **options)
        return drawn

    return remembering


def for_a_phone(figure: Figure) -> Figure | None:
    """A wide figure of a `redrawable` plot that was given no width, in its narrow layout."""
    if isinstance(figure, NotebookFigure) and figure.redraw and figure.get_figwidth() >= NARROW:
        with theme.default_width("column"):
            return figure.redraw()
    return None
