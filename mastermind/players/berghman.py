"""The GA of Berghman, Goossens and Leus, "Efficient solutions for Mastermind using genetic
algorithms" (working paper KBI 0806).

Each move collects fitting codes from a new population, and plays the one that splits the others
best. The paper leaves two things open, and we chose these:

- Parents are drawn in proportion to 1 / (1 + distance). The distance is the paper's fitness, less
  a term that is equal for all codes.
- If a search collects nothing, a new one starts. After `attempts`, the fittest code is played.
"""

# ruff: noqa: B008 (a Part is frozen, and so a safe default)

from collections.abc import Generator, Iterator
from itertools import islice
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evoplay.rng import new_state
from evoplay.seeding import draw_seed
from evoplay.selection import SELECTIONS
from evoplay.traits import declare
from mastermind.evolution.crossover import CROSSOVERS
from mastermind.evolution.fitness import FITNESSES
from mastermind.evolution.mutation import MUTATIONS
from mastermind.evolution.population import Population
from mastermind.evolution.toolbox import PlayerToolbox, breed_distinct, first_codes, new_toolbox
from mastermind.history import History
from mastermind.kernels.codes import Codes, distinct, redraw_copies
from mastermind.kernels.scoring import part_sizes
from mastermind.players.evolving import (
    Generations,
    PopulationSize,
    Selection,
    best_new_code,
    recorded,
)
from mastermind.players.registry import PLAYERS, Moves, from_toolbox
from mastermind.records import Generation
from mastermind.rules import Code, Rules

_PARTS = {
    "evaluate": FITNESSES.part("distance"),
    "mate": CROSSOVERS.part("one-or-two-point"),
    "mutate": MUTATIONS.part("chain"),
}


@PLAYERS.register("berghman")
@declare(allows_lies=True)
@from_toolbox
def berghman(
    rules: Rules,
    *,
    population: PopulationSize = 150,
    generations: Generations | None = None,
    collect: Annotated[int, Field(ge=1, le=10_000)] | None = None,
    attempts: Annotated[int, Field(ge=1, le=1000)] = 20,
    selection: Selection = SELECTIONS.part("roulette"),
) -> PlayerToolbox:
    """Berghman's GA: collects codes that fit, and plays the one that leaves the fewest of them.

    It has the openings and the rates of the paper (Berghman, Goossens and Leus, working paper KBI
    0806), and plays games of any size. The paper leaves `selection` and `attempts` open.

    Args:
        population: How many codes a generation has.
        generations: The most generations of a search. By default 100 up to 6 pegs, and then 200.
        collect: How many fitting codes end a search. By default 60 up to 5 pegs, 80 at 6 pegs, and
            then 100.
        attempts: How many searches are made for a move, if they collect nothing. After the last,
            the fittest code is played.
        selection: How parents are chosen.
    """
    # The paper's limits for 4×6 and 5×8, for 6×9, and for 8×12.
    limits = (100, 60) if rules.pegs <= 5 else (100, 80) if rules.pegs == 6 else (200, 100)
    toolbox = new_toolbox(History(rules), _PARTS | {"select": selection})
    toolbox.register("breed", breed_distinct, toolbox, crossover_rate=1.0, elitism=0.0)
    toolbox.register(
        "play",
        play,
        toolbox,
        size=population,
        generations=limits[0] if generations is None else generations,
        wanted=collect or limits[1],
        attempts=attempts,
    )
    return toolbox


def play(
    toolbox: PlayerToolbox,
    history: History,
    *,
    size: int,
    generations: int,
    wanted: int,
    attempts: int,
) -> Moves:
    state = new_state(draw_seed())
    if not history:
        history = yield opening(history.rules)
    while True:
        for attempt in range(attempts):
            codes = first_codes(toolbox, history, size, state)
            redraw_copies(codes, history.rules.colors, history.rules.repeats, state)
            records = recorded(toolbox, codes, history, state, attempt * (generations + 1))
            found, last = yield from _collect(islice(records, generations + 1), history, wanted)
            if len(found):
                break
        history = yield _best_splitter(found, history) if len(found) else best_new_code(last, state)


def _collect(
    records: Iterator[Generation], history: History, wanted: int
) -> Generator[Generation, Any, tuple[Codes, Population]]:
    """The fitting codes of these generations, until there are enough; and the last generation."""
    found = history.guesses[:0]
    for record in records:
        yield record
        if len(fitting := history.keep_fitting(record.population.codes)):
            found = distinct(np.concatenate([found, fitting]))[:wanted]
        if len(found) == wanted:
            break
    return found, record.population


def _best_splitter(found: Codes, history: History) -> Code:
    sizes = part_sizes(found, found, history.rules.counted_colors)
    return tuple(found[np.square(sizes).sum(axis=0).argmin()].tolist())


def opening(rules: Rules) -> Code:
    """The paper's openings, and for other sizes the same pattern: pairs, then two single pegs."""
    if not rules.repeats:
        return tuple(range(rules.pegs))
    pairs = (rules.pegs - 2) // 2
    pattern = [peg // 2 if peg < 2 * pairs else peg - max(pairs, 0) for peg in range(rules.pegs)]
    return tuple(color % rules.colors for color in pattern)
