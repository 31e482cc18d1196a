"""Plots of a run. Each returns a new figure, which pyplot does not know, or draws in `ax`."""

from experiments.plots.comparing import by_setup, effects
from experiments.plots.grids import grid_heatmap, heatmap
from experiments.plots.progress import Reference, curves, reached
from experiments.plots.ranks import critical_difference
from experiments.plots.tuning import importance, tuning

__all__ = [
    "Reference",
    "by_setup",
    "critical_difference",
    "curves",
    "effects",
    "grid_heatmap",
    "heatmap",
    "importance",
    "reached",
    "tuning",
]
