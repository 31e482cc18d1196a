"""The Mastermind demonstration of the Evolutionary Computing Framework (2004).

Its fitness reads the secret, so it is not a real player: it counts generations, not guesses. The
operators find the secret as the only guess in each individual's `history`. "The source" below means
that framework's code.
"""

# ruff: noqa: B008 (a Part is frozen, and so a safe default)

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field

from evoplay.adapter import with_array_form
from evoplay.costs import Costs, costs_of
from evoplay.jit import kernel
from evoplay.registry import Part, Registry
from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from evoplay.selection import Indices
from evoplay.traits import declare
from mastermind.evolution.crossover import CROSSOVERS
from mastermind.evolution.mutation import MUTATIONS, recolour, swap
from mastermind.evolution.operators import CodeOperator
from mastermind.evolution.population import (
    MAX_POPULATION,
    Individual,
    Maximised,
    Population,
    unpacked,
)
from mastermind.evolution.toolbox import PlayerToolbox, evolve, first_codes, new_toolbox
from mastermind.history import History
from mastermind.kernels.codes import Codes, draw_uniform
from mastermind.kernels.scoring import distances
from mastermind.players.evolving import Generations, PopulationSize
from mastermind.records import DemonstrationRecord, Ending
from mastermind.rules import Code, Rules

_SWAP, _RECOLOUR = (CodeOperator(each, "the mutation") for each in (swap, recolour))

DEMONSTRATIONS = Registry("demonstration")
"""Choose it as the `player`. It sees the secret, so a report never ranks it with the players."""

EXACT_POINTS, MISPLACED_POINTS = 50.0, 5.0
_RETRIES = 10  # A child that is still not new after so many mutations is dropped.


def _weighted_pegs(codes: Codes, history: History, exact: float, misplaced: float) -> Costs:
    """A weighted sum of each code's exact and misplaced pegs: its distance from (0, 0)."""
    nothing = np.zeros_like(history.answers)
    return distances(
        codes, history.rules.counted_colors, history.guesses, nothing, (exact, misplaced, 0.0)
    )


def _points(codes: Codes, history: History) -> Costs:
    return _weighted_pegs(codes, history, EXACT_POINTS, MISPLACED_POINTS)


@with_array_form(_points)
def points(individual: Individual) -> tuple[float]:
    """50 for each peg in place, and 5 for each peg of a right colour elsewhere."""
    return (_points(*unpacked(individual)).item(),)


@kernel
def _cull(costs: Costs, _k: int, _state: State, full: bool) -> Indices:
    mean = np.rint(costs.sum() / len(costs))  # The source keeps it in an integer.
    kept, count, spared = np.empty(len(costs), np.int64), 0, False
    for row in range(len(costs)):
        dies = not spared and (costs[row] > mean or costs[row] == 0)
        kept[count] = row
        count += not dies
        spared = dies and not full
    return kept[:count]


@with_array_form(_cull)
def cull(individuals: Sequence[Individual], k: int, *, full: bool = False) -> list[Individual]:
    """Remove those with no points, or fewer than the mean. `k` is ignored.

    The source's loop skips the individual after each one that it removes. So do we, unless `full`.
    """
    return [individuals[row] for row in _cull(costs_of(individuals), k, new_state(0), full)]


class _SecretHistory(History):
    """A history whose only guess is the secret. It also keeps the run's record of codes."""

    def __init__(self, rules: Rules, secret: Code) -> None:
        super().__init__(rules, [(secret, (rules.pegs, 0))])
        self.tried: set[bytes] = set()
        self.created = 0


