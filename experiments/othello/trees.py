"""The trees themselves: each setup's best winners, a sample game, and who passed a gauntlet."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from evoplay.errors import EvoplayError
from evoplay.plugins import is_built_in
from experiments.plots import theme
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
    Terms,
    Text,
)
from experiments.store.run import Run
from experiments.wording import counted
from othello_gp import Board, Game, PlayerFileError, TreePlayer, game_html, infix
from othello_gp.drawing.tree_svg import BOX_HEIGHT, Layout, StoredNode, fill_of, lay_out, svg_of
from othello_gp.drawing.tree_text import short_label
from othello_gp.explanation.explaining import MAX_TERMS, explain
from othello_gp.explanation.terms import Sum
from othello_gp.explanation.views import as_html
from othello_gp.export.exporting import tree_player
from othello_gp.players.saving import player_from_json
from othello_gp.rules.squares import COLORS
from othello_gp.trees.added import expression_terminal
from othello_gp.trees.language import Language
from othello_gp.trees.languages import LANGUAGES, language_for
from othello_gp.trees.parts import spans_of, titles_of
from othello_gp.trees.pattern import Pattern

Details = Mapping[str, Any]
"""What a trial stored beside its row."""

_NUMBER = re.compile(r"-?\d")
_WINNERS_SHOWN = 3
_SETUPS_SHOWN = 40
_GAMES_A_TERM = 3000
_READABLE = 30  # Nodes. The words for more help nobody.

_POINTS = 8
_PIXELS_AN_INCH = 72 * 12 / _POINTS  # A layout's letters are 12 pixels high.
_WIDEST_UPRIGHT = 600  # Pixels. It leaves the page room for the game.

_HOW_TO_READ = (
    "How to read a tree: it gives a number for the board after each legal move, and the player "
    "makes the move with the highest number. Start at the root, which is the top or the top left "
    "box. A round box is a function of the boxes that hang from it, in their order."
)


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
    yield Section("The best trees", [intro, Text(_HOW_TO_READ), *folds])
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
    rows = _best_first(trials).head(_WINNERS_SHOWN).to_dict("records")
    winners = [run.details(name, row["trial"]) for row in rows]
    yield from _best_winner(name, run.setups[name].slug, rows[0], winners)
    for row, details in zip(rows[1:], winners[1:], strict=True):
        yield _heading(row, details)
        for title, part in _parts(details):
            yield from (Html(svg_of(part, _layout(part))), _formula(title, part))
        yield from _as_evolved(row, details)


def _best_winner(name: str, slug: str, row: Any, winners: Sequence[Details]) -> Iterator[Block]:
    """The key that follows its picture also serves the other `winners`."""
    best, file = winners[0], f"players/{slug}.json"
    yield _heading(row, best)
    for number, (title, part) in enumerate(_parts(best), 1):
        caption = f"The highest-scoring winner of “{name}” ({_sizes(best)})"
        caption += f": its tree for {title}." if title else "."
        stem = f"tree-{slug}--{number}" if title else f"tree-{slug}"
        game = _game(best["game"]) if number == 1 else ""
        yield Chart(stem, caption, tree_figure(part), svg_of(part, _layout(part)), game)
    if key := {word: text for each in winners for word, text in _key(each).items()}:
        yield Text("Key to the words in this setup's trees:")
        yield Terms(dict(sorted(key.items())))
    yield from (_formula(title, part) for title, part in _parts(best))
    yield from _as_evolved(row, best)
    yield Links("This tree as a player file:", [file])
    yield from _term_by_term(best["player"], file)


def _shown(details: Details) -> list[StoredNode]:
    return [StoredNode(*each) for each in details.get("simplified_drawing", details["drawing"])]


def _parts(details: Details) -> list[tuple[str, list[StoredNode]]]:
    """Each phase and ADF under its title. A plain tree is one part, with no title."""
    tree = _shown(details)
    return list(zip(titles_of(tree), (tree[span] for span in spans_of(tree)), strict=True))


def _heading(row: Any, details: Details) -> Text:
    score = "" if pd.isna(row.get("second_score")) else f"score {row['second_score']:.3f}, "
    return Text(f"Trial {row['trial']}: {score}{_sizes(details)}.")


def _formula(title: str, tree: Sequence[StoredNode]) -> Code:
    heading = f"{title}:\n" if title else ""
    return Code(f"{heading}{' '.join(node.label for node in tree)}\n\n{infix(tree)}")


def _as_evolved(row: Any, details: Details) -> Iterator[Block]:
    if len(_shown(details)) < len(details["drawing"]):
        yield Folded("As it evolved", [Code(row["winner"])])


def _game(game: Mapping[str, str]) -> str:
    # A trial calls its tree "the winner", but the tree may well lose this one game.
    black, white = ("this tree" if game[side] == "the winner" else game[side] for side in COLORS)
    board = game_html(Game(Board.from_transcript(game["transcript"]), black, white))
    return f"<p>One game against its judge, with no random moves added.</p>{board}"


def _key(details: Details) -> dict[str, str]:
    """What the tree's words mean. A number needs no entry, and all patterns share one."""
    document, key = json.loads(details["player"]), {}
    own = {*document.get("terminals", ()), *document.get("functions", ())}
    language = _built_in_language(document)
    for word in dict.fromkeys(node.label for _, part in _parts(details) for node in part):
        if word in own:  # Older runs did not store their docstrings.
            key[word] = details.get("meanings", {}).get(word) or "your own primitive"
        elif language and (nodes := language.meanings(word)) and not _NUMBER.match(word):
            key["squares[weights]" if isinstance(nodes[0], Pattern) else word] = nodes[0].meaning
    return {word: text.replace("`", "").removesuffix(".") for word, text in key.items()}


