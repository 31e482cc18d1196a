"""The champion's moves: an opening from the table, or else a sample and a search for the guess."""

from collections.abc import Generator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed
from evoplay.traits import declare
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
@declare(allows_lies=True)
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
    sample = walkers = draw_codes(history.rules, 0, state)
    complete = False
    while True:
        sample = history.keep_fitting(sample)
        if not (complete and len(sample)):
            sample, complete, walkers = yield from _new_sample(
                toolbox.sampler, history, sample, walkers, budget, state
            )
        if len(sample) > 2:
            sampled = SampledHistory(history, sample)
            finalists = yield from search_guesses(toolbox, sampled, budget, state)
            guess = best_new_code(finalists, state)
        elif len(sample):
            guess = tuple(sample[0].tolist())
        else:  # No code that fits was found, so play the one that comes nearest.
            guess = best_new_code(next(evolve(toolbox.sampler, walkers, history, state)), state)
        history = yield guess


def _new_sample(
    sampler: PlayerToolbox,
    history: History,
    known: Codes,
    walkers: Codes,
    budget: Budget,
    state: State,
) -> Generator[Work, Any, tuple[Codes, bool, Codes]]:
    """Codes that fit, whether they are all that do, and the walkers. The `known` codes fit."""
    if not history:
        return draw_codes(history.rules, budget.final, state), False, walkers
    listed = known[:0]
    if budget.uses("enumeration"):
        found = history.find_patiently(budget.listed, budget.effort * STEPS_AN_EVALUATION)
        yield Work(found.steps // STEPS_AN_EVALUATION)
        if found.proves_none:
            raise history.contradiction()
        if found.complete:
            return shuffled(found.codes, state), True, walkers
        listed = found.codes  # They are too similar to be a good sample, but better than none.
    if not budget.uses("carry"):
        known, walkers = known[:0], walkers[:0]
    gathered = sampler.gather(history, np.vstack([known, walkers]), budget.effort, state)
    yield Work(gathered.evaluations)
    sample = shuffled(distinct(np.vstack([known, gathered.fitting])), state)
    return sample if len(sample) else listed, False, gathered.walkers
