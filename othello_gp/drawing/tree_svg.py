"""A tree as SVG: from the top down, or from left to right if that would be too wide to read."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from othello_gp.drawing.svg import label, picture
from othello_gp.drawing.tree_text import Word, short_label
from othello_gp.trees.nodes import Node
from othello_gp.trees.parts import spans_of, titles_of

Point = tuple[float, float]
Outline = list[tuple[float, float]]
"""For each level of a subtree, how far it reaches either side of its root."""

BOX_HEIGHT, _LETTER, _PADDING, _GAP, _LINK = 20, 7.3, 14, 6, 22
_WIDEST_UPRIGHT = 900
_FILLS = {
    "Number": "#dcebf7",
    "Truth": "#fde6c4",
    "Squares": "#d5f0e3",
    "Coordinate": "#f3dcea",
    "FavoursBlack": "#c9c9c9",
    "FavoursWhite": "#ffffff",
}


class StoredNode(NamedTuple):
    """A node without its language, as a run folder keeps it."""

    label: str
    arity: int


class Layout(NamedTuple):
    """In pixels, for letters of 12, from the top left corner."""

    width: float
    height: float
    centres: list[Point]
    widths: list[float]
    links: list[list[Point]]


def tree_svg(tree: Sequence[Word]) -> str:
    """A picture of a tree, coloured by type. Hovering over a node shows its type and meaning.

    Args:
        tree: A `Tree` or an `Individual`. Phases and ADFs stand under their titles.

    Returns:
        An SVG image, which keeps its size so that its labels can be read. Let a wide one scroll.
    """
    tree = _with_titles(tree)
    return svg_of(tree, lay_out(tree, _WIDEST_UPRIGHT))


def svg_of(tree: Sequence[Word], layout: Layout) -> str:
    links = "".join(
        "M" + "L".join(f"{x:.0f} {y:.0f}" for x, y in points) for points in layout.links
    )
    boxes = map(_box, tree, layout.centres, layout.widths)
    return picture(
        layout.width,
        layout.height,
        "The tree " + " ".join(map(short_label, tree)),
        [f'<path d="{links}" stroke="#777" fill="none"/>', *boxes],
        shrinks=False,
    )


def _with_titles(tree: Sequence[Word]) -> Sequence[Word]:
    """Several trees each hang from a box with their title."""
    titles = titles_of(tree)
    if not any(titles):
        return tree
    parts = zip(titles, spans_of(tree), strict=True)
    nodes = [node for title, span in parts for node in (StoredNode(title, 1), *tree[span])]
    return [StoredNode("player", len(titles)), *nodes]


def lay_out(tree: Sequence[Word], widest_upright: float) -> Layout:
    children, depths = _shape(tree)
    widths = [_LETTER * len(short_label(node)) + _PADDING for node in tree]
    across = _spread(children, widths)
    upright = _right_edge(across, widths) <= widest_upright
    if upright:
        down = [_GAP + BOX_HEIGHT / 2 + depth * (BOX_HEIGHT + _LINK) for depth in depths]
    else:
        across, down = _sideways(children, widths)
    centres = list(zip(across, down, strict=True))
    links = [
        _link(centres[parent], centres[child], widths[child], upright)
        for parent in range(len(tree))
        for child in children[parent]
    ]
    height = max(down) + BOX_HEIGHT / 2 + _GAP
    return Layout(_right_edge(across, widths), height, centres, widths, links)


def _right_edge(across: Sequence[float], widths: Sequence[float]) -> float:
    return max(x + width / 2 for x, width in zip(across, widths, strict=True)) + _GAP


def _shape(tree: Sequence[Word]) -> tuple[list[list[int]], list[int]]:
    """Each node's children, and its depth from 0."""
    children: list[list[int]] = [[] for _ in tree]
    depths, parents = [0] * len(tree), [0] * tree[0].arity
    for index in range(1, len(tree)):
        parent = parents.pop()
        children[parent].append(index)
        depths[index] = depths[parent] + 1
        parents += [index] * tree[index].arity
    return children, depths


def _spread(children: list[list[int]], sizes: Sequence[float]) -> list[float]:
    """Each node's centre within its level, by Reingold and Tilford's rule (1981).

    Subtrees stand as close as their outlines allow, and a parent is centred on its children.
    """
    outlines: dict[int, Outline] = {}
    centres = [0.0] * len(children)  # From the parent at first, then from the picture's edge.
    for node in reversed(range(len(children))):
        below: Outline = []
        for child in children[node]:
            centres[child], below = _beside(below, outlines.pop(child))
        middle = centres[children[node][-1]] / 2 if below else 0.0
        for child in children[node]:
            centres[child] -= middle
        outlines[node] = [(-sizes[node] / 2, sizes[node] / 2), *_moved(below, -middle)]
    centres[0] = _GAP - min(low for low, _ in outlines[0])
    for node, its_children in enumerate(children):
        for child in its_children:
            centres[child] += centres[node]
    return centres


def _beside(placed: Outline, new: Outline) -> tuple[float, Outline]:
    """How far the new subtree must move to clear those placed, and the outline of them all."""
    pairs = list(zip(placed, new, strict=False))
    shift = max((left[1] + _GAP - right[0] for left, right in pairs), default=0.0)
    shared = [(left[0], right[1] + shift) for left, right in pairs]
    return shift, shared + placed[len(pairs) :] + _moved(new[len(pairs) :], shift)


def _moved(outline: Outline, shift: float) -> Outline:
    return [(low + shift, high + shift) for low, high in outline]


def _sideways(children: list[list[int]], widths: list[float]) -> tuple[list[float], list[float]]:
    """Each leaf ends a row. A node is level with its first child, so the root is top left."""
    lefts, down, row = [float(_GAP)] * len(children), [], 0
    for node, its_children in enumerate(children):
        down.append(_GAP + BOX_HEIGHT / 2 + row * (BOX_HEIGHT + _GAP))
        row += not its_children
        for child in its_children:
            lefts[child] = lefts[node] + widths[node] + _LINK
    return [left + width / 2 for left, width in zip(lefts, widths, strict=True)], down


def _link(parent: Point, child: Point, width: float, upright: bool) -> list[Point]:
    """Straight along its own level first, so that a link never crosses a wider neighbour."""
    x, y = child
    if upright:
        return [parent, (parent[0], y - BOX_HEIGHT / 2 - _LINK), (x, y - BOX_HEIGHT / 2)]
    stem = x - width / 2 - _LINK / 2
    return [parent, (stem, parent[1]), (stem, y), child]


def fill_of(node: Word) -> str:
    kind = node.ret.__name__ if isinstance(node, Node) else "Number"
    return _FILLS.get(kind, _FILLS["Number"])


def _box(node: Word, centre: Point, width: float) -> str:
    x, y = centre
    hint = f"{node.ret.__name__}: {node.meaning}" if isinstance(node, Node) else node.label
    return (
        f"<g><title>{escape(hint)}</title>"
        f'<rect x="{x - width / 2:.0f}" y="{y - BOX_HEIGHT / 2:.0f}" width="{width:.0f}" '
        f'height="{BOX_HEIGHT}" rx="{10 if node.arity else 3}" '
        f'fill="{fill_of(node)}" stroke="#555"/>'
        f"{label(x, y, short_label(node))}</g>"
    )
