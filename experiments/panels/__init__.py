"""Interactive panels for a notebook. They need ipywidgets."""

import importlib.util

if importlib.util.find_spec("ipywidgets") is None:
    raise ModuleNotFoundError("the panels need ipywidgets: pip install ipywidgets jupyterlab")

from experiments.panels.mastermind_panel import MastermindPanel
from experiments.panels.othello_panel import OthelloPanel

__all__ = ["MastermindPanel", "OthelloPanel"]
