"""The charts of a Mastermind report. Each takes a run and returns a matplotlib figure."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from experiments import plots
from experiments.analysis.estimates import mean_interval
from experiments.mastermind.setups import rules_of, setups_of
from experiments.plots import theme
from experiments.store.run import Run

__all__ = [
    "demonstration_progress",
    "fitness_by_generation",
    "fitness_by_step",
    "guesses_by_effort",
    "guesses_by_setup",
]

_REACHED_BY = 0.8


def guesses_by_setup(run: Run) -> Figure:
    """The coursework's first chart: setup against the guesses needed."""
    return plots.by_setup(run, "guesses", "Guesses needed", setups_of(run, "guesses"))


def fitness_by_generation(run: Run, step: int | None = None) -> Figure:
    """The second: generation against best and mean fitness, in the search for guess `step`."""
    rows = search_rows(run)
    rows = rows[rows["step"] == (common_step(run) if step is None else step)]
    return plots.curves(
        run, rows, y={"best_fitness": "Best fitness", "mean_fitness": "Mean fitness"}
    )


def fitness_by_step(run: Run, generation: int | None = None) -> Figure:
    """The third: guess step against normalised fitness, at one generation.

    A search that had already stopped by then counts with its last generation.
    """
    rows = search_rows(run)
    rows = rows[
        rows["generation"] <= (common_generation(run) if generation is None else generation)
    ]
    rows = rows.drop_duplicates(["setup", "trial", "step"], keep="last")
    labels = {"normalized_best": "Normalised best", "normalized_mean": "Normalised mean"}
    return plots.curves(run, rows, x="step", y=labels, xlabel="Guess step")


def guesses_by_effort(run: Run) -> Figure:
    """Mean guesses against the champion's effort, with 95% intervals: a panel for each size."""
    sizes = effort_series(run)
    with theme.style():
        figure, panels = theme.new_figure(1, max(1, len(sizes)))
        for axes, (size, names) in zip(panels[0], sizes.items(), strict=False):
            guesses = run.finished.groupby("setup", observed=True)["guesses"]
            means = [mean_interval(guesses.get_group(name)) for name in names.values()]
            errors = [mean.high - mean.value for mean in means]
            axes.errorbar(list(names), [mean.value for mean in means], errors, fmt="o-", capsize=3)
            axes.set(xscale="log", xlabel="Effort (evaluations a move)", title=size)
            axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
        panels[0, 0].set_ylabel("Mean guesses")
    return figure


def demonstration_progress(run: Run, setups: list[str] | None = None) -> Figure:
    """The demonstration's best points and population size, generation by generation."""
    rows = run.generations
    rows = rows[rows["setup"].isin(setups or setups_of(run, "generations"))]
    return plots.curves(run, rows, y={"best_points": "Best points", "population": "Population"})


def effort_series(run: Run) -> dict[str, dict[int, str]]:
    """For each size that the whole champion played with several efforts: the setup for each."""
    sizes: dict[str, dict[int, str]] = {}
    for name in setups_of(run, "guesses"):
        settings = run.setups[name].settings
        if settings["player"] == "champion" and settings["effort"] and not settings["without"]:
            sizes.setdefault(str(rules_of(settings)), {})[settings["effort"]] = name
    return {size: dict(sorted(names.items())) for size, names in sizes.items() if len(names) > 1}


def search_rows(run: Run) -> pd.DataFrame:
    """The rows of `run.generations` that belong to the search for a guess."""
    rows = run.generations
    if "step" not in rows:
        return pd.DataFrame(columns=["setup", "trial", "step", "generation"])
    return rows[rows["step"].notna()]


def common_step(run: Run) -> int:
    """The report's `step`, or the last that 80% of the trials of every setup reach."""
    if (chosen := run.report_options.get("step")) is not None:
        return int(chosen)
    rows = search_rows(run)
    reached = (
        rows.groupby(["setup", "step"], observed=True)["trial"].nunique().unstack(fill_value=0)
    )
    trials = run.finished.groupby("setup", observed=True).size()
    common = reached.ge(_REACHED_BY * trials[reached.index] - 1e-9, axis=0).all()
    steps = common.index[common] if common.any() else common.index[:1]
    return int(max(steps, default=2))


def common_generation(run: Run) -> int:
    """The report's `generation`, or the last that every setup reaches."""
    if (chosen := run.report_options.get("generation")) is not None:
        return int(chosen)
    return int(min(search_rows(run).groupby("setup", observed=True)["generation"].max(), default=0))
