"""A network study's part of the report: the learning curve, and the shapes."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from experiments import plots
from experiments.plots import theme
from experiments.report.blocks import Block, Chart, Code, ExtraFile, Section
from experiments.store.run import Run
from experiments.strength import general_terms
from othello_gp.networks.network import read_shape

_SETUPS_SHOWN = 8
_BOARDS_A_ROW = 5
_ABSENT, _ADDED, _KEPT = "#e8e8e8", "#e69f00", "#17492f"


def sections(run: Run) -> Iterator[Section]:
    yield Section("Terms", [], terms=general_terms(run))
    y = {"best_score": "Score on fresh games"}
    frame = run.generations[run.generations["games"] > 0]
    if len(frame):
        frame = frame.assign(millions=frame["games"] / 1e6)
        curve = plots.curves(run, frame, y=y, at="millions", xlabel="Millions of training games")
        caption = (
            "The best network's score against the first test opponent, after each generation and "
            "each stretch of the final course. The games of all the candidates are counted."
        )
        yield Section("Learning", [Chart("learning", caption, curve)])
    yield Section("The shapes", list(_shape_blocks(run)))


def _shape_blocks(run: Run) -> Iterator[Block]:
    firsts = run.finished.drop_duplicates("setup").head(_SETUPS_SHOWN)
    for name, trial in zip(firsts["setup"], firsts["trial"], strict=True):
        rows = run.generations
        shapes = rows.loc[(rows["setup"] == name) & (rows["trial"] == trial), "shapes"]
        caption = (
            f"The shapes of {name}, in trial {trial}. Each is also read in its symmetric images. "
            "Dark squares are from the start, orange ones were added, and crosses were dropped."
        )
        figure = shape_boards(shapes.iloc[0].split(), shapes.iloc[-1].split())
        yield Chart(f"shapes-{run.setups[str(name)].slug}", caption, figure)
        yield Code("\n".join(shapes.iloc[-1].split()))


def shape_boards(first: Sequence[str], last: Sequence[str]) -> Figure:
    """A small board for each shape, with a1 at the top left."""
    width, rows = theme.inches(None), -(-len(last) // _BOARDS_A_ROW)
    with theme.style():
        figure = Figure(figsize=(width, rows * width / _BOARDS_A_ROW), layout="constrained")
        boards = figure.subplots(rows, _BOARDS_A_ROW, squeeze=False).ravel()
        for axes in boards:
            axes.set(aspect="equal", xlim=(0, 8), ylim=(8, 0))
            axes.set_axis_off()
        for axes, before, after in zip(boards, map(_grid, first), map(_grid, last), strict=False):
            colors = ListedColormap([_ABSENT, _ADDED, _KEPT])
            kinds = after * (1 + before)
            axes.pcolormesh(kinds, cmap=colors, vmin=0, vmax=2, edgecolors="white", linewidth=0.5)
            y, x = np.nonzero(before > after)
            axes.scatter(x + 0.5, y + 0.5, marker="x", s=2.5 * width, color=_KEPT, linewidths=1)
    return figure


def _grid(shape: str) -> np.ndarray:
    """By row and column: 1 where the shape is."""
    return np.isin(np.arange(64), read_shape(shape)).reshape(8, 8)[:, ::-1].astype(int)


def player_files(run: Run) -> Iterator[ExtraFile]:
    """For `load_player`: each setup's winner of trial 0."""
    for name in run.finished.loc[run.finished["trial"] == 0, "setup"]:
        text = run.details(str(name), 0)["player"]
        yield ExtraFile(f"players/{run.setups[str(name)].slug}.json", text)