@DEMONSTRATIONS.register("demonstration")
@declare(sees_secret=True)
def demonstration(
    rules: Rules,
    *,
    population: PopulationSize = 50,
    generations: Generations = 200,
    max_population: Annotated[int, Field(ge=2, le=MAX_POPULATION)] = 2000,
    full_culling: bool = False,
    no_guess_twice: bool = False,
    swap_pegs: bool = False,
    crossover: Annotated[Part, CROSSOVERS] = CROSSOVERS.part("uniform"),
    mutation: Annotated[Part, MUTATIONS] = MUTATIONS.part("per-peg"),
) -> PlayerToolbox:
    """Evolves towards a secret that it can see, by culling and by breeding neighbours.

    Its fitness is 50 points for each peg in place, and 5 for each misplaced one. Each generation
    culls those below the mean or at zero, and then adds a child for each pair of neighbours that is
    left. A run ends as solved, extinct, stalled (one survivor cannot breed) or out of generations.
    It is measured in generations, and its `pegs` and `colors` are 8 by default.

    Args:
        population: The size of the first generation.
        generations: The limit. A run that does not find its secret counts as this many.
        max_population: The largest population. Past it, the oldest are removed.
        full_culling: Cull all below the mean. The source spares the one after each removal.
        no_guess_twice: Recolour a child that was tried before, until it is new. After ten tries it
            is dropped.
        swap_pegs: A child swaps two pegs, with a chance equal to its parents' share of misplaced
            pegs.
        crossover: Our choice, since the source does not give its operators.
        mutation: Our choice too.
    """
    toolbox = new_toolbox(History(rules), {"mate": crossover, "mutate": mutation}, Maximised)
    toolbox.register("evaluate", points)
    toolbox.register("select", cull, full=full_culling)
    toolbox.register(
        "breed", breed, toolbox, cap=max_population, once=no_guess_twice, swap_pegs=swap_pegs
    )
    toolbox.register(
        "run", run, toolbox, size=population, generations=generations, once=no_guess_twice
    )
    return toolbox


def breed(
    toolbox: PlayerToolbox,
    population: Population,
    state: State,
    *,
    cap: int,
    once: bool,
    swap_pegs: bool,
) -> Codes:
    """The survivors and a child of each adjacent pair. Above `cap`, the oldest are dropped."""
    history = cast(_SecretHistory, population.history)
    kept = toolbox.operator("select").select(population, len(population.codes), state)
    survivors, firsts = population.codes[kept], np.arange(0, len(kept) - 1, 2)
    brood = population._replace(codes=survivors.copy(), costs=population.costs[kept], cases=None)
    toolbox.operator("mate").mate(brood, firsts, state)
    toolbox.operator("mutate").mutate(brood, firsts, state)
    if swap_pegs:  # The more of its parents' pegs are misplaced, the likelier a child is to swap.
        misplaced = _weighted_pegs(survivors, history, 0.0, 1.0)
        chances = (misplaced[firsts] + misplaced[firsts + 1]) / (2 * history.rules.pegs)
        swapping = firsts[draw_uniform(len(firsts), state) < chances]
        _SWAP.mutate(brood, swapping, state)
    if once:
        firsts = _untried(history.tried, brood, firsts, state)
    history.created += len(firsts)
    return np.concatenate([survivors, brood.codes[firsts]])[-cap:]


def _untried(tried: set[bytes], brood: Population, rows: Indices, state: State) -> Indices:
    """Recolour the rows that were tried before until they are new. Returns those that are."""
    waiting = rows
    for _ in range(_RETRIES):
        waiting = waiting[~_note(tried, brood.codes[waiting])]
        _RECOLOUR.mutate(brood, waiting, state)
    return np.setdiff1d(rows, waiting)


def _note(tried: set[bytes], codes: Codes) -> Any:
    """Add the codes to `tried`, and tell which of them were new."""
    new = np.zeros(len(codes), np.bool_)
    for row, code in enumerate(map(bytes, codes)):
        new[row] = code not in tried
        tried.add(code)
    return new


def run(
    toolbox: PlayerToolbox, secret: Code, *, size: int, generations: int, once: bool
) -> Iterator[DemonstrationRecord]:
    history, state = _SecretHistory(toolbox.history.rules, secret), new_state(draw_seed())
    codes = first_codes(toolbox, history, size, state)
    codes = codes[_note(history.tried, codes)] if once else codes
    history.created = len(codes)
    for number, population in enumerate(evolve(toolbox, codes, history, state, may_shrink=True)):
        ending: Ending | None = None
        if len(history.keep_fitting(population.codes)):
            ending = "solved"
        elif len(population.codes) == 1 and population.costs[0] != 0:
            ending = "stalled"  # A lone survivor never breeds.
        elif number == generations:
            ending = "out of generations"
        best, mean = -population.costs.min(), -population.costs.mean()
        yield DemonstrationRecord(number, best, mean, population, history.created, ending)
        if ending:
            return
    nobody = population._replace(codes=codes[:0], costs=np.empty(0))
    yield DemonstrationRecord(number + 1, 0.0, 0.0, nobody, history.created, "extinct")
