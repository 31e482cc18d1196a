"""Seeded runs give what the first release gave, but where CHANGELOG.md says otherwise.

`python test_released_runs.py`, with a release on the path, prints the data file.
"""

import hashlib
import json
import random
from pathlib import Path

import pytest

import othello_gp

RECORDED = Path(__file__).parents[1] / "data" / "runs-v1.json"


def rim(own, opponent):
    return (own & 0x7E8181818181817E).bit_count() - (opponent & 0x81).bit_count()


def larger(a, b):
    return max(a, b)


def margin(trees, arena):
    games = arena.play(trees)
    return (games.opponent_discs - games.own_discs).mean(axis=1)


def coin(board):
    return random.choice(board.legal_moves())


def by_game(trees, arena):
    return arena.play(trees).opponent_discs


EARLIER_DEFAULTS = {"epsilon": 0}
RICH = {"language": "rich", "mutation_rate": 0.5}
TUNED = {"language": "rich", "start": "+ * 1 balance corners a1b1[]", "population": 4}
SHORT = {"steps": 2, "samples": 4, "games": 3}
PLAIN_ES = {"scale": "weights", "sigma": 0.2}
MUTATIONS = "subtree point shrink insert nudge grow-pattern add-term copy-term drop-term mixture"
RUNS = {
    "standard": {"population": 100, "generations": 6},
    **{name: {"selection": name} for name in ("roulette", "stochastic-universal", "rank")},
    "truncation": {"selection": "truncation", "elite": 2},
    **{name: {"language": name} for name in ("own-only", "cells", "preference", "rich")},
    "elitism": {"breeding": "elitism", "mutation_rate": 0.2},
    "elitism-2": {"breeding": {"name": "elitism", "keep": 2}},
    "brood": {"breeding": "brood"},
    "brood-culled": {"breeding": {"name": "brood", "games": 1}, "penalty": "size"},
    "more-picky": {"breeding": "more-picky", "crossover": "picky"},
    "picky": {"crossover": "picky", "crossover_rate": 0.6, "generations": 6},
    "picky-elitism": {"crossover": "picky", "breeding": "elitism", "generations": 6},
    "picky-biased": {"crossover": {"name": "picky", "preference_bias": 20}, "repair": "turn-round"},
    "picky-deap": {"crossover": "picky", "mutation": "deap.gp:mutUniform", "mutation_rate": 0.5},
    "context-preserving": {"crossover": "context-preserving"},
    "share-terms": {**RICH, "crossover": "share-terms"},
    **{f"mutation-{name}": {**RICH, "mutation": name} for name in MUTATIONS.split()},
    "picky-mutated": {**RICH, "crossover": "picky", "mutation": "mixture", "generations": 6},
    "prune": {**RICH, "repair": "prune", "population": 8},
    **{name: {"fitness": name} for name in ("discs-and-moves", "wins", "disc-difference")},
    "voting": {"fitness": "voting", "color": "both"},
    "gauntlet": {"fitness": "gauntlet", "population": 100},
    "stages": {"fitness": {"name": "gauntlet", "stages": [{"games": 3}]}, "breeding": "brood"},
    "penalties": {"penalty": ["size", "preference"], "color": "white"},
    "racing": {"evaluation": "racing", "population": 60, "games": 5},
    "racing-penalty": {"evaluation": "racing", "penalty": "size", "common_games": True},
    **{name: {"opponent": name} for name in ("population", "previous-best", "champions", "edgar")},
    "mixture": {"opponent": ["edgar", "champions", "first-move"], "color": "both", "games": 7},
    "steady-mixture": {"opponent": ["edgar", "swh"], "color": "both", "games": 7},
    "steady-common": {"opponent": "population", "common_games": True, "games": 9},
    "league": {"opponent": "swh", "epsilon": 0.1, "ties": "random", "color": "both"},
    "common": {"common_games": True, "opponent": "randomised-edgar"},
    "budget": {"game_budget": 500, "generations": 99, "breeding": "elitism"},
    "es": {**TUNED, "tuning": {"name": "es", **SHORT}},
    "es-influence": {**TUNED, "tuning": {"name": "es", "scale": "influence", **SHORT}},
    "es-budget": {**TUNED, "tuning": {"name": "es", **SHORT}, "game_budget": 90, "tune_every": 2},
    "terms": {
        **TUNED,
        "population": 1,
        "tuning": {"name": "terms", "new": 3, "strategy": {"name": "es", **SHORT, **PLAIN_ES}},
    },
    "own-primitives": {"terminals": rim, "functions": larger, "population": 8, "color": "white"},
    "own-fitness": {"fitness": margin, "breeding": {"name": "brood", "games": 1}},
    "own-sum-raced": {"fitness": by_game, "evaluation": "racing", "color": "both"},
    "own-sum-culled": {
        "fitness": by_game,
        "games": 4,
        "breeding": {"name": "brood", "games": 3},
        "penalty": "size",
    },
    "own-opponent": {"opponent": coin, "population": 4, "games": 1},
}


def summary(name):
    """The last record's figures, for a reader, and a digest of all that the run did."""
    settings = {"population": 20, "generations": 3, "games": 2} | EARLIER_DEFAULTS | RUNS[name]
    records = list(othello_gp.evolve(othello_gp.make_toolbox(**settings), seed=7))
    story = [
        [record.figures(), list(map(str, record.passed))]
        + [(str(tree), tree.fitness.values) for tree in record.population]
        for record in records
    ]
    digest = hashlib.sha256(json.dumps(story).encode()).hexdigest()[:12]
    return [records[-1].best_fitness, records[-1].mean_size, records[-1].games, digest]


@pytest.mark.parametrize("name", RUNS)
def test_a_seeded_run_is_as_released(name):
    assert summary(name) == json.loads(RECORDED.read_text())[name]


if __name__ == "__main__":
    lines = [f"  {json.dumps(name)}: {json.dumps(summary(name))}" for name in RUNS]
    print("{", ",\n".join(lines), "}", sep="\n")
