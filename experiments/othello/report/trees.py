"""The trees themselves: each setup's best winners, a sample game, and who passed a gauntlet."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import pandas as pd

from experiments.report.blocks import Block, Code, ExtraFile, Folded, Html, Section, Table, Text
from experiments.store.run import Run
from othello_gp import Board, Game, game_html, infix, tree_svg

_WINNERS_SHOWN = 3
_SETUPS_SHOWN = 40


class _Word(NamedTuple):
    """A node as stored: a report never loads a language, which may hold a user's code."""

    label: str
    arity: int


def tree_sections(run: Run) -> Iterator[Section]:
    intro = Text(
        "Each setup's highest-scoring winners, in prefix and infix. They were picked by these very "
        "scores, which therefore flatter them. The file tables/trials.csv has them all, and "
        "the folder players has each setup's first as a player file."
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
    for row in best.head(_WINNERS_SHOWN).to_dict("records"):
        yield Text(f"Trial {row['trial']}: score {row['score']:.3f}, {row['winner_size']} nodes.")
        tree = [_Word(*each) for each in run.details(name, row["trial"])["drawing"]]
        yield Code(f"{row['winner']}\n\n{infix(tree)}")
        yield Html(f'<div style="overflow:auto;max-height:36em">{tree_svg(tree)}</div>')
    game = run.details(name, best["trial"].iloc[0])["game"]
    yield Text("A game of the first of these against its judge, with no random moves added:")
    yield Html(
        game_html(Game(Board.from_transcript(game["transcript"]), game["black"], game["white"]))
    )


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
