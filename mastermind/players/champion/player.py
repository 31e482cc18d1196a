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
    """The strongest player, at any size: the guess that best splits a sample of the codes that fit.

    Each move has two searches:

    - The sample. If an exact search can list the codes that fit within its budget, they are the
      sample. Otherwise 512 codes mutate, and each competes with its own mutant by the Metropolis
      rule, which visits all fitting codes equally often. The codes that still fit after an answer
      start the next move's search. `toolbox.sampler` is this search's toolbox.
    - The guess. 128 guesses evolve, whether they fit or not. Their fitness estimates the guesses
      left, from the entropy of the answers over the sample and the chance to win at once. Each
      generation meets another slice of the sample, and the best 64 a larger one. With
      `feedback = "exact"` it guesses only codes that fit.

    A table holds the first two guesses for 4×6, 4×10 without repeats, 5×8, 6×9, 7×10, 8×12 and
    8×16. `python -m mastermind openings` makes it.

    Args:
        effort: The sampler's evaluations for each move. More of them save guesses. By default
            200,000 up to 8×12, 500,000 at 8×16, and 1,290,000 at 16×36. The exact search gets 8
            steps for each, and one guess is weighed for every 32.
        without: Steps to leave out, for ablations: the table of "openings", the exact search
            ("enumeration"), the codes that "carry" over, or the guesses' "evolution".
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
