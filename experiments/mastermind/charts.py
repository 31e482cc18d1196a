"""The charts of a Mastermind report. Each takes a run and returns a matplotlib figure."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from experiments import plots
from experiments.analysis.estimates import mean_interval
from experiments.plots import scales, theme
from experiments.plots.canvas import Drawn, Panels, canvas, redrawable
from experiments.plots.progress import (
    PANEL_HEIGHT,
    CurveChart,
    draw_curves,
    fewest_trials_shown,
    mean_curves,
)
from experiments.plots.theme import Width
from experiments.store.run import Run
from experiments.wording import listed
from mastermind import Rules

__all__ = [
    "demonstration_progress",
    "fitness_by_generation",
    "fitness_by_step",
    "guesses_by_effort",
    "guesses_by_setup",
]

_GAME = ["setup", "trial"]


def guesses_by_setup(run: Run, *, width: Width | None = None, ax: Axes | None = None) -> Drawn:
    """The coursework's first chart: setup against the guesses needed.

    Args:
        run: A Mastermind run.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    names = setups_of(run, "guesses")
    return plots.by_setup(
        run, "guesses", "Guesses needed", names, compress=True, width=width, ax=ax
    )


def fitness_by_generation(
    run: Run, step: int | None = None, *, width: Width | None = None, ax: Axes | None = None
) -> Drawn:
    """The coursework's second chart: generation against best and mean fitness, for one guess.

    It averages the games that were still being played, and the legend gives their number. A setup
    with too few has no curve. A search that stopped early counts with its last generation.

    Args:
        run: A Mastermind run.
        step: The guess, by default the report's `step`, or the last that every game reached.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    step = common_step(run) if step is None else step
    labels = {"best_fitness": "Best fitness", "mean_fitness": "Mean fitness"}
    rows = _padded(rows_at_step(run, step))
    found = mean_curves(rows, "generation", list(labels), "generation")
    games = games_at(run, step)
    counts = {
        name: f"n = {playing:,}" + (f" of {total:,} still playing" if playing < total else "")
        for name, (total, playing) in games.items()
    }
    missing = [name for name in games if name not in found]
    chart = CurveChart(
        found,
        labels,
        "Generation",
        title=f"The search for guess {step}",
        counts=counts,
        compress=True,
        note=f"Too few games were still being played in: {listed(missing)}." if missing else "",
    )
    return draw_curves(run, chart, width, ax)


def fitness_by_step(
    run: Run, generation: int | None = None, *, width: Width | None = None, ax: Axes | None = None
) -> Drawn:
    """The coursework's third chart: guess step against normalised fitness, at one generation.

    It averages the games that are still being played, and a strip shows their number. A curve ends
    when too few remain. A search that stopped early counts with its last generation, but a setup
    in which no search got so far has no curve.

    Args:
        run: A Mastermind run.
        generation: By default the report's `generation`, or the last that every setup reached.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    generation = common_generation(run) if generation is None else generation
    rows, missing = _with_enough_games(search_rows(run)), setups_short_of(run, generation)
    rows = rows[(rows["generation"] <= generation) & ~rows["setup"].isin(missing)]
    rows = rows.drop_duplicates([*_GAME, "step"], keep="last")
    labels = {"normalized_best": "Normalised best", "normalized_mean": "Normalised mean"}
    note = "A curve ends when too few of its games are still being played."
    if missing:
        note += f" No search reached this generation in: {listed(missing)}."
    chart = CurveChart(
        mean_curves(rows, "step", list(labels), "step"),
        labels,
        "Guess step",
        title=f"At generation {generation}",
        counted="Still playing",
        compress=True,
        note=note,
    )
    return draw_curves(run, chart, width, ax)


