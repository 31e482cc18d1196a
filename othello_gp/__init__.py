"""Othello: the rules, and evaluators evolved by strongly typed genetic programming."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, so commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
