"""The trees themselves: each setup's best winners, a sample game, and who passed a gauntlet."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from evoplay.plugins import is_built_in
from experiments.plots.canvas import Canvas, canvas
from experiments.report.blocks import (
    Block,
    Chart,
    Code,
    ExtraFile,
    Folded,
    Html,
    Links,
    Section,
    Table,
    Text,
)
from experiments.store.run import Run
from experiments.wording import counted
from othello_gp import Board, Game, PlayerFileError, TreePlayer, game_html, infix, tree_svg
from othello_gp.drawing.tree_svg import BOX_HEIGHT, LETTER, Layout, StoredNode, lay_out
from othello_gp.drawing.tree_text import short_label
from othello_gp.explanation.explaining import MAX_TERMS, explain
from othello_gp.explanation.terms import Sum
from othello_gp.explanation.views import as_html
from othello_gp.export.exporting import tree_player
from othello_gp.players.saving import player_from_json
from othello_gp.trees.languages import LANGUAGES
from othello_gp.trees.parts import spans_of, titles_of

_WINNERS_SHOWN = 3
_SETUPS_SHOWN = 40
_GAMES_A_TERM = 3000
_READABLE = 30  # Nodes. The words for more help nobody.

_POINTS = 8
_PIXELS_AN_INCH = 72 * 12 / _POINTS  # A layout's letters are 12 pixels high.
_TALLEST = 6.4 * _PIXELS_AN_INCH
_FILL = "#dcebf7"
_LINE, _INDENT = 15, 10  # Of an outline, in pixels.

Outline = list[tuple[int, str]]
"""Each line's depth and text."""


def tree_sections(run: Run) -> Iterator[Section]:
    scores = (
        "Each score here is from other games than those that picked the tree."
        if "second_score" in run.finished
        else "This run stored only the scores that picked them, which are too high to show."
    )
    intro = Links(
        f"Each setup's highest-scoring winners, in prefix and infix. {scores} Simplifying a tree "
        "changes none of its moves. Every trial's winner is in",
        ["tables/trials.csv"],
    )
    by_setup = run.finished.groupby("setup", observed=True)
    shown = islice(by_setup, _SETUPS_SHOWN)
    folds: list[Block] = [
        Folded(str(name), list(_winners(run, str(name), each))) for name, each in shown
    ]
    if by_setup.ngroups > _SETUPS_SHOWN:
        folds.append(Text(f"These are the first {_SETUPS_SHOWN} of {by_setup.ngroups} setups."))
    yield Section("The best trees", [intro, *folds])
    if "passers" in run.finished:
        yield Section("Trees that passed the gauntlet", list(_passers(run)))


def player_files(run: Run) -> Iterator[ExtraFile]:
    """For `load_player`: each setup's highest-scoring winner, and trial 0's voting population."""
    for name, trials in run.finished.groupby("setup", observed=True):
        stem = f"players/{run.setups[str(name)].slug}"
        best = run.details(str(name), _best_first(trials)["trial"].iloc[0])
        yield ExtraFile(f"{stem}.json", best["player"])
        if voters := run.details(str(name), trials["trial"].min()).get("voters"):
            yield ExtraFile(f"{stem}.voters.json", voters)


