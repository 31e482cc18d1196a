"""What the Mastermind panel shows: the pegs, the fittest codes, and the fitness so far."""

import io
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from experiments.panels.mastermind_watch import Watch
from experiments.plots import theme
from experiments.wording import number
from mastermind.text.drawing import code_html, game_html

_FITTEST_SHOWN = 6
_BLUE, _ORANGE = theme.PALETTE[:2]


def pegs_html(watch: Watch) -> str:
    sight = (
        "the demonstration's fitness reads it" if watch.sees_secret else "hidden from the player"
    )
    secret = f"<div><b>Secret</b> ({sight})</div>{code_html(watch.secret, watch.alphabet)}"
    guesses = f"<div><b>Guesses</b></div>{game_html(watch.turns, watch.alphabet)}"
    return secret + guesses if watch.turns else secret


def fittest_html(watch: Watch) -> str:
    if watch.population is None or not len(watch.population.codes):
        return ""
    codes, first = np.unique(watch.population.codes, axis=0, return_index=True)
    costs = watch.population.costs[first]
    rows = [
        f"<div>{code_html(tuple(codes[row].tolist()), watch.alphabet)} "
        f"&nbsp;{number(_fitness(watch, costs[row]))}</div>"
        for row in np.argsort(costs, kind="stable")[:_FITTEST_SHOWN]
    ]
    return f"<div><b>The fittest</b> of {len(codes):,} different codes</div>{''.join(rows)}"


@theme.style()
def chart_png(watch: Watch) -> bytes:
    # Fixed margins: laying the figure out would take as long as drawing it.
    figure = Figure(figsize=(8.6, 2.5))
    margins = {"left": 0.07, "right": 0.99, "top": 0.89, "bottom": 0.19, "wspace": 0.2}
    history, now = figure.subplots(1, 2, width_ratios=[5, 2], gridspec_kw=margins)
    label = "Points (higher is better)" if watch.sees_secret else "Fitness (lower is better)"
    marker = "." if len(watch.best) < 40 else ""
    history.plot(watch.mean, color=_ORANGE, marker=marker, label="mean")
    history.plot(watch.best, color=_BLUE, marker=marker, label="best")
    for place, count in enumerate(filter(None, watch.guessed_at)):
        name = None if place else "a guess"
        history.axvline(count - 0.5, color=theme.GREY, linestyle=":", linewidth=1, label=name)
    history.set(xlabel="Generations so far", ylabel=label, xlim=(-0.5, max(10, len(watch.best))))
    history.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=3, borderaxespad=0)
    if watch.population is not None and len(watch.population.costs):
        values = _fitness(watch, watch.population.costs)
        levels, counts = np.unique(values, return_counts=True)
        if len(levels) > 30:
            now.hist(values, bins=30, color=_BLUE)
        else:
            width = 0.9 * min(np.diff(levels), default=1)
            now.bar(levels, counts, width, color=_BLUE, linewidth=0)
    now.set(title="The population now", xlabel=label, ylabel="Individuals")
    for axis in (history.xaxis, now.xaxis, now.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()


def _fitness(watch: Watch, costs: Any) -> Any:
    return -costs if watch.sees_secret else costs
