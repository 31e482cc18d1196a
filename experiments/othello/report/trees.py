"""The trees themselves: each setup's best winners, a sample game, and who passed a gauntlet."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd

from experiments.othello.tree_figure import tree_figure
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
from othello_gp import Board, Game, game_html, infix, tree_svg
from othello_gp.drawing.tree_svg import StoredNode
from othello_gp.trees.parts import spans_of, titles_of

_WINNERS_SHOWN = 3
_SETUPS_SHOWN = 40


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
    yield Links("The first of these as a player file:", [f"players/{slug}.json"])
    game = run.details(name, best["trial"].iloc[0])["game"]
    yield Text("A game of the first of these against its judge, with no random moves added:")
    yield Html(
        game_html(Game(Board.from_transcript(game["transcript"]), game["black"], game["white"]))
    )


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
