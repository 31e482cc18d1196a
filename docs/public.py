"""What is public, for the site's reference and for the tests of the manual."""

import functools
import importlib
import inspect
import re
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


def public_objects(module_name):
    """Each public name of a module, with what it stands for."""
    module = importlib.import_module(module_name)
    for name in sorted(module.__all__, key=lambda name: (name.isupper(), name.lower())):
        if not inspect.ismodule(value := getattr(module, name)) and name != "__version__":
            yield name, value


def public_members(cls):
    """The methods and properties that the manual names. The others are internal."""
    members = [name for name, value in vars(cls).items() if _is_ours(value)]
    return [name for name in members if name in _words_of_the_manual() and name[0] != "_"]


def _is_ours(member):
    """A method or property, and no mere wrapper of a list's own method."""
    kinds = (property, functools.cached_property, classmethod, staticmethod)
    return isinstance(member, kinds) or inspect.isfunction(inspect.unwrap(member))


@functools.cache
def _words_of_the_manual():
    text = "\n".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    return set(re.findall(r"[`.](\w+)(?=[`(\s,)])", text))
