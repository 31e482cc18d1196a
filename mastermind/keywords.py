"""The keys of `make_toolbox`, for editors. `tests/test_keywords.py` writes this."""

from typing import Any, TypedDict


class Keywords(TypedDict, total=False):
    pegs: Any
    """The length of a code: the coursework's M. Default: `8`."""
    colors: Any
    """The number of colours, or digits: the coursework's N. Default: `16`."""
    repeats: Any
    """False is the coursework's "digits used once". Default: `True`."""
    feedback: Any
    """Or "exact": an answer gives only the exact pegs. Default: `'full'`."""
    player: Any
    """Who guesses: one of `PLAYERS`, "demonstration", or a function. Its options are keys too.
    Default: `'ga'`.
    """
    record_generations: Any
    """Whether each generation's fitness is kept. Thousands of trials do better without. Default:
    `True`.
    """
    first_guess: Any
    """The opening, in 0-9 and a-z. Without one the player chooses, and ga does so at random.
    Default: `None`.
    """
    max_guesses: Any
    """A game that reaches this limit ends unsolved. Default: `100`."""
    maker: Any
    """Who answers: "honest", "adversary", "liar", or a function. Default: `'honest'`."""
    population: Any
    """How many codes a generation has. For ga, berghman (150), random-search, demonstration
    (50). Default: `200`.
    """
    generations: Any
    """The most generations for each move: the coursework's T. For ga, berghman (by size),
    random-search, demonstration (200). Default: `500`.
    """
    evaluation_budget: Any
    """The most evaluations for each move. It replaces the default generations. For ga, random-
    search. Default: `None`.
    """
    stop_early: Any
    """End a move at the first code that fits. False is the coursework's loop. For ga, random-
    search. Default: `True`.
    """
    selection: Any
    """How parents are chosen: one of `SELECTIONS`, or a function. For ga, berghman ('roulette').
    Default: `'tournament'`.
    """
    elitism: Any
    """The share of the best that pass unchanged. Above 0 it keeps at least one. For ga. Default:
    `0.02`.
    """
    crossover: Any
    """One of `CROSSOVERS`, or a function. For ga, demonstration ('uniform'). Default: `'two-
    point'`.
    """
    crossover_rate: Any
    """The chance that a pair is crossed. For ga. Default: `0.7`."""
    mutation: Any
    """One of `MUTATIONS`, or a function. For ga, demonstration ('per-peg'). Default:
    `'mixture'`.
    """
    mutation_rate: Any
    """The chance that an individual is mutated. For ga. Default: `0.9`."""
    fitness: Any
    """One of `FITNESSES`, or a function. Lower is better. For ga, random-search. Default:
    `'distance'`.
    """
    transfer: Any
    """The share of the population that is carried to the next move. For ga. Default: `0.0`."""
    transfer_from: Any
    """Which codes are carried: the "best", or some at "random". For ga. Default: `'best'`."""
    collect: Any
    """How many fitting codes end a search. By default the paper's number for the size. For
    berghman. Default: `None`.
    """
    attempts: Any
    """How many searches are made for a move, if they collect nothing. For berghman. Default:
    `20`.
    """
    effort: Any
    """The sampler's evaluations for each move. By default 200,000, and more past 8×12. For
    champion. Default: `None`.
    """
    without: Any
    """For ablations: any of "openings", "enumeration", "carry" and "evolution". For champion.
    Default: `()`.
    """
    max_population: Any
    """The cap on its growth, past which the oldest give way. For demonstration. Default: `2000`."""
    full_culling: Any
    """Cull all below the mean. The source spares the one after each removal. For demonstration.
    Default: `False`.
    """
    no_guess_twice: Any
    """Recolour a child that was tried before, until it is new. For demonstration. Default:
    `False`.
    """
    swap_pegs: Any
    """A child may swap two pegs, the more likely the more are misplaced. For demonstration.
    Default: `False`.
    """
