"""Scripts as people write them, each with a function `run` that a naive runner would get wrong.

Each has a check of the column `x` of its trials.
"""

from typing import Any, NamedTuple


class Script(NamedTuple):
    source: str
    check: Any


def all_differ(values):
    return len(set(values)) == len(values)


def always(expected):
    return lambda values: set(values) == {expected}


def climber(weight, value):
    return f"""
import random
from deap import base, creator, tools
creator.create("Score", base.Fitness, weights=({weight},))
creator.create("Bits", list, fitness=creator.Score)

def run(seed):
    crowd = [creator.Bits([hits]) for hits in random.sample(range(21), 21)]
    for one in crowd:
        one.fitness.values = ({value},)
    return {{"x": tools.selBest(crowd, 1)[0][0]}}
"""


CORPUS = {
    "generators_outside": Script(
        """
import random
import numpy as np
rng, old, plain = np.random.default_rng(42), np.random.RandomState(1), random.Random(3)
draw = np.random.default_rng(7).random

def run(seed):
    spawned = rng.spawn(1)[0].random()
    return {"x": rng.random(), "a": old.rand(), "b": plain.random(), "c": draw(), "d": spawned}
""",
        all_differ,
    ),
    "class_cache": Script(
        """
import functools, random

class Problem:
    target = None

    @classmethod
    def get(cls):
        if cls.target is None:
            cls.target = random.randrange(10**9)
        return cls.target

@functools.cache
def instance():
    return random.random()

def run(seed):
    return {"x": Problem.get(), "a": instance()}
""",
        all_differ,
    ),
    "compiled_draws": Script(
        """
import random
import numba
import numpy as np

@numba.njit
def noise():
    return np.random.random() + random.random()

def run(seed):
    return {"x": noise()}
""",
        all_differ,
    ),
    "set_of_strings": Script(
        """
import random

def run(seed):
    words = list({f"word{number}" for number in range(1000)})
    return {"x": int(random.choice(words)[4:])}
""",
        all_differ,
    ),
    "top_of_file": Script(
        """
import numpy as np
from evoplay.selection import SELECTIONS
np.seterr(divide="raise")

@SELECTIONS.register("first-of-the-corpus")
def first(individuals, k):
    return [7]

def run(seed):
    try:
        return {"x": np.float64(1) / 0}
    except FloatingPointError:
        return {"x": SELECTIONS["first-of-the-corpus"]([], 1)[0]}
""",
        always(7),
    ),
    "pool_and_decorators": Script(
        """
import functools, multiprocessing

def square(x):
    return x * x

class Box:
    @functools.cached_property
    def size(self):
        return 10

@functools.singledispatch
def weigh(thing):
    return 0

@weigh.register
def _(thing: Box):
    return thing.size

def run(seed):
    with multiprocessing.Pool(2) as pool:
        return {"x": sum(pool.map(square, range(weigh(Box()))))}
""",
        always(285),
    ),
    "always_succeeds": Script(
        """
import random

def run(seed):
    while random.random() < 0.9:
        pass
    return {"x": 1}
""",
        always(1),
    ),
    "deterministic": Script("def run(seed):\n    return {'x': 5}", always(5)),
    "fixed_data_then_seeded": Script(
        """
import random
import numpy as np

def run(seed):
    np.random.seed(0)
    return {"x": np.random.rand() + random.random()}
""",
        all_differ,
    ),
    "climb": Script(climber(1.0, "one[0]"), always(20)),
}

DESCEND = climber(-1.0, "20 - one[0]")

COPIES = {
    "python": "from random import *\ndef run(s):\n    seed(64)\n    return {'x': random()}",
    "numpy": "from numpy.random import *\ndef run(s):\n    seed(1)\n    yield {'x': rand()}",
    "own": "import numpy\ndef run(seed):\n    return {'x': numpy.random.default_rng(1).random()}",
    "one of two": """
import random, numpy
def run(seed):
    random.seed(64)
    numpy.random.rand()
    yield from ({"x": random.random()} for _ in range(2))
""",
    "timed": """
import random, time
def run(seed):
    random.seed(64)
    return {"x": random.random(), "clock": time.time()}
""",
}
