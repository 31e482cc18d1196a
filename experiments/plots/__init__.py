"""Plots of a run. Each function returns a matplotlib figure, and leaves pyplot alone."""

from experiments.plots.comparing import by_setup, effects
from experiments.plots.grids import grid_heatmap, heatmap
from experiments.plots.progress import Reference, curves

__all__ = [
    "Reference",
    "by_setup",
    "curves",
    "effects",
    "grid_heatmap",
    "heatmap",
]
