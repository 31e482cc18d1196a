"""The champion's moves: an opening from the table, or else a sample and a search for the guess."""

from collections.abc import Generator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from mastermind.evolution.population import draw_codes
from mastermind.evolution.toolbox import PlayerToolbox, evolve
from mastermind.history import History
from mastermind.kernels.codes import Codes, distinct, shuffled
from mastermind.players.champion.budget import (
    MAX_EFFORT,
    STEPS_AN_EVALUATION,
    Budget,
    Ingredient,
    default_effort,
)
from mastermind.players.champion.openings import opening_for
from mastermind.players.champion.sampling import sampler_toolbox
from mastermind.players.champion.splitting import SampledHistory, search_guesses, splitter_toolbox
from mastermind.players.evolving import best_new_code
from mastermind.players.registry import PLAYERS, Moves, from_toolbox
from mastermind.records import Work
from mastermind.rules import Rules


@PLAYERS.register("champion")
@from_toolbox
def champion(
    rules: Rules,
    *,
    effort: Annotated[int, Field(ge=1000, le=MAX_EFFORT)] | None = None,
    without: tuple[Ingredient, ...] = (),
) -> PlayerToolbox:
    """The strongest player, at any size. More `effort` (evaluations a move) saves guesses.

    Its toolbox evolves the guess, and `toolbox.sampler` is the toolbox of the sample.

    Args:
        effort: The sampler's evaluations for each move. By default 200,000, and more past 8×12.
        without: For ablations: any of "openings", "enumeration", "carry" and "evolution".
    """
    budget = Budget(effort or default_effort(rules), without)
    toolbox = splitter_toolbox(rules)
    toolbox.sampler = sampler_toolbox(rules)
    toolbox.register("play", play, toolbox, budget=budget)
    return toolbox


def play(toolbox: PlayerToolbox, history: History, *, budget: Budget) -> Moves:
    state = new_state(draw_seed())
    while budget.uses("openings") and (guess := opening_for(history)):
        history = yield guess
    walkers = draw_codes(history.rules, 0, state)
    sampled = SampledHistory(history, walkers, complete=False)
    while True:
        survivors = history.keep_fitting(sampled.sample)
        sampled = SampledHistory(
            history, survivors, complete=sampled.complete and len(survivors) > 0
        )
        if not sampled.complete:
            sampled, walkers = yield from _look(toolbox.sampler, sampled, walkers, budget, state)
        if len(sampled.sample) > 2:
            guess = best_new_code(
                (yield from search_guesses(toolbox, sampled, budget, state)), state
            )
        elif len(sampled.sample):
            guess = tuple(sampled.sample[0].tolist())
        else:  # Nothing that fits was found. Whatever comes nearest is the best probe there is.
            guess = best_new_code(next(evolve(toolbox.sampler, walkers, history, state)), state)
        history = yield guess


def _look(
    sampler: PlayerToolbox, known: SampledHistory, walkers: Codes, budget: Budget, state: State
) -> Generator[Work, Any, tuple[SampledHistory, Codes]]:
    """All the codes that fit if they can be listed, or else a sample; and the sampler's walkers."""
    survivors, listed = known.sample, known.sample[:0]
    if not known:
        return SampledHistory(
            known, draw_codes(known.rules, budget.final, state), complete=False
        ), walkers
    if budget.uses("enumeration"):
        found = known.find(budget.listed, budget.effort * STEPS_AN_EVALUATION)
        yield Work(found.steps // STEPS_AN_EVALUATION)
        if found.proves_none:
            raise known.contradiction()
        if found.complete:
            return SampledHistory(known, shuffled(found.codes, state), complete=True), walkers
        listed = found.codes  # Too alike for a sample, but better than none.
    if not budget.uses("carry"):
        survivors, walkers = survivors[:0], walkers[:0]
    gathered = sampler.gather(known, np.vstack([survivors, walkers]), budget.effort, state)
    yield Work(gathered.evaluations)
    sample = shuffled(distinct(np.vstack([survivors, gathered.fitting])), state)
    return SampledHistory(
        known, sample if len(sample) else listed, complete=False
    ), gathered.walkers
