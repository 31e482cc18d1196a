"""Whether a coevolution progressed or went in circles, from games between its champions.

The plot of each champion against its ancestors is Cliff and Miller's (1995) CIAO plot.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from experiments import plots
from experiments.analysis.estimates import Estimate, in_one_format, mean_interval, rate_interval
from experiments.plots.canvas import Panels, canvas, redrawable
from experiments.report.blocks import Block, Bullets, Chart, Section, Table, Text
from experiments.store.run import Run
from experiments.wording import counted, named

_MOST_SETUPS_DRAWN = 8
_CLEAR = 2  # Standard errors.
_CIRCULAR_SHARE = 0.1  # If wins were tossed coins, a quarter of the triples would be circles.

_CIRCLES = "went in circles"
_METHOD = (
    "A champion is a generation's fittest tree. After a trial whose opponents came from the run, "
    "its champions play each other under the league protocol; a long run sends a sample of them. "
    "A setup progressed if its champions score significantly over 0.5 against their ancestors. "
    "Three champions form a circle if each clearly beats the next, by two standard errors. A trial "
    "went in circles if at least a tenth of the triples with three clear results are circles, and "
    "a setup did if most of its trials did."
)


@dataclass(frozen=True)
class Champions:
    """The games between one trial's champions."""

    generations: Sequence[int]
    players: NDArray[np.int64]
    """A number for each of those generations' champions. Equal trees have one number."""
    games: int
    """For each pair of different trees."""
    scores: NDArray[np.float64]
    """Of the row's champion against the column's. The diagonal is NaN."""

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        players = np.array(stored["players"])
        table = np.full((players.max() + 1,) * 2, 0.5)
        rows, columns = np.tril_indices(len(table), -1)
        table[rows, columns] = stored["scores"]
        table[columns, rows] = 1 - table[rows, columns]
        scores = table[np.ix_(players, players)]
        np.fill_diagonal(scores, np.nan)
        return cls(stored["generations"], players, stored["games"], scores)

    def against_ancestors(self, *, second_half: bool = False) -> Estimate:
        """The mean score, with an interval for the luck of the games."""
        first = (len(self.scores) - 1) // 2 if second_half else 0
        later, earlier = (first + each for each in np.tril_indices(len(self.scores) - first, -1))
        mean = float(self.scores[later, earlier].mean())
        # A pair of trees that stands here several times played only one match.
        weights = np.zeros_like(self.scores)
        np.add.at(weights, (self.players[later], self.players[earlier]), 1 / len(later))
        if not (spread := np.square(np.tril(weights - weights.T)).sum()) > 1e-12:
            return Estimate(0.5, 0.5, 0.5)
        games = round(self.games / spread)
        return rate_interval(mean * games, games)

    @property
    def goes_in_circles(self) -> bool:
        beats = (self.scores > 0.5 + _CLEAR * 0.5 / math.sqrt(self.games)).astype(int)
        circles = np.trace(beats @ beats @ beats) / 3
        in_order = (beats @ beats * beats).sum()
        return bool(circles and circles >= _CIRCULAR_SHARE * (circles + in_order))


Trials = dict[int, Champions]


def coevolution_sections(run: Run) -> Iterator[Section]:
    if not (setups := _champions_of(run)):
        return
    data = pd.DataFrame([{"setup": name} | _judged(trials) for name, trials in setups.items()])
    blocks: list[Block] = [
        Bullets([_sentence(row) for _, row in data.iterrows()]),
        Text(_METHOD),
        _table(data),
        *(_ciao_chart(run, name, setups[name]) for name in list(setups)[:_MOST_SETUPS_DRAWN]),
        _against_all(run, setups),
    ]
    circling = data["setup"][data["verdict"] == _CIRCLES]
    warning = (
        f"Most trials of {named(circling)} went in circles: their champions beat each other in "
        "turn, so more generations may bring no stronger players."
    )
    warnings = [warning] if len(circling) else []
    yield Section("Coevolution: progress or circles", blocks, warnings=warnings)


def _champions_of(run: Run) -> dict[str, Trials]:
    setups: dict[str, Trials] = {}
    for name, trial in run.finished[["setup", "trial"]].itertuples(index=False):
        if run.setups[name].scoring.coevolves and (stored := run.details(name, trial).get("ciao")):
            setups.setdefault(name, {})[trial] = Champions.read(stored)
    return setups


