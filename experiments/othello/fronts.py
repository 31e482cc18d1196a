"""Runs with several objectives: their last Pareto fronts, and the hypervolume by generation."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import moocore
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments import plots
from experiments.analysis.estimates import mean_interval
from experiments.othello.charts import MOST_TRIALS, first_trials
from experiments.plots import scales, theme
from experiments.plots.canvas import Panels, canvas, redrawable
from experiments.plots.progress import PANEL_HEIGHT
from experiments.report.blocks import Block, Chart, Data, Section, table_of_estimates
from experiments.store.run import Run
from experiments.wording import capitalized, number

Fronts = dict[tuple[str, int], list[Any]]
"""By setup and trial: for each generation, an array with a row for each point."""

_MOST_PAIRS, _MOST_KINDS = 3, 6
_BEYOND_THE_WORST = 0.1  # So that a front's ends count too.


def front_sections(run: Run) -> Iterator[Section]:
    kinds: dict[tuple[Any, ...], Fronts] = {}
    for name, trial in first_trials(run):
        details = run.details(name, trial)
        if details.get("fronts"):
            # Only fronts of the same objectives, on the same scale, share axes and a reference.
            setup = run.setups[name]
            scale = (details.get("fitness_scale"), *map(setup.identity, ("fitness", "objectives")))
            kind = (setup.group, scale, *details["objectives"])
            kinds.setdefault(kind, {})[name, trial] = [np.array(each) for each in details["fronts"]]
    blocks = [
        block
        for place, (kind, fronts) in enumerate(list(kinds.items())[:_MOST_KINDS], 1)
        for block in _blocks(run, place, kind[2:], fronts)
    ]
    yield Section("The Pareto front", blocks)


def hypervolumes(fronts: Fronts) -> tuple[pd.DataFrame, Any]:
    """A row for each front, and the reference point that they share."""
    points = np.vstack([front for each in fronts.values() for front in each])
    span = np.ptp(points, axis=0)
    reference = points.max(axis=0) + _BEYOND_THE_WORST * np.where(span > 0, span, 1)
    rows = [
        (name, trial, generation, moocore.hypervolume(front, ref=reference), len(front))
        for (name, trial), each in fronts.items()
        for generation, front in enumerate(each)
    ]
    columns = ["setup", "trial", "generation", "hypervolume", "points"]
    return pd.DataFrame(rows, columns=columns), reference


def _blocks(run: Run, place: int, objectives: Sequence[str], fronts: Fronts) -> Iterator[Block]:
    volumes, reference = hypervolumes(fronts)
    last = volumes.drop_duplicates(["setup", "trial"], keep="last").sort_values("hypervolume")
    by_setup = {name: last[last["setup"] == name] for name in volumes["setup"].unique()}
    typical = {name: int(own["trial"].iloc[len(own) // 2]) for name, own in by_setup.items()}
    yield Chart(
        f"pareto-front-{place}",
        "The last generation's front: the trees that no other beats in every objective, as "
        "measured in training. Lower is better. Faint marks are all trials, and the line is the "
        f"trial of median hypervolume. At most {MOST_TRIALS} trials of a setup are used.",
        _front_figure(run, objectives, fronts, typical),
    )
    point = ", ".join(f"{n} {number(x)}" for n, x in zip(objectives, reference, strict=True))
    yield Chart(
        f"hypervolume-{place}",
        f"The hypervolume that the front dominates, up to a point beyond every front ({point}). "
        "Higher is better. Lines are means over trials, with 95% bands.",
        plots.curves(run, volumes, y="hypervolume"),
    )
    first = volumes[volumes["generation"] == 0]
    columns = {
        "hypervolume_of_generation_0": (first, "hypervolume"),
        "last_hypervolume": (last, "hypervolume"),
        "points_on_the_last_front": (last, "points"),
    }
    means = {
        heading: [mean_interval(rows[rows["setup"] == name][column]) for name in by_setup]
        for heading, (rows, column) in columns.items()
    }
    caption = "Means over trials, with 95% intervals."
    yield table_of_estimates(f"hypervolume-{place}", caption, list(by_setup), means)
    yield Data("Every trial and generation is in", f"hypervolume-{place}-trials", volumes)


@redrawable
def _front_figure(
    run: Run, objectives: Sequence[str], fronts: Fronts, typical: dict[str, int]
) -> Figure:
    pairs = list(itertools.combinations(range(len(objectives)), 2))[:_MOST_PAIRS]
    styles = theme.line_styles(run)
    with canvas(None, None) as page:
        block = Panels([PANEL_HEIGHT] * len(pairs), legend=list(typical))
        (grid,) = page.lay_out([block])
        for axes, (down, across) in zip(grid.flat, pairs, strict=True):
            lines = []
            for name, trial in typical.items():
                style = styles[name]
                points = np.vstack([each[-1] for key, each in fronts.items() if key[0] == name])
                dots = {"color": style.color, "marker": style.marker, "linewidths": 0}
                axes.scatter(points[:, across], points[:, down], s=10, alpha=0.3, **dots)
                seen = moocore.filter_dominated(fronts[name, trial][-1][:, [across, down]])
                seen = seen[np.argsort(seen[:, 0])]
                lines += axes.plot(*seen.T, drawstyle="steps-post", **style.line)
            axes.set_xlabel(page.text(capitalized(objectives[across]), 0.7))
            axes.set_ylabel(page.letters.fit(capitalized(objectives[down]), 1.5))
            scales.mark_counts(axes.xaxis)
        page.legend(block, grid[0, 0], lines)
    return page.figure