@redrawable
def guesses_by_effort(run: Run, *, width: Width | None = None, ax: Axes | None = None) -> Drawn:
    """Mean guesses against the champion's effort, with 95% intervals: a panel for each size.

    Args:
        run: A Mastermind run with several values of `effort`.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    sizes = effort_series(run)
    guesses = run.finished.groupby("setup", observed=True)["guesses"]
    count = max(1, len(sizes))
    with canvas(width, ax) as page:
        upright = Panels([0.75 * PANEL_HEIGHT] * count)
        (grid,) = page.lay_out([upright if page.narrow else Panels([PANEL_HEIGHT], count)])
        for axes, (size, names) in zip(grid.flat, sizes.items(), strict=False):
            means = [mean_interval(guesses.get_group(name)) for name in names.values()]
            values, errors = [m.value for m in means], [m.high - m.value for m in means]
            axes.errorbar(list(names), values, errors, fmt="o-", capsize=2, color=theme.PALETTE[0])
            axes.set(xlabel="Effort (evaluations a move)", title=size)
            scales.log_x(axes)
        for axes in grid[:, 0]:
            axes.set_ylabel("Mean guesses")
    return page.drawn


def demonstration_progress(
    run: Run, setups: list[str] | None = None, *, width: Width | None = None, ax: Axes | None = None
) -> Drawn:
    """The demonstration's best points and population size, generation by generation.

    Args:
        run: A Mastermind run.
        setups: By default all that are counted in generations.
        width: "column", "page" or inches.
        ax: Axes to draw in, in place of a new figure.

    Returns:
        The new figure, or `ax`.
    """
    rows = run.generations
    rows = rows[rows["setup"].isin(setups or setups_of(run, "generations"))]
    y = {"best_points": "Best points", "population": "Population"}
    return plots.curves(run, rows, y=y, width=width, ax=ax)


def effort_series(run: Run) -> dict[str, dict[int, str]]:
    """For each size with several efforts, and no part left out: the setup for each effort."""
    sizes: dict[str, dict[int, str]] = {}
    for name in setups_of(run, "guesses"):
        settings = run.setups[name].settings
        if settings.get("effort") and not settings.get("without"):
            sizes.setdefault(str(rules_of(settings)), {})[settings["effort"]] = name
    return {size: dict(sorted(names.items())) for size, names in sizes.items() if len(names) > 1}


def search_rows(run: Run) -> pd.DataFrame:
    """The rows of `run.generations` that belong to the search for a guess."""
    rows = run.generations
    if "step" not in rows:
        return pd.DataFrame(columns=["setup", "trial", "step", "generation"])
    return rows[rows["step"].notna()]


def rows_at_step(run: Run, step: int) -> pd.DataFrame:
    """The searches for this guess, in the setups where enough games lasted so long."""
    rows = _with_enough_games(search_rows(run))
    return rows[rows["step"] == step]


def games_at(run: Run, step: int) -> dict[str, tuple[int, int]]:
    """For each setup with searches: its games, and how many of them searched for this guess."""
    games = run.finished["setup"].value_counts()
    return {
        name: (int(games[name]), int((last >= step).sum()))
        for name, last in _last_steps(run).items()
    }


def setups_short_of(run: Run, generation: int) -> list[str]:
    """The setups whose searches all ended before this generation."""
    last = search_rows(run).groupby("setup", observed=True)["generation"].max()
    return list(last.index[last < generation])


def common_step(run: Run) -> int:
    """The report's `step`, or the last that every game reaches."""
    if (chosen := run.report_options.get("step")) is not None:
        return int(chosen)
    return int(min((last.min() for last in _last_steps(run).values()), default=2))


def common_generation(run: Run) -> int:
    """The report's `generation`, or the last that every setup reaches."""
    if (chosen := run.report_options.get("generation")) is not None:
        return int(chosen)
    return int(min(search_rows(run).groupby("setup", observed=True)["generation"].max(), default=0))


def _last_steps(run: Run) -> dict[str, "pd.Series[int]"]:
    """For each setup, the last guess that each game searched for."""
    last = search_rows(run).groupby(_GAME, observed=True)["step"].max()
    return {str(name): own for name, own in last.groupby("setup", observed=True)}


def _with_enough_games(rows: pd.DataFrame) -> pd.DataFrame:
    """Without each setup's last steps, where a curve would rest on a few long games."""
    playing = rows.groupby(["setup", "step"], observed=True)["trial"].transform("nunique")
    most = playing.groupby(rows["setup"], observed=True).transform("max")
    return rows[playing.ge(fewest_trials_shown(most))]


def _padded(rows: pd.DataFrame) -> pd.DataFrame:
    """With each search's last generation repeated for as long as any of its setup goes on."""
    x = "generation"
    places = rows[_GAME].drop_duplicates().merge(rows[["setup", x]].drop_duplicates())
    return pd.merge_asof(places.sort_values(x), rows.sort_values(x), on=x, by=_GAME)


def setups_of(run: Run, counted_in: str) -> list[str]:
    """The setups with results that are counted in "guesses", or in "generations"."""
    played, guessing = set(run.finished["setup"]), counted_in == "guesses"
    return [
        name
        for name, setup in run.setups.items()
        if name in played and ("max_guesses" in setup.settings) == guessing
    ]


def rules_of(settings: Mapping[str, Any]) -> Rules:
    size = settings["pegs"], settings["colors"], settings["repeats"]
    return Rules(*size, settings.get("feedback", "full"), settings.get("maker", {}).get("lies", 0))
