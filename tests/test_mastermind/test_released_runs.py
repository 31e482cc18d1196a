"""Seeded runs give what the first release gave.

`python test_released_runs.py`, with a release on the path, prints the data file.
"""

import functools
import hashlib
import json
import random
from pathlib import Path

import pytest

import mastermind

RECORDED = Path(__file__).parent / "data" / "runs-v1.json"


def rotate(individual):
    turn = random.randrange(individual.rules.pegs)
    individual[:] = individual[turn:] + individual[:turn]
    return (individual,)


def favour_the_fitter(first, second):
    weaker, fitter = sorted((first, second), key=lambda each: each.fitness)
    weaker[0] = fitter[0]
    return first, second


def either(individual):
    return mastermind.MUTATIONS[random.choice(["swap", "recolour"])](individual)


def broken_answers(individual):
    return (sum(mastermind.score(individual, guess) != said for guess, said in individual.history),)


def noisy(individual):
    return mastermind.FITNESSES["distance"](individual)[0] + random.random()


def any_that_fits(history):
    return random.choice(history.find(limit=9).codes.tolist())


ONCE = {"repeats": False}
GA = {"population": 24, "generations": 8, "max_guesses": 6}
CHAMPION = {"player": "champion", "effort": 4000}
SEEING = {"player": "demonstration", "generations": 15}
CROSSOVERS = "one-point two-point one-or-two-point uniform order partially-matched cycle"
MUTATIONS = "recolour per-peg swap invert mixture chain"
LISTING = "first-consistent random-consistent knuth entropy expected-size most-parts"
DEAP = {
    "selection": {"name": "deap.tools:selTournament", "tournsize": 3},
    "crossover": "deap.tools:cxTwoPoint",
    "mutation": {"name": "deap.tools:mutUniformInt", "low": 0, "up": 7, "indpb": 0.3},
}
RUNS = {
    "standard": {"pegs": 8, "colors": 16},
    "standard-once": {"pegs": 8, "colors": 16, **ONCE},
    **{
        name: {**GA, "selection": name}
        for name in ("tournament", "roulette", "stochastic-universal", "rank", "truncation")
    },
    **{name: {**GA, "crossover": name} for name in CROSSOVERS.split()},
    **{f"{name}-once": {**GA, **ONCE, "crossover": name} for name in CROSSOVERS.split()},
    **{name: {**GA, "mutation": name} for name in MUTATIONS.split()},
    **{f"{name}-once": {**GA, **ONCE, "mutation": name} for name in MUTATIONS.split()},
    **{name: {**GA, "fitness": name} for name in ("weighted", "places-and-colours")},
    "literal": {**GA, "stop_early": False, "elitism": 0, "first_guess": "00123"},
    "transfer": {**GA, "transfer": 0.5},
    "transfer-random": {**GA, "transfer": 0.5, "transfer_from": "random"},
    "deap": GA | DEAP,
    "deap-once": GA | DEAP | ONCE,
    "own-operators": {**GA, **ONCE, "mutation": rotate, "crossover": favour_the_fitter},
    "own-choice": {**GA, "mutation": either},
    "own-fitness": {**GA, "fitness": broken_answers},
    "own-noisy-fitness": {**GA, "fitness": noisy, "selection": DEAP["selection"]},
    "own-player": {"player": any_that_fits},
    **{name: {"player": name, "pegs": 4, "colors": 6} for name in LISTING.split()},
    "berghman": {"player": "berghman"},
    "berghman-once": {"player": "berghman", "selection": "rank", "collect": 9, **ONCE},
    "champion": CHAMPION,
    "champion-large": {**CHAMPION, "pegs": 9, "colors": 14},
    **{
        f"champion-no-{name}": {**CHAMPION, "pegs": 6, "colors": 9, "without": [name]}
        for name in ("openings", "enumeration", "carry", "evolution")
    },
    "demonstration": SEEING,
    **{
        f"demonstration-{name}": {**SEEING, name: True}
        for name in ("full_culling", "no_guess_twice", "swap_pegs")
    },
    "demonstration-own": {**SEEING, "mutation": rotate, "crossover": DEAP["crossover"]},
}


def summary(name):
    """How many records the run gave, for a reader, and a digest of all that they hold."""
    toolbox = mastermind.make_toolbox(**{"pegs": 5, "colors": 8} | RUNS[name])
    rules = toolbox.setup.rules
    secret = rules.code_at(random.Random(3).randrange(rules.size))
    if name.startswith("demonstration"):
        records = mastermind.demonstrate(secret, toolbox, seed=7)
    else:
        records = mastermind.watch(functools.partial(mastermind.score, secret), toolbox, seed=7)
    story = [[plain(field) for field in record] for record in records]
    return [len(story), hashlib.sha256(json.dumps(story).encode()).hexdigest()[:12]]


def plain(field):
    is_population = isinstance(field, mastermind.Population)
    return [field.codes.tolist(), field.costs.tolist()] if is_population else field


@pytest.mark.parametrize("name", RUNS)
def test_a_seeded_run_is_as_released(name):
    assert summary(name) == json.loads(RECORDED.read_text())[name]


if __name__ == "__main__":
    lines = [f"  {json.dumps(name)}: {json.dumps(summary(name))}" for name in RUNS]
    print("{", ",\n".join(lines), "}", sep="\n")