def _judged(trials: Trials) -> dict[str, Any]:
    whole, late = (_mean_score(trials, second_half=each) for each in (False, True))
    circling = sum(each.goes_in_circles for each in trials.values())
    if circling > len(trials) / 2:
        verdict = _CIRCLES
    elif whole.low > 0.5:
        verdict = "progressed"
    else:
        verdict = "went backwards" if whole.high < 0.5 else "showed no clear progress"
    figures = {"verdict": verdict, "trials": len(trials), "circling_trials": circling}
    return figures | {"against_ancestors": whole, "second_half": late}


def _mean_score(trials: Trials, *, second_half: bool) -> Estimate:
    """Its interval is over the trials or, if there is only one, over that one's games."""
    scores = [each.against_ancestors(second_half=second_half) for each in trials.values()]
    return mean_interval([s.value for s in scores]).within(0, 1) if len(scores) > 1 else scores[0]


def _sentence(row: Any) -> str:
    return (
        f"“{row['setup']}” {row['verdict']}: its champions score {row['against_ancestors']} "
        f"against their ancestors, and {row['second_half']} within the run's second half. "
        f"{row['circling_trials']} of {counted(row['trials'], 'trial')} went in circles."
    )


def _table(data: pd.DataFrame) -> Table:
    frame = pd.DataFrame({"Setup": data["setup"], "Verdict": data["verdict"]})
    numbers = data.copy()
    for key in "against_ancestors", "second_half":
        frame[key.replace("_", " ").capitalize()] = in_one_format(list(data[key]))
        bounds = pd.DataFrame([each.columns(key) for each in data[key]], data.index)
        numbers[bounds.columns] = bounds
    counts = zip(data["circling_trials"], data["trials"], strict=True)
    frame["Trials in circles"] = [f"{circling} of {trials}" for circling, trials in counts]
    caption = "The champions' mean score against their ancestors, with 95% intervals."
    return Table("coevolution", caption, frame, numbers)


def _ciao_chart(run: Run, name: str, trials: Trials) -> Chart:
    caption = (
        f"CIAO plot of “{name}”: each champion's score against each of its ancestors. Blue is a "
        "win. Progress shows as blue that deepens away from the diagonal, and circles as stripes "
        "of blue and red. A mean hides circles, since each trial has its own, so single trials "
        "are shown too: first those that went in circles."
    )
    return Chart(f"ciao-{run.setups[name].slug}", caption, ciao_figure(trials))


@redrawable
def ciao_figure(trials: Trials) -> Figure:
    order = sorted(trials, key=lambda trial: not trials[trial].goes_in_circles)
    panels = {f"Trial {trial}": trials[trial] for trial in order}
    first = next(iter(trials.values()))
    alike = [each.scores for each in trials.values() if each.generations == first.generations]
    if len(alike) > 1:
        mean = replace(first, scores=np.mean(alike, axis=0))
        panels = {f"Mean of {len(alike)} trials": mean} | panels
    with canvas(None, None) as page:
        columns = min(len(panels), 2 if page.narrow else 3)
        height = min(page.width / columns, 2.6) + (0.8 if page.narrow else 0)
        (grid,) = page.lay_out([Panels([height], columns)])
        for axes, (title, champions) in zip(grid[0], panels.items(), strict=False):
            cells = _draw_ciao(axes, title, champions)
        grid[0, 0].set_ylabel("Champion's generation")
        place = {"location": "bottom" if page.narrow else "right", "shrink": 0.7}
        figure = grid[0, 0].figure
        figure.colorbar(cells, ax=grid[0], label="Champion's score", panchor=False, **place)
    return page.figure


def _draw_ciao(axes: Axes, title: str, champions: Champions) -> Any:
    count = len(champions.generations)
    scores = np.where(np.tri(count, k=-1, dtype=bool), champions.scores, np.nan)
    edges = np.arange(count + 1) - 0.5
    cells = axes.pcolormesh(edges, edges, scores, cmap="RdBu", vmin=0, vmax=1)
    places = range(0, count, math.ceil((count - 1) / 5))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(places, [f"{champions.generations[each]:,}" for each in places])
    axes.set(title=title, xlabel="Ancestor's generation", aspect="equal")
    axes.grid(False)
    return cells


def _against_all(run: Run, setups: Mapping[str, Trials]) -> Chart:
    frame = pd.DataFrame(
        {"setup": name, "trial": trial, "generation": generation, "score": score}
        for name, trials in setups.items()
        for trial, each in trials.items()
        for generation, score in zip(each.generations, np.nanmean(each.scores, 1), strict=True)
    )
    caption = (
        "Each champion's mean score against all the other champions of its trial, earlier and "
        "later. A line that keeps rising is progress. Lines are means over trials, with 95% bands."
    )
    figure = plots.curves(run, frame, y={"score": "Score against all champions"})
    return Chart("all-champions", caption, figure)