def _built_in_language(document: Mapping[str, Any]) -> Language | None:
    """That of a player file, without the user's primitives: a report never runs those."""
    if (name := document["language"]) not in LANGUAGES or not is_built_in(LANGUAGES[name]):
        return None
    terminals = [expression_terminal(*each) for each in document.get("expressions", {}).items()]
    try:
        color = document["color"]
        return language_for(document["trees"], color, name, terminals=terminals, functions=[])
    except EvoplayError:  # A user's own language may have the name of one of ours.
        return None


def _term_by_term(stored: str, file: str) -> Iterator[Block]:
    document = json.loads(stored)
    if "terminals" in document or "functions" in document:  # Even loading it would run them.
        if document["trees"][0].startswith(("+ ", "- ")):
            command = f"python -m othello_gp --import MODULE explain {file}"
            yield Text(f"It uses your own primitives. To see it term by term: {command}")
        return
    if not _built_in_language(document):
        return
    try:
        player = tree_player(player_from_json(stored, file))
    except PlayerFileError:  # A user's own language may have the name of one of ours.
        return
    if _is_readable_sum(player):
        more = f"For more games or other opponents, run: python -m othello_gp explain {file}"
        table = Html(as_html(explain(player, _GAMES_A_TERM)))
        yield Folded("This tree, term by term", [table, Text(more)])


def _is_readable_sum(player: TreePlayer) -> bool:
    """A large tree without evolved weights is a sum only by accident."""
    if len(player.tree) > _READABLE and not any(node.weights for node in player.tree):
        return False
    sizes = [len(term.feature.nodes()) for term in Sum(player).terms if term.feature]
    return player.language.phases < len(sizes) < MAX_TERMS and max(sizes) <= _READABLE


def _sizes(details: Details) -> str:
    shown = len(_shown(details))
    simplified = f" as evolved, {shown} simplified" if "simplified_drawing" in details else ""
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


def _layout(tree: Sequence[StoredNode]) -> Layout:
    """The page and the files share it."""
    return lay_out(tree, min(theme.inches(None) * _PIXELS_AN_INCH, _WIDEST_UPRIGHT))


def tree_figure(tree: Sequence[StoredNode]) -> Figure:
    """The page's picture for a paper. Its letters never shrink, so a large tree widens it."""
    layout = _layout(tree)
    with canvas(None, None) as page:
        axes = _axes(page, layout.width, layout.height)
        axes.add_collection(LineCollection(layout.links, colors="#777777", linewidths=0.6))
        boxes = []
        for node, (x, y), width in zip(tree, layout.centres, layout.widths, strict=True):
            style = f"round,pad=0,rounding_size={10 if node.arity else 3}"
            corner = x - width / 2, y - BOX_HEIGHT / 2
            boxes.append(FancyBboxPatch(corner, width, BOX_HEIGHT, style))
            label = page.letters.fit(short_label(node), math.inf)
            axes.text(x, y + 4, label, ha="center", family="monospace", size=_POINTS)
        look: dict[str, Any] = {"edgecolors": "#555555", "linewidths": 0.6, "zorder": 2}
        axes.add_collection(PatchCollection(boxes, facecolors=list(map(fill_of, tree)), **look))
    return page.figure


def _axes(page: Canvas, width: float, height: float) -> Axes:
    """They fill the figure, count in pixels, and have a picture of this size in their middle."""
    whole = max(width, page.width * _PIXELS_AN_INCH)
    page.figure.set_layout_engine("none")
    page.figure.set_size_inches(whole / _PIXELS_AN_INCH, height / _PIXELS_AN_INCH)
    axes = page.figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
    axes.set(xlim=((width - whole) / 2, (width + whole) / 2), ylim=(height, 0))
    axes.set_axis_off()
    return axes