def _best_first(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.sort_values("score", ascending=False, kind="stable").drop_duplicates("winner")


def _winners(run: Run, name: str, trials: pd.DataFrame) -> Iterator[Block]:
    best = _best_first(trials)
    slug = run.setups[name].slug
    for place, row in enumerate(best.head(_WINNERS_SHOWN).to_dict("records")):
        details = run.details(name, row["trial"])
        tree = [StoredNode(*each) for each in details.get("simplified_drawing", details["drawing"])]
        sizes = _sizes(details, tree)
        score = "" if pd.isna(row.get("second_score")) else f"score {row['second_score']:.3f}, "
        yield Text(f"Trial {row['trial']}: {score}{sizes}.")
        if len(tree) < len(details["drawing"]):
            yield Folded("As it evolved", [Code(row["winner"])])
        parts = zip(titles_of(tree), spans_of(tree), strict=True)
        for number, (title, span) in enumerate(parts, 1):
            part, heading = tree[span], f"{title}:\n" * bool(title)
            yield Code(f"{heading}{' '.join(node.label for node in part)}\n\n{infix(part)}")
            if place:
                yield Html(tree_svg(part))
                continue
            figure, whole = tree_figure(part)
            caption = f"The highest-scoring winner of “{name}” ({sizes})"
            caption += f": its tree for {title}." if title else "."
            caption += "" if whole else " On paper, …N stands for a subtree of N nodes."
            suffix = f"--{number}" if title else ""
            yield Chart(f"tree-{slug}{suffix}", caption, figure, tree_svg(part))
    first, file = run.details(name, best["trial"].iloc[0]), f"players/{slug}.json"
    yield Links("The first of these as a player file:", [file])
    yield from _term_by_term(first["player"], file)
    game = first["game"]
    yield Text("A game of the first of these against its judge, with no random moves added:")
    yield Html(
        game_html(Game(Board.from_transcript(game["transcript"]), game["black"], game["white"]))
    )


def _term_by_term(stored: str, file: str) -> Iterator[Block]:
    document = json.loads(stored)
    if "terminals" in document or "functions" in document:  # Even loading it would run them.
        if document["trees"][0].startswith(("+ ", "- ")):
            command = f"python -m othello_gp --import MODULE explain {file}"
            yield Text(f"It uses your own primitives. To see it term by term: {command}")
        return
    if (language := document["language"]) not in LANGUAGES or not is_built_in(LANGUAGES[language]):
        return
    try:
        player = tree_player(player_from_json(stored, file))
    except PlayerFileError:  # A user's own language may have the name of one of ours.
        return
    if _is_readable_sum(player):
        more = f"For more games or other opponents, run: python -m othello_gp explain {file}"
        table = Html(as_html(explain(player, _GAMES_A_TERM)))
        yield Folded("The first of these, term by term", [table, Text(more)])


def _is_readable_sum(player: TreePlayer) -> bool:
    """A large tree without evolved weights is a sum only by accident."""
    if len(player.tree) > _READABLE and not any(node.weights for node in player.tree):
        return False
    sizes = [len(term.feature.nodes()) for term in Sum(player).terms if term.feature]
    return player.language.phases < len(sizes) < MAX_TERMS and max(sizes) <= _READABLE


def _sizes(details: dict[str, Any], shown: list[StoredNode]) -> str:
    simplified = f" as evolved, {len(shown)} simplified" if "simplified_drawing" in details else ""
    return counted(len(details["drawing"]), "node") + simplified


def _passers(run: Run) -> Iterator[Block]:
    for name, trials in run.finished.dropna(subset="passers").groupby("setup", observed=True):
        rows = [
            {"Trial": trial, "Generation": generation, "Nodes": len(tree.split()), "Tree": tree}
            for trial in trials["trial"]
            for tree, generation in run.details(str(name), trial)["passed"].items()
        ]
        if not rows:
            yield Text(f"{name}: no tree passed the whole gauntlet in {len(trials)} trials.")
            continue
        lucky = int(trials["any_passed"].sum())
        summary = f"{name}: {len(rows):,} passed, in {lucky} of {len(trials)} trials"
        caption = f"{name}: every tree that passed, and the generation in which it first did."
        slug = run.setups[str(name)].slug
        yield Folded(summary, [Table(f"passed-{slug}", caption, pd.DataFrame(rows))])


def tree_figure(tree: Sequence[StoredNode]) -> tuple[Figure, bool]:
    """A figure for a paper, and whether it shows every node. If not, …N stands for N nodes.

    Its labels never shrink: a large tree becomes an indented outline.
    """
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
    tree: Sequence[StoredNode], room: float, depth: int, folded: int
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


def _draw_diagram(page: Canvas, tree: Sequence[StoredNode], layout: Layout) -> None:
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
