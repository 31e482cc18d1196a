"""A tree as a figure for a paper. Its labels never shrink: a large tree becomes an outline."""

from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from experiments.plots.canvas import Canvas, canvas
from othello_gp.drawing.tree_svg import BOX_HEIGHT, LETTER, Layout, StoredNode, lay_out
from othello_gp.drawing.tree_text import Word, infix, short_label

_POINTS = 8
_PIXELS_AN_INCH = 72 * 12 / _POINTS  # A layout's letters are 12 pixels high.
_TALLEST = 6.4 * _PIXELS_AN_INCH
_FILL = "#dcebf7"
_LINE, _INDENT = 15, 10  # Of an outline, in pixels.

Outline = list[tuple[int, str]]
"""Each line's depth and text."""


def tree_figure(tree: Sequence[Word]) -> tuple[Figure, bool]:
    """The figure, and whether it shows every node. If not, …N stands for N nodes."""
    tree = [StoredNode(short_label(node), node.arity) for node in tree]
    with canvas(None, None) as page:
        room = page.width * _PIXELS_AN_INCH
        layout = lay_out(tree, room)
        if layout.width <= room and layout.height <= _TALLEST:
            _draw_diagram(page, tree, layout)
            return page.figure, True
        whole = lines = list(_outline(tree, room, 0, folded=0))
        folded = 2
        while len(lines) > 1 and not _fits(lines, room):
            folded += 1 + folded // 8
            lines = list(_outline(tree, room, 0, folded))
        _draw_outline(page, lines)
    return page.figure, lines == whole


def _outline(
    tree: Sequence[Word], room: float, depth: int, folded: int
) -> Iterator[tuple[int, str]]:
    """A subtree is one line if its formula fits, or if it has at most `folded` nodes."""
    formula = infix(tree)
    if len(tree) == 1 or _fits([(depth, formula)], room):
        yield depth, formula
    elif len(tree) <= folded or not _fits([(depth + 1, "…1000")], room):
        yield depth, f"…{len(tree)}"
    else:
        yield depth, tree[0].label
        start, open_places = 1, 1
        for end, node in enumerate(tree[1:], 2):
            open_places += node.arity - 1
            if not open_places:
                yield from _outline(tree[start:end], room, depth + 1, folded)
                start, open_places = end, 1


def _fits(lines: Outline, room: float) -> bool:
    return _width(lines) <= room and len(lines) * _LINE <= _TALLEST


def _width(lines: Outline) -> float:
    return max(depth * _INDENT + LETTER * len(text) for depth, text in lines) + 4


def _draw_outline(page: Canvas, lines: Outline) -> None:
    axes = _axes(page, _width(lines), len(lines) * _LINE + 4)
    parents: dict[int, float] = {}
    links = []
    for row, (depth, text) in enumerate(lines):
        x, y = 2 + depth * _INDENT, 2 + (row + 0.5) * _LINE
        parents[depth] = y
        if depth:
            stem = x - _INDENT + LETTER / 2
            links.append([(stem, parents[depth - 1] + _LINE / 2), (stem, y), (x - 2, y)])
        has_arguments = row + 1 < len(lines) and lines[row + 1][0] > depth
        box = {"boxstyle": "round,pad=0.12", "facecolor": _FILL, "linewidth": 0}
        font: dict[str, Any] = {"family": "monospace", "size": _POINTS}
        axes.text(x, y + 4, page.text(text, 9), bbox=box if has_arguments else None, **font)
    axes.add_collection(LineCollection(links, colors="#777777", linewidths=0.6))


def _draw_diagram(page: Canvas, tree: Sequence[Word], layout: Layout) -> None:
    axes = _axes(page, layout.width, layout.height)
    axes.add_collection(LineCollection(layout.links, colors="#777777", linewidths=0.6))
    boxes = []
    for node, (x, y), width in zip(tree, layout.centres, layout.widths, strict=True):
        style = f"round,pad=0,rounding_size={10 if node.arity else 3}"
        boxes.append(FancyBboxPatch((x - width / 2, y - BOX_HEIGHT / 2), width, BOX_HEIGHT, style))
        axes.text(x, y + 4, page.text(node.label, 9), ha="center", family="monospace", size=_POINTS)
    fills = [_FILL if node.arity else "white" for node in tree]
    axes.add_collection(
        PatchCollection(boxes, facecolors=fills, edgecolors="#555555", linewidths=0.6, zorder=2)
    )


def _axes(page: Canvas, width: float, height: float) -> Axes:
    """They fill the figure, count in pixels, and have a picture of this size in their middle."""
    page.figure.set_layout_engine("none")
    page.figure.set_figheight(height / _PIXELS_AN_INCH)
    axes = page.figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
    margin = (page.width * _PIXELS_AN_INCH - width) / 2
    axes.set(xlim=(-margin, width + margin), ylim=(height, 0))
    axes.set_axis_off()
    return axes
