"""Settings that go together, under one name. A key that the user gives overrides its preset's."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import PositiveInt, TypeAdapter, ValidationError

from evoplay.settings import as_table, spelled_as_key

_BUDGET = 7_000_000  # About two minutes of one core.

_SETS = ["own", "opponent", "empty", "frontier", "stable", "own_moves", "opponent_moves"]
_SQUARES = ["corners", "edges", "centre", "a_squares", "b_squares", "c_squares", "x_squares"]
_INNER_SQUARES = ["c2_squares", "d2_squares", "c3_squares", "d3_squares"]
_NUMBERS = ["constant", "count", "balance", "phase", "parity", "own_mobility", "opponent_mobility"]
_FUNCTIONS = ["+", "*", "/", "neighbours", "union", "intersection", "difference"]
_MUTATIONS = [*["insert"] * 3, "point", "point", "shrink", {"name": "subtree", "depth": 3}]


def strong(given: Mapping[str, Any]) -> dict[str, Any]:
    """One sum, whose terms learn from `master`'s positions, and whose weights then learn on games.

    These are the best settings that we know. A larger `game_budget` buys more generations, and more
    positions, candidates and games in each.
    """
    budget = _budget(given)
    work = max(math.sqrt(min(budget, 100 * _BUDGET) / _BUDGET), 0.05)
    games = {"steps": math.ceil(4 * work), "samples": 64, "games": math.ceil(128 * work)}
    settings = {
        "language": "rich",
        "primitives": [*_SETS, *_SQUARES, *_INNER_SQUARES, *_NUMBERS, *_FUNCTIONS],
        "functions": ["sqrt", "log"],
        "population": 1,
        "initial_depth": [1, 4],
        "max_nodes": 300,
        "max_depth": 40,
        "game_budget": budget,
        "crossover_rate": 0.25,
        "mutation": {"name": "mixture", "of": _MUTATIONS},
        "mutation_rate": 0.85,
        "teacher": {"name": "master", "depth": 2},  # At one ply it does not see wipeouts.
        "positions": round(36_000 * work),
        "opponent": [{"name": "master", "weight": 2}, "champion", "edgar", "swh"],
        "fitness": {"name": "disc-difference", "cap": 10},
        "games": math.ceil(400 * work),
        "color": "both",
        "epsilon": 0.1,
        "ties": "random",
        "tuning": {
            "name": "terms",
            "candidates": round(1800 * work),
            "imitate": 0.8,
            "term_nodes": 12,
            "strategy": {"name": "es", "scale": "influence", "sigma": 0.25, "rate": 0.4, **games},
        },
    }
    if "generations" in given:
        del settings["game_budget"]
    if spelled_as_key(as_table(given.get("language", "rich")).get("name", "rich")) != "rich":
        del settings["primitives"]
    return settings


def _budget(given: Mapping[str, Any]) -> int:
    try:
        return TypeAdapter(PositiveInt).validate_python(given.get("game_budget") or _BUDGET)
    except ValidationError:  # It is refused later, with the other settings.
        return _BUDGET


PRESETS = {"strong": strong}
