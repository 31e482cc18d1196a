"""What is public, for the site's reference and for the tests of the manual."""

import importlib
import inspect
from pathlib import Path

ROOT = Path(__file__).parents[1]
PUBLIC = {
    "evoplay": ["evoplay"],
    "mastermind": ["mastermind"],
    "othello_gp": ["othello_gp"],
    "experiments": [
        "experiments",
        "experiments.plots",
        "experiments.mastermind.charts",
        "experiments.othello.charts",
        "experiments.panels",
    ],
}
"""The modules whose `__all__` is public, by package."""
MODULES = [module for modules in PUBLIC.values() for module in modules]
MEMBERS = {
    "mastermind.DemonstrationRecord": "generation best_points mean_points population evaluations "
    "ending",
    "mastermind.Game": "rules turns evaluations progress solved guesses answers",
    "mastermind.Generation": "step generation best_fitness mean_fitness worst_fitness population",
    "mastermind.History": "solved after fits find suspects",
    "mastermind.Individual": "fitness rules",
    "mastermind.Population": "codes history costs cases individuals best",
    "mastermind.Rules": "size code_at score check_code",
    "othello_gp.Board": "from_transcript from_text to_text start transcript discs winner owner "
    "legal_moves play",
    "othello_gp.Evolution": "seed generation games champions population winner step save load "
    "notes",
    "othello_gp.Game": "transcript discs",
    "othello_gp.Generation": "generation best_fitness mean_fitness variety best_size mean_size "
    "games better equal worse marked best population passed front",
    "othello_gp.GtpPlayer": "choose",
    "othello_gp.Individual": "cost cases",
    "othello_gp.Language": "pset parse",
    "othello_gp.MatchResult": "games score interval",
    "othello_gp.Network": "blank shapes",
    "othello_gp.NetworkPlayer": "scores",
    "othello_gp.Player": "name deterministic choose",
    "othello_gp.SearchPlayer": "deterministic best_moves",
    "othello_gp.TournamentResult": "ratings rating_intervals standings",
    "othello_gp.TreePlayer": "name scores",
    "experiments.Run": "trials setups trial_versions damaged "
    "finished missing generations tuning details player summary compare ranks "
    "compare_methods reached importance findings warnings",
    "experiments.MastermindPanel": "step run",
    "experiments.OthelloPanel": "board play undo",
}
"""The public methods and attributes of those classes. The others are internal."""


def public_objects(module_name):
    """Each public name of a module, with what it stands for."""
    module = importlib.import_module(module_name)
    for name in sorted(module.__all__, key=lambda name: (name.isupper(), name.lower())):
        if not inspect.ismodule(value := getattr(module, name)) and name != "__version__":
            yield name, value


def public_members(cls):
    """The public methods and attributes of a class."""
    return MEMBERS.get(f"{cls.__module__.partition('.')[0]}.{cls.__name__}", "").split()
