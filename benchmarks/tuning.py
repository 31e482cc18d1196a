"""How near the tuner comes to a known optimum on 400 noisy trials, beside two other searches.

python -m benchmarks.tuning [REPEATS]

Each function's least value is 0. Each trial adds noise of its own, and half as much that depends
on its seed alone. Random search and plain Optuna spend one trial on each configuration, with a new
seed, and take the best result. The tuner was designed on the first four functions, with other
seeds.
"""

import math
import sys

import joblib
import numpy as np
import optuna

from benchmarks.timing import print_table
from experiments.analysis.estimates import mean_interval
from experiments.planning.ranges import configuration_at, read_ranges
from experiments.running.racing import Race, distribution

TRIALS = 400
UNIT = {"low": 0.0, "high": 1.0}


def bowl(*optimum):
    names = "abcdef"[: len(optimum)]
    return dict.fromkeys(
        names, UNIT
    ), lambda at: 4 * math.dist([at[x] for x in names], optimum) ** 2


def mixed():
    ranges = {"rate": {"low": 0.01, "high": 1.0, "log": True}, "size": {"low": 20, "high": 500}}
    ranges |= {"part": [0, 1, 2], "idle": UNIT, "other": UNIT}
    return (
        ranges,
        lambda at: (
            math.log10(at["rate"] / 0.2) ** 2
            + ((at["size"] - 150) / 300) ** 2
            + (0.3, 0, 0.6)[at["part"]]
        ),
    )


def branin():
    def value(at):
        x, y = at["x"], at["y"]
        valley = y - 5.1 / (4 * math.pi**2) * x**2 + 5 / math.pi * x - 6
        return valley**2 + 10 * (1 - 1 / (8 * math.pi)) * (math.cos(x) + 1)

    return {"x": {"low": -5.0, "high": 10.0}, "y": {"low": 0.0, "high": 15.0}}, value


def ackley():
    def value(at):
        x = np.array([at[name] for name in "abcd"])
        return (
            20
            + math.e
            - 20 * math.exp(-0.2 * np.mean(x**2) ** 0.5)
            - math.exp(np.mean(np.cos(2 * math.pi * x)))
        )

    return {name: {"low": -3.0, "high": 7.0} for name in "abcd"}, value


def faint():
    """Like a real GA: a few cliffs, and then many effects that are small beside the noise."""
    optimum = dict(zip("abcdef", (0.9, 0.2, 0.1, 0.6, 0.4, 0.7), strict=True))

    def value(at):
        slopes = sum((at[name] - best) ** 2 for name, best in optimum.items())
        return slopes + 6 * max(0, 0.4 - at["a"]) + (0.3, 0, 0.5)[at["g"]] + (0, 0.2, 0.2)[at["h"]]

    return dict.fromkeys(optimum, UNIT) | {"g": [0, 1, 2], "h": [0, 1, 2]}, value


# Each with the standard deviation of a trial's own noise.
FUNCTIONS = {
    "a bowl of 3 settings": (*bowl(0.3, 0.8, 0.55), 0.5),
    "a bowl of 6": (*bowl(0.3, 0.8, 0.55, 0.1, 0.7, 0.4), 0.15),
    "a log scale, a whole number, a choice, and 2 idle settings": (*mixed(), 1.0),
    "8 settings with faint effects": (*faint(), 1.5),
    "Branin's, of 2": (*branin(), 5.0),
    "Ackley's, of 4": (*ackley(), 2.0),
}


def racing(ranges, trial, seed):
    rounds, losses = Race(ranges, TRIALS, seed).rounds(), None
    try:
        while True:
            losses = [trial(each.configuration, each.case) for each in rounds.send(losses)]
    except StopIteration as end:
        return end.value


def plain_optuna(ranges, trial, seed):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    for case in range(TRIALS):
        asked = study.ask({each.name: distribution(each) for each in ranges})
        study.tell(asked, trial(asked.params, case))
    return study.best_params


def random_search(ranges, trial, seed):
    shares = np.random.default_rng([seed, 1]).random((TRIALS, len(ranges))).tolist()
    tried = [configuration_at(ranges, each, {}) for each in shares]
    return tried[np.argmin([trial(each, case) for case, each in enumerate(tried)])]


def true_value(search, name, seed):
    table, value, noise = FUNCTIONS[name]
    ranges = [each for own in read_ranges(table, ()).values() for each in own]
    rng = np.random.default_rng(seed)
    luck = rng.normal(0, noise / 2, TRIALS)
    return value(
        search(ranges, lambda at, case: value(at) + luck[case] + rng.normal(0, noise), seed)
    )


def main(repeats=12):
    searches, rows = (
        {"ours": racing, "plain Optuna": plain_optuna, "random search": random_search},
        [],
    )
    for name, (*_, noise) in FUNCTIONS.items():
        row = [name, f"{noise:g}"]
        for search in searches.values():
            runs = (
                joblib.delayed(true_value)(search, name, 1000 + each) for each in range(repeats)
            )
            row.append(str(mean_interval(joblib.Parallel(-1)(runs)).within(0, None)))
        rows.append(row)
    title = f"The true value of the chosen settings: the mean of {repeats} searches"
    print_table(title, ["function", "noise", *searches], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
